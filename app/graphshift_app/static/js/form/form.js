// The form for a new job: the kind of experiment, its files, and the options.

import { inWords } from "../advice.js";
import { send } from "../api.js";
import { actionButton, card, fault, fill, h, intro } from "../dom.js";
import { bytes } from "../format.js";
import { changedOptions } from "../schema.js";
import { EXPERIMENTS } from "../words.js";
import { dropZone } from "./drop.js";
import { fileTable } from "./file-table.js";
import { Files } from "./files.js";
import { Inspector } from "./inspector.js";
import { kindChoice } from "./kind.js";
import { optionControls } from "./options.js";
import { COLUMN_OPTIONS, tablePreview } from "./preview.js";
import { exampleFile, saveExample, submit } from "./submit.js";

const NAME_LENGTH = 200; // The server's limit.
const FORMATS =
  "Rows are samples and columns are nodes. CSV, TSV, Excel, NumPy, MATLAB, h5ad or Parquet; or everything as one bundle: a zip, workbook, npz or MAT file.";

/** `onSent` gets the id of each job that the form sends, and the form that holds its files. */
export function jobForm(schema, onSent) {
  const values = {};
  const options = () => changedOptions(schema, { ...values, ...kind.options() });
  let fresh = false; // Files came or went, and the kind has not yet followed them.
  const files = new Files(schema.processFields, (cameOrWent) => {
    fresh ||= cameOrWent;
    if (!files.entries.length) preview.reset();
    inspector.read(cameOrWent);
  });
  const inspector = new Inspector(files, options, onReport);
  const kind = kindChoice(files, inspector, () => inspector.followOptions() || render());
  const editable = schema.options.filter(
    ({ name }) => ![...COLUMN_OPTIONS, "input_model"].includes(name),
  );
  let fromFile = {}; // The options of a dropped options.json, as they were taken.
  let nodes = [];
  let checks = 0;

  const [hint, advice, common, more] = [h("p.muted"), h("div"), h("div.fields"), h("div.fields")];
  const table = fileTable(files, inspector, schema.fields);
  const preview = tablePreview(
    files,
    values,
    () => nodes,
    () => inspector.read(),
  );
  const [notice, optionFault, runFault] = [h("div"), h("div.conflict"), h("div")];
  const details = h("details", h("summary", "More options"), more);
  const name = h("input.name", { "aria-label": "Name of the job", maxlength: NAME_LENGTH });
  const onchange = () => inspector.followOptions() || check();
  const element = h(
    "form.stack",
    { onsubmit: (event) => event.preventDefault() },
    intro(
      "Which node drives which?",
      "Infer a directed network, and how far to trust each edge, from signals that spread over it.",
      actionButton("button.large", "Run an example", notice, runExample),
    ),
    notice,
    card(
      "step",
      "What did you measure?",
      h("span.muted", "Where the files tell, this follows them."),
      kind.element,
    ),
    card(
      "step",
      "Add your files",
      actionButton("button.link", "Download example files", notice, () =>
        saveExample(kind.current()),
      ),
      dropZone(hint, add),
      h("p.formats", FORMATS),
      advice,
      table.element,
      preview.element,
    ),
    card(
      "step",
      "Say what you know, if anything",
      null,
      h("div", { onchange }, common, details),
      optionFault,
    ),
    h(
      "footer.run",
      h("label", "Name ", name),
      actionButton("button.primary", "Infer the network", runFault, run),
      runFault,
    ),
  );
  const self = { element, add, showOption, takeJob };

  function add(added) {
    files.add(added);
    fill(notice);
    // On a laptop the list of files begins below the fold.
    inspector.settled().then(() => advice.closest(".card").scrollIntoView({ block: "nearest" }));
  }

  function showOption(option) {
    const control = element.querySelector(`[name="${CSS.escape(option)}"]`);
    details.open ||= details.contains(control);
    control?.focus();
  }

  /** Start from the name and the options of a job whose files this tab does not hold. */
  function takeJob(title, given) {
    name.value = title ?? "";
    takeOptions(given);
    render();
  }

  function takeOptions({ input_model: model, ...others }) {
    if (model in EXPERIMENTS) kind.set(model);
    Object.assign(values, others);
    details.open ||= Object.keys(others).length > 0;
    renderOptions();
  }

  function onReport() {
    const { report } = inspector;
    if (report) {
      const wasFresh = fresh;
      fresh = false;
      if (JSON.stringify(inspector.fromFile) !== JSON.stringify(fromFile)) {
        for (const option in fromFile) delete values[option];
        takeOptions((fromFile = inspector.fromFile));
      }
      if (kind.follow(report, wasFresh) || inspector.followOptions()) return;
    }
    render();
  }

  function render() {
    const { report } = inspector;
    hint.textContent = EXPERIMENTS[kind.current()].files;
    name.placeholder = files.used.length ? titleFor(files.used) : "Name of the job";
    fill(advice, kind.mismatch(report?.contents));
    table.update(kind.current() === "perturbation");
    preview.update();
    fill(runFault);
    if (report?.contents && JSON.stringify(report.nodes) !== JSON.stringify(nodes)) {
      nodes = report.nodes;
      renderOptions();
    }
    check();
  }

  function renderOptions() {
    const controls = optionControls(editable, values, { nodes });
    fill(common, controls.common);
    fill(more, controls.more);
  }

  /** Show what a job would say of the options, and return whether that is a fault. */
  async function check() {
    const turn = ++checks;
    const { contents, experiments } = inspector.report ?? {};
    const draft = { nodes, experiments, options: options() };
    const error =
      contents &&
      (await send("v1/check", "POST", draft).then(
        () => null,
        (own) => own,
      ));
    const isFault = error?.status === 422;
    if (turn === checks) fill(optionFault, isFault && fault(inWords(error.message)));
    details.open ||= isFault;
    return isFault;
  }

  async function run() {
    if (!files.entries.length) throw new Error("Add your files first, or run an example.");
    await inspector.settled();
    if (inspector.report.error || advice.hasChildNodes()) {
      (element.querySelector(".faulty") ?? advice).scrollIntoView({ block: "center" });
      throw new Error("The files cannot be used as they are. See the message beside them.");
    }
    details.open ||= !element.checkValidity();
    if (!element.reportValidity()) return;
    if (await check()) {
      optionFault.scrollIntoView({ block: "center" });
      throw new Error("The options cannot be used as they are. See the message under them.");
    }
    const parts = files.parts().filter(([field]) => field !== "options");
    const size = d3.sum(parts, ([, value]) => value.blob?.size);
    fill(runFault, h("p.muted", { role: "status" }, `Sending ${bytes(size)} …`));
    const id = await submit(name.value.trim() || name.placeholder, { parts, options: options() });
    fill(runFault);
    onSent(id, self);
  }

  /** The example gets a form of its own, so that nothing of it stays in this one. */
  async function runExample() {
    const example = kind.current();
    const { short, options = {} } = EXPERIMENTS[example];
    const [title, file] = [`Example: ${short}`, await exampleFile(example)];
    const id = await submit(title, { parts: [["bundle", file]], options, example });
    const own = jobForm(schema, onSent);
    own.takeJob(title, options);
    own.add([file]);
    kind.set(example, false);
    inspector.followOptions();
    onSent(id, own, self);
  }

  renderOptions();
  render();
  return self;
}

/** The folder that holds the files, or else the first of them. */
function titleFor([{ name }, ...others]) {
  const folder = name.split("/")[0];
  const isShared = others.every((other) => other.name.startsWith(`${folder}/`));
  const title = isShared ? folder : `${name} and ${others.length} more`;
  return [...title.replace(/\.\w+$/, "")].slice(0, NAME_LENGTH).join("");
}
