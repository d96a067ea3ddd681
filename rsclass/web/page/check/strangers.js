// Labels that the map has no class for. Only the user knows whether it was renamed, merged or missed.

/** @import { Sample } from "../types.js" */

import { element, hint, part } from "../dom.js";
import { refill } from "../refilling.js";
import { counted } from "../words.js";

/** @type {Set<string>} */
const missedByTheMap = new Set();

/**
 * Ask about each of them.
 * @param {Sample} sample
 * @param {(old: string, label: string) => void} relabel
 * @param {() => void} onMissed
 * @returns {boolean} Whether any question is open.
 */
export function askAboutStrangers({ classes, labels, other, cannotTell }, relabel, onMissed) {
  const names = classes.map(({ name }) => name);
  const settled = new Set([...names, other, cannotTell, ...missedByTheMap]);
  const strangers = labels.filter((label) => label !== null).filter((label) => !settled.has(label));
  const questions = [...new Set(strangers)].flatMap((old) => {
    const first = ["What became of it?", "The map missed it"];
    const choices = [...first, ...names.map((name) => `It is now ${name}`)];
    const menu = element("select", { ariaLabel: `What became of ${old}` });
    menu.append(...choices.map((choice) => element("option", {}, choice)));
    menu.onchange = () => {
      if (menu.selectedIndex >= first.length) return relabel(old, names[menu.selectedIndex - first.length]);
      missedByTheMap.add(old);
      onMissed();
    };
    const count = strangers.filter((label) => label === old).length;
    const question = hint(`You gave ${counted(count, "point")} the class ${old}, which this map lacks.`);
    question.classList.add("warning");
    return [question, menu];
  });
  refill(part("strangers"), questions);
  part("strangers").hidden = !questions.length;
  return questions.length > 0;
}
