// Selects rows, and moves the cards of a board.

import { on, onDrop } from "./dom.js";

/** @returns {HTMLInputElement[]} */
const boxes = () => [...document.querySelectorAll("input[form=selected]")].map((box) => /** @type {HTMLInputElement} */ (box));

function count() {
  const all = /** @type {HTMLInputElement} */ (document.querySelector("[data-select-all]"));
  const n = boxes().filter((box) => box.checked).length;
  if (!all) return;
  all.checked = n === boxes().length;
  all.indeterminate = n > 0 && !all.checked;
  document.querySelector("#selected output").textContent = `${n} selected`;
}

on("change", "[data-select-all]", (all) => {
  for (const box of boxes()) box.checked = all.checked;
  count();
});

let last = 0;
on("click", "input[form=selected]", (box, event) => {
  const index = boxes().indexOf(box);
  if (event.shiftKey) boxes().slice(Math.min(last, index), Math.max(last, index) + 1).forEach((other) => (other.checked = box.checked));
  last = index;
  count();
});

addEventListener("pageshow", count); // going back restores the ticks

/** @type {HTMLElement | null} */
let dragged = null;
for (const card of document.querySelectorAll("[data-move]")) card.setAttribute("draggable", "true");
on("dragstart", "[data-move]", (card) => (dragged = card));
on("dragend", "[data-move]", () => (dragged = null));

onDrop("[data-stage]", (lane) => dragged && !lane.contains(dragged), (lane) => {
  const form = /** @type {HTMLFormElement} */ (document.getElementById("move"));
  form.setAttribute("action", dragged.dataset.move);
  /** @type {HTMLInputElement} */ (form.querySelector("[data-choice]")).value = lane.dataset.stage;
  lane.querySelector("header").after(dragged);
  form.requestSubmit();
});
