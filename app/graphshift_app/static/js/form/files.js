// The files of a job in the making: what each holds, and which belong together.

import { naturally } from "../format.js";
import { EVERY, OUTPUTS, pair } from "./pairing.js";

/** The field in which the number of samples behind a covariance is sent. */
export const COUNTS = { output_covariance: "samples", input_covariance: "input_samples" };

const REPEATED = ["table", "series", "inputs"]; // Outside a process, several files may hold these.
const INPUTS = ["input_covariance", "inputs", "input_mean"];

const isInside = (path, name) => path.endsWith(`/${name}`);

export class Files {
  /** Each is `{ name, blob, field, partner, count, targets, error, repairs, remark }`, and more. */
  entries = [];
  /** The entries that each make a process, in its order. */
  outputs = [];
  /** The labels of the nodes, if the user has chosen among a table's columns. */
  nodes = null;

  /** `onChange` is told whether files came or went. */
  constructor(processFields, onChange) {
    this.processFields = processFields;
    this.onChange = onChange;
  }

  get used() {
    return this.entries.filter(({ field }) => field);
  }

  /** Whether the names of the files no longer say everything. */
  get corrected() {
    return (
      Boolean(this.nodes) || this.entries.some((e) => e.cast || e.placed || e.count || e.targets)
    );
  }

  get hasSeries() {
    return this.entries.some(({ field }) => field === "series");
  }

  inProcess({ field }) {
    const isStimulus = field === "inputs" && !this.outputs.length && this.hasSeries;
    return this.processFields.includes(field) && !isStimulus;
  }

  /** Counted from 1; `EVERY`; or null. */
  processOf(entry) {
    if (!this.inProcess(entry)) return null;
    if (OUTPUTS.includes(entry.field)) return this.outputs.indexOf(entry) + 1;
    return entry.partner === EVERY ? EVERY : this.outputs.indexOf(entry.partner) + 1 || null;
  }

  /** The entry that holds a field for the process of these outputs. */
  find(field, output) {
    if (OUTPUTS.includes(field)) return output.field === field ? output : undefined;
    const serves = (wanted) => this.entries.find((e) => e.field === field && e.partner === wanted);
    return serves(output) ?? serves(EVERY);
  }

  /** Add files. One that has the name of an earlier file, in a folder or not, takes its place. */
  add(files) {
    const earlier = [...this.entries];
    const added = files.filter(({ name }) => !name.includes("/.")); // Such as .git, in a folder.
    for (const { name, blob } of added) {
      const isSame = (entry) => entry.name === name;
      const isMoved = (entry) =>
        isInside(entry.name, name) ||
        (isInside(name, entry.name) &&
          added.filter((f) => isInside(f.name, entry.name)).length < 2);
      const same = earlier.filter(earlier.some(isSame) ? isSame : isMoved);
      if (same.length === 1) {
        Object.assign(same[0], { blob, remark: "Took the place of an earlier file of this name." });
        continue;
      }
      const entry = { name, blob, field: null, count: "", targets: "", repairs: [] };
      if (same.length) {
        entry.cast = true;
        entry.remark = `Not used, as ${same.length} files have this name. Remove the one that it replaces, and say what it holds.`;
      }
      this.entries.push(entry);
    }
    this.#changed(true);
  }

  remove(...entries) {
    this.entries = this.entries.filter((entry) => !entries.includes(entry));
    this.#changed(true);
  }

  /** Set the `count` or the `targets` of a file. */
  correct(entry, change) {
    Object.assign(entry, change);
    this.#changed(false);
  }

  /** Say what some files hold. From then on their names no longer decide. */
  recast(entries, field) {
    for (const entry of entries) Object.assign(entry, { field, cast: true, remark: null });
    this.#changed(false);
  }

  place(entry, process) {
    this.correct(entry, { partner: this.outputs[process - 1] ?? EVERY, placed: true });
  }

  /** Take the roles that the server read in the names. `reports` pairs each entry with its own. */
  adopt(reports) {
    const outputs = new Map();
    for (const [entry, { field, processes }] of reports) {
      if (!entry.cast) entry.field = field;
      entry.order = processes[0];
      if (OUTPUTS.includes(field)) outputs.set(processes[0], entry);
    }
    for (const [entry, { processes }] of reports)
      entry.told = processes.length > 1 ? EVERY : outputs.get(processes[0]);
    this.#arrange();
  }

  /** The multipart form of the job, as `[field, entry or text]`. */
  parts() {
    const rows = this.outputs.map((output) => {
      const row = Object.fromEntries(this.processFields.map((f) => [f, this.find(f, output)]));
      for (const [field, counted] of Object.entries(COUNTS)) row[counted] ??= row[field]?.count;
      return { ...row, targets: output.targets };
    });
    const given = this.processFields.filter((field) => rows.some((row) => row[field]));
    const others = this.used.filter(
      (e) => !this.inProcess(e) && !(this.nodes && e.field === "nodes"),
    );
    return [
      ...rows.flatMap((row) => given.map((field) => [field, row[field] || ""])),
      ...others.map((entry) => [entry.field, entry]),
      ...(this.nodes ? [["nodes", JSON.stringify(this.nodes)]] : []),
    ];
  }

  /** Faults in the roles. The server would never see a file that another one crowds out. */
  faults(needsInputs) {
    const faults = new Map();
    for (const entry of this.used) {
      if (!entry.blob.size) faults.set(entry, "This file is empty.");
      if (this.inProcess(entry) && this.processOf(entry) === null)
        faults.set(entry, "Its process has no outputs. Add them, or say which file holds them.");
    }
    const sole = this.used.filter(
      (entry) => !faults.has(entry) && (this.inProcess(entry) || !REPEATED.includes(entry.field)),
    );
    const role = (entry) => `${entry.field} ${this.processOf(entry)}`;
    for (const [first, ...rivals] of d3.group(sole, role).values()) {
      for (const rival of rivals)
        faults.set(rival, `${first.name} has this role too. Change one of the two.`);
    }
    const bare = this.outputs.filter((output) => !INPUTS.some((field) => this.find(field, output)));
    if (needsInputs && !faults.size && bare.length < this.outputs.length) {
      for (const output of bare)
        faults.set(
          output,
          "Its process has no input covariance or inputs, and others have. Add them, say which file holds them, or remove this one.",
        );
    }
    return faults;
  }

  #changed(cameOrWent) {
    this.#arrange();
    this.onChange(cameOrWent);
  }

  /** Pair the files, and sort them by process: the numbers are those in the server's messages. */
  #arrange() {
    const byName = this.entries.toSorted((a, b) => naturally(a.name, b.name));
    const outputs = byName.filter(({ field }) => OUTPUTS.includes(field));
    this.outputs = d3.sort(outputs, ({ order }) => order ?? Infinity);
    const others = byName.filter((entry) => this.inProcess(entry) && !outputs.includes(entry));
    for (const entry of byName) entry.guessed &&= others.includes(entry);
    for (const own of d3.group(others, ({ field }) => field).values()) pair(own, this.outputs);
    this.entries = d3.sort(
      byName,
      (entry) => (this.inProcess(entry) ? 0 : entry.field ? 1 : 2),
      (entry) => this.processOf(entry) || Infinity,
      (entry) => !outputs.includes(entry),
    );
  }
}
