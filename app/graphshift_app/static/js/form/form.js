// The form for a new job: the kind of experiment, its files, and the options.

import { actionButton, card, fault, fill, h } from "../dom.js";
import { bytes } from "../format.js";
import { changedOptions } from "../schema.js";
import { EXPERIMENTS } from "../words.js";
import { dropZone } from "./drop.js";
import { fileTable } from "./file-table.js";
import { Files } from "./files.js";
import { optionControls } from "./options.js";
import { runExample, saveExample, submit } from "./submit.js";

/** `onSent` gets the id of each job that the form sends, and the form. */
export function jobForm(schema, onSent) {
  const files = new Files(schema.processFields, onFiles);
  const editable = schema.options.filter(({ name }) => name !== "input_model"); // The kind sets it.
  const values = {};
  let fromFile = {}; // The options that a dropped options.json has set.
  let nodes = [];

  const [hint, advice, common, more] = [h("p.muted"), h("div"), h("div.fields"), h("div.fields")];
  const table = fileTable(files, schema.fields);
  const [exampleFault, runFault] = [h("div"), h("div")];
  const details = h("details", h("summary", "More options"), more);
  const run = actionButton("button.primary", "Infer the network", runFault, send);
  const form = h(
    "form.stack",
    { onsubmit: (event) => event.preventDefault() },
    h(
      "header.intro",
      h(
        "div",
        h("h1", "Which node drives which?"),
        h(
          "p.muted",
          "Infer a directed network, and how far to trust each edge, from signals that spread over it.",
        ),
      ),
      actionButton("button.large", "Run an example", exampleFault, () => runExample(kind())),
    ),
    exampleFault,
    card("step", "What did you measure?", null, kindChoices(onKind)),
    card(
      "step",
      "Add your files",
      actionButton("button.link", "Download example files", exampleFault, () =>
        saveExample(kind()),
      ),
      dropZone(hint, add),
      h(
        "p.formats",
        "Rows are samples and columns are nodes. CSV, TSV, Excel, NumPy, MATLAB or Parquet; or everything as one bundle: a zip, workbook, npz or MAT file.",
      ),
      advice,
      table.element,
    ),
    card("step", "Say what you know, if anything", null, common, details),
    h("footer.run", run, runFault),
  );
  const self = { element: form, add };
  const kind = () => form.elements.kind.value;

  function add(added) {
    files.add(added);
    // On a laptop the list of files begins below the fold.
    files.settled().then(() => advice.closest(".card").scrollIntoView({ block: "nearest" }));
  }

  /** A lone table of outputs is a series, or H, when the user says so; and the other way round. */
  function recastLoneTable() {
    const field = EXPERIMENTS[kind()].field ?? "observations";
    const [lone, ...others] = files.used.filter(
      (entry) => !["nodes", "options"].includes(entry.field),
    );
    if (!lone || others.length || lone.field === field) return false;
    // A workbook or a MAT file is taken for a bundle, but may hold just that table.
    const vague = field !== "observations" && (files.report?.contents ?? "outputs") === "outputs";
    const recast =
      lone.field === "bundle" ? vague : ["observations", "series", "filter"].includes(lone.field);
    if (recast) files.correct(lone, { field });
    return recast;
  }

  function onKind() {
    if (!recastLoneTable()) render();
  }

  function onFiles() {
    const { report, used } = files;
    const unnamed = used.some(
      ({ field, corrected }) => ["observations", "bundle"].includes(field) && !corrected,
    );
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
    fill(advice, mismatch());
    table.update();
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

  /** Unless the files fit the kind of experiment, a message with the kinds that they do fit. */
  function mismatch() {
    const contents = files.report?.contents;
    if (!contents || EXPERIMENTS[kind()].contents.includes(contents)) return null;
    const offer = ([value, { title }]) => {
      const onclick = () => {
        form.elements.kind.value = value;
        onKind();
        run.focus();
      };
      return h("button", { type: "button", onclick }, title);
    };
    const fitting = Object.entries(EXPERIMENTS).filter(([, each]) =>
      each.contents.includes(contents),
    );
    const text =
      contents === "outputs"
        ? "These files hold outputs alone. Add what you know of their inputs, or say which of these you measured:"
        : "These files do not fit the kind of experiment chosen above. Change them, or choose:";
    return fault(text, h("span.offers", fitting.map(offer)));
  }

  async function send() {
    if (!files.entries.length) throw new Error("Add your files first, or run an example.");
    await files.settled();
    if (files.report.error || mismatch()) {
      (form.querySelector(".faulty") ?? advice).scrollIntoView({ block: "center" });
      throw new Error("The files cannot be used as they are. See the message beside them.");
    }
    details.open ||= !form.checkValidity();
    if (!form.reportValidity()) return;
    const parts = files.parts().filter(([field]) => field !== "options");
    const options = changedOptions(schema, { ...values, ...EXPERIMENTS[kind()].options });
    const size = d3.sum(parts, ([, value]) => value.blob?.size);
    fill(runFault, h("p.muted", { role: "status" }, `Sending ${bytes(size)} …`));
    const id = await submit({ title: titleFor(files.used), parts, options });
    fill(runFault);
    onSent(id, self);
  }

  renderOptions();
  render();
  return self;
}

function kindChoices(onchange) {
  const choice = ([value, { title, about }], k) =>
    h(
      "label",
      h("input", { type: "radio", name: "kind", value, checked: k === 0, onchange }),
      h("strong", title),
      h("small", about),
    );
  return h(
    "div.kinds",
    { role: "radiogroup", "aria-label": "Kind of experiment" },
    Object.entries(EXPERIMENTS).map(choice),
  );
}

/** The folder that holds the files, or else the first of them. */
function titleFor([{ name }, ...others]) {
  const folder = name.split("/")[0];
  if (others.every((other) => other.name.startsWith(`${folder}/`))) return folder;
  return `${name} and ${others.length} more`;
}
