// The server's messages in the form's own words, with each option as a way back to its control.

import { h } from "./dom.js";
import { sentence, spelled } from "./format.js";
import { EXPERIMENTS, FIELDS, OPTIONS, ROLES } from "./words.js";

const LABELS = new Map([
  ...Object.entries(OPTIONS).map(([name, { label }]) => [name, label]),
  ...Object.values(ROLES).map(({ option, label }) => [option, label]),
  ["input_model", "What did you measure?"],
]);
const ROLE_OF_FILE = /^(input|output|filter)_(covariance|mean|samples|error)$/;
const VALUES = {
  ...Object.assign({}, ...Object.values(OPTIONS).map(({ choices }) => choices)),
  independent: EXPERIMENTS.independent.title,
  white: EXPERIMENTS.white.title,
};
const VALUE = `(?:${Object.keys(VALUES).join("|")})\\b`;
// Some names are plain words too. They count only in the company in which messages name them.
const PLAIN = [
  "(?<=filter_family(?: and|,) )order",
  "(?<=^an )order",
  "(?<=\\(|because |out: [a-z_, ]*)(?:signed|symmetric)",
  "symmetric(?= cannot| unset)",
  `(?:method|scale|transform)(?= ${VALUE})`,
  "(?<=try a )transform",
  "^(?:tiers|by)\\b",
  "(?<=give )tiers",
  "(?<=the )covariates",
];
// What stands in quotes is the user's own text.
const TERMS = new RegExp(
  `(?<!\\w)(?:'[^']*'|‘[^’]*’|"[^"]*"|(${PLAIN.join("|")}|[a-z]+(?:_[a-z]+)+(?![\\w.]\\w))` +
    `((?:(?: to| is|, not| or)? ${VALUE})*))`,
  "g",
);

/** Text and links. `link` gives the address of an option's control; without it, there are none. */
export function inWords(message, link) {
  const text = message
    .replace(/^options[:,] /, "")
    .replace(/`([^`]*)`/g, "‘$1’")
    .replace("give the table as series", `choose “${EXPERIMENTS.series.title}”`);
  const pieces = [];
  let done = 0;
  for (const { 0: whole, 1: name, 2: values, index } of text.matchAll(TERMS)) {
    const isRole = ROLE_OF_FILE.test(name);
    const label = isRole ? (FIELDS[name] ?? spelled(name)) : name && LABELS.get(name);
    if (!label) continue;
    const worded = values
      .replace(new RegExp(`^(?= ${VALUE})`), " set to")
      .replace(new RegExp(`\\b${VALUE}`, "g"), (value) => `“${VALUES[value]}”`);
    const term = link && !isRole ? h("a", { href: link(name) }, `“${label}”`) : `“${label}”`;
    const before = text.slice(done, index);
    pieces.push(isRole ? before : before.replace(/\b(the|an?) $/, ""), term, worded);
    done = index + whole.length;
  }
  pieces.push(text.slice(done));
  return pieces.with(0, sentence(pieces[0]));
}
