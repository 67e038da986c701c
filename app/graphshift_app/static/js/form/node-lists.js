// The options that are made of nodes: lists of edges, and tiers.

import { fill, h, select } from "../dom.js";

const NO_NODES = "Once the files are read, you can choose among their nodes.";

export const chip = (content, name, onclick) =>
  h(
    "li",
    content,
    h("button.link", { type: "button", onclick, "aria-label": `Remove ${name}` }, "✕"),
  );

/** The chips of an option, and a function that sets it as a control would. */
function chips(name, values, draw) {
  const list = h("div.tiers");
  const set = (value) => {
    values[name] = value;
    fill(list, draw(value, set));
    list.dispatchEvent(new Event("change", { bubbles: true }));
  };
  set(values[name] ?? []);
  return [list, set];
}

const nodeChoices = (text, nodes) => [[null, text], ...nodes.map((node) => [node, node])];

export function edgeList({ name }, label, values, nodes) {
  const [list, set] = chips(name, values, (edges, set) =>
    h(
      "ul.chips",
      edges.map((edge) =>
        chip([h("bdi", edge[0]), " → ", h("bdi", edge[1])], edge.join(" to "), () =>
          set(edges.filter((other) => other !== edge)),
        ),
      ),
    ),
  );
  const ends = [null, null];
  const complete = () => !ends.includes(null);
  const pickers = ["Cause", "Effect"].map((text, k) => {
    const onChange = (node) => {
      ends[k] = node;
      pickers[1].setCustomValidity(complete() ? "Press Add to use this edge." : "");
    };
    return select(nodeChoices(text, nodes), null, onChange, { "aria-label": text });
  });
  const onclick = () => {
    if (!complete()) return pickers[ends.indexOf(null)].focus();
    set([...values[name].filter(([a, b]) => a !== ends[0] || b !== ends[1]), [...ends]]);
    ends.fill(null);
    for (const picker of pickers) picker.selectedIndex = 0;
    pickers[1].setCustomValidity("");
  };
  const picker = nodes.length
    ? h("div.pick", pickers[0], "→", pickers[1], h("button", { type: "button", onclick }, "Add"))
    : h("small", NO_NODES);
  return h("fieldset", { name, tabindex: -1 }, h("legend", label), picker, list);
}

export function tierList({ name }, label, values, nodes) {
  const [list] = chips(name, values, (tiers, set) => {
    const move = (node, to) =>
      set(
        [...tiers, []]
          .map((tier, k) => [
            ...tier.filter((other) => other !== node),
            ...(k === to ? [node] : []),
          ])
          .filter((tier) => tier.length),
      );
    return [...tiers, []].map((tier, k) => {
      const text = `Add to tier ${k + 1}`;
      const named = { "aria-label": text, "data-key": text };
      return h(
        "ul.chips",
        tier.map((node) => chip(h("bdi", node), node, () => move(node, null))),
        nodes.length &&
          h(
            "li.more",
            select(nodeChoices(text, nodes), null, (node) => move(node, k), named),
          ),
      );
    });
  });
  const about = nodes.length
    ? "No edge runs to an earlier tier. A node in no tier is free."
    : NO_NODES;
  return h("fieldset", { name, tabindex: -1 }, h("legend", label), list, h("small", about));
}
