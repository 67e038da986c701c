// How Cytoscape draws the nodes and edges of a result.
// A label stands inside its node: beside it, it would hide the heads of arrows.

import { colour, fontFamily, textWidth } from "../dom.js";

export const NODE_HEIGHT = 26;
const FONT_SIZE = 13;
const SPARSE = 2; // Edges a node; with more, the lines are drawn thinner and fainter.

export function nodeElement(model, node) {
  const label = model.shortLabels[node];
  const width = Math.max(NODE_HEIGHT, textWidth(label, FONT_SIZE) + 12);
  return { data: { id: `${node}`, node, label, width } };
}

export function edgeElement(model, edge, boldness = 1) {
  const { source, target, weight } = edge;
  const reverse = model.edge(target, source);
  const width = 0.8 + boldness * (0.4 + 2.3 * Math.min(1, Math.abs(weight) / model.largestWeight));
  // Equal ones overlap as one two-headed arrow; dashed ones would fill each other's gaps.
  const isBent = Boolean(reverse) && (reverse.weight !== weight || edge.direction_open);
  return {
    data: { id: `${source} ${target} ${isBent}`, source: `${source}`, target: `${target}`, width },
    classes: [
      weight < 0 && "negative",
      !edge.listed && "candidate",
      edge.direction_open && "open",
      isBent && "bent",
    ].filter(Boolean),
  };
}

export const boldnessOf = (nodes, edges) => Math.min(1, (SPARSE * nodes) / edges);

/** What the whole network and the choice above it share. */
export function graphOptions(container, { boldness = 1, events = true } = {}) {
  const painted = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name) });
  const rules = {
    "node, edge": { width: "data(width)", events: events ? "yes" : "no" },
    node: {
      label: "data(label)",
      shape: "round-rectangle",
      height: NODE_HEIGHT,
      color: colour("ink"),
      "corner-radius": NODE_HEIGHT / 2,
      "text-valign": "center",
      "font-family": fontFamily,
      "font-size": FONT_SIZE,
      "min-zoomed-font-size": 4,
      "background-color": colour("paper"),
      "border-color": colour("muted"),
      "border-width": 1.25,
      "bounds-expansion": 12, // Room for the edges that bend around it.
    },
    edge: {
      "curve-style": "straight",
      "target-arrow-shape": "triangle",
      "arrow-scale": 1.1,
      "line-opacity": 0.3 + 0.7 * boldness,
      ...painted("positive"),
    },
    ".negative": painted("negative"),
    ".candidate": { "line-opacity": 0.3 * (0.3 + 0.7 * boldness) },
    ".open": { "line-style": "dashed", "target-arrow-shape": "none" },
    ".bent": { "curve-style": "unbundled-bezier", "control-point-distances": 16 },
    "node.chosen": {
      "background-color": colour("chosen"),
      "border-color": colour("ink"),
      "border-width": 2,
      "z-index": 1,
    },
    "edge.chosen": {
      "underlay-color": colour("chosen"),
      "underlay-opacity": 1,
      "underlay-padding": 6,
    },
  };
  return {
    container,
    style: Object.entries(rules).map(([selector, style]) => ({ selector, style })),
    layout: { name: "preset", fit: false },
    autounselectify: true,
    boxSelectionEnabled: false,
  };
}

export const strongest = (edges, most) =>
  d3.sort(edges, ({ weight }) => -Math.abs(weight)).slice(0, most);
