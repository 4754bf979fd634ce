// Opens a short form over the page that leads to it. The form is that of its own page.

import { make, on } from "./dom.js";
import { prepare } from "./rows.js";

const headers = { "Bureau-Dialog": "true" };

/**
 * Shows a page's form in a dialog, or goes where the server says. Reports false if it can do neither.
 * @param {HTMLDialogElement} dialog
 * @param {Response} response
 * @returns {Promise<boolean>}
 */
async function show(dialog, response) {
  const next = response.headers.get("Bureau-Location");
  if (next) {
    location.assign(next);
    return true;
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const body = page.querySelector("[data-body]") ?? page.querySelector(".failure");
  if (!body) return false;
  body.classList.remove("card", "padded");
  dialog.replaceChildren(make("h2", { id: "dialog-title" }, page.querySelector("h1").textContent), body);
  prepare(dialog);
  if (!dialog.open) dialog.showModal();
  /** @type {HTMLElement} */ (dialog.querySelector("[autofocus]") ?? dialog.querySelector("form > .row > button"))?.focus();
  return true;
}

/**
 * Takes a closed dialog away. If its change has been made, the page behind it is out of date.
 * @param {HTMLDialogElement} dialog
 */
function leave(dialog) {
  const next = dialog.querySelector("[data-next]")?.getAttribute("href");
  dialog.remove();
  if (next) location.assign(next);
}

on("click", "a[data-dialog]", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  document.querySelector("dialog")?.remove();
  const dialog = make("dialog", { onclose: () => leave(dialog) });
  dialog.setAttribute("aria-labelledby", "dialog-title");
  document.body.append(dialog);
  const shown = await fetch(link.href, { headers }).then((response) => show(dialog, response), () => false);
  if (!shown) location.assign(link.href);
});

on("click", "dialog [data-cancel]", (link, event) => {
  event.preventDefault();
  link.closest("dialog").close();
});

on("submit", "dialog form", async (form, event) => {
  if (event.defaultPrevented) return;
  event.preventDefault();
  const request = { method: "POST", headers, body: new FormData(form, event.submitter) };
  const shown = await fetch(form.getAttribute("action"), request).then((response) => show(form.closest("dialog"), response), () => false);
  if (shown) return;
  form.querySelector(".notice")?.remove();
  form.prepend(make("p", { className: "notice warn", role: "alert" }, "The server did not answer. Send it again: it will not be done twice."));
  form.ariaBusy = null;
});
