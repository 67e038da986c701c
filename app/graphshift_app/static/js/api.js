// Calls to the service. A refusal becomes an error whose message is the server's advice.

import { askForKey, currentKey } from "./key.js";

const RETRY_MS = 1500; // Between tries to reach a server that is restarting.
const POLL_MS = 700; // Between two looks at a job that has not ended.
const TOO_LARGE = "The files are too large for this server, or for a proxy in front of it.";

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
      const bare =
        reply.status === 413 ? TOO_LARGE : `The server answered with status ${reply.status}.`;
      throw new ApiError(reply.status, detail ?? bare);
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

export const send = (path, method, content) =>
  request(path, { method, body: JSON.stringify(content) });

/** A path with a query, less the parameters that have no value. */
export const query = (path, parameters) =>
  `${path}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null))}`;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Make a call, and again after each outage. Only a refusal or the signal ends the tries. */
export async function patiently(call, onOutage, signal) {
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if (signal?.aborted || (error.status >= 400 && error.status < 500)) throw error;
      onOutage(`${error.status ? error.message : "The server does not answer."} Trying again …`);
    }
    await pause(RETRY_MS);
  }
}

/**
 * Report each state of a job until it ends, and return the last.
 * It polls: a browser has six connections to a server, and six tabs with a stream would hold all.
 */
export async function follow(id, signal, onState, onOutage) {
  for (;;) {
    const job = await patiently(() => json(jobPath(id), { signal }), onOutage, signal);
    onState(job);
    if (hasEnded(job)) return job;
    await pause(POLL_MS);
  }
}
