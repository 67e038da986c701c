// The first rows of a table, with the role of each column to see and to change.

import { fill, h, select } from "../dom.js";
import { count } from "../format.js";
import { ROLES } from "../words.js";

const SHOWN_ROWS = 5; // With more, the rest of the form is pushed off a laptop's screen.

const GUESSED = ["condition", "target", "run", "time"];

export const COLUMN_OPTIONS = Object.values(ROLES).flatMap(({ option }) => option ?? []);

/** Edits the options in `values`, and `files.nodes`. `nodes` gives the labels as last read. */
export function tablePreview(files, values, nodes, onChange) {
  const element = h("div.previews");
  let shown;

  const isTold = (name) => COLUMN_OPTIONS.some((option) => [values[option]].flat().includes(name));

  function give({ name, role: before }, role) {
    for (const option of COLUMN_OPTIONS) if (values[option] === name) delete values[option];
    values.covariates = (values.covariates ?? []).filter((other) => other !== name);
    const { option } = ROLES[role];
    // An empty name says that no column has the role, so that it is not guessed again.
    if (role === "unused" && GUESSED.includes(before)) values[ROLES[before].option] ??= "";
    if (option) values[option] = option === "covariates" ? [...values.covariates, name] : name;
    // No option names a node: the list of all of them does.
    if (files.nodes || role === "node" || (role === "unused" && before === "node")) {
      const others = (files.nodes ?? nodes()).filter((other) => other !== name);
      files.nodes = role === "node" ? [...others, name] : others;
    }
    onChange();
  }

  function reset() {
    for (const option of COLUMN_OPTIONS) delete values[option];
    files.nodes = null;
  }

  function roleChoice(column) {
    const { name, role } = column;
    const isOffered = (other) =>
      other === role ||
      ROLES[other].option ||
      (other === "node" && nodes().length) ||
      (other === "unused" && (role === "node" || GUESSED.includes(role) || isTold(name)));
    const choices = Object.keys(ROLES)
      .filter(isOffered)
      .map((own) => [own, ROLES[own].label]);
    return select(
      role ? choices : [[null, "Choose"], ...choices],
      role,
      (own) => give(column, own),
      {
        "aria-label": `Role of ${name}`,
        "data-key": `Role of ${name}`,
      },
    );
  }

  function table({ name, preview: { columns, more_columns: more } }) {
    const row = (tag, content) =>
      h(
        "tr",
        columns.map((column) => h(tag, { "data-role": column.role ?? "node" }, content(column))),
      );
    const rows = d3.range(Math.min(SHOWN_ROWS, columns[0]?.cells.length ?? 0));
    return [
      h("h3", "The first rows of ", h("bdi", name), more > 0 && `, less ${count(more, "column")}`),
      h(
        "div.preview",
        h(
          "table",
          h(
            "thead",
            row("th", (column) => h("bdi", column.name)),
            row("td", roleChoice),
          ),
          h(
            "tbody",
            rows.map((k) => row("td", ({ cells }) => cells[k])),
          ),
        ),
      ),
    ];
  }

  function update() {
    const tables = files.used.filter(({ preview }) => preview);
    const changed =
      Boolean(files.nodes) || COLUMN_OPTIONS.some((own) => [values[own] ?? []].flat().length);
    const previews = tables.map(({ preview }) => preview);
    if (shown?.changed === changed && previews.length === shown.previews.length)
      if (previews.every((preview, k) => preview === shown.previews[k])) return;
    shown = { changed, previews };
    const scrolled = [...element.querySelectorAll(".preview")].map((own) => own.scrollLeft);
    const onclick = () => {
      reset();
      onChange();
    };
    fill(
      element,
      tables.map(table),
      changed && h("button.link", { type: "button", onclick }, "Undo my changes to the roles"),
    );
    element.querySelectorAll(".preview").forEach((own, k) => (own.scrollLeft = scrolled[k]));
  }

  return { element, update, reset };
}
