// The keyboard, and the dialog that lists it. Keys are off while the user types or a dialog is open.

import { button, element, find, part } from "./dom.js";

/**
 * @typedef {object} Binding
 * @property {string[]} keys As `KeyboardEvent.key` in lower case, after "ctrl+" and "shift+" where those count.
 * @property {string} shown
 * @property {string} does
 * @property {(key: string) => unknown} press
 * @property {() => void} [release]
 * @property {boolean} [repeats]
 */
/** @typedef {Record<string, Binding[]>} Keymap Bindings under their headings. */

export const DIGITS = [..."123456789"];

/** @type {Keymap} */
let keymap = {};

/** @param {Keymap} bindings */
export function useKeys(bindings) {
  keymap = bindings;
}

/** @param {KeyboardEvent} event */
function keyOf(event) {
  const digit = /^Digit(\d)$/.exec(event.code)?.[1]; // some layouts need Shift for digits
  const key = /^[a-z0-9?+\-=[\]]$/i.test(event.key) ? event.key.toLowerCase() : (digit ?? event.key.toLowerCase());
  const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  return isCommand ? `ctrl+${event.shiftKey ? "shift+" : ""}${key}` : key;
}

/** @param {KeyboardEvent} event */
function bindingOf(event) {
  const key = keyOf(event);
  return Object.values(keymap)
    .flat()
    .find((binding) => binding.keys.includes(key));
}

/** @param {KeyboardEvent} event */
function isForAControl({ target, key }) {
  if (target instanceof HTMLInputElement)
    return target.type === "range" ? key.startsWith("Arrow") : target.type !== "checkbox" || key === " ";
  return target instanceof HTMLSelectElement || (target instanceof HTMLButtonElement && ["Enter", " "].includes(key));
}

function showKeys() {
  const sections = Object.entries(keymap).map(([heading, bindings]) => {
    const lines = bindings.map(({ shown, does }) => element("p", {}, does, element("kbd", {}, shown)));
    return element("section", {}, element("h2", {}, heading), ...lines);
  });
  part("keys").replaceChildren(...sections);
  find("keys-dialog", HTMLDialogElement).showModal();
}

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  if (isForAControl(event)) {
    if (event.key === "Escape" && event.target instanceof HTMLElement) event.target.blur();
    return;
  }
  if (event.key === "?") return showKeys();
  const binding = bindingOf(event);
  if (!binding) return;
  event.preventDefault();
  if (!event.repeat || binding.repeats) binding.press(keyOf(event));
});
addEventListener("keyup", (event) => bindingOf(event)?.release?.());
addEventListener("blur", () => {
  for (const binding of Object.values(keymap).flat()) binding.release?.();
});

// A control that was worked with the pointer gives the keys back.
let usesPointer = false;
addEventListener("pointerdown", () => (usesPointer = true), true);
addEventListener("keydown", () => (usesPointer = false), true);
for (const type of ["click", "change"]) {
  addEventListener(type, ({ target }) => {
    const focused = document.activeElement;
    const isDone = type === "change" ? focused === target : focused instanceof HTMLButtonElement;
    if (usesPointer && isDone && focused instanceof HTMLElement && !focused.closest("dialog")) focused.blur();
  });
}

button("show-keys").onclick = showKeys;
button("keys-close").onclick = () => find("keys-dialog", HTMLDialogElement).close();
