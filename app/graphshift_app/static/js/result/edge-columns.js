// The columns of the table of edges, and the order of each.

import { chance, naturally, number, tailChance } from "../format.js";

export function columnsOf({ nodes, ranking: edges }) {
  const rank = [];
  d3.range(nodes.length)
    .sort((a, b) => naturally(nodes[a], nodes[b]))
    .forEach((node, k) => (rank[node] = k));
  const statistic = (name, title, about, text) =>
    edges.some((edge) => edge[name] !== null) && {
      title,
      about,
      key: (edge) => edge[name],
      text: (edge) => (edge[name] === null ? "–" : text(edge[name])),
    };
  const rough = (value) => number(value, 2);
  return [
    { title: "Cause", key: ({ source }) => rank[source] },
    { title: "Effect", key: ({ target }) => rank[target] },
    {
      title: "Weight",
      about: "Sorted by size, whatever the sign",
      key: ({ weight }) => Math.abs(weight),
      text: ({ weight }) => number(weight),
    },
    statistic("std_error", "± Error", "The standard error of the weight", rough),
    statistic("confidence", "Chance", "The confidence: the chance that this edge exists", chance) ||
      statistic("q_value", "q-value", "The smaller, the surer that the edge is real", tailChance),
    statistic("lag", "Lag", "Its strongest delay in steps; 0 is the same step", String),
  ].filter(Boolean);
}

export function sort(edges, { column: { key }, descending }) {
  const order = descending ? d3.descending : d3.ascending;
  return d3.sort(edges, (a, b) => order(key(a), key(b)));
}
