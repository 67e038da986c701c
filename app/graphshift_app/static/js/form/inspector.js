// What the server reads in the files, asked again after each change.

import { post } from "../api.js";
import { COLUMN_OPTIONS } from "./preview.js";

/** The options that change how a table is read. */
const READING = [...COLUMN_OPTIONS, "control", "missing_values", "input_model"];

export class Inspector {
  /** The server's inspection of the files as they are now; null while it is awaited. */
  report = null;
  /** The options that a dropped options.json sets. */
  fromFile = {};
  /** Whether files came or went since the server last paired them by their names. */
  #unpaired = false;
  #asked;
  #reading;
  #pending;

  /** `options` gives those that the job would have. */
  constructor(files, options, onChange) {
    Object.assign(this, { files, options, onChange });
  }

  get #readingOptions() {
    const set = Object.entries(this.options()).filter(([name]) => READING.includes(name));
    return Object.fromEntries(set);
  }

  read(cameOrWent = false) {
    this.#reading?.abort();
    const { signal } = (this.#reading = new AbortController());
    this.report = null;
    this.#unpaired ||= cameOrWent;
    this.#asked = JSON.stringify(this.#readingOptions);
    this.#pending = this.#awaitReport(signal);
    this.onChange();
  }

  /** Read again if an option has changed what a table says, and tell whether so. */
  followOptions() {
    const changed = this.#asked !== JSON.stringify(this.#readingOptions);
    if (changed) this.read();
    return changed;
  }

  /** Resolves once the report is there. One that the server never gave is asked for again. */
  async settled() {
    if (this.report?.unsent) this.read();
    while (this.files.entries.length && !this.report) await this.#pending;
  }

  async #awaitReport(signal) {
    let report;
    try {
      if (this.files.entries.length) report = await this.#inspect(signal);
    } catch (error) {
      report = { error: { detail: error.message }, unsent: true };
    }
    if (signal.aborted) return;
    this.report = report;
    this.onChange();
  }

  async #inspect(signal) {
    const { files } = this;
    const options = this.#readingOptions;
    const hasOptions = Object.keys(options).length > 0;
    let report;
    if (this.#unpaired) {
      const sent = files.entries.map((entry) => ["file", entry]);
      report = await post("v1/inspect", sent, { signal });
      this.#unpaired = false;
      files.adopt(this.#annotate(report, sent));
      this.fromFile = report.options;
    }
    const faults = files.faults(!options.input_model);
    if (faults.size) {
      for (const entry of files.entries) entry.error = faults.get(entry);
      return { error: { detail: [...faults.values()][0] } };
    }
    if (report && !files.corrected && !hasOptions) return report;
    const sent = files.parts().filter(([field]) => !hasOptions || field !== "options");
    if (!sent.length) return { error: { detail: "No file is in use. Say what each one holds." } };
    if (hasOptions) sent.push(["options", JSON.stringify(options)]);
    report = await post("v1/inspect", sent, { signal });
    this.#annotate(report, sent);
    if (!hasOptions) this.fromFile = report.options;
    return report;
  }

  /** Put what was said of each file on its entry, and return the pairs of the two. */
  #annotate(report, sent) {
    for (const entry of this.files.entries)
      Object.assign(entry, { error: null, repairs: [], preview: null });
    const pairs = report.files.map((own) => [sent[own.part][1], own]).filter(([e]) => e.blob);
    for (const [entry, { error, repairs, preview }] of pairs) {
      entry.error ??= error;
      entry.repairs = [...new Set([...entry.repairs, ...repairs])];
      entry.preview = preview;
    }
    return pairs;
  }
}
