// A result: the verdict, then views of the network that share one choice of a node or an edge.

import { jobPath, request } from "../api.js";
import { actionButton, card, fill, h, save } from "../dom.js";
import { repeatCard } from "../repeat.js";
import { FORMATS } from "../words.js";
import { edgeTable } from "./edge-table.js";
import { heatMap } from "./heat-map.js";
import { NetworkModel } from "./network-model.js";
import { networkView } from "./network.js";
import { residualsView } from "./residuals.js";
import { verdictBanner } from "./verdict.js";

export async function showResult(body, job, result, schema, signal) {
  const model = new NetworkModel(result);
  const network = networkView(model, signal);
  const shift = heatMap(model, result.shift, "Direct effects, S", "The network as a matrix.");
  const filter = heatMap(
    model,
    result.filter,
    "Total effects, H",
    "Each output’s response to each input.",
  );
  const residuals = residualsView(result);
  const { forbidden_edges, required_edges } = result.provenance.options;
  fill(
    body,
    verdictBanner(result),
    h("div.pair", network.element, edgeTable(model)),
    h("div.triple", shift.element, filter.element, residuals.element),
    downloads(job, schema.formats, [
      ["network", "Network", network.picture],
      ["shift", "Heat map of S", shift.picture],
      ["filter", "Heat map of H", filter.picture],
      ["residuals", "Residuals", residuals.picture],
    ]),
    repeatCard(job, { ...job.options, forbidden_edges, required_edges }, schema),
  );
  addEventListener("keydown", ({ key }) => key === "Escape" && model.choose(), { signal });
  await network.ready;
}

function downloads(job, formats, pictures) {
  const outlet = h("div");
  const stem = `graphshift-${job.id.slice(0, 8)}`;
  const button = (text, name, content) =>
    actionButton("button", text, outlet, async () => save(await content(), name));
  const exported = (format) => async () =>
    (await request(`${jobPath(job.id)}/result?format=${format}`)).blob();
  return card(
    "downloads",
    "Download",
    null,
    h(
      "div.groups",
      h(
        "div",
        h("h3", "Result"),
        formats.map((format) =>
          button(FORMATS[format] ?? format, `${stem}.${format}`, exported(format)),
        ),
      ),
      h(
        "div",
        h("h3", "Pictures"),
        pictures.map(
          ([name, text, picture]) => picture && button(text, `${stem}-${name}.png`, picture),
        ),
      ),
    ),
    outlet,
  );
}
