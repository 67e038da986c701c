// What leads a result: how far to trust it, and why.

import { h } from "../dom.js";
import { count, sentence } from "../format.js";

export function banner(state, title, ...content) {
  return h(
    `section.banner.${state}`,
    { role: "status" },
    h(`span.mark.${state}`),
    h("div", h("h2", title), content),
  );
}

export function verdictBanner({ verdict, reasons, edges, nodes, fit_test: test, provenance }) {
  const found = `${edges.length ? count(edges.length, "edge") : "no edge"} among ${count(nodes.length, "node")}`;
  const link = ({ source, target }) => JSON.stringify([source, target].sort()); // Either way round.
  const open = new Set(edges.filter((edge) => edge.direction_open).map(link)).size;
  const { method, false_edge_risk: risk } = provenance.options;
  const tested = edges.some((edge) => edge.q_value !== null);
  const reliable = verdict === "reliable";
  const remarks = [
    reliable && test?.passed && "The model explains the data as closely as their noise allows.",
    reliable &&
      tested &&
      `The chance that any listed edge is false is at most ${d3.format("~%")(risk)}.`,
    !reliable &&
      method === "joint" &&
      edges.length &&
      "Only the edges that hold across starts and resamples are shown; the true network may have more.",
    method === "two_step" && "The paper’s two steps give weights without errors or q-values.",
    open &&
      `The direction of ${count(open, "link")} is open: the nodes are linked, but the data do not say which drives the other.`,
  ].filter(Boolean);
  return banner(
    verdict,
    `${sentence(verdict)}: ${found}`,
    reasons.length &&
      h(
        "ul",
        reasons.map(({ code, message }) => h("li", message, " ", h("code", code))),
      ),
    remarks.length && h("p", remarks.join(" ")),
    repairs(provenance.repairs),
  );
}

function repairs(texts) {
  if (!texts.length) return null;
  const title = `${count(texts.length, "repair")} to the input`;
  return h(
    "details",
    h("summary", title),
    h(
      "ul",
      texts.map((text) => h("li", sentence(text))),
    ),
  );
}
