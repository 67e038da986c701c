// The exports of a result, and its figures, which the server draws as the page shows them.

import { jobPath, query, request } from "../api.js";
import { actionButton, card, h, save, select } from "../dom.js";
import { FORMATS } from "../words.js";

const PANELS = {
  network: "Network",
  shift: "Heat map of S",
  filter: "Heat map of H",
  overview: "All three",
  residuals: "Residuals",
};

export function downloadsCard(model, job, result, group, formats) {
  const outlet = h("div");
  const button = (text, path, ending) =>
    actionButton("button", text, outlet, async () => {
      const title = [job.name ?? `graphshift ${job.id.slice(0, 8)}`, group ?? []].flat().join(" ");
      const stem = title.replace(/[^\p{L}\p{N}]+/gu, "-");
      save(await (await request(`${jobPath(job.id)}/${path()}`)).blob(), stem + ending());
    });
  const exported = (format) =>
    button(
      FORMATS[format] ?? format,
      () => query("result", { format, group }),
      () => (format === "candidates" ? "-candidates.csv" : `.${format}`),
    );

  let panel = "network";
  const panels = Object.entries(PANELS).filter(
    ([name]) => name !== "residuals" || result.residuals.covariance.length > 1,
  );
  const node = () => model.nodes[model.choice?.node];
  const figure = (format) =>
    button(
      format.toUpperCase(),
      () => query("figure", { panel, format, node: node(), top: model.top, group }),
      () => `-${panel}.${format}`,
    );
  const scope = h("small");
  model.onChoice(() => (scope.textContent = node() === undefined ? "" : `of the node ${node()}`));
  return card(
    "downloads",
    "Download",
    null,
    h(
      "div.groups",
      h(
        "div",
        h("h3", "Result"),
        formats.filter((format) => format !== "candidates" || result.targets).map(exported),
      ),
      h(
        "div",
        h("h3", "Figure"),
        select(panels, panel, (own) => (panel = own), { "aria-label": "Figure" }),
        ["svg", "pdf", "png"].map(figure),
        scope,
      ),
    ),
    outlet,
  );
}
