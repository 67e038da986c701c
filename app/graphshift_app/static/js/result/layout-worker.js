// Places the nodes, off the page's thread. The same network always gets the same picture.

importScripts("../../vendor/d3/d3.min.js");

const LINK = 75; // The length that a link strives for, before the network is fitted to its frame.
const ROOM = 30; // Pixels between two nodes at least: enough for an arrow.
const SLACK = 2.2; // The area of the picture, over that of its nodes with their room.
const ASPECT = 1.5; // Of the frame.
const CLEARANCE = 26; // An edge that passes a node closer than this seems to end there.
const GRAZE_COST = 4; // Such an edge misleads; a crossing only clutters.
const WORK = 70_000; // Nodes times steps, over all the tries: under a second.
const [FEWEST_STEPS, MOST_STEPS, MOST_TRIES] = [60, 150, 24];

onmessage = ({ data: { size, links, node } }) => {
  const steps = Math.max(FEWEST_STEPS, Math.min(MOST_STEPS, Math.round(WORK / size)));
  const affordable = Math.floor(WORK / (steps * Math.max(size, links.length / 2)));
  const tries = d3.range(Math.max(1, Math.min(MOST_TRIES, affordable)));
  const layouts = tries.map((seed) => spread(settle(size, links, steps, seed), node));
  postMessage(
    layouts.length > 1 ? d3.least(layouts, (nodes) => clutter(nodes, links)) : layouts[0],
  );
};

function settle(size, links, steps, seed) {
  const random = d3.randomNormal.source(d3.randomLcg(seed))(0, (LINK * Math.sqrt(size)) / 4);
  const nodes = d3.range(size).map(() => ({ x: 2 * random(), y: random() }));
  const simulation = d3.forceSimulation(nodes).stop();
  simulation
    .alphaDecay(1 - simulation.alphaMin() ** (1 / steps))
    .force("link", d3.forceLink(structuredClone(links)).distance(LINK))
    .force("charge", d3.forceManyBody().strength(-6 * LINK))
    .force("x", d3.forceX().strength(0.04))
    .force("y", d3.forceY().strength(0.12)) // Stronger, since the frame is wider than high.
    .tick(steps);
  return nodes;
}

/** Fill the frame, and part the nodes of a dense core. This works in units of a node's room. */
function spread(nodes, { width, height }) {
  const cell = { x: width + ROOM, y: height + ROOM };
  const side = Math.sqrt((SLACK * nodes.length * cell.x * cell.y) / ASPECT);
  const scale = (axis, length) =>
    d3.scaleLinear(
      d3.extent(nodes, (node) => node[axis]),
      [0, length / cell[axis]],
    );
  const [x, y] = [scale("x", ASPECT * side), scale("y", side)];
  const spots = nodes.map((node) => ({ x: x(node.x), y: y(node.y) }));
  d3.forceSimulation(spots)
    .stop()
    .force("collide", d3.forceCollide(0.55))
    .tick(FEWEST_STEPS / 2);
  return spots.map((spot) => ({ x: spot.x * cell.x, y: spot.y * cell.y }));
}

/** Edges that cross, and edges that graze a node which is not theirs. */
function clutter(nodes, links) {
  const segments = links.map(({ source, target }) => [nodes[source], nodes[target]]);
  const side = ([a, b], p) => (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x);
  const parts = (line, [p, q]) => side(line, p) * side(line, q) < 0;
  const grazes = ([a, b], p) =>
    (p.x - a.x) * (p.x - b.x) + (p.y - a.y) * (p.y - b.y) < 0 &&
    Math.abs(side([a, b], p)) < CLEARANCE * Math.hypot(b.x - a.x, b.y - a.y);
  return d3.sum(segments, (segment) => {
    const crossings = d3.sum(segments, (other) => parts(segment, other) && parts(other, segment));
    return crossings / 2 + GRAZE_COST * d3.sum(nodes, (node) => grazes(segment, node));
  });
}
