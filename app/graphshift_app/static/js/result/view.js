// A result: the verdict, then views of the network that share one choice of a node or an edge.

import { query } from "../api.js";
import { fault, fill, h } from "../dom.js";
import { repeatCard } from "../repeat.js";
import { comparisonCard } from "./comparison.js";
import { downloadsCard } from "./downloads.js";
import { edgeTable } from "./edge-table.js";
import { groupsCard, notesCard } from "./findings.js";
import { heatMap } from "./heat-map.js";
import { NetworkModel } from "./network-model.js";
import { networkView } from "./network.js";
import { predictionCard, targetsCard } from "./next.js";
import { residualsView } from "./residuals.js";
import { verdictBanner } from "./verdict.js";

const LONG_LABEL = 7; // Characters; for more, the table and the heat maps take more room.
const TOTAL = ["Total effects, H", "Each output’s response to each input."];
const STEP = ["One step in time, H", "It takes one row of the series to the next."];

/** `load` fetches what lies under the address of the job, through any outage. */
export async function showResult(body, { job, schema, load, signal: leaving }) {
  const whole = await load("view");
  let shown, wanted;

  async function show(group) {
    wanted = group;
    const result = group === null ? whole : await load(query("view", { group }));
    if (leaving.aborted || group !== wanted) return;
    shown?.abort(); // Only now: until it is replaced, the last view must work.
    shown = new AbortController();
    const signal = AbortSignal.any([leaving, shown.signal]);
    const model = new NetworkModel(result);
    const network = networkView(model, signal);
    const onGroup = (label) => show(label).catch(({ message }) => body.prepend(fault(message)));
    const { forbidden_edges, required_edges } = result.provenance.options;
    body.classList.toggle(
      "wordy",
      model.nodes.some((label) => label.length > LONG_LABEL),
    );
    fill(
      body,
      verdictBanner(result, job),
      groupsCard(model, whole, group, onGroup),
      h("div.pair", network.element, edgeTable(model)),
      notesCard(model, result.notes, job),
      result.targets &&
        h("div.double", predictionCard(model, job, result, group), targetsCard(model, result)),
      comparisonCard(model, job, group),
      h(
        "div.triple",
        heatMap(model, result.shift, "Direct effects, S", "The listed edges as a matrix."),
        heatMap(model, result.filter, ...(result.experiments.join() === "series" ? STEP : TOTAL)),
        residualsView(result),
      ),
      downloadsCard(model, job, result, group, schema.formats),
      repeatCard(job, { ...job.options, forbidden_edges, required_edges }, schema),
    );
    addEventListener("keydown", ({ key }) => key === "Escape" && model.choose(), { signal });
    await network.ready;
  }
  await show(null);
}
