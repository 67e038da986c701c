// One job: its progress, then its result or the reason why it has none.

import { follow, hasEnded, jobPath, json, request } from "./api.js";
import { actionButton, fill, h } from "./dom.js";
import { count, duration, moment, sentence, spelled } from "./format.js";
import { refreshJobs } from "./job-list.js";
import { dropNote, titleOf } from "./notes.js";
import { repeatCard } from "./repeat.js";
import { banner } from "./result/verdict.js";
import { showResult } from "./result/view.js";

const FAILURES = {
  not_identifiable: "These data cannot determine the network",
  infeasible: "No network meets the constraints",
  time_limit: "The job ran out of time",
};

/** `editable`: this tab still holds the files of the job, in the form that sent it. */
export async function showJob(main, id, { schema, editable, signal }) {
  const [header, notice, body] = [h("header.title"), h("div"), h("div.stack")];
  fill(main, header, notice, body);
  const progress = progressCard(id, notice);
  let status;

  const onState = (job) => {
    if (job.status !== status) fill(header, heading(job, notice, editable));
    status = job.status;
    document.title = `${sentence(job.verdict ?? status)} · ${titleOf(job)} · graphshift`;
    if (hasEnded(job)) return;
    if (!progress.element.isConnected) fill(body, progress.element);
    progress.show(job);
  };
  const onOutage = () => {
    if (!progress.element.isConnected) fill(body, progress.element);
    progress.say("The server does not answer. Trying again …");
  };

  try {
    const job = await follow(id, signal, onState, onOutage);
    refreshJobs();
    if (job.status !== "succeeded") {
      fill(body, ending(job), repeatCard(job, job.options, schema));
      return;
    }
    fill(body, h("p.muted", { role: "status" }, "Fetching the result …"));
    await showResult(body, job, await json(`${jobPath(id)}/result`, { signal }), schema, signal);
  } catch (error) {
    if (!signal.aborted)
      fill(body, banner("failed", "This job cannot be shown", h("p", error.message)));
  }
}

function heading(job, notice, editable) {
  const took =
    job.started_at && job.finished_at && new Date(job.finished_at) - new Date(job.started_at);
  const facts = [
    moment(job.created_at),
    count(job.nodes, "node"),
    took && `ran for ${duration(took / 1000)}`,
    job.expires_at && `kept until ${moment(job.expires_at)}`,
  ];
  const remove = async () => {
    if (!confirm("Delete this job and its result? This cannot be undone.")) return;
    await request(jobPath(job.id), { method: "DELETE" });
    dropNote(job.id);
    location.hash = "#/";
  };
  return [
    h("h1", titleOf(job)),
    h("p.muted", facts.filter(Boolean).join(" · ")),
    h(
      "div.tools",
      editable && h("a", { href: `#/jobs/${job.id}/edit` }, "Change files or options"),
      hasEnded(job) && actionButton("button.quiet", "Delete", notice, remove),
    ),
  ];
}

function progressCard(id, notice) {
  const stage = h("strong", { role: "status" });
  const [percent, bar] = [h("span.muted"), h("progress", { "aria-label": "Progress" })];
  const cancel = () => request(`${jobPath(id)}/cancel`, { method: "POST" });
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
  return banner("failed", title, h("p", detail, " ", h("code", code)));
}
