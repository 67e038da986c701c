// The API key: asked for when the server wants one, and kept for as long as the tab.

const STORED = "graphshift.key";
const dialog = document.querySelector("#key-dialog");
const forget = document.querySelector("#forget-key");
let asking = null;

export const currentKey = () => sessionStorage.getItem(STORED);

/** Resolves when a key was entered. Requests that are refused together share one dialog. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const form = dialog.querySelector("form");
    dialog.querySelector(".fault").hidden = !currentKey();
    dialog.onclose = () => {
      if (form.reportValidity()) sessionStorage.setItem(STORED, form.elements.key.value.trim());
      form.reset();
      forget.hidden = !currentKey();
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

forget.hidden = !currentKey();
forget.onclick = () => {
  sessionStorage.removeItem(STORED);
  location.reload();
};
