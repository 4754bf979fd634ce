// What the other scripts share. Listeners sit on the document, so that they also serve
// the rows and dialogs that are added later.

/**
 * Calls listener for each event that happens in an element which matches the selector.
 * @param {string} type
 * @param {string} selector
 * @param {(element: any, event: any) => void} listener
 */
export function on(type, selector, listener) {
  const capture = type === "invalid"; // which does not bubble
  document.addEventListener(type, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element) listener(element, event);
  }, capture);
}

/**
 * @param {string} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 * @returns {any}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Shows a problem that the server has not seen under a control, or with "" removes it.
 * @param {Element} control
 * @param {string} text
 */
export function complain(control, text) {
  const help = control.closest(".field")?.querySelector(":scope > .help");
  help?.querySelector("[data-local]")?.remove();
  if (!text) return;
  const problem = make("p", { className: "problem", role: "alert" }, text);
  problem.dataset.local = "";
  help?.prepend(problem);
}

/**
 * Lets things be dropped on the elements that match, which light up under a drag that they accept.
 * @param {string} selector
 * @param {(element: any, event: DragEvent) => boolean} accepts
 * @param {(element: any, event: DragEvent) => void} drop
 */
export function onDrop(selector, accepts, drop) {
  on("dragover", selector, (element, event) => {
    if (!accepts(element, event)) return;
    event.preventDefault();
    element.classList.add("over");
  });
  on("dragleave", selector, (element) => element.classList.remove("over"));
  on("drop", selector, (element, event) => {
    if (!accepts(element, event)) return;
    event.preventDefault();
    element.classList.remove("over");
    drop(element, event);
  });
}

/**
 * Returns what a person should be told of an error's response.
 * @param {string} body
 * @returns {string}
 */
export function reason(body) {
  try {
    const { error } = JSON.parse(body);
    return error.field_errors?.[0].message ?? error.message;
  } catch {
    return "The server did not answer, or you have been signed out.";
  }
}
