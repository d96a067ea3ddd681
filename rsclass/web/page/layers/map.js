// The map of the view. The server sends each pixel's class, and it is coloured here.

/** @import { Box, Place } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { address, request } from "../api.js";
import { contextOf, element } from "../dom.js";
import { afterAPause, oneAtATime } from "../pacing.js";
import { classOf, scene, state, update, watch } from "../state.js";
import { firstPicture } from "./tiles.js";

const MOST_PIXELS = 2_600_000;
const UNLIKE_EVERY_CLASS = 255;

/** @typedef {{level: number, col: number, row: number, width: number, height: number}} View */

/**
 * @typedef {object} Patch
 * @property {View} view
 * @property {number} version
 * @property {number[]} ids The class or cluster at each position.
 * @property {Uint16Array} positions
 * @property {Uint8Array | null} doubt
 * @property {HTMLCanvasElement} picture
 */

/** @type {Patch | null} */
let front = null;
/** @type {Patch | null} The whole scene, coarsely, which shows while the view moves. */
let backdrop = null;

/**
 * The part of the scene in a box, at the level that suits a scale.
 * @param {Box} box
 * @param {number} scale
 * @returns {View | null}
 */
export function viewOf({ left, top, right, bottom }, scale) {
  for (let level = Math.max(0, Math.ceil(-Math.log2(scale) - 0.3)); ; level++) {
    const step = 2 ** Math.min(level, scene.topLevel);
    const [col, row] = [left, top].map((edge) => Math.max(0, Math.floor(edge / step)));
    const width = Math.ceil(Math.min(right, scene.width) / step) - col;
    const height = Math.ceil(Math.min(bottom, scene.height) / step) - row;
    if (width <= 0 || height <= 0) return null;
    if (width * height <= MOST_PIXELS) return { level: Math.log2(step), col, row, width, height };
  }
}

/**
 * @param {View} view
 * @returns {Box}
 */
function boxOf({ level, col, row, width, height }) {
  const step = 2 ** level;
  return { left: col * step, top: row * step, right: (col + width) * step, bottom: (row + height) * step };
}

/**
 * The four bytes of a picture's pixel as one number, in the machine's byte order.
 * @param {string} color
 */
function packed(color, opacity = 255) {
  const parts = [1, 3, 5].map((start) => parseInt(color.slice(start, start + 2), 16));
  return new Uint32Array(Uint8Array.of(...parts, opacity).buffer)[0];
}

const DOUBT_COLORS = Uint32Array.from({ length: 256 }, (_, doubt) =>
  doubt === UNLIKE_EVERY_CLASS ? packed("#ff2bd6", 190) : packed("#ffd400", doubt),
);

/**
 * Null where it is not shown.
 * @param {number} id A class's, or a cluster's.
 */
function colorOf(id) {
  if (!state.work.method.isClustering) return state.showsOneClass && id !== state.classId ? null : classOf(id)?.color;
  if (state.showsOneClass && id !== state.clusterId) return null;
  return (
    classOf(state.work.clusterClasses[id])?.color ?? state.fit?.clusters.find((cluster) => cluster.id === id)?.color
  );
}

/** @param {Patch} patch */
function colorIn({ view, ids, positions, doubt, picture }) {
  const image = new ImageData(view.width, view.height);
  const pixels = new Uint32Array(image.data.buffer);
  const classColors = Uint32Array.from([...ids.map(colorOf), "#000000", null], (color) => (color ? packed(color) : 0));
  const [codes, colors] = doubt ? [doubt, DOUBT_COLORS] : [positions, classColors];
  for (let pixel = 0; pixel < pixels.length; pixel++) pixels[pixel] = colors[codes[pixel]];
  contextOf(picture).putImageData(image, 0, 0);
}

/**
 * Null if there is no model.
 * @param {View} view
 * @returns {Promise<Patch | null>}
 */
async function fetchPatch(view) {
  const version = state.work.mapVersion;
  const response = await request(address("map", { ...view, doubt: state.showsDoubt }));
  const ids = response.headers.get("X-Ids");
  const bytes = await response.arrayBuffer();
  if (!ids) return null;
  const size = view.width * view.height;
  const patch = {
    view,
    version,
    ids: JSON.parse(ids),
    positions: new Uint16Array(bytes, 0, size),
    doubt: bytes.byteLength > 2 * size ? new Uint8Array(bytes, 2 * size) : null,
    picture: element("canvas", { width: view.width, height: view.height }),
  };
  colorIn(patch);
  return patch;
}

