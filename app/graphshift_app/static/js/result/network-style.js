// How Cytoscape draws the nodes and edges of a result.

import { colour } from "../dom.js";

const SHORT_LABEL = 3; // Characters that fit inside a node.
export const CROWDED = 600; // With more edges than this, they are drawn faint.

export const nodeElement = (model, node, position) => ({
  data: { id: `${node}`, node, label: model.nodes[node] },
  position: { ...position },
});

export function edgeElement(model, edge, largest) {
  const { source, target, weight } = edge;
  const reverse = model.edge(target, source);
  return {
    data: {
      source: `${source}`,
      target: `${target}`,
      width: 1.2 + (2.3 * Math.abs(weight)) / largest,
    },
    classes: [
      weight < 0 && "negative",
      edge.direction_open && "open",
      reverse && reverse.weight !== weight && "bent", // Equal ones overlap as one two-headed arrow.
    ].filter(Boolean),
  };
}

export function networkStyle(model, { crowded }) {
  const painted = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const labelled = model.nodes.every((label) => label.length <= SHORT_LABEL)
    ? { width: 30, height: 30, "text-valign": "center" }
    : {
        width: 16,
        height: 16,
        "text-valign": "bottom",
        "text-margin-y": 3,
        "text-wrap": "ellipsis",
        "text-max-width": 120,
        "text-outline-color": colour("paper"),
        "text-outline-width": 2,
      };
  const rules = {
    // Cytoscape would test every element at each move of the mouse, and redraw all at a press.
    "node, edge": { events: crowded ? "no" : "yes" },
    node: {
      label: "data(label)",
      color: colour("ink"),
      "font-family": getComputedStyle(document.body).fontFamily,
      "font-size": 13,
      "min-zoomed-font-size": 7,
      "background-color": colour("paper"),
      "border-color": colour("ink"),
      "border-width": 1.5,
      ...labelled,
    },
    edge: {
      width: "data(width)",
      "curve-style": "straight",
      "target-arrow-shape": "triangle",
      "line-opacity": crowded ? 0.3 : 1,
      ...painted("positive"),
    },
    ".negative": painted("negative"),
    ".open": { "line-style": "dashed", "target-arrow-shape": "none" },
    ".bent": { "curve-style": "unbundled-bezier", "control-point-distances": 16 },
    "node.chosen": { "background-color": colour("chosen"), "border-width": 2.5 },
    "edge.chosen": {
      "underlay-color": colour("chosen"),
      "underlay-opacity": 1,
      "underlay-padding": 6,
    },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
