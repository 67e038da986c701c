// The chosen node or edge, on a small graph above the faded whole, which is then never redrawn.

import { NODE_HEIGHT, edgeElement, graphOptions, nodeElement, strongest } from "./network-style.js";

const MOST_EDGES = 300; // Of a chosen node: more is a solid blot, and slow.
const [ILLEGIBLE, LEGIBLE] = [0.6, 0.85]; // Below the first zoom, a choice is drawn at the second.
const MOST_PARTED = 40; // More magnified nodes than this cannot all be given room.
const ROOM = 26; // Pixels between parted nodes: enough for an arrow.

export function choiceLayer(model, whole, container) {
  const graph = cytoscape(graphOptions(container));
  const beneath = (node) => whole.getElementById(node.id());

  function align() {
    const magnified = whole.zoom() < ILLEGIBLE;
    const zoom = magnified ? LEGIBLE : whole.zoom();
    const nodes = graph.nodes();
    const spots = nodes.map((node) => {
      const { x, y } = beneath(node).renderedPosition();
      return { x: x / zoom, y: y / zoom };
    });
    if (magnified && spots.length <= MOST_PARTED)
      part(
        spots,
        d3.mean(nodes, (node) => node.data("width")),
      );
    graph.zoom(zoom);
    nodes.positions((_, k) => spots[k]);
  }
  whole.on("viewport drag", align);

  return {
    destroy: () => graph.destroy(),

    show(choice) {
      graph.elements().remove();
      if (!choice) return;
      const single = "node" in choice;
      const chosen = single ? [choice.node] : [choice.source, choice.target];
      const edges = single
        ? strongest(model.edgesAt(choice.node), MOST_EDGES)
        : [choice.edge].filter(Boolean);
      const ends = new Set([...chosen, ...edges.flatMap(({ source, target }) => [source, target])]);
      const nodes = graph.add([...ends].map((node) => nodeElement(model, node)));
      nodes.slice(0, chosen.length).addClass("chosen");
      const { x, y } = beneath(nodes[0]).renderedPosition();
      if (x < 0 || y < 0 || x > whole.width() || y > whole.height())
        whole.center(beneath(nodes[0]));
      align();
      graph.add(edges.map((edge) => edgeElement(model, edge))).toggleClass("chosen", !single);
    },

    /** The node of this layer that covers a point of the frame, if any. */
    nodeAt({ x, y }) {
      const covers = (node) =>
        Math.abs(node.renderedPosition("x") - x) < node.renderedWidth() / 2 &&
        Math.abs(node.renderedPosition("y") - y) < node.renderedHeight() / 2;
      return graph.nodes().filter(covers).data("node");
    },
  };
}

/** Push overlapping nodes of about this width apart. The first stays where it is. */
function part(spots, width) {
  if (!spots.length) return;
  const stretch = (width + ROOM) / (NODE_HEIGHT + ROOM);
  for (const spot of spots) spot.x /= stretch;
  Object.assign(spots[0], { fx: spots[0].x, fy: spots[0].y });
  const collide = d3.forceCollide((NODE_HEIGHT + ROOM) / 2);
  d3.forceSimulation(spots).stop().velocityDecay(0.7).force("collide", collide).tick(20);
  for (const spot of spots) spot.x *= stretch;
}
