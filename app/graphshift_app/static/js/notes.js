// What this browser knows of a job that it sent, and the server does not keep: its file names.

const key = (id) => `graphshift.job.${id}`;

/** `{ parts, options, example }`, or null for a job that was sent from elsewhere. */
export const noteOf = (id) => JSON.parse(localStorage.getItem(key(id)));

export const dropNote = (id) => localStorage.removeItem(key(id));

export function keepNote(id, note) {
  try {
    localStorage.setItem(key(id), JSON.stringify(note));
  } catch {
    // The storage is full. The job is then shown like one from elsewhere.
  }
}

/** A note of the first release holds the title, which the server did not keep then. */
export const titleOf = (job) => job.name ?? noteOf(job.id)?.title ?? `Job ${job.id.slice(0, 8)}`;
