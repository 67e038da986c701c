// Shows the form at `#/`, and a job at `#/jobs/ID`.

import { fault, fill } from "./dom.js";
import { newJobForm } from "./form/form.js";
import { refreshJobs } from "./job-list.js";
import { showJob } from "./job-view.js";
import { loadSchema } from "./schema.js";

const main = document.querySelector("main");

try {
  const schema = await loadSchema();
  const form = newJobForm(schema); // Built once, so that it keeps its files for the next job.
  let view;

  const route = () => {
    view?.abort();
    view = new AbortController();
    const id = location.hash.match(/^#\/jobs\/([\w-]+)$/)?.[1];
    document.title = "graphshift";
    if (id) showJob(main, id, schema, view.signal);
    else fill(main, form);
    main.focus();
    scrollTo(0, 0);
    refreshJobs();
  };
  addEventListener("hashchange", route);
  route();
} catch (error) {
  fill(main, fault(`${error.message} Reload the page to try again.`));
}
