// What this browser knows of a job that it sent, and the server does not keep: its file names.

const key = (id) => `graphshift.job.${id}`;

/** `{ title, parts, options, example }`, or null for a job that was sent from elsewhere. */
export const noteOf = (id) => JSON.parse(localStorage.getItem(key(id)));

export const dropNote = (id) => localStorage.removeItem(key(id));

export function keepNote(id, note) {
  try {
    localStorage.setItem(key(id), JSON.stringify(note));
  } catch {
    // The storage is full. The job is then shown like one from elsewhere.
  }
}

export const titleOf = (job) => noteOf(job.id)?.title ?? `Job ${job.id.slice(0, 8)}`;
