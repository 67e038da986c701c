// The edges, to sort and search. Only one page of them is ever in the document.

import { card, fill, h } from "../dom.js";
import { count, whole } from "../format.js";
import { columnsOf, sort } from "./edge-columns.js";

const PAGE = 12; // As many rows as stand beside the network.
const SIDES = ["Causes of", "Effects of", "Direction open, with"];

export function edgeTable(model) {
  const columns = columnsOf(model);
  const state = { column: columns[2], descending: true, page: 0, node: null };
  const [head, body, foot] = [h("tr"), h("tbody"), h("footer.pager")];
  const search = h("input", {
    type: "search",
    placeholder: "Search nodes",
    "aria-label": "Search edges by node",
    oninput: () => update({ page: 0 }),
  });
  let sorted = sort(model.edges, state);

  /** A node's whole label finds that node alone: n1, and not n10 too. */
  function soleNode() {
    const text = search.value.trim();
    const same = model.nodes.filter((label) => label.toLowerCase() === text.toLowerCase());
    return state.node ?? model.position.get(same.length === 1 ? same[0] : text) ?? null;
  }

  const sideOf = (edge, node) => (edge.direction_open ? 2 : edge.target === node ? 0 : 1);

  function matching() {
    const [text, sole] = [search.value.trim().toLowerCase(), soleNode()];
    const hits = model.nodes.map((label, node) =>
      sole === null ? label.toLowerCase().includes(text) : node === sole,
    );
    const edges = sorted.filter(({ source, target }) => hits[source] || hits[target]);
    return sole === null ? edges : d3.sort(edges, (edge) => sideOf(edge, sole));
  }

  /** The edges of one node stand apart, as its causes and its effects. */
  function rows(edges, node) {
    if (node === null) return edges.map((edge) => row(edge, node));
    const title = (side) =>
      h(
        "th",
        { colspan: columns.length + 1, scope: "rowgroup" },
        `${SIDES[side]} `,
        h("bdi", model.nodes[node]),
      );
    return d3
      .groups(edges, (edge) => sideOf(edge, node))
      .map(([side, own]) => [h("tr.side", title(side)), own.map((edge) => row(edge, node))]);
  }

  function update(change) {
    Object.assign(state, change);
    if ("column" in change) sorted = sort(model.edges, state);
    const [edges, sole] = [matching(), soleNode()];
    const first = state.page * PAGE;
    const none = model.edges.length
      ? "No edge matches."
      : model.ranking.length
        ? "No edge is shown. Move the slider to see the candidates."
        : "The result lists no edge.";
    fill(
      head,
      columns.map(heading).toSpliced(1, 0, h("th", { scope: "col", "aria-label": "Choose" })),
    );
    fill(
      body,
      edges.length
        ? rows(edges.slice(first, first + PAGE), sole)
        : h("tr", h("td.empty", { colspan: columns.length + 1 }, none)),
    );
    const turn = (text, step, possible) => {
      const onclick = () => possible && update({ page: state.page + step });
      return h(
        "button.quiet",
        { onclick, "aria-disabled": `${!possible}`, "data-key": text },
        text,
      );
    };
    const range =
      edges.length > PAGE
        ? `${whole(first + 1)}–${whole(Math.min(first + PAGE, edges.length))} of `
        : "";
    const at = sole !== null && [" at ", h("bdi", model.nodes[sole])];
    fill(
      foot,
      h("span.muted", range, count(edges.length, "edge"), at),
      range && [turn("Previous", -1, first > 0), turn("Next", 1, first + PAGE < edges.length)],
    );
  }

  function heading(column) {
    const active = column === state.column;
    const onclick = () =>
      update({ column, descending: active ? !state.descending : column === columns[2], page: 0 });
    const order = active && (state.descending ? "descending" : "ascending");
    return h(
      "th",
      { scope: "col", "aria-sort": order, title: column.about },
      h("button.link", { onclick, "data-key": column.title }, column.title),
    );
  }

  function row(edge, sole) {
    const { source, target, direction_open: open } = edge;
    const [from, to] = [model.nodes[source], model.nodes[target]];
    const name = open ? `${from} and ${to}, direction open` : `${from} to ${to}`;
    const chosen = model.choice?.edge === edge;
    const end = (node) =>
      h(
        "td.node",
        { title: model.nodes[node] },
        h(node === sole ? "mark" : "bdi", model.nodes[node]),
      );
    const arrow = h(
      "button.link.arrow",
      {
        "aria-label": name,
        title: open && "The direction is open",
        "aria-pressed": `${chosen}`,
        "data-key": `${source} ${target}`,
      },
      h(`i.stroke.${edge.weight < 0 ? "negative" : "positive"}${open ? ".open" : ""}`),
    );
    const cells = [
      end(source),
      h("td", arrow),
      end(target),
      columns.slice(2).map(({ text }) => h("td", text(edge))),
    ];
    return h(
      "tr",
      {
        class: [chosen && "chosen", !edge.listed && "candidate"].filter(Boolean).join(" "),
        onclick: () => (chosen ? model.choose() : model.choose(source, target)),
      },
      cells,
    );
  }

  // A chosen node narrows the table to its edges; a chosen edge turns it to the page that holds it.
  model.onChoice((choice) => {
    if (choice?.edge) {
      if (!matching().includes(choice.edge)) [state.node, search.value] = [null, ""];
      return update({ page: Math.floor(matching().indexOf(choice.edge) / PAGE) });
    }
    const node = choice?.node ?? null;
    if (node !== null) search.value = "";
    update(node === state.node ? {} : { node, page: 0 });
  });
  model.onEdges(() => update({ column: state.column, page: 0 }));
  search.addEventListener("input", () => state.node !== null && model.choose());
  update({});
  return card("edges", "Edges", search, h("div.rows", h("table", h("thead", head), body)), foot);
}
