// Telling the user: in passing, or with an alarm that stays until it is answered.

import { OUTDATED, RequestError } from "./api.js";
import { button, part } from "./dom.js";

const TOAST_MILLISECONDS = 5000;

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const shown = part("toast");
  shown.textContent = text;
  shown.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (shown.hidden = true), TOAST_MILLISECONDS + 30 * text.length);
}

/** @param {unknown} error */
export function tellOf(error) {
  if (!(error instanceof RequestError)) throw error;
  if (error.status !== OUTDATED) toast(error.message);
}

/**
 * @param {string} text
 * @returns {Promise<boolean>} Whether the user wants to try again.
 */
export function alarm(text) {
  part("alarm-text").textContent = text;
  part("alarm").hidden = false;
  return new Promise((resolve) => {
    /** @param {boolean} triesAgain */
    const answer = (triesAgain) => () => {
      part("alarm").hidden = true;
      resolve(triesAgain);
    };
    button("alarm-retry").onclick = answer(true);
    button("alarm-close").onclick = answer(false);
  });
}
