// Calls to the service. A refusal becomes an error whose message is the server's advice.

import { askForKey, currentKey } from "./key.js";

const RETRY_MS = 1500; // Between tries to reach a server that is restarting.

class ApiError extends Error {
  /** The status is 0 when the server did not answer. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

export const hasEnded = (job) => !["queued", "running"].includes(job.status);

export async function request(path, { headers, ...init } = {}) {
  for (;;) {
    const key = currentKey();
    const authorization = key && { Authorization: `Bearer ${key}` };
    const reply = await fetch(path, { ...init, headers: { ...headers, ...authorization } }).catch(
      (error) => {
        if (init.signal?.aborted) throw error;
        const files = init.body ? " If a file has changed since you added it, add it again." : "";
        throw new ApiError(0, `The server does not answer.${files}`);
      },
    );
    if (reply.ok) return reply;
    if (reply.status !== 401) {
      const { detail } = await reply.json().catch(() => ({}));
      throw new ApiError(
        reply.status,
        detail ?? `The server answered with status ${reply.status}.`,
      );
    }
    if (key === currentKey()) await askForKey();
  }
}

export const json = async (path, init) => (await request(path, init)).json();

/** Post `[name, text or file]` pairs as a multipart form. A file is `{ name, blob }`. */
export function post(path, parts, init = {}) {
  const body = new FormData();
  for (const [field, value] of parts) {
    if (typeof value === "string") body.append(field, value);
    else body.append(field, value.blob, value.name);
  }
  return json(path, { method: "POST", body, ...init });
}

/** Report each state of a job until it ends, through any outage, and return the last. */
export async function follow(id, signal, onState, onOutage) {
  for (;;) {
    try {
      for await (const job of events(await request(`${jobPath(id)}/events`, { signal }))) {
        onState(job);
        if (hasEnded(job)) return job;
      }
    } catch (error) {
      if (signal.aborted || (error.status >= 400 && error.status < 500)) throw error;
      onOutage();
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** The messages of an event stream. EventSource would do this, but cannot send a key. */
async function* events(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done;) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}