/**
 * @param {Patch | null} patch
 * @param {View} view
 */
function serves(patch, view) {
  if (!patch || patch.version !== state.work.mapVersion || Boolean(patch.doubt) !== state.showsDoubt) return false;
  const [has, needs] = [boxOf(patch.view), boxOf(view)];
  const covers =
    has.left <= needs.left && has.top <= needs.top && has.right >= needs.right && has.bottom >= needs.bottom;
  return covers && patch.view.level === view.level;
}

/**
 * The class or cluster that the map shows here.
 * @param {Place} place
 */
export function mappedAt(place) {
  if (!front) return undefined;
  const { level, col, row, width, height } = front.view;
  const [across, down] = [Math.floor(place[0] / 2 ** level) - col, Math.floor(place[1] / 2 ** level) - row];
  return across >= 0 && across < width && down >= 0 && down < height
    ? front.ids[front.positions[down * width + across]]
    : undefined;
}

/**
 * @param {Viewer} viewer
 * @param {Box} box
 * @returns {[number, number, number, number]}
 */
function rectangleOf(viewer, box) {
  const [left, top] = viewer.toScreen([box.left, box.top]).map(Math.round);
  const [right, bottom] = viewer.toScreen([box.right, box.bottom]).map(Math.round);
  return [left, top, right - left, bottom - top];
}

/** @type {import("../viewer.js").Layer} */
function draw(context, viewer) {
  if (!front || state.isBlinking) return;
  context.beginPath();
  context.rect((state.swipe ?? 0) * viewer.width, 0, viewer.width, viewer.height);
  context.clip();
  context.globalAlpha = front.doubt || state.swipe !== null ? Math.max(state.opacity, 0.85) : state.opacity;
  viewer.paint(context, front.picture, boxOf(front.view));
  if (!backdrop || backdrop.version !== front.version || Boolean(backdrop.doubt) !== Boolean(front.doubt)) return;
  context.beginPath();
  context.rect(0, 0, viewer.width, viewer.height);
  context.rect(...rectangleOf(viewer, boxOf(front.view)));
  context.clip("evenodd");
  viewer.paint(context, backdrop.picture, boxOf(backdrop.view));
}

/**
 * @param {Viewer} viewer
 * @returns {() => void} Brings the map up to date, even while it does not follow each edit.
 */
export function showMap(viewer) {
  const wholeScene = viewOf({ left: 0, top: 0, right: scene.width, bottom: scene.height }, 2 ** -scene.topLevel);
  const mayFit = () => state.isLive || state.mappedVersion === state.work.mapVersion;

  const fetchBackdrop = oneAtATime(async () => {
    if (!wholeScene || !front || state.mappedVersion !== state.work.mapVersion || serves(backdrop, wholeScene)) return;
    backdrop = await fetchPatch(wholeScene);
    viewer.redraw();
  });
  const fetchBackdropSoon = afterAPause(1200, fetchBackdrop);

  const refresh = oneAtATime(async () => {
    await firstPicture;
    const view = viewOf(viewer.box, viewer.scale) ?? wholeScene;
    const version = state.work.mapVersion;
    const hasNoModel = !front && state.mappedVersion === version;
    if (!view || hasNoModel || serves(front, view)) return;
    front = await fetchPatch(view);
    viewer.redraw();
    update({ mappedVersion: version });
    requestAnimationFrame(() => performance.mark("map shown", { detail: version }));
    fetchBackdropSoon();
  });
  const follow = () => mayFit() && refresh();

  viewer.layers.push(draw);
  viewer.camera.onMove(afterAPause(80, follow));
  watch(["work", "isLive", "showsDoubt"], follow);
  watch(["opacity", "isBlinking", "swipe"], () => viewer.redraw());

  let palette = "";
  watch(["work", "fit", "showsOneClass", "classId", "clusterId"], () => {
    const wanted = JSON.stringify([front?.ids.map(colorOf), backdrop?.ids.map(colorOf)]);
    if (wanted === palette) return;
    palette = wanted;
    for (const patch of [front, backdrop]) if (patch) colorIn(patch);
    viewer.redraw();
  });
  return refresh;
}
