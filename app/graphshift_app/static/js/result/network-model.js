// A result as its views need it: nodes by number, and the one choice that they all show.

import { select } from "../dom.js";
import { shortened } from "../format.js";

const LABEL_LENGTH = 28; // Characters, in the network; the table of edges has the rest.

export class NetworkModel {
  /** null, `{ node }`, or `{ source, target, edge }`, whose edge is undefined if there is none. */
  choice = null;
  #listeners = [];
  #edgeListeners = [];
  #pairs;

  /** `ranking` holds the listed edges, then the candidates. */
  constructor({ nodes, ranking, fit_test: test }) {
    this.fitsPoorly = test?.passed === false;
    this.nodes = nodes;
    this.shortLabels = shortened(nodes, LABEL_LENGTH);
    this.position = new Map(nodes.map((label, k) => [label, k]));
    this.ranking = ranking.map((edge) => ({
      ...edge,
      source: this.position.get(edge.source),
      target: this.position.get(edge.target),
    }));
    const listed = this.ranking.filter((edge) => edge.listed);
    this.listedRank = listed.at(-1)?.rank ?? 0;
    this.largestWeight = d3.max(listed.length ? listed : ranking, (e) => Math.abs(e.weight)) || 1;
    this.showTop(this.listedRank);
  }

  /** Make `edges` those down to a rank. */
  showTop(top) {
    this.top = top;
    this.edges = this.ranking.filter(({ rank }) => rank <= top);
    this.#pairs = new Map(this.edges.map((edge) => [`${edge.source} ${edge.target}`, edge]));
    for (const listener of this.#edgeListeners) listener();
    const { node, source, target } = this.choice ?? {};
    if (this.choice) this.choose(source ?? node, target ?? node);
  }

  onEdges(listener) {
    this.#edgeListeners.push(listener);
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

/** A drop-down list that shows and sets the chosen node. */
export function nodePicker(model, title) {
  const choices = [[null, title], ...model.nodes.map((label, node) => [node, label])];
  const picker = select(choices, null, (node) => model.choose(node), { "aria-label": title });
  model.onChoice((choice) => (picker.selectedIndex = 1 + (choice?.node ?? -1)));
  return picker;
}
