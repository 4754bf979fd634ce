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
  const others = [...document.querySelectorAll(".composer textarea")].filter((area) => area.form !== form && area.value.trim());
  if (event.defaultPrevented || !others.length || confirm("You have typed a message that is not saved. Go on, and lose it?")) return;
  event.preventDefault();
  form.ariaBusy = null;
});
