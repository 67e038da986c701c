// Shows a new form at `#/`, the planner at `#/plan`, a job at `#/jobs/ID`, and the form that sent
// it at `#/jobs/ID/edit`, or with the focus on one option at `#/jobs/ID/edit/OPTION`.

import { jobPath, json, patiently } from "./api.js";
import { fault, fill, h } from "./dom.js";
import { onDrop } from "./form/drop.js";
import { jobForm } from "./form/form.js";
import { refreshJobs } from "./job-list.js";
import { showJob } from "./job-view.js";
import { noteOf } from "./notes.js";
import { planForm } from "./plan.js";
import { changedOptions, loadSchema } from "./schema.js";

const main = document.querySelector("main");

function start(schema) {
  const planner = planForm(schema);
  let draft = jobForm(schema, onSent);
  let sent = {}; // The `id` of the last job, and the `form` that still holds its files.
  let view;

  /** The next job starts from an empty form, so that no file of this one slips into it. */
  function onSent(id, form, shown = form) {
    sent = { id, form };
    if (form === draft) draft = jobForm(schema, onSent);
    if (!shown.element.isConnected) return refreshJobs();
    // Where the Back button then leads.
    if (shown === form) history.replaceState(null, "", `#/jobs/${id}/edit`);
    location.hash = `#/jobs/${id}`;
  }

  /** The form that sent a job; else a new one with its options, as the server keeps no files. */
  async function formOf(id, signal) {
    if (id === sent.id) return sent.form;
    const job = await json(jobPath(id), { signal });
    const form = jobForm(schema, onSent);
    form.takeJob(job.name, noteOf(id)?.options ?? changedOptions(schema, job.options));
    const lacking = noteOf(id) ? "" : ", less any lists of edges";
    const text = `The options are those of the job${lacking}. Add its files again, and say what they hold: the server keeps none.`;
    form.element.querySelector(".intro").after(h("p.read", text));
    return form;
  }

  let reopened; // A form from `formOf`.
  async function route() {
    view?.abort();
    const { signal } = (view = new AbortController());
    const [, id, edit, option] =
      location.hash.match(/^#\/jobs\/([\w-]+)(\/edit(?:\/(\w+))?)?$/) ?? [];
    document.title = "graphshift";
    reopened = edit && (await formOf(id, signal).catch(() => null));
    if (signal.aborted) return;
    if (reopened) fill(main, reopened.element);
    else if (id) showJob(main, id, { schema, signal });
    else fill(main, (location.hash === "#/plan" ? planner : draft).element);
    main.focus();
    scrollTo(0, 0);
    if (option) reopened?.showOption(option);
    refreshJobs();
  }

  onDrop((files) => {
    const form = [reopened, planner].find((own) => own?.element.isConnected) ?? draft;
    if (!form.element.isConnected) location.hash = "#/";
    form.add(files);
  });
  addEventListener("hashchange", route);
  route();
}

try {
  start(await patiently(loadSchema, (message) => fill(main, fault(message))));
} catch (error) {
  fill(main, fault(`${error.message} Reload the page to try again.`));
}
