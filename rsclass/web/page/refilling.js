// Replacing what an element holds, but not under the user's hand: that would lose a click, or close an open menu.

/** @type {Node | null} */
let held = null;
/** @type {Map<HTMLElement, Node[]>} */
const waiting = new Map();

/**
 * @param {HTMLElement} holder
 * @param {Node[]} children
 */
export function refill(holder, children) {
  waiting.delete(holder);
  if (holder.contains(held)) waiting.set(holder, children);
  else holder.replaceChildren(...children);
}

function release() {
  held = null;
  for (const [holder, children] of [...waiting]) refill(holder, children);
}

/** After the click or change has been handled. */
const releaseSoon = () => setTimeout(release);

const holdsAMenu = () => held instanceof HTMLSelectElement;

addEventListener("pointerdown", ({ target }) => (held = target instanceof Node ? target : null), true);
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => holdsAMenu() || releaseSoon(), true);
for (const type of ["change", "focusout", "keyup"]) {
  addEventListener(type, ({ target }) => holdsAMenu() && target === held && releaseSoon(), true);
}
