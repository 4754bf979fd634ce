// Conveniences only: every page works without them.

import { on } from "./dom.js";
import { prepare } from "./rows.js";
import "./picker.js";
import "./files.js";
import "./forms.js";
import "./dialog.js";
import "./tables.js";
import "./job.js";

prepare(document);

// The clipboard exists only over HTTPS and on localhost.
for (const button of document.querySelectorAll("[data-copy]")) button.toggleAttribute("hidden", !navigator.clipboard);

on("click", "[data-copy]", async (button) => {
  const text = (button.dataset.text ??= button.textContent);
  await navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = text), 1500);
});

on("keydown", "body", (_, event) => {
  if (event.key === "/" && !event.target.closest("input, select, textarea")) {
    event.preventDefault();
    document.getElementById("find")?.focus();
  }
  const menu = event.key === "Escape" && event.target.closest(".menu[open]");
  if (menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

for (const type of ["click", "focusin"]) {
  on(type, "body", (_, event) => {
    for (const menu of document.querySelectorAll(".menu[open]")) {
      if (!menu.contains(event.target) && event.target.id !== "main") menu.removeAttribute("open");
    }
  });
}
