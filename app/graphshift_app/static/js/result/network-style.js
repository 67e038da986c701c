// How Cytoscape draws the nodes and edges of a result.
// A label stands inside its node: beside it, it would hide the heads of arrows.

import { colour } from "../dom.js";
import { shortened } from "../format.js";

export const NODE_HEIGHT = 26;
const FONT_SIZE = 13;
const LABEL_LENGTH = 16; // Characters; the table of edges has the rest.
const SPARSE = 2; // Edges a node; with more, the lines are drawn thinner and fainter.

const fontFamily = getComputedStyle(document.body).fontFamily;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = `${FONT_SIZE}px ${fontFamily}`;

export function nodeElement(model, node) {
  const label = shortened(model.nodes[node], LABEL_LENGTH);
  const width = Math.max(NODE_HEIGHT, Math.ceil(ruler.measureText(label).width) + 12);
  return { data: { id: `${node}`, node, label, width } };
}

export function edgeElement(model, edge, boldness = 1) {
  const { source, target, weight } = edge;
  const reverse = model.edge(target, source);
  const width = 0.8 + boldness * (0.4 + (2.3 * Math.abs(weight)) / model.largestWeight);
  return {
    data: { source: `${source}`, target: `${target}`, width },
    classes: [
      weight < 0 && "negative",
      edge.direction_open && "open",
      // Equal ones overlap as one two-headed arrow; dashed ones would fill each other's gaps.
      reverse && (reverse.weight !== weight || edge.direction_open) && "bent",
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
      "bounds-expansion": 12, // The margin of a downloaded picture.
    },
    edge: {
      "curve-style": "straight",
      "target-arrow-shape": "triangle",
      "arrow-scale": 1.1,
      "line-opacity": 0.3 + 0.7 * boldness,
      ...painted("positive"),
    },
    ".negative": painted("negative"),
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
