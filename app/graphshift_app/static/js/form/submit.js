// Sending a job.

import { post, request } from "../api.js";
import { save } from "../dom.js";
import { keepNote } from "../notes.js";

/** `note` is `{ parts, options, example }`. Resolves to the id of the job. */
export async function submit(name, note) {
  const texts = { name, options: JSON.stringify(note.options) };
  const job = await post("v1/jobs", [...note.parts, ...Object.entries(texts)]);
  const parts = note.parts.map(([field, value]) => [
    field,
    value.blob ? { name: value.name } : value,
  ]);
  keepNote(job.id, { ...note, parts });
  return job.id;
}

export async function exampleFile(kind) {
  const reply = await request(`v1/example?experiment=${kind}`);
  return { name: `example-${kind}.zip`, blob: await reply.blob() };
}

export async function saveExample(kind) {
  const { blob, name } = await exampleFile(kind);
  save(blob, name);
}
