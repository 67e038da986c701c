// The caller's jobs, newest first, beside every view.

import { hasEnded, json } from "./api.js";
import { fill, h } from "./dom.js";
import { count, moment, sentence } from "./format.js";
import { titleOf } from "./notes.js";

const PAGE = 30; // More than a screen shows.
const POLL_MS = 2000; // While a listed job has not ended, or the server is away.

const list = document.querySelector("#jobs");
let pages = 1;
let latest = 0;
let timer;

export async function refreshJobs() {
  clearTimeout(timer);
  const turn = ++latest;
  const { jobs, next } = await load().catch(() => ({}));
  if (turn !== latest) return;
  if (!jobs?.every(hasEnded)) timer = setTimeout(refreshJobs, POLL_MS);
  if (!jobs) return;
  const onclick = () => {
    pages++;
    refreshJobs();
  };
  fill(
    list,
    jobs.length ? h("ul", jobs.map(item)) : h("p.muted", "None yet."),
    next && h("button.link", { onclick, "data-key": "older" }, "Show older jobs"),
  );
}

/** The jobs that the list shows. */
export const listedJobs = async () => (await load()).jobs;

async function load() {
  const jobs = [];
  let next = "";
  for (let page = 0; page < pages && next !== null; page++) {
    const reply = await json(`v1/jobs?${new URLSearchParams({ limit: PAGE, cursor: next })}`);
    jobs.push(...reply.jobs);
    next = reply.next;
  }
  return { jobs, next };
}

function item(job) {
  const href = `#/jobs/${job.id}`;
  const state = job.verdict ?? job.status;
  return h(
    "li",
    h(
      "a",
      { href, "aria-current": location.hash === href && "page", "data-key": job.id },
      h(`span.mark.${state}`, { role: "img", "aria-label": state, title: sentence(state) }),
      h("strong", { title: titleOf(job) }, titleOf(job)),
      h("small", `${count(job.nodes, "node")} · ${moment(job.created_at)}`),
    ),
  );
}

addEventListener("focus", refreshJobs); // Jobs may have been sent from a terminal meanwhile.
