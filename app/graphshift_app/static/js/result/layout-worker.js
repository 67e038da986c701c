// Places the nodes, off the page's thread. The same network always gets the same picture.

importScripts("../../vendor/d3/d3.min.js");

const ROOM = 30; // Pixels between two nodes at least: enough for an arrow.
const SLACK = 2.2; // The area of the picture, over that of its nodes with their room.
const ASPECT = 1.5; // Of the frame.
const MOST_STRETCH = 3; // Of its height: with more, a chain would become a zigzag.
const CLEARANCE = 26; // An edge that passes a node closer than this seems to end there.
const GRAZE_COST = 4; // Such an edge misleads; a crossing only clutters.
const ROUNDS = 30; // Of the descent; more change little.
const PAIRS = 100_000; // In a round, over all the tries: a quarter of a second in all.
const MOST_TRIES = 24;
const PARTING = 30; // Steps that push overlapping nodes apart.

onmessage = ({ data: { size, links, node } }) => {
  const hops = hopsBetween(size, links);
  const affordable = Math.floor(PAIRS / Math.max(size, links.length) ** 2);
  const tries = d3.range(Math.max(1, Math.min(MOST_TRIES, affordable)));
  const layouts = tries.map((seed) => spread(level(settle(hops, links, seed)), node));
  postMessage(
    layouts.length > 1 ? d3.least(layouts, (nodes) => clutter(nodes, links)) : layouts[0],
  );
};

/** The links on the shortest path between each two nodes. Loose parts count as fairly near. */
function hopsBetween(size, links) {
  const neighbours = d3.range(size).map(() => []);
  for (const { source, target } of links) {
    neighbours[source].push(target);
    neighbours[target].push(source);
  }
  let longest = 0;
  const hops = neighbours.map((_, start) => {
    const row = new Float32Array(size).fill(-1);
    const queue = [start];
    row[start] = 0;
    for (const node of queue)
      for (const next of neighbours[node])
        if (row[next] < 0) {
          row[next] = row[node] + 1;
          queue.push(next);
        }
    longest = Math.max(longest, row[queue.at(-1)]);
    return row;
  });
  return hops.map((row) => row.map((count) => (count < 0 ? longest / 2 + 1.5 : count)));
}

/** Stress minimisation by stochastic gradient descent: each move corrects one distance. */
function settle(hops, links, seed) {
  const [size, random] = [hops.length, d3.randomLcg(seed)];
  const any = d3.randomInt.source(random)(size);
  const nodes = hops.map(() => ({ x: random(), y: random() }));
  const [first, last] = [d3.max(hops[0]) ** 2 * 4, 0.1]; // The step sizes.
  const move = (i, j, step) => {
    const [a, b, wanted] = [nodes[i], nodes[j], hops[i][j]];
    const [dx, dy] = [a.x - b.x, a.y - b.y];
    const distance = Math.sqrt(dx * dx + dy * dy);
    if (!distance) return;
    const share = (Math.min(1, step / wanted ** 2) * (1 - wanted / distance)) / 2;
    a.x -= share * dx;
    a.y -= share * dy;
    b.x += share * dx;
    b.y += share * dy;
  };
  for (let round = 0; round < ROUNDS; round++) {
    const step = first * (last / first) ** (round / (ROUNDS - 1));
    for (const { source, target } of links) move(source, target, step);
    for (let k = Math.min(size ** 2, PAIRS); k > 0; k--) move(any(), any(), step);
  }
  return nodes;
}

/** Turn the long axis of the picture to lie across. */
function level(nodes) {
  const [x0, y0] = ["x", "y"].map((axis) => d3.mean(nodes, (node) => node[axis]));
  const moment = (term) => d3.sum(nodes, ({ x, y }) => term(x - x0, y - y0));
  const angle =
    Math.atan2(
      moment((x, y) => 2 * x * y),
      moment((x, y) => x * x - y * y),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return nodes.map(({ x, y }) => ({ x: cos * x + sin * y, y: cos * y - sin * x }));
}

/** Fill the frame, and part the nodes of a dense core. This works in units of a node's room. */
function spread(nodes, { width, height }) {
  const cell = { x: width + ROOM, y: height + ROOM };
  const side = Math.sqrt((SLACK * nodes.length * cell.x * cell.y) / ASPECT);
  const range = (axis) => d3.max(nodes, (node) => node[axis]) - d3.min(nodes, (node) => node[axis]);
  const scale = (axis, length) =>
    d3.scaleLinear([0, Math.max(range(axis), range("x") / MOST_STRETCH)], [0, length / cell[axis]]);
  const [x, y] = [scale("x", ASPECT * side), scale("y", side)];
  const spots = nodes.map((node) => ({ x: x(node.x), y: y(node.y) }));
  d3.forceSimulation(spots).stop().force("collide", d3.forceCollide(0.55)).tick(PARTING);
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
