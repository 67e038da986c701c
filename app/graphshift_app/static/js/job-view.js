// One job: its progress, then its result or the reason why it has none.

import { inWords } from "./advice.js";
import { follow, hasEnded, jobPath, json, patiently, request, send } from "./api.js";
import { actionButton, fill, h } from "./dom.js";
import { count, duration, moment, sentence, spelled, whole } from "./format.js";
import { refreshJobs } from "./job-list.js";
import { dropNote, titleOf } from "./notes.js";
import { repeatCard } from "./repeat.js";
import { banner, formLink } from "./result/verdict.js";
import { showResult } from "./result/view.js";
import { EXPERIMENTS } from "./words.js";

const FAILURES = {
  not_identifiable: "These data cannot determine the network",
  infeasible: "No network meets the constraints",
  time_limit: "The job ran out of time",
};

export async function showJob(main, id, { schema, signal }) {
  const [header, notice, body] = [h("header.title"), h("div"), h("div.stack")];
  fill(main, header, notice, body);
  const progress = progressCard(id, notice, signal);
  let shown;

  const onState = (job) => {
    const state = JSON.stringify([job.status, job.name]);
    if (state !== shown) fill(header, heading(job, notice, header));
    shown = state;
    document.title = `${sentence(job.verdict ?? job.status)} · ${titleOf(job)} · graphshift`;
    if (hasEnded(job)) return;
    if (!progress.element.isConnected) fill(body, progress.element);
    progress.show(job);
  };
  const onOutage = (message) => {
    if (!progress.element.isConnected) fill(body, progress.element);
    progress.say(message);
  };

  try {
    const job = await follow(id, signal, onState, onOutage);
    refreshJobs();
    if (job.status !== "succeeded") {
      fill(body, ending(job), repeatCard(job, job.options, schema));
      return;
    }
    const say = (text) => fill(body, h("p.muted", { role: "status" }, text));
    const load = (path) => patiently(() => json(`${jobPath(id)}/${path}`, { signal }), say, signal);
    say("Fetching the result …");
    await showResult(body, { job, schema, load, signal });
  } catch (error) {
    if (!signal.aborted)
      fill(body, banner("failed", "This job cannot be shown", h("p", error.message)));
  }
}

function samplesOf({ samples, conditions, sample_range: range }) {
  if (!samples) return null;
  if (conditions < 2) return count(samples, "sample");
  const each = [...new Set(range)].map(whole).join(" to ");
  return `${count(samples, "sample")} in ${count(conditions, "condition")} (${each} each)`;
}

function heading(job, notice, header) {
  const took =
    job.started_at && job.finished_at && new Date(job.finished_at) - new Date(job.started_at);
  const facts = [
    sentence(job.experiments.map((kind) => EXPERIMENTS[kind]?.short ?? kind).join(" and ")),
    count(job.nodes, "node"),
    samplesOf(job),
    moment(job.created_at),
    took && `ran for ${duration(took / 1000)}`,
    job.expires_at && `kept until ${moment(job.expires_at)}`,
  ];
  const remove = async () => {
    if (!confirm("Delete this job and its result? This cannot be undone.")) return;
    await request(jobPath(job.id), { method: "DELETE" });
    dropNote(job.id);
    location.hash = "#/";
  };
  const rename = async () => {
    const name = prompt("The name of this job, for everyone who sees it:", job.name ?? "");
    if (name === null) return;
    const renamed = await (await send(jobPath(job.id), "PATCH", { name })).json();
    fill(header, heading(Object.assign(job, renamed), notice, header));
    refreshJobs();
  };
  return [
    h("h1", titleOf(job)),
    h("p.muted", facts.filter(Boolean).join(" · ")),
    h(
      "div.tools",
      h("a", { href: formLink(job)() }, "Change files or options"),
      actionButton("button.quiet", "Rename", notice, rename),
      hasEnded(job) && actionButton("button.quiet", "Delete", notice, remove),
    ),
  ];
}

function progressCard(id, notice, signal) {
  const stage = h("strong", { role: "status" });
  const [percent, bar] = [h("span.muted"), h("progress", { "aria-label": "Progress" })];
  const cancel = () =>
    patiently(() => request(`${jobPath(id)}/cancel`, { method: "POST" }), say, signal);
  const say = (text) => {
    if (stage.textContent !== text) stage.textContent = text;
  };
  return {
    element: h(
      "section.card.progress",
      h("header", stage, percent, actionButton("button", "Cancel", notice, cancel)),
      bar,
      h("p.muted", "You can close this page: the job goes on, and this address leads back to it."),
    ),
    say,
    show(job) {
      const running = job.status === "running";
      const again = job.attempts > 1 ? ` (attempt ${job.attempts})` : "";
      say(running ? sentence(job.stage ?? "starting") + again : "Waiting for a free worker");
      percent.textContent = running ? `${Math.round(100 * job.progress)}%` : "";
      bar.value = job.progress;
    },
  };
}

function ending(job) {
  if (job.status === "cancelled") return banner("cancelled", "The job was cancelled");
  const { code, detail } = job.error;
  const title = FAILURES[code] ?? `The job failed: ${spelled(code).toLowerCase()}`;
  return banner("failed", title, h("p", inWords(detail, formLink(job)), " ", h("code", code)));
}
