// What every form does before it is sent.

import { complain, on } from "./dom.js";

// A browser has no value for a date or a time that is half typed, and holds the form back.
on("invalid", "input", (input) => {
  input.closest("details")?.setAttribute("open", "");
  input.ariaInvalid = "true";
  complain(input, `Finish this ${input.type}, or clear all of it.`);
});

on("input", "input[aria-invalid]", (input) => {
  if (input.validity.valid) complain(input, "");
});

on("keydown", "textarea", (area, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) area.form.requestSubmit(area.form.querySelector(":scope > .row > button"));
});

// A second submit would be harmless, but would lose a secret that is shown once.
on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 3000); // a download leaves the page in place
});

// What is typed into one form of a page is not lost by sending another.
on("submit", "form", (form, event) => {
  const others = [...document.querySelectorAll("textarea")].filter((area) => area.closest(".composer") && area.form !== form && area.value.trim());
  if (event.defaultPrevented || !others.length || confirm("You have typed a message that is not saved. Go on, and lose it?")) return;
  event.preventDefault();
  form.ariaBusy = null;
});

/**
 * Shows what the server makes of a form as it now stands, once typing has paused.
 * @param {HTMLOutputElement} output
 */
function sumUp(output) {
  const { form, dataset } = output;
  clearTimeout(Number(dataset.timer));
  const timer = setTimeout(async () => {
    const response = await fetch(dataset.live ?? "", { method: "POST", body: new FormData(form ?? undefined) });
    const text = response.ok ? await response.text() : "";
    if (dataset.timer === String(timer)) output.value = text;
  }, 300);
  dataset.timer = String(timer);
}

for (const output of document.querySelectorAll("output")) {
  if (!output.dataset.live) continue;
  for (const type of ["input", "change", "click"]) output.form?.addEventListener(type, () => sumUp(output));
  sumUp(output);
}
