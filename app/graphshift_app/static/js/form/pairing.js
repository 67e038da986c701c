// Which outputs each other file of a process belongs to. A file holds on to its `partner`, and not
// to the number of a process, so that no pair changes when another file comes or goes.

export const EVERY = 0; // The partner, and the process, of a file that serves them all.
export const OUTPUTS = ["observations", "output_covariance"]; // A process has one or the other.

/** "Run 02.csv" and "run_2.xlsx" have the same words. */
const wordsOf = ({ name }) =>
  (name.replace(/\.\w+$/, "").match(/\p{Lu}?\p{Ll}+|\p{L}+|\d+/gu) ?? []).map((word) =>
    word.toLowerCase().replace(/^0+(?=\d)/, ""),
  );

/** The length of the longest common subsequence. */
function likeness(first, second) {
  let row = Array(second.length + 1).fill(0);
  for (const word of first) {
    const next = [0];
    second.forEach((other, k) =>
      next.push(word === other ? row[k] + 1 : Math.max(row[k + 1], next[k])),
    );
    row = next;
  }
  return row.at(-1);
}

const isSoleBest = (scores, at) => scores.every((score, k) => k === at || score < scores[at]);

/**
 * Give a partner among `outputs` to the `files` of one field, but for those `placed` by hand or
 * `told` by the server. First come the names that are most like each other; then earlier pairs
 * stay; the rest are paired in order, and marked as `guessed`.
 */
export function pair(files, outputs) {
  const free = new Set(outputs);
  const open = new Set(files);
  const join = (file, partner, guessed = false) => {
    Object.assign(file, { partner, guessed });
    free.delete(partner);
    open.delete(file);
  };
  for (const file of files) {
    const fixed = file.placed ? file.partner : file.cast ? null : file.told;
    if (fixed === EVERY || outputs.includes(fixed)) join(file, fixed);
    else file.placed = false;
  }
  if (!open.size) return;

  const theirs = outputs.map(wordsOf);
  const scores = files.map(wordsOf).map((own) => theirs.map((other) => likeness(own, other)));
  files.forEach((file, row) => {
    const best = d3.maxIndex(scores[row]);
    const rivals = scores.map((other) => other[best]);
    const isClear = isSoleBest(scores[row], best) && isSoleBest(rivals, row);
    if (open.has(file) && free.has(outputs[best]) && isClear) join(file, outputs[best]);
  });
  for (const file of open) if (free.has(file.partner)) join(file, file.partner, file.guessed);
  for (const file of open) {
    // Where names alone gave the roles, a file that they do not pair is a fault.
    const partner = [...free].find((output) => file.cast || output.cast);
    join(file, partner ?? null, Boolean(partner));
  }
}
