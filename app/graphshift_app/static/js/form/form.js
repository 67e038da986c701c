// The form for a new job: the kind of experiment, its files, and the options.

import { actionButton, card, fault, fill, h } from "../dom.js";
import { changedOptions } from "../schema.js";
import { EXPERIMENTS } from "../words.js";
import { dropZone } from "./drop.js";
import { fileTable } from "./file-table.js";
import { Files } from "./files.js";
import { optionControls } from "./options.js";
import { runExample, saveExample, submit } from "./submit.js";

export function newJobForm(schema) {
  const files = new Files(schema.processFields, onFiles);
  const editable = schema.options.filter(({ name }) => name !== "input_model"); // The kind sets it.
  const values = {};
  let fromFile = {}; // The options that a dropped options.json has set.
  let nodes = [];

  const [hint, table, common, more] = [h("p.muted"), h("div"), h("div.fields"), h("div.fields")];
  const [exampleFault, runFault] = [h("div"), h("div")];
  const details = h("details", h("summary", "More options"), more);
  const run = actionButton("button.primary", "Infer the network", runFault, send);
  const form = h(
    "form.stack",
    { onsubmit: (event) => event.preventDefault() },
    h(
      "header.intro",
      h("div", h("h1", "Which node drives which?"), h("p.muted", "Infer a directed network, and how far to trust each edge, from signals that spread over it.")),
      actionButton("button.primary", "Run an example", exampleFault, () => runExample(kind())),
    ),
    exampleFault,
    card("step", "What did you measure?", null, kindChoices(onKind)),
    card(
      "step",
      "Add your files",
      actionButton("button.link", "Download example files", exampleFault, () => saveExample(kind())),
      dropZone(hint, (dropped) => files.add(dropped)),
      h("p.formats", "Rows are samples and columns are nodes. CSV, TSV, Excel, NumPy, MATLAB or Parquet; or everything as one bundle: a zip, workbook, npz or MAT file."),
      table,
    ),
    card("step", "Say what you know, if anything", null, common, details),
    h("footer.run", run, runFault),
  );
  const kind = () => form.elements.kind.value;

  /** A lone table of outputs is a series, or H, when the user says so; and the other way round. */
  function recastLoneTable() {
    const field = EXPERIMENTS[kind()].field ?? "observations";
    const [lone, ...others] = files.used.filter((entry) => !["nodes", "options"].includes(entry.field));
    if (!lone || others.length || lone.field === field) return false;
    // A workbook or a MAT file is taken for a bundle, but may hold just that table.
    const vague = field !== "observations" && (files.report?.contents ?? "outputs") === "outputs";
    const recast = lone.field === "bundle" ? vague : ["observations", "series", "filter"].includes(lone.field);
    if (recast) files.correct(lone, { field });
    return recast;
  }

  function onKind() {
    if (!recastLoneTable()) render();
  }

  function onFiles() {
    const { report, used } = files;
    const unnamed = used.some(({ field, corrected }) => ["observations", "bundle"].includes(field) && !corrected);
    if (report && unnamed && recastLoneTable()) return;
    if (report?.contents) {
      takeOptions(report.options);
      const fitting = EXPERIMENTS[kind()].contents.includes(report.contents);
      if (!fitting && report.contents in EXPERIMENTS) form.elements.kind.value = report.contents;
    }
    render();
  }

  function takeOptions(options) {
    if (JSON.stringify(options) === JSON.stringify(fromFile)) return;
    for (const name in fromFile) delete values[name];
    const { input_model: model, ...others } = (fromFile = options);
    if (model) form.elements.kind.value = model;
    Object.assign(values, others);
    details.open ||= Object.keys(others).length > 0;
    renderOptions();
  }

  function render() {
    hint.textContent = EXPERIMENTS[kind()].files;
    fill(table, mismatch() && fault(mismatch()), fileTable(files, schema.fields));
    fill(runFault);
    const read = files.report?.nodes ?? nodes;
    if (JSON.stringify(read) === JSON.stringify(nodes)) return;
    nodes = read;
    renderOptions();
  }

  function renderOptions() {
    const controls = optionControls(editable, values, nodes);
    fill(common, controls.common);
    fill(more, controls.more);
  }

  function mismatch() {
    const contents = files.report?.contents;
    if (!contents || EXPERIMENTS[kind()].contents.includes(contents)) return null;
    return contents === "outputs"
      ? "These files hold outputs alone. Add what you know of their inputs, or choose another kind of experiment above."
      : `These files fit “${EXPERIMENTS[contents].title}”. Choose that above, or change the files.`;
  }

  async function send() {
    if (!files.entries.length) throw new Error("Add your files first, or run an example.");
    await files.settled();
    if (files.report.error || mismatch()) {
      table.querySelector(".fault")?.scrollIntoView({ block: "center" });
      throw new Error("The files cannot be used as they are. See the message beside them.");
    }
    details.open ||= !form.checkValidity();
    if (!form.reportValidity()) return;
    const parts = files.parts().filter(([field]) => field !== "options");
    const options = changedOptions(schema, { ...values, ...EXPERIMENTS[kind()].options });
    await submit({ title: titleFor(files.used), parts, options });
  }

  renderOptions();
  render();
  return form;
}

function kindChoices(onchange) {
  const choice = ([value, { title, about }], k) =>
    h("label", h("input", { type: "radio", name: "kind", value, checked: k === 0, onchange }), h("strong", title), h("small", about));
  return h("div.kinds", { role: "radiogroup", "aria-label": "Kind of experiment" }, Object.entries(EXPERIMENTS).map(choice));
}

/** The folder that holds the files, or else the first of them. */
function titleFor([{ name }, ...others]) {
  const folder = name.split("/")[0];
  if (others.every((other) => other.name.startsWith(`${folder}/`))) return folder;
  return `${name} and ${others.length} more`;
}
