// The edges that are shown, beside known edges or beside those of another job.

import { jobPath, json, post, query } from "../api.js";
import { card, fault, fill, grid, h, select } from "../dom.js";
import { chance, count, moment, number, whole } from "../format.js";
import { listedJobs } from "../job-list.js";
import { titleOf } from "../notes.js";

const SHOWN = 300; // Rows of one kind; more make the page slow.
const KNOWN = { found: "Found", reversed: "Reversed", missed: "Missed", new: "New" };
const OTHER = {
  found: "In both",
  reversed: "Opposite ways",
  missed: "Only there",
  new: "Only here",
};
const HINT =
  "Load a table with the columns source and target, or choose another job. The comparison follows the slider.";

export function comparisonCard(model, job, group) {
  const outlet = h("div", h("p.muted", HINT));
  let against; // `{ name, blob }` of known edges, or `{ name, id }` of a job.
  let status = null;
  let asking;

  async function compare(other = against) {
    if (!(against = other)) return;
    asking?.abort();
    const { signal } = (asking = new AbortController());
    const path = query(`${jobPath(job.id)}/comparison`, { other: other.id, top: model.top, group });
    try {
      show(await (other.id ? json(path, { signal }) : post(path, [["edges", other]], { signal })));
    } catch (error) {
      if (!signal.aborted) fill(outlet, fault(error.message));
    }
  }

  function show(comparison) {
    const words = against.id ? OTHER : KNOWN;
    const kinds = d3.group(comparison.edges, (edge) => edge.status);
    const tab = ([own, text]) => {
      const onclick = () => {
        status = status === own ? null : own;
        show(comparison);
      };
      const label = `${text}: ${whole(kinds.get(own)?.length ?? 0)}`;
      return h("button", { onclick, "aria-pressed": `${own === status}`, "data-key": own }, label);
    };
    const row = (edge) => {
      const onclick = () => {
        const ends = [edge.source, edge.target].map((label) => model.position.get(label));
        model.choose(...(model.edge(...ends) || !edge.weight ? ends : ends.reverse()));
        document.querySelector(".network").scrollIntoView({ block: "nearest" });
      };
      return [
        h("button.link", { onclick }, h("bdi", edge.source), " → ", h("bdi", edge.target)),
        [words[edge.status], edge.direction_open && h("span.muted", ", direction open")],
        number(edge.weight),
        chance(edge.confidence),
        ...(against.id ? [number(edge.other_weight), chance(edge.other_confidence)] : []),
      ];
    };
    const lists = (status ? [status] : Object.keys(words)).map((own) => kinds.get(own) ?? []);
    const titles = ["Edge", "Status", "Weight", "Chance"];
    const unknown = comparison.unknown_nodes;
    fill(
      outlet,
      h("div.tabs", h("span", "Against ", h("bdi", against.name)), Object.entries(words).map(tab)),
      grid(
        against.id ? [...titles, "Weight there", "Chance there"] : titles,
        lists.flatMap((edges) => edges.slice(0, SHOWN)).map(row),
      ),
      lists.some((edges) => edges.length > SHOWN) &&
        h("p.muted", `The first ${SHOWN} of each kind are shown.`),
      unknown.length &&
        h(
          "p.repair",
          `Left out the edges at ${count(unknown.length, "node")} that only one side has, such as `,
          h("bdi", unknown[0]),
          ".",
        ),
    );
  }

  const onchange = () => {
    const [blob] = input.files;
    input.value = "";
    jobs.firstChild.selectedIndex = 0;
    if (blob) compare({ name: blob.name, blob });
  };
  const input = h("input", { type: "file", hidden: true, onchange });
  const jobs = h("span");
  const offer = (all) => {
    const others = all.filter(({ id, status }) => id !== job.id && status === "succeeded");
    const choices = others.map((own) => [
      { id: own.id, name: titleOf(own) },
      `${titleOf(own)} · ${moment(own.created_at)}`,
    ]);
    const title = "Compare with a job";
    const onChange = (other) => other && compare(other);
    fill(jobs, select([[null, title], ...choices], null, onChange, { "aria-label": title }));
  };
  offer([]);
  listedJobs().then(offer, () => {}); // Known edges can be loaded all the same.
  model.onEdges(() => compare());
  const load = h("button", { onclick: () => input.click() }, "Load known edges");
  return card("comparison", "Compare", [input, load, jobs], outlet);
}
