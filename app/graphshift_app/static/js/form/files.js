// The files of a job in the making: what each holds, and what the server read in them.

import { post } from "../api.js";
import { naturally } from "../format.js";

export const EVERY = 0; // The process of a file that serves them all.

/** The field in which the number of samples behind a covariance is sent. */
export const COUNTS = { output_covariance: "samples", input_covariance: "input_samples" };

const OUTPUTS = ["observations", "output_covariance"]; // A process has one or the other.

/** The numbers in a file's own name: "Run 02.csv" and "stimuli_2.csv" have the same. */
const numbersIn = ({ name }) => name.split("/").pop().match(/\d+/g)?.map(Number).join();

export class Files {
  /** Each is `{ name, blob, field, process, count, corrected, error, repairs }`. */
  entries = [];
  /** The server's inspection of the entries as they are now; null while it is awaited. */
  report = null;
  /** Whether files came or went since the server last paired them by their names. */
  #unpaired = false;
  #reading;
  #pending;

  constructor(processFields, onChange) {
    this.processFields = processFields;
    this.onChange = onChange;
  }

  get used() {
    return this.entries.filter(({ field }) => field);
  }

  get processes() {
    return Math.max(
      0,
      ...this.entries.map((entry) => (this.inProcess(entry) ? entry.process || 1 : 0)),
    );
  }

  inProcess({ field }) {
    return this.processFields.includes(field);
  }

  /** The entry that holds a field for a process. */
  find(field, process) {
    const serves = (wanted) => this.entries.find((e) => e.field === field && e.process === wanted);
    return serves(process) ?? serves(EVERY);
  }

  /** Add files. One that has the name of an earlier file takes its place. */
  add(files) {
    for (const { name, blob } of files) {
      if (name.includes("/.")) continue; // What a folder hides, such as .git, is not even sent.
      const earlier = this.entries.find((entry) => entry.name === name);
      if (earlier) Object.assign(earlier, { blob, replaced: true });
      else this.entries.push({ name, blob, field: null, process: 1, count: "", repairs: [] });
    }
    this.#read(true);
  }

  remove(...entries) {
    this.entries = this.entries.filter((entry) => !entries.includes(entry));
    this.#read(true);
  }

  /** Set the `field`, `process` or `count` of a file. From then on its name no longer decides. */
  correct(entry, change) {
    Object.assign(entry, change, { corrected: true });
    this.#read(false);
  }

  /** Say what a file holds. It joins a process that lacks such a file: its own, if it can. */
  recast(entry, field) {
    const others = this.entries.filter((other) => other !== entry && this.inProcess(other));
    const rivals = OUTPUTS.includes(field) ? OUTPUTS : [field];
    const isFree = (k) =>
      !others.some((other) => other.process === k && rivals.includes(other.field));
    const partners = [
      ...others.filter((other) => this.inProcess(entry) && other.process === entry.process),
      ...others.filter((other) => numbersIn(entry) && numbersIn(other) === numbersIn(entry)),
    ];
    const process = [
      ...partners.map((other) => other.process),
      ...d3.range(1, this.processes + 2),
    ].find(isFree);
    this.correct(entry, { field, process });
  }

  /** The multipart form of the job, as `[field, entry or text]`. */
  parts() {
    const rows = d3.range(1, this.processes + 1).map((process) => {
      const row = Object.fromEntries(this.processFields.map((f) => [f, this.find(f, process)]));
      for (const [field, counted] of Object.entries(COUNTS)) row[counted] ??= row[field]?.count;
      return row;
    });
    const given = this.processFields.filter((field) => rows.some((row) => row[field]));
    return [
      ...rows.flatMap((row) => given.map((field) => [field, row[field] || ""])),
      ...this.used.filter((entry) => !this.inProcess(entry)).map((entry) => [entry.field, entry]),
    ];
  }

  /** Resolves once the report is there. One that the server never gave is asked for again. */
  async settled() {
    if (this.report?.unsent) this.#read(false);
    while (this.entries.length && !this.report) await this.#pending;
  }

  #read(byName) {
    this.#reading?.abort();
    const { signal } = (this.#reading = new AbortController());
    this.report = null;
    this.#unpaired ||= byName;
    this.#pending = this.#awaitReport(signal);
    this.onChange();
  }

  async #awaitReport(signal) {
    let report;
    try {
      if (this.entries.length) report = await this.#inspect(signal);
    } catch (error) {
      report = { error: { detail: error.message }, unsent: true };
    }
    if (signal.aborted) return;
    this.report = report;
    this.onChange();
  }

  async #inspect(signal) {
    let report;
    if (this.#unpaired) {
      const sent = this.entries.map((entry) => ["file", entry]);
      report = await post("v1/inspect", sent, { signal });
      this.#unpaired = false;
      this.#adopt(report, sent);
      this.#annotate(report, sent);
    }
    this.#arrange();
    const faults = this.#ownFaults();
    if (faults.size) {
      for (const entry of this.entries) entry.error = faults.get(entry);
      return { error: { detail: [...faults.values()][0] } };
    }
    if (report && !this.entries.some(({ corrected }) => corrected)) return report;
    const sent = this.parts();
    report = sent.length
      ? await post("v1/inspect", sent, { signal })
      : { files: [], error: { detail: "No file is in use. Say what each one holds." } };
    this.#annotate(report, sent);
    return report;
  }

  #adopt(report, sent) {
    for (const { part, field, processes } of report.files) {
      const entry = sent[part][1];
      if (entry.corrected) continue;
      Object.assign(entry, { field, process: processes.length > 1 ? EVERY : (processes[0] ?? 1) });
    }
  }

  #annotate(report, sent) {
    for (const entry of this.entries) Object.assign(entry, { error: null, repairs: [] });
    for (const { part, error, repairs } of report.files) {
      const entry = sent[part][1];
      if (!entry.blob) continue; // A count that was typed.
      entry.error ??= error;
      entry.repairs = [...new Set([...entry.repairs, ...repairs])];
    }
  }

  /** Sort by process, and close any gap: the numbers shown are those in the server's messages. */
  #arrange() {
    const numbered = this.entries.filter((entry) => this.inProcess(entry) && entry.process);
    const numbers = d3.sort(new Set(numbered.map(({ process }) => process)));
    for (const entry of numbered) entry.process = numbers.indexOf(entry.process) + 1;
    this.entries = d3.sort(
      this.entries.toSorted((a, b) => naturally(a.name, b.name)),
      (entry) => (this.inProcess(entry) ? 0 : entry.field ? 1 : 2),
      (entry) => (this.inProcess(entry) && entry.process) || Infinity,
      (entry) => this.processFields.indexOf(entry.field),
    );
  }

  /** Faults in the roles. The server would never see a file that another one crowds out. */
  #ownFaults() {
    const faults = new Map();
    for (const entry of this.entries.filter((entry) => this.inProcess(entry))) {
      if (OUTPUTS.some((field) => this.find(field, entry.process || 1))) continue;
      faults.set(entry, "Its process has no outputs. Add them, or say which file holds them.");
    }
    const role = (entry) => `${entry.field} ${this.inProcess(entry) && entry.process}`;
    for (const [first, ...rivals] of d3.group(this.used, role).values()) {
      if (!first.blob.size) faults.set(first, "This file is empty.");
      for (const rival of rivals)
        faults.set(rival, `${first.name} has this role too. Change one of the two.`);
    }
    return faults;
  }
}
