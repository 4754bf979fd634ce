// The list of files in a form. Each is uploaded as soon as it is chosen or dropped, and the
// form then sends their ids in the list's order.

import { complain, make, on, onDrop, reason } from "./dom.js";

/** @type {WeakMap<Element, XMLHttpRequest>} */
const requests = new WeakMap();
/** @type {WeakMap<HTMLFormElement, HTMLElement | null>} The forms that wait for their files, and by which button. */
const waiting = new WeakMap();
let queue = Promise.resolve();

/**
 * @param {HTMLElement} control
 * @param {string} name
 * @returns {HTMLElement}
 */
function addRow(control, name) {
  const row = /** @type {HTMLElement} */ (control.querySelector("template").content.firstElementChild.cloneNode(true));
  row.querySelector(".named span").textContent = name;
  control.querySelector("ol").append(row);
  control.dispatchEvent(new Event("input", { bubbles: true }));
  complain(control, "");
  return row;
}

/**
 * @param {HTMLElement} control
 * @param {HTMLElement} row
 * @param {import("./picker.js").Option} file
 */
function fill(control, row, file) {
  row.querySelector("small").textContent = file.detail;
  row.prepend(make("input", { type: "hidden", name: control.dataset.name, value: file.value }));
}

/**
 * @param {HTMLElement} control
 * @param {HTMLElement} row
 * @param {File} file
 * @returns {Promise<void>}
 */
function upload(control, row, file) {
  return new Promise((resolve) => {
    if (!row.isConnected) return resolve();
    const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
    const progress = row.querySelector("progress");
    requests.set(row, request);
    request.upload.onprogress = (event) => (progress.value = event.loaded / event.total);
    request.onloadend = () => {
      progress.remove();
      if (request.status === 201) fill(control, row, JSON.parse(request.responseText));
      else row.querySelector(".named").append(make("span", { className: "problem refused", role: "alert" }, `Not uploaded. ${reason(request.responseText)}`));
      resolve();
    };
    request.open("POST", `${control.dataset.upload}&name=${encodeURIComponent(file.name)}`);
    request.setRequestHeader("X-CSRF-Token", control.closest("form").elements["_csrf"].value);
    request.send(file);
  });
}

/**
 * @param {HTMLElement} control
 * @param {File[]} files
 */
function take(control, files) {
  if (files.length && !("multiple" in control.dataset)) control.querySelector("ol").replaceChildren();
  for (const file of files) {
    const row = addRow(control, file.name);
    row.querySelector(".named").append(make("progress", { value: 0, ariaLabel: `Uploading ${file.name}` }));
    queue = queue.then(() => upload(control, row, file));
  }
  queue = queue.then(() => goOn(control));
}

/**
 * Sends a form that was waiting for its files, or that is nothing but a place to drop them.
 * @param {HTMLElement} control
 */
function goOn(control) {
  const form = control.closest("form");
  if (!form?.isConnected || form.querySelector(".files progress")) return;
  const button = waiting.get(form);
  if (waiting.delete(form) || (form.closest(".uploader") && form.querySelector(".files li"))) form.requestSubmit(button);
}

on("change", ".files [type=file]", (input) => {
  take(input.closest(".files"), [...input.files]);
  input.value = "";
});

const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer.types.includes("Files");

onDrop(".files", (control, event) => control.dataset.upload && hasFiles(event), (control, event) => take(control, [...event.dataTransfer.files]));

// A file that misses its place would otherwise replace the page, and all that was typed.
for (const type of ["dragover", "drop"]) on(type, "body", (_, event) => hasFiles(event) && event.preventDefault());

on("picked", ".files", (control, event) => {
  if (!("multiple" in control.dataset)) control.querySelector("ol").replaceChildren();
  fill(control, addRow(control, event.detail.text), event.detail);
  goOn(control);
});

on("click", ".files [data-remove]", (button) => requests.get(button.closest("li"))?.abort());

on("removed", ".files", (control) => {
  complain(control, "");
  goOn(control);
});

// No form goes without a file that is in its list.
on("submit", "form", (form, event) => {
  const [refused, unfinished] = [form.querySelector(".files .refused"), form.querySelector(".files progress")];
  if (!refused && !unfinished) return;
  event.preventDefault();
  if (refused) return complain(refused, "Remove the files that were not uploaded, to go on without them.");
  complain(unfinished, "The form will be sent once its files have been uploaded.");
  waiting.set(form, event.submitter);
});
