// A result as its views need it: nodes by number, and the one choice that they all show.

export class NetworkModel {
  /** null, `{ node }`, or `{ source, target, edge }`, whose edge is undefined if there is none. */
  choice = null;
  #listeners = [];
  #pairs = new Map();

  constructor(result) {
    this.nodes = result.nodes;
    const position = new Map(this.nodes.map((label, k) => [label, k]));
    this.edges = result.edges.map((edge) => ({
      ...edge,
      source: position.get(edge.source),
      target: position.get(edge.target),
    }));
    this.largestWeight = d3.max(this.edges, ({ weight }) => Math.abs(weight));
    for (const edge of this.edges) this.#pairs.set(`${edge.source} ${edge.target}`, edge);
  }

  edge(source, target) {
    return this.#pairs.get(`${source} ${target}`);
  }

  edgesAt(node) {
    return this.edges.filter(({ source, target }) => source === node || target === node);
  }

  onChoice(listener) {
    this.#listeners.push(listener);
  }

  /** Choose a pair of nodes; a single node, given once or twice; or nothing. */
  choose(source = null, target = source) {
    if (source === null) this.choice = null;
    else if (source === target) this.choice = { node: source };
    else this.choice = { source, target, edge: this.edge(source, target) };
    for (const listener of this.#listeners) listener(this.choice);
  }
}
