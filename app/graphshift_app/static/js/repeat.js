// The card that shows how to repeat a job from a terminal or from Python.

import { curlCall, pythonCall } from "./calls.js";
import { card, h } from "./dom.js";
import { noteOf } from "./notes.js";
import { changedOptions } from "./schema.js";

const COPIED_MS = 1500; // Long enough to be read.

/** `options` serve for a job that was sent from elsewhere, whose file names are not known. */
export function repeatCard(job, options, schema) {
  const note = noteOf(job.id);
  const sent = note ?? {
    parts: [["bundle", { name: "your-data.zip" }]],
    options: changedOptions(schema, options),
  };
  const server = { ...schema, url: new URL(".", location.href).href.slice(0, -1) };
  return card(
    "repeat",
    "Repeat this job",
    h("span.muted", advice(note)),
    h(
      "div.calls",
      snippet("curl", curlCall(sent, server)),
      snippet("Python", pythonCall(sent, server)),
    ),
  );
}

function advice(note) {
  if (!note)
    return "This browser did not send the job, and the server keeps no file names: put in yours.";
  if (note.example) return null;
  const inFolder = note.parts.some(([, { name }]) => name?.includes("/"));
  return inFolder
    ? "Run these one level above the folder that you added."
    : "Run these in the folder that holds the files.";
}

function snippet(title, text) {
  const code = h("pre", { tabindex: 0, role: "group", "aria-label": `${title} call` }, text);
  const onclick = async () => {
    getSelection().selectAllChildren(code);
    if (!navigator.clipboard) return; // Plain HTTP on a network has none: the text is selected.
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), COPIED_MS);
  };
  const copy = h("button.quiet", { onclick }, navigator.clipboard ? "Copy" : "Select");
  return h("div", h("header", h("h3", title), copy), code);
}
