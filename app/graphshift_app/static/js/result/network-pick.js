// What a click means in a crowded network, whose nodes are specks under a mat of edges.

import { NODE_HEIGHT } from "./network-style.js";

const REACH = 8; // Pixels on the screen, beyond the rim of a node.

/** The nearest node within reach of a point, else the nearest edge, as arguments for `choose`. */
export function pick(point, zoom, positions, edges) {
  const nearest = (items, distance) =>
    d3.least(
      items.filter((item) => distance(item) * zoom < REACH),
      distance,
    );
  const node = nearest(
    d3.range(positions.length),
    (k) => Math.hypot(positions[k].x - point.x, positions[k].y - point.y) - NODE_HEIGHT,
  );
  if (node !== undefined) return [node];
  const edge = nearest(edges, ({ source, target }) =>
    toSegment(point, positions[source], positions[target]),
  );
  return edge ? [edge.source, edge.target] : [];
}

function toSegment(p, a, b) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const along = Math.max(
    0,
    Math.min(1, ((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy)),
  );
  return Math.hypot(a.x + along * dx - p.x, a.y + along * dy - p.y);
}
