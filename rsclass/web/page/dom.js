// Building and finding elements. Text only ever enters the page as text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @template {Element} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} #${id}.`);
  return found;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);
/** @param {string} id */
export const button = (id) => find(id, HTMLButtonElement);
/** @param {string} id */
export const input = (id) => find(id, HTMLInputElement);
/** @param {string} id */
export const select = (id) => find(id, HTMLSelectElement);

/**
 * @param {Element} toggle
 * @param {boolean} isPressed
 */
export function setPressed(toggle, isPressed) {
  toggle.setAttribute("aria-pressed", String(isPressed));
}

/** @param {string} color */
export function swatch(color) {
  const made = element("i", { className: "swatch" });
  made.style.background = color;
  return made;
}

/** @param {string} text */
export const nameSpan = (text) => element("span", { className: "name clipped", title: text }, text);

/**
 * @param {string} text
 * @param {boolean} warns
 */
export const figure = (text, warns = false) =>
  element("span", { className: warns ? "figure warning" : "figure" }, text);

/** @param {string} text */
export const hint = (text) => element("p", { className: "hint" }, text);

/**
 * An item of a list, which is one wide button.
 * @param {boolean} isChosen
 * @param {() => void} onclick
 * @param {(Node | string)[]} children
 */
export function row(isChosen, onclick, ...children) {
  const wide = element("button", { className: "row", onclick }, ...children);
  return element("li", { className: isChosen ? "chosen" : "" }, wide);
}

/**
 * @param {string[]} columns
 * @param {(Node | string)[][][]} rows Each cell is a list of nodes.
 */
export function table(columns, rows) {
  const heading = element("tr", {}, ...columns.map((column) => element("th", {}, column)));
  const body = rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, ...cell))));
  return element("table", {}, heading, ...body);
}

/** @param {HTMLCanvasElement} canvas */
export function contextOf(canvas) {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("The browser cannot draw on a canvas.");
  return context;
}
