// The Check view: drawing a sample, and labelling it blind with one key a point.

/** @import { Place, Sample, Steps } from "../types.js" */

import { tellOf } from "../alerts.js";
import { get, post } from "../api.js";
import { button, element, find, input, nameSpan, part, row, swatch } from "../dom.js";
import { Editor } from "../editor.js";
import { DIGITS } from "../keys.js";
import { refill } from "../refilling.js";
import { scene } from "../state.js";
import { counted, whole } from "../words.js";
import { estimatesSheet } from "./estimates.js";
import { askAboutStrangers } from "./strangers.js";
import { openViews } from "./views.js";

const POINTS_AHEAD = 3;
/** Classes past the ninth take letters. N, O and X have other uses. */
const ANSWER_KEYS = [...DIGITS, ..."0abcdefghijklmpqrstuvwyz"];

/** @type {Sample} */
let sample = {
  revision: -1,
  canUndo: false,
  canRedo: false,
  map: null,
  file: "",
  classes: [],
  other: null,
  cannotTell: "",
  points: [],
  labels: [],
};
let position = 0;
/** @type {Map<number, string | null>} Answers that are on their way to the file. */
const pending = new Map();
/** @type {ReturnType<typeof openViews> | undefined} */
let views;

/** @param {number} point */
const labelOf = (point) => (pending.has(point) ? pending.get(point) : sample.labels[point]);

/** @param {number} start The points without an answer, from this one on and round again. */
function openPoints(start) {
  const count = sample.points.length;
  return sample.points.map((_, step) => (start + step) % count).filter((point) => labelOf(point) === null);
}

/**
 * Where a point is now, as another program may have sorted the file; -1 if it is gone.
 * @param {Place} place
 * @param {number} earlier
 */
function positionOf(place, earlier) {
  /** @param {Place | undefined} other */
  const isThere = (other) => String(other) === String(place);
  return isThere(sample.points[earlier]) ? earlier : sample.points.findIndex(isThere);
}

/** @param {string} id */
function showOnly(id) {
  for (const one of ["check-start", "check-work", "check-estimates"]) part(one).hidden = one !== id;
}

/**
 * @param {string} old
 * @param {string} label
 */
function relabel(old, label) {
  editor.send("relabel", { old, label }).then(showPanel);
}

function showPanel() {
  const total = sample.points.length;
  const left = openPoints(0).length;
  const label = labelOf(position);
  const [col, line] = sample.points[position];
  const isOnScene = col >= 0 && line >= 0 && col < scene.width && line < scene.height;
  const answers = sample.classes.map(({ name, color }, place) =>
    row(
      name === label,
      () => answer(name),
      element("kbd", {}, ANSWER_KEYS[place]?.toUpperCase() ?? ""),
      swatch(color),
      nameSpan(name),
    ),
  );
  const besides = [
    { given: sample.other, key: "O", text: "None of these" },
    { given: sample.cannotTell, key: "X", text: "Cannot tell" },
  ].flatMap(({ given, key, text }) =>
    given ? [row(label === given, () => answer(given), element("kbd", {}, key), nameSpan(text))] : [],
  );
  refill(part("answers"), [...answers, ...besides]);
  part("point-number").textContent = `Point ${whole(position + 1)} of ${whole(total)}`;
  Object.assign(find("point-progress", HTMLProgressElement), { max: total, value: total - left });
  const said =
    label === null ? "Not labelled yet." : `Your answer: ${label === sample.cannotTell ? "cannot tell" : label}.`;
  part("point-state").textContent = isOnScene ? said : `${said} This point lies outside the scene.`;
  button("next-open").disabled = !left;
  const hasQuestions = askAboutStrangers(sample, relabel, showPanel);
  button("show-estimates").disabled = left > 0 || pending.size > 0 || hasQuestions;
  part("estimates-hint").textContent = left
    ? `${counted(left, "point")} to go. The map's classes stay hidden until then, so they cannot sway you.`
    : hasQuestions
      ? "Settle the classes above first."
      : "Every point has an answer.";
}

/** @param {number | undefined} point */
function goTo(point) {
  position = Math.min(Math.max(point ?? position, 0), sample.points.length - 1);
  showOnly("check-work");
  views ??= openViews();
  const ahead = [...openPoints(position + 1).slice(0, POINTS_AHEAD), position + 1].map((next) => sample.points[next]);
  views.show(sample.points[position], ahead.filter(Boolean));
  showPanel();
}

