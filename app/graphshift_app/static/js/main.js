// Shows a new form at `#/`, a job at `#/jobs/ID`, and the form that sent it at `#/jobs/ID/edit`.

import { fault, fill } from "./dom.js";
import { onDrop } from "./form/drop.js";
import { jobForm } from "./form/form.js";
import { refreshJobs } from "./job-list.js";
import { showJob } from "./job-view.js";
import { loadSchema } from "./schema.js";

const main = document.querySelector("main");

function start(schema) {
  let draft = jobForm(schema, onSent);
  let sent = {}; // The `id` of the last job, and the `form` that still holds its files.
  let view;

  /** The next job starts from an empty form, so that no file of this one slips into it. */
  function onSent(id, form) {
    sent = { id, form };
    if (form === draft) draft = jobForm(schema, onSent);
    if (!form.element.isConnected) return refreshJobs();
    history.replaceState(null, "", `#/jobs/${id}/edit`); // Where the Back button then leads.
    location.hash = `#/jobs/${id}`;
  }

  function route() {
    view?.abort();
    view = new AbortController();
    const [, id, edit] = location.hash.match(/^#\/jobs\/([\w-]+)(\/edit)?$/) ?? [];
    const editable = id === sent.id;
    document.title = "graphshift";
    if (!id) fill(main, draft.element);
    else if (edit && editable) fill(main, sent.form.element);
    else showJob(main, id, { schema, editable, signal: view.signal });
    main.focus();
    scrollTo(0, 0);
    refreshJobs();
  }

  onDrop((files) => {
    const form = sent.form?.element.isConnected ? sent.form : draft;
    if (!form.element.isConnected) location.hash = "#/";
    form.add(files);
  });
  addEventListener("hashchange", route);
  route();
}

try {
  start(await loadSchema());
} catch (error) {
  fill(main, fault(`${error.message} Reload the page to try again.`));
}
