// What the Train view shows, and who is told when a part of it changes.

/** @import { Fit, Pixel, Review, RoiPixels, Scene, Stretch, Suggestion, Work } from "./types.js" */

import { alarm } from "./alerts.js";
import { get } from "./api.js";
import { Editor } from "./editor.js";

/** @returns {Promise<[Scene, Work]>} */
function start() {
  return Promise.all([get("scene"), get("work")]).catch((error) => alarm(error.message).then(start));
}

const [firstScene, firstWork] = await start();

/** @type {Scene} */
export const scene = firstScene;

export const state = {
  work: /** @type {Work} */ (firstWork),
  fit: /** @type {Fit | null} */ (null),
  review: /** @type {Review | null} */ (null),
  suggestions: /** @type {Suggestion[]} */ ([]),
  /** The `mapVersion` of the map on the screen, and of the review. */
  mappedVersion: -1,
  reviewedVersion: -1,
  isLive: true,
  classId: /** @type {number | null} */ (firstWork.classes[0]?.id ?? null),
  roiKey: /** @type {number | null} */ (null),
  roiPixels: /** @type {RoiPixels | null} */ (null),
  clusterId: /** @type {number | null} */ (null),
  hovered: /** @type {Pixel | null} */ (null),
  tool: "grow",
  hasDraft: false,
  bands: scene.presets[0].bands,
  /** That of the whole scene, and the one in use. Neither has any effect on the model. */
  /** Why the scene cannot be shown. */
  sceneFault: "",
  sceneStretch: /** @type {Stretch | null} */ (null),
  stretch: /** @type {Stretch | null} */ (null),
  opacity: 0.55,
  isBlinking: false,
  /** The share of the view's width that shows no map. */
  swipe: /** @type {number | null} */ (null),
  showsDoubt: false,
  showsOneClass: false,
};

/** @typedef {keyof typeof state} Key */

/** @type {{keys: Key[], react: () => void}[]} */
const watchers = [];

/**
 * Call `react` now, and whenever one of these changes.
 * @param {Key[]} keys
 * @param {() => void} react
 */
export function watch(keys, react) {
  watchers.push({ keys, react });
  react();
}

/** @param {Partial<typeof state>} changes */
export function update(changes) {
  const changed = /** @type {Key[]} */ (Object.keys(changes)).filter((key) => state[key] !== changes[key]);
  Object.assign(state, changes);
  for (const { keys, react } of watchers) if (keys.some((key) => changed.includes(key))) react();
}

/** @param {number | null | undefined} id */
export const classOf = (id) => state.work.classes.find((entry) => entry.id === id);

export const selectedRoi = () => state.work.rois.find((roi) => roi.key === state.roiKey);

/** @param {Work} work It lacks the shapes that have not changed. */
function takeWork(work) {
  const shapes = new Map(state.work.rois.map((roi) => [roi.key, roi.shape]));
  for (const roi of work.rois) roi.shape ??= shapes.get(roi.key) ?? { kind: "point", parts: [] };
  const hasClass = work.classes.some((entry) => entry.id === state.classId);
  const hasRoi = work.rois.some((roi) => roi.key === state.roiKey);
  update({
    work,
    classId: hasClass ? state.classId : (work.classes[0]?.id ?? null),
    roiKey: hasRoi ? state.roiKey : null,
  });
}

export const editor = new Editor({
  name: "work",
  now: () => state.work,
  apply: takeWork,
  reload: async () => takeWork(await get("work")),
});