/** @param {string | null} label */
async function answer(label) {
  if (part("check-work").hidden) return;
  performance.mark("point answered");
  const point = position;
  const place = sample.points[point];
  pending.set(point, label);
  goTo(label === null ? point : openPoints(point + 1)[0]);
  const isSaved = await editor.send("label", () => ({ position: positionOf(place, point), label }), true);
  if (pending.get(point) === label) pending.delete(point);
  if (isSaved) showPanel();
  else goTo(point);
}

function showStart() {
  showOnly("check-start");
  part("check-draw").hidden = !sample.map;
  part("check-start-text").textContent = sample.map
    ? `You label random points of ${sample.map} without seeing the map. That gives its accuracy and each class's area, with 95% intervals. About 50 points a class is usual. They are saved in ${sample.file}.`
    : "Save the map first. Then come back here to label random points of it, which gives its accuracy and each class's area, with 95% intervals.";
  input("point-count").valueAsNumber = Math.min(Math.max(50 * sample.classes.length, 100), 1000);
}

/** @param {Sample} fresh */
function take(fresh) {
  const isNew = !sample.points.length;
  const place = sample.points[position];
  sample = fresh;
  if (!sample.points.length) showStart();
  else goTo(isNew ? (openPoints(0)[0] ?? 0) : positionOf(place, position));
  editor.showState();
}

export const editor = new Editor({
  name: "check",
  now: () => sample,
  reload: async () => take(await get("check")),
  /** @param {Steps & {changed: [number, string | null][]}} step */
  apply({ changed, ...steps }) {
    Object.assign(sample, steps);
    for (const [point, label] of changed) sample.labels[point] = label;
    const [point] = changed[0] ?? [];
    if (point !== undefined && !pending.has(point)) goTo(point); // it was undone, redone or relabelled
  },
});

/**
 * @param {HTMLButtonElement} control It is off until the server answers.
 * @param {() => Promise<void>} action
 */
function onSlowClick(control, action) {
  control.onclick = async () => {
    control.disabled = true;
    await action().catch(tellOf);
    control.disabled = false;
  };
}

onSlowClick(button("draw-sample"), async () =>
  take(await post("check/sample", { count: input("point-count").valueAsNumber })),
);
onSlowClick(button("show-estimates"), async () => {
  part("check-estimates").replaceChildren(...estimatesSheet(await post("check/estimates"), () => goTo(position)));
  showOnly("check-estimates");
});

/** @param {() => number | undefined} target */
const stepping = (target) => () => part("check-work").hidden || goTo(target());
const goBack = stepping(() => position - 1);
const goOn = stepping(() => position + 1);
const goToOpen = stepping(() => openPoints(position + 1)[0]);
button("previous-point").onclick = goBack;
button("next-point").onclick = goOn;
button("next-open").onclick = goToOpen;

export function enterCheck() {
  get("check").then(take, tellOf);
  get("saving").then(({ hasEditsSince }) => (part("check-outdated").hidden = !hasEditsSince), tellOf);
}

/** @param {string} key */
function answerByKey(key) {
  const entry = sample.classes[ANSWER_KEYS.indexOf(key)];
  if (entry) answer(entry.name);
}

/** @type {import("../keys.js").Keymap} */
export const keys = {
  Label: [
    { keys: ANSWER_KEYS, shown: "1 to 9", does: "Give the class, and go on", press: answerByKey },
    { keys: ["o"], shown: "O", does: "None of the map's classes", press: () => sample.other && answer(sample.other) },
    { keys: ["x"], shown: "X", does: "Cannot tell", press: () => answer(sample.cannotTell) },
    { keys: ["backspace", "delete"], shown: "Backspace", does: "Take the answer away", press: () => answer(null) },
    { keys: ["ctrl+z"], shown: "Ctrl+Z", does: "Undo", press: () => editor.undo() },
    { keys: ["ctrl+shift+z", "ctrl+y"], shown: "Ctrl+Shift+Z", does: "Redo", press: () => editor.redo() },
  ],
  Move: [
    { keys: ["arrowleft"], shown: "←", does: "The point before", press: goBack, repeats: true },
    { keys: ["arrowright"], shown: "→", does: "The point after", press: goOn, repeats: true },
    { keys: ["n"], shown: "N", does: "The next point without an answer", press: goToOpen },
    {
      keys: ["+", "=", "-"],
      shown: "+  −",
      does: "Zoom every view",
      press: (key) => views?.zoom(key === "-" ? 2 / 3 : 1.5),
      repeats: true,
    },
  ],
};
