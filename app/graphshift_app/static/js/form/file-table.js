// How the files were paired and read, with the controls that correct it.
// The controls outlive an update: a reply from the server may come while the user types in one.

import { fault, fill, h, select } from "../dom.js";
import { bytes, count, sentence, spelled, whole } from "../format.js";
import { FIELDS } from "../words.js";
import { COUNTS, EVERY } from "./files.js";

const SHOWN_LABELS = 24; // A line or two: enough to see that the header was understood.

export function fileTable(files, fields) {
  const roles = [
    ...fields.map((field) => [field, FIELDS[field] ?? spelled(field)]),
    [null, "Not used"],
  ];
  const clear = h(
    "button.link",
    { type: "button", onclick: () => files.remove(...files.entries) },
    "Clear",
  );
  const titles = ["File", "Holds", "Process", "Samples", clear];
  const head = h(
    "thead",
    h(
      "tr",
      titles.map((title) => h("th", { scope: "col" }, title)),
    ),
  );
  const [above, table] = [h("div.summary"), h("table.files")];
  const element = h("div", above, table);
  const rows = new WeakMap();

  function update() {
    element.hidden = !files.entries.length;
    fill(above, summary(files));
    const bodies = files.entries.map((entry, k) => {
      if (!rows.has(entry)) rows.set(entry, fileRow(files, entry, roles));
      return rows.get(entry)(files.entries[k - 1]);
    });
    const moved = bodies.some((body, k) => body !== table.tBodies[k]);
    if (moved || bodies.length !== table.tBodies.length) fill(table, head, bodies);
  }
  return { element, update };
}

/** A function that brings the row of a file up to date, and returns it. */
function fileRow(files, entry, roles) {
  const control = (label) => ({
    "aria-label": `${label} ${entry.name}`,
    "data-key": `${label} ${entry.name}`,
  });
  const role = select(roles, null, (field) => files.recast(entry, field), control("Content of"));
  const process = h("select", {
    ...control("Process of"),
    onchange: () => files.correct(entry, { process: Number(process.value) }),
  });
  const typed = h("input", {
    ...control("Samples behind"),
    type: "number",
    min: 2,
    onchange: () => files.correct(entry, { count: typed.value && `${typed.valueAsNumber}` }),
  });
  const remove = h(
    "button.quiet",
    { ...control("Remove"), type: "button", onclick: () => files.remove(entry) },
    "✕",
  );
  const [size, counted, remarks] = [h("small"), h("span"), h("td", { colspan: 5 })];
  const cells = [role, process, [typed, counted], remove].map((content) => h("td", content));
  const body = h(
    "tbody",
    h("tr", h("th", { scope: "row" }, h("bdi", entry.name), size), cells),
    h("tr.remarks", remarks),
  );

  return (above) => {
    const { field, error } = entry;
    const joined = [entry, above].every(
      (e) => e && files.inProcess(e) && e.process === entry.process,
    );
    body.className = [error && "faulty", !field && "unused", joined && "joined"]
      .filter(Boolean)
      .join(" ");
    size.textContent = bytes(entry.blob.size);
    role.selectedIndex = roles.findIndex(([value]) => value === field);

    const numbers = [...d3.range(1, files.processes + 2), EVERY];
    if (process.length !== numbers.length) {
      fill(
        process,
        numbers.map((k) => new Option(k === EVERY ? "All" : k, k)),
      );
    }
    process.value = entry.process;
    process.hidden = !files.inProcess(entry);

    // A covariance does not say how many samples are behind it; a file of its own may.
    typed.hidden = typed.disabled =
      !(field in COUNTS) || Boolean(files.find(COUNTS[field], entry.process));
    typed.placeholder = field === "input_covariance" ? "exact" : "unknown";
    counted.textContent = rowsRead(files.report, entry);

    fill(
      remarks,
      error && fault(sentence(error)),
      entry.repairs.map(repair),
      entry.replaced && repair("Took the place of an earlier file of this name."),
    );
    remarks.parentElement.hidden = !remarks.hasChildNodes();
    return body;
  };
}

const repair = (text) => h("p.repair", sentence(text));

function rowsRead(report, { field, process }) {
  const rows = report?.samples?.[field === "series" ? 0 : process - 1];
  if (!rows || !["observations", "inputs", "series", "samples"].includes(field)) return "";
  return field === "series" ? count(rows, "transition") : whole(rows);
}

function summary({ report, entries }) {
  if (!report) return h("p.reading", { role: "status" }, "Reading the files …");
  if (report.error) {
    const blamed = entries.some(({ error }) => error);
    return fault(
      blamed
        ? "A file needs a change: see the message under its name."
        : sentence(report.error.detail),
    );
  }
  const { nodes, samples, contents, repairs } = report;
  const total = samples.every(Boolean) && d3.sum(samples);
  const facts = [
    count(nodes.length, "node"),
    !["series", "filter"].includes(contents) && count(samples.length, "process", "processes"),
    total && count(total, contents === "series" ? "transition" : "sample"),
  ];
  const unused = entries.filter(({ field }) => !field).length;
  const more = nodes.length - SHOWN_LABELS;
  return h(
    "div.read",
    h(
      "p",
      { role: "status" },
      h("strong", `Read ${facts.filter(Boolean).join(", ")}`),
      unused && h("span.muted", ` · ${count(unused, "file")} not used`),
    ),
    h(
      "ul.chips",
      { "aria-label": "Node labels" },
      nodes.slice(0, SHOWN_LABELS).map((label) => h("li", label)),
      more > 0 && h("li.more", `and ${whole(more)} more`),
    ),
    repairs.map(repair),
  );
}
