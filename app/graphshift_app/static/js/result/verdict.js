// What leads a result: how far to trust it, and why.

import { inWords } from "../advice.js";
import { h } from "../dom.js";
import { count, percent, sentence } from "../format.js";

export function banner(state, title, ...content) {
  return h(
    `section.banner.${state}`,
    { role: "status" },
    h(`span.mark.${state}`),
    h("div", h("h2", title), content),
  );
}

/** A function that gives the address of the form of a job, or of one option in it. */
export const formLink = (job) => (option) => `#/jobs/${job.id}/edit${option ? `/${option}` : ""}`;

export function verdictBanner(result, job) {
  const { verdict, reasons, nodes, fit_test: test, held_out: held, provenance } = result;
  const edges = result.ranking.filter(({ listed }) => listed);
  const links = (some) => new Set(some.map(({ rank }) => rank)).size; // Both ways count once.
  const [all, open] = [links(edges), links(edges.filter((edge) => edge.direction_open))];
  const kind = all < edges.length && !open ? "undirected edge" : "edge";
  const found = `${all ? count(all, kind) : "no edge"} among ${count(nodes.length, "node")}`;
  const { method, false_edge_risk: risk } = provenance.options;
  const tested = edges.some((edge) => edge.q_value !== null);
  const reliable = verdict === "reliable";
  const remarks = [
    reliable && test?.passed && "The model explains the data as closely as their noise allows.",
    reliable &&
      tested &&
      `Noise alone would list a false edge in at most ${d3.format("~%")(risk)} of such results.`,
    result.usability,
    method === "two_step" && "The paper’s two steps give weights without errors or q-values.",
    open &&
      !reasons.some(({ code }) => code === "alike_inputs") &&
      `The direction of ${count(open, "link")} is open: the nodes are linked, but the data do not say which drives the other.`,
    held &&
      !result.usability &&
      `On held-out ${held.of}, the network predicts ${percent(held.explained)} of the variation; a model without edges, ${percent(held.baseline)}.`,
  ].filter(Boolean);
  return banner(
    verdict,
    `${sentence(verdict)}: ${found}`,
    reasons.length &&
      h(
        "ul",
        reasons.map(({ code, message }) =>
          h("li", inWords(message, formLink(job)), " ", h("code", code)),
        ),
      ),
    remarks.length && h("p", remarks.join(" ")),
    howRead(result.reading, provenance.repairs),
  );
}

function howRead(reading, repairs) {
  const texts = [reading, ...repairs].filter(Boolean);
  const title = `How the input was read${repairs.length ? `, with ${count(repairs.length, "repair")}` : ""}`;
  const items = texts.map((text) => h("li", inWords(text)));
  return texts.length && h("details", h("summary", title), h("ul", items));
}
