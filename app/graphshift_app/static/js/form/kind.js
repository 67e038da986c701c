// The kind of experiment: what the files say, unless the user has chosen another that they fit.

import { fault, h } from "../dom.js";
import { EXPERIMENTS } from "../words.js";

const SAMPLES = ["table", "observations", "series", "filter"]; // A plain table may be any of these.
const ASIDE = ["nodes", "options", "inputs"];

export function kindChoice(files, inspector, onChange) {
  const radios = new Map();
  const choice = ([value, { title, about }], k) => {
    const onclick = () => choose(value); // Also on the one that is checked already.
    radios.set(
      value,
      h("input", { type: "radio", name: "input_model", checked: k === 0, onclick }),
    );
    return h("label", radios.get(value), h("strong", title), h("small", about));
  };
  const element = h(
    "div.kinds",
    { role: "radiogroup", "aria-label": "Kind of experiment" },
    Object.entries(EXPERIMENTS).map(choice),
  );
  const current = () => [...radios.keys()].find((value) => radios.get(value).checked);
  let chosen = false;

  function set(value, byUser = true) {
    radios.get(value).checked = true;
    chosen = byUser;
  }

  function choose(value) {
    set(value);
    if (!recast(files.used)) onChange();
  }

  /** Plain tables are series, or H, when the user says so; and the other way round. */
  function recast(entries, contents = inspector.report?.contents) {
    const tables = files.used.filter(({ field }) => !ASIDE.includes(field));
    const { field } = EXPERIMENTS[current()];
    const isAlone = tables.length === 1;
    if (!tables.length || (field === "filter" && !isAlone)) return false;
    // A workbook or a MAT file is taken for a bundle, but may hold just that table.
    const isVague = field && isAlone && (contents ?? "outputs") === "outputs";
    const from = field ? SAMPLES.filter((other) => other !== field) : ["series", "filter"];
    const fits = (entry) => from.includes(entry.field) || (isVague && entry.field === "bundle");
    const changed = tables.filter((entry) => entries.includes(entry) && fits(entry));
    if (!changed.length || tables.some((entry) => !fits(entry) && entry.field !== field))
      return false;
    const isPaired = files.used.some((entry) => entry.field === "inputs");
    files.recast(changed, field ?? (isAlone && !isPaired ? "table" : "observations"));
    return true;
  }

  return {
    element,
    current,
    set,
    options: () => (chosen && EXPERIMENTS[current()].options) || {},

    /** Settle it after a report; `fresh` if files came or went. True if their roles changed. */
    follow({ contents }, fresh) {
      const { field, contents: usable } = EXPERIMENTS[current()];
      if (chosen && fresh && field && recast(files.used.filter(({ cast }) => !cast))) return true;
      if (!contents) return false;
      const isOverruled = fresh && contents !== "outputs" && !usable.includes(contents);
      const implied = (value) => EXPERIMENTS[value].contents[0] === contents;
      if (!chosen || isOverruled) set(Object.keys(EXPERIMENTS).find(implied), false);
      return false;
    },

    /** Unless the files fit the kind, a message with the kinds that they do fit. */
    mismatch(contents) {
      if (!contents || EXPERIMENTS[current()].contents.includes(contents)) return null;
      const offers = Object.entries(EXPERIMENTS)
        .filter(([, each]) => each.contents.includes(contents))
        .map(([value, { title }]) =>
          h("button", { type: "button", onclick: () => choose(value) }, title),
        );
      const lacking =
        current() === "perturbation"
          ? "Say what was perturbed: beside each file, or as the role of a column. Or choose:"
          : "These files hold outputs alone. Add what you know of their inputs, or choose:";
      const unfit =
        "These files do not fit the kind of experiment chosen above. Change them, or choose:";
      return fault(contents === "outputs" ? lacking : unfit, h("span.offers", offers));
    },
  };
}
