// The edges, to sort and search. Only one page of them is ever in the document.

import { card, fill, h } from "../dom.js";
import { count, naturally, number, whole } from "../format.js";

const PAGE = 12; // As many rows as stand beside the network.
const LONG_LABEL = 7; // Characters; for more, the table takes room from the network.
const TINY_Q = 1e-15; // Smaller ones say nothing more, and end as 0 in floating point.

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

  function matching() {
    const text = search.value.trim().toLowerCase();
    const hits = model.nodes.map((label, node) =>
      state.node === null ? label.toLowerCase().includes(text) : node === state.node,
    );
    return sorted.filter(({ source, target }) => hits[source] || hits[target]);
  }

  function update(change) {
    Object.assign(state, change);
    if ("column" in change) sorted = sort(model.edges, state);
    const edges = matching();
    const first = state.page * PAGE;
    const none = model.edges.length ? "No edge matches." : "The result lists no edge.";
    fill(
      head,
      columns.map(heading).toSpliced(1, 0, h("th", { scope: "col", "aria-label": "Choose" })),
    );
    fill(
      body,
      edges.length
        ? edges.slice(first, first + PAGE).map(row)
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
    const at = state.node !== null && [" at ", h("bdi", model.nodes[state.node])];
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

  function row(edge) {
    const { source, target, direction_open: open } = edge;
    const [from, to] = [model.nodes[source], model.nodes[target]];
    const name = open ? `${from} and ${to}, direction open` : `${from} to ${to}`;
    const chosen = model.choice?.edge === edge;
    const end = (node) =>
      h(
        "td.node",
        { title: model.nodes[node] },
        h(node === state.node ? "mark" : "bdi", model.nodes[node]),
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
        class: chosen && "chosen",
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
  search.addEventListener("input", () => state.node !== null && model.choose());
  update({});
  const wordy = model.nodes.some((label) => label.length > LONG_LABEL);
  return card(
    wordy ? "edges.wordy" : "edges",
    "Edges",
    search,
    h("table", h("thead", head), body),
    foot,
  );
}

function columnsOf({ nodes, edges }) {
  const rank = [];
  d3.range(nodes.length)
    .sort((a, b) => naturally(nodes[a], nodes[b]))
    .forEach((node, k) => (rank[node] = k));
  const statistic = (name, title, about, tiny = 0) =>
    edges.some((edge) => edge[name] !== null) && {
      title,
      about,
      key: (edge) => edge[name],
      text: (edge) =>
        edge[name] !== null && edge[name] < tiny ? `<${tiny}` : number(edge[name], 2),
    };
  return [
    { title: "Cause", key: ({ source }) => rank[source] },
    { title: "Effect", key: ({ target }) => rank[target] },
    {
      title: "Weight",
      about: "Sorted by size, whatever the sign",
      key: ({ weight }) => Math.abs(weight),
      text: ({ weight }) => number(weight),
    },
    statistic("std_error", "± Error", "The standard error of the weight"),
    statistic("q_value", "q-value", "The smaller, the surer that the edge is real", TINY_Q),
  ].filter(Boolean);
}

function sort(edges, { column: { key }, descending }) {
  const order = descending ? d3.descending : d3.ascending;
  return d3.sort(edges, (a, b) => order(key(a), key(b)));
}
