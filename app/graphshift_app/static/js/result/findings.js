// What was found beside the network: hidden causes and other notes, and how groups differ.

import { inWords } from "../advice.js";
import { card, grid, h, select } from "../dom.js";
import { naturally, number, spelled, tailChance } from "../format.js";
import { NOTES } from "../words.js";
import { nodeLink } from "./next.js";
import { formLink } from "./verdict.js";

const SHOWN_NODES = 12; // Of a note: a line of them.

export function notesCard(model, notes, job) {
  if (!notes.length) return null;
  const item = ({ code, message, nodes }) => {
    const named = nodes.length < model.nodes.length ? nodes.toSorted(naturally) : [];
    const links = named.slice(0, SHOWN_NODES).map((label) => h("li", nodeLink(model, label)));
    const more = named.length - links.length;
    const element = h(
      "li",
      h("strong", `${NOTES[code] ?? spelled(code)}. `),
      inWords(message, formLink(job)),
      links.length && h("ul.chips", links, more && h("li.more", `and ${more} more`)),
    );
    model.onChoice((choice) =>
      element.classList.toggle("chosen", nodes.includes(model.nodes[choice?.node])),
    );
    return element;
  };
  return card("notes", "Found beside the network", null, h("ul", notes.map(item)));
}

/** `onGroup` gets the label of the group to show, or null for all together. */
export function groupsCard(model, { groups: labels, differences }, group, onGroup) {
  if (!labels.length) return null;
  const choices = [[null, "All groups together"], ...labels.map((label) => [label, label])];
  const row = ({ source, target, weights, q_value: q }) => [
    [nodeLink(model, source), " → ", nodeLink(model, target)],
    ...labels.map((label) => number(weights[label])),
    tailChance(q),
  ];
  return card(
    "differences",
    "Edges that differ between the groups",
    select(choices, group, onGroup, { "aria-label": "Group to show", "data-key": "group" }),
    differences.length
      ? grid(["Edge", ...labels, "q-value"], differences.map(row))
      : h("p.muted", "None differs by more than chance."),
  );
}
