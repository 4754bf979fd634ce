// Finds records, people and files by name, as the combobox pattern of ARIA has it.
// A name that is typed in full needs none of this: the server looks it up.

import { make, on, reason } from "./dom.js";

/** @typedef {{value: string, text: string, detail?: string}} Option */

const list = make("ul", { id: "options", className: "options", role: "listbox" });
/** @type {HTMLInputElement | null} */
let owner = null;
/** @type {Option[]} */
let options = [];
let active = -1;
let timer = 0;
let search = new AbortController();

function close() {
  clearTimeout(timer);
  search.abort();
  list.remove();
  owner?.setAttribute("aria-expanded", "false");
  owner?.removeAttribute("aria-activedescendant");
  [owner, options, active] = [null, [], -1];
}

/** @param {HTMLInputElement} input */
async function open(input) {
  search.abort();
  const { signal } = (search = new AbortController());
  const url = new URL(input.dataset.search, location.href);
  url.searchParams.set("query", input.value);
  let found = [];
  let note = input.value.trim() ? "Nothing matches." : "Type to search.";
  try {
    const response = await fetch(url, { signal });
    if (response.ok) found = await response.json();
    else note = reason(await response.text());
  } catch {
    note = reason("");
  }
  if (signal.aborted || document.activeElement !== input) return;
  [owner, options, active] = [input, found, -1];
  list.replaceChildren(...options.map(({ text, detail = "" }, i) =>
    make("li", { id: `option-${i}`, role: "option" }, make("span", {}, text), make("small", {}, detail))));
  if (!options.length) list.append(make("li", { className: "muted", role: "status" }, note));
  input.parentElement.append(list);
  input.ariaExpanded = "true";
}

/** @param {number} index */
function activate(index) {
  active = (index + options.length) % options.length;
  [...list.children].forEach((item, i) => (item.ariaSelected = String(i === active)));
  owner.setAttribute("aria-activedescendant", `option-${active}`);
  list.children[active].scrollIntoView({ block: "nearest" });
}

/** @param {Option} option */
function pick(option) {
  const input = owner;
  const picked = /** @type {HTMLInputElement} */ (input.parentElement.querySelector("[type=hidden]"));
  input.value = picked ? option.text : "";
  if (picked) picked.value = `${option.value} ${option.text}`;
  for (const namesake of input.closest(".field").querySelectorAll(".namesake")) namesake.remove();
  input.dispatchEvent(new Event("input", { bubbles: true }));
  input.dispatchEvent(new CustomEvent("picked", { bubbles: true, detail: option }));
  close();
}

on("focusin", "[data-search]", (input) => {
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  input.setAttribute("aria-controls", list.id);
});
on("focusout", "[data-search]", close);
on("click", "[data-search]", open);

on("input", "[data-search]", (input) => {
  clearTimeout(timer);
  active = -1;
  timer = setTimeout(open, 120, input);
});

on("keydown", "[data-search]", (input, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (step && !owner) open(input);
  else if (step && options.length) activate(active < 0 ? Math.min(step, 0) : active + step);
  else if (event.key === "Escape" && owner) close();
  else if ((event.key === "Enter" || event.key === "Tab") && active >= 0) pick(options[active]);
  else return;
  if (event.key !== "Tab") event.preventDefault();
});

on("mousedown", "#options", (_, event) => event.preventDefault()); // the input keeps the focus
on("click", "#options [role=option]", (item) => pick(options[[...list.children].indexOf(item)]));

// The browser knows the time zones and the currencies.
on("focusin", "[data-suggest]:not([list])", (input) => {
  const id = `${input.dataset.suggest}-list`;
  if (!document.getElementById(id)) {
    document.body.append(make("datalist", { id }, ...Intl.supportedValuesOf(input.dataset.suggest).map((value) => new Option(value))));
  }
  input.setAttribute("list", id);
});
