// How the files were paired and read, with the controls that correct it.
// The controls outlive an update: a reply from the server may come while the user types in one.

import { inWords } from "../advice.js";
import { fault, fill, h, select } from "../dom.js";
import { bytes, count, spelled, whole } from "../format.js";
import { FIELDS } from "../words.js";
import { COUNTS } from "./files.js";
import { EVERY } from "./pairing.js";

const SHOWN_LABELS = 24; // A line or two: enough to see that the header was understood.

export function fileTable(files, inspector, fields) {
  const roles = [
    ...fields.map((field) => [field, FIELDS[field] ?? spelled(field)]),
    [null, "Not used"],
  ];
  const clear = h(
    "button.link",
    { type: "button", onclick: () => files.remove(...files.entries) },
    "Clear",
  );
  const titles = ["File", "Holds", "Process", "Perturbed nodes", "Samples", clear];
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

  /** `perturbed`: each process is asked what was perturbed in it. */
  function update(perturbed) {
    table.classList.toggle(
      "perturbed",
      files.outputs.some(({ targets }) => perturbed || targets),
    );
    element.hidden = !files.entries.length;
    fill(above, summary(inspector.report, files.entries));
    const bodies = files.entries.map((entry, k) => {
      if (!rows.has(entry)) rows.set(entry, fileRow(files, inspector, entry, roles));
      return rows.get(entry)(files.entries[k - 1]);
    });
    const moved = bodies.some((body, k) => body !== table.tBodies[k]);
    if (moved || bodies.length !== table.tBodies.length) fill(table, head, bodies);
  }
  return { element, update };
}

/** A function that brings the row of a file up to date, and returns it. */
function fileRow(files, inspector, entry, roles) {
  const control = (label) => ({
    "aria-label": `${label} ${entry.name}`,
    "data-key": `${label} ${entry.name}`,
  });
  const role = select(roles, null, (field) => files.recast([entry], field), control("Content of"));
  const process = h("select", {
    ...control("Process of"),
    onchange: () => files.place(entry, Number(process.value)),
  });
  const typed = h("input", {
    ...control("Samples behind"),
    type: "number",
    min: 2,
    onchange: () => files.correct(entry, { count: typed.value && `${typed.valueAsNumber}` }),
  });
  const targets = h("input", {
    ...control("Perturbed in"),
    onchange: () => files.correct(entry, { targets: targets.value.trim() }),
  });
  const remove = h(
    "button.quiet",
    { ...control("Remove"), type: "button", onclick: () => files.remove(entry) },
    "✕",
  );
  const [size, numbered, counted, remarks] = [
    h("small"),
    h("span"),
    h("span"),
    h("td", { colspan: 6 }),
  ];
  const cells = [role, [process, numbered], targets, [typed, counted], remove].map((content) =>
    h("td", content),
  );
  const body = h(
    "tbody",
    h("tr", h("th", { scope: "row" }, h("bdi", entry.name), size), cells),
    h("tr.remarks", remarks),
  );

  return (above) => {
    const { field, error } = entry;
    const own = files.processOf(entry);
    const joined = own && above && own === files.processOf(above);
    body.className = [error && "faulty", !field && "unused", joined && "joined"]
      .filter(Boolean)
      .join(" ");
    size.textContent = bytes(entry.blob.size);
    role.selectedIndex = roles.findIndex(([value]) => value === field);

    const isOutput = files.outputs.includes(entry);
    if (!isOutput && process.length !== files.outputs.length + 1) {
      const numbers = [...d3.range(1, files.outputs.length + 1), EVERY];
      fill(
        process,
        numbers.map((k) => new Option(k === EVERY ? "All" : k, k)),
      );
    }
    process.value = own;
    process.hidden = isOutput || !files.inProcess(entry);
    numbered.textContent = isOutput ? own : "";
    targets.hidden = !isOutput;

    // A covariance does not say how many samples are behind it; a file of its own may.
    typed.hidden = typed.disabled =
      !(field in COUNTS) || Boolean(files.find(COUNTS[field], isOutput ? entry : entry.partner));
    typed.placeholder = field === "input_covariance" ? "exact" : "unknown";
    // A file whose own column names the targets holds several conditions.
    const isSplit = inspector.report?.samples?.length > files.outputs.length + files.hasSeries;
    targets.placeholder = isSplit ? "as its column says" : "none: a control";
    counted.textContent = isSplit ? "" : rowsRead(inspector.report, field, own);

    fill(
      remarks,
      error && fault(inWords(error)),
      entry.repairs.map(repair),
      entry.remark && repair(entry.remark),
      entry.guessed &&
        repair(`The names do not say that it belongs to ${entry.partner.name}. Check its process.`),
    );
    remarks.parentElement.hidden = !remarks.hasChildNodes();
    return body;
  };
}

const repair = (text) => h("p.repair", inWords(text));

function rowsRead(report, field, process) {
  const rows = report?.samples?.[process - 1];
  return rows && ["observations", "inputs", "samples"].includes(field) ? whole(rows) : "";
}

function summary(report, entries) {
  if (!report) return h("p.reading", { role: "status" }, "Reading the files …");
  if (report.error) {
    const blamed = entries.some(({ error }) => error);
    return fault(
      blamed
        ? "A file needs a change: see the message under its name."
        : inWords(report.error.detail),
    );
  }
  const { nodes, samples, contents, repairs, reading } = report;
  const total = samples.every(Boolean) && d3.sum(samples);
  const facts = [
    count(nodes.length, "node"),
    !["series", "filter"].includes(contents) && count(samples.length, "condition"),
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
    reading && h("p", inWords(reading)),
    h(
      "ul.chips",
      { "aria-label": "Node labels" },
      nodes.slice(0, SHOWN_LABELS).map((label) => h("li", label)),
      more > 0 && h("li.more", `and ${whole(more)} more`),
    ),
    repairs.map(repair),
  );
}
