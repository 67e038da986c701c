// How the files were paired and read, with the controls that correct it.

import { fault, h, select } from "../dom.js";
import { count, sentence, spelled, whole } from "../format.js";
import { FIELDS } from "../words.js";
import { COUNTS, EVERY } from "./files.js";

const SHOWN_LABELS = 24; // A line or two: enough to see that the header was understood.

export function fileTable(files, fields) {
  if (!files.entries.length) return null;
  const roles = [...fields.map((field) => [field, FIELDS[field] ?? spelled(field)]), [null, "Not used"]];
  const clear = h("button.link", { type: "button", onclick: () => files.remove(...files.entries) }, "Clear");
  const titles = ["File", "Holds", "Process", "Samples", clear];
  return [
    summary(files),
    h(
      "table.files",
      h("thead", h("tr", titles.map((title) => h("th", { scope: "col" }, title)))),
      files.entries.map((entry, k) => row(files, entry, roles, files.entries[k - 1])),
    ),
  ];
}

function row(files, entry, roles, above) {
  const { name, field, process, error, repairs, replaced } = entry;
  const control = (label) => ({ "aria-label": `${label} ${name}`, "data-key": `${label} ${name}` });
  const numbers = [...d3.range(1, files.processes + 2).map((k) => [k, `${k}`]), [EVERY, "All"]];
  const joined = above && files.inProcess(above) && files.inProcess(entry) && above.process === process;
  const remarks = [
    error && fault(sentence(error)),
    repairs.map((repair) => h("p.repair", sentence(repair))),
    replaced && h("p.repair", "Took the place of an earlier file of this name."),
  ].flat();
  const remove = { type: "button", onclick: () => files.remove(entry), ...control("Remove") };
  return h(
    "tbody",
    { class: [error && "faulty", !field && "unused", joined && "joined"].filter(Boolean).join(" ") },
    h(
      "tr",
      h("th", { scope: "row" }, h("bdi", name), h("small", `${d3.format(".2~s")(entry.blob.size)}B`)),
      h("td", select(roles, field, (field) => files.correct(entry, { field }), control("Content of"))),
      h("td", files.inProcess(entry) && select(numbers, process, (process) => files.correct(entry, { process }), control("Process of"))),
      h("td", samples(files, entry, control("Samples behind"))),
      h("td", h("button.quiet", remove, "✕")),
    ),
    remarks.some(Boolean) && h("tr.remarks", h("td", { colspan: 5 }, remarks)),
  );
}

/** The rows that were read in a table; for a covariance, a box for the number behind it. */
function samples(files, entry, attributes) {
  const { field, process } = entry;
  if (field in COUNTS) {
    if (files.find(COUNTS[field], process)) return null;
    const placeholder = field === "input_covariance" ? "exact" : "unknown";
    const onchange = ({ target }) => files.correct(entry, { count: target.value && `${target.valueAsNumber}` });
    return h("input", { type: "number", min: 2, value: entry.count, placeholder, onchange, ...attributes });
  }
  const rows = files.report?.samples?.[field === "series" ? 0 : process - 1];
  if (!rows || !["observations", "inputs", "series", "samples"].includes(field)) return null;
  return h("span", field === "series" ? `${whole(rows)} steps` : whole(rows));
}

function summary({ report, entries }) {
  if (!report) return h("p.reading", { role: "status" }, "Reading the files …");
  if (report.error) return entries.some(({ error }) => error) ? null : fault(sentence(report.error.detail));
  const { nodes, samples, contents, repairs } = report;
  const total = samples.every(Boolean) && d3.sum(samples);
  const facts = [
    count(nodes.length, "node"),
    !["series", "filter"].includes(contents) && count(samples.length, "process", "processes"),
    total && count(total, contents === "series" ? "step" : "sample"),
  ];
  const more = nodes.length - SHOWN_LABELS;
  return h(
    "div.read",
    h("p", { role: "status" }, h("span.mark.reliable"), h("strong", `Read ${facts.filter(Boolean).join(", ")}`)),
    h(
      "ul.chips",
      { "aria-label": "Node labels" },
      nodes.slice(0, SHOWN_LABELS).map((label) => h("li", label)),
      more > 0 && h("li.more", `and ${whole(more)} more`),
    ),
    repairs.map((repair) => h("p.repair", sentence(repair))),
  );
}
