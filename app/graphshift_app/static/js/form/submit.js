// Sending a job.

import { post, request } from "../api.js";
import { save } from "../dom.js";
import { keepNote } from "../notes.js";
import { EXPERIMENTS } from "../words.js";

/** `note` is `{ title, parts, options }`. Resolves to the id of the job. */
export async function submit(note) {
  const job = await post("v1/jobs", [...note.parts, ["options", JSON.stringify(note.options)]]);
  const parts = note.parts.map(([field, value]) => [
    field,
    value.blob ? { name: value.name } : value,
  ]);
  keepNote(job.id, { ...note, parts });
  return job.id;
}

async function exampleFile(kind) {
  const reply = await request(`v1/example?experiment=${kind}`);
  return { name: `example-${kind}.zip`, blob: await reply.blob() };
}

export async function runExample(kind) {
  const { short, options = {} } = EXPERIMENTS[kind];
  const parts = [["bundle", await exampleFile(kind)]];
  const id = await submit({ title: `Example: ${short}`, parts, options, example: kind });
  location.hash = `#/jobs/${id}`;
}

export async function saveExample(kind) {
  const { blob, name } = await exampleFile(kind);
  save(blob, name);
}
