// Where files and folders are dropped or chosen. Each arrives as `{ name, blob }`.

import { h } from "../dom.js";

export function dropZone(hint, onFiles) {
  const picker = (text, attributes) => {
    const onchange = () => {
      onFiles(
        [...input.files].map((blob) => ({ name: blob.webkitRelativePath || blob.name, blob })),
      );
      input.value = "";
    };
    const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
    return [input, h("button", { type: "button", onclick: () => input.click() }, text)];
  };
  return h(
    "div.drop",
    h("div", h("strong", "Drop files or a folder here"), hint),
    picker("Choose files", { multiple: true }),
    picker("Choose a folder", { webkitdirectory: true }),
  );
}

/** The whole window takes a drop: on a near miss the browser would leave the page for the file. */
export function onDrop(onFiles) {
  const { classList } = document.body;
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dragging");
  });
  addEventListener("dragleave", () => classList.remove("dragging"));
  addEventListener("drop", async (event) => {
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    if (!items.length) return;
    event.preventDefault();
    classList.remove("dragging");
    onFiles((await Promise.all(items.map(dropped))).flat());
  });
}

function dropped(item) {
  const entry = item.webkitGetAsEntry();
  if (entry?.isDirectory) return filesUnder(entry);
  const blob = item.getAsFile();
  return { name: blob.name, blob };
}

async function filesUnder(entry) {
  if (entry.isFile) {
    return { name: entry.fullPath.slice(1), blob: await new Promise(entry.file.bind(entry)) };
  }
  const reader = entry.createReader();
  const entries = [];
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    entries.push(...batch);
  }
  return (await Promise.all(entries.map(filesUnder))).flat();
}
