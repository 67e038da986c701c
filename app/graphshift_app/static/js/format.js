// Numbers and times in words.

export const whole = d3.format(",");

export const count = (n, one, many = `${one}s`) => `${whole(n)} ${n === 1 ? one : many}`;

/** To so many significant digits; with an exponent only when very small or large. */
export function number(value, digits = 3) {
  if (value === null) return "–";
  if (value === 0) return "0";
  const plain = Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6;
  return d3.format(plain ? `,.${digits}r` : `.${digits - 1}~e`)(value);
}

export const bytes = (size) =>
  `${d3
    .format(".2~s")(size)
    .replace(/[a-z]?$/i, " $&")}B`;

export function duration(seconds) {
  if (seconds < 0.1) return "under 0.1 s";
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  const rounded = Math.round(seconds);
  return rounded < 60 ? `${rounded} s` : `${Math.floor(rounded / 60)} min ${rounded % 60} s`;
}

const moments = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
});
export const moment = (time) => moments.format(new Date(time));

export const percent = d3.format(".0%");

/** A chance, which is never rounded to a certainty. */
export function chance(value) {
  if (value === null) return "–";
  return value > 0.99 ? ">99%" : value < 0.01 ? "<1%" : percent(value);
}

const TINY = 1e-15; // Smaller ones say nothing more, and end as 0 in floating point.

/** A p-value or a q-value. */
export const tailChance = (value) => (value < TINY ? `<${TINY}` : number(value, 2));

/** Labels of at most so many letters. Those that would then read the same stay whole. */
export function shortened(labels, most) {
  const short = labels.map((label) => {
    const letters = [...label];
    if (letters.length > most) letters.splice(most >> 1, letters.length - most + 1, "…");
    return letters.join("");
  });
  const same = d3.group(short, (text) => text);
  return short.map((text, k) => (same.get(text).length > 1 ? labels[k] : text));
}

/** Compares texts so that 2 comes before 10. */
export const naturally = new Intl.Collator(undefined, { numeric: true }).compare;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A name of the API as words: `time_limit` becomes "Time limit". */
export const spelled = (name) => sentence(String(name).replaceAll("_", " "));
