// Lists whose rows can be added, moved and removed. A list always ends in a blank row.

import { on } from "./dom.js";

/** @type {WeakMap<Element, HTMLElement>} Each list's blank row, as it was served. */
const blanks = new WeakMap();
let copies = 0;

/**
 * Readies the lists in a part of the page, before anything is typed into them.
 * @param {ParentNode} root
 */
export function prepare(root) {
  for (const list of root.querySelectorAll(".items")) {
    blanks.set(list, /** @type {HTMLElement} */ (list.lastElementChild.cloneNode(true)));
  }
}

/**
 * Adds a blank row. One with parts of its own gets a new key in all of their names.
 * @param {Element} list
 */
function extend(list) {
  const row = /** @type {HTMLElement} */ (blanks.get(list).cloneNode(true));
  const { key, path } = row.dataset;
  row.querySelector("[autofocus]")?.removeAttribute("autofocus");
  if (key) {
    const fresh = `copy${Date.now()}x${copies++}`;
    for (const attribute of ["name", "data-path", "data-name"]) {
      for (const part of row.querySelectorAll(`[${attribute}]`)) {
        part.setAttribute(attribute, part.getAttribute(attribute).replace(`${path}.${key}`, () => `${path}.${fresh}`));
      }
    }
    row.querySelector("input").value = row.dataset.key = fresh;
  }
  prepare(row);
  list.append(row);
}

/** @param {Element | null} row */
function focus(row) {
  /** @type {HTMLElement} */ (row?.querySelector("input:not([type=hidden], .unscripted), select, textarea, [data-remove]"))?.focus();
}

on("input", ".items > .item", (row) => {
  for (; row; row = row.parentElement.closest(".items > .item")) {
    if (!row.nextElementSibling) extend(row.parentElement);
  }
});

// Enter goes on to the next row, and sends the form only from the blank one.
on("keydown", ".items:not(.keyed) > .item input", (input, event) => {
  if (event.key !== "Enter" || event.isComposing || !input.value || input.ariaExpanded === "true") return;
  event.preventDefault();
  focus(input.closest(".item").nextElementSibling);
});

// Several lines that are pasted into a row become several rows.
on("paste", ".items:not(.keyed) > .item input[type=text]", (input, event) => {
  const lines = event.clipboardData.getData("text").split(/\r?\n/).filter((line) => line.trim());
  if (lines.length < 2) return;
  event.preventDefault();
  const list = input.closest(".items");
  for (const line of lines) {
    list.lastElementChild.querySelector("input").value = line;
    extend(list);
  }
  focus(list.lastElementChild);
});

on("click", ".item [data-remove]", (button) => {
  const row = button.closest(".item");
  const list = row.parentElement;
  focus(row.nextElementSibling ?? row.previousElementSibling ?? list.parentElement.querySelector(".drop"));
  row.remove();
  list.dispatchEvent(new Event("removed", { bubbles: true }));
});

on("click", ".item [data-shift]", (button) => {
  const row = button.closest(".item");
  const [previous, next] = [row.previousElementSibling, row.nextElementSibling];
  if (button.dataset.shift === "up") previous && row.after(previous);
  else if (next && !next.matches(".items > :last-child")) row.before(next);
});
