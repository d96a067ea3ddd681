// Two layers against each other. Clicking a dot selects its ROI.

/** @import { Place } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { get } from "../api.js";
import { button, contextOf, find, part, select, setPressed } from "../dom.js";
import { drawHandle } from "../geometry.js";
import { distance } from "../gestures.js";
import { oneAtATime } from "../pacing.js";
import { classOf, scene, state, watch } from "../state.js";
import { layerOptions } from "./display.js";
import { goToRoi } from "./review.js";

const MARGIN = 8;
const REACH = 8;

/** @typedef {{sceneX: number[], sceneY: number[], x: number[], y: number[], keys: number[]}} Dots */

const canvas = find("scatter", HTMLCanvasElement);
const axes = [select("scatter-x"), select("scatter-y")];
/** @type {Dots} */
let dots = { sceneX: [], sceneY: [], x: [], y: [], keys: [] };

/**
 * From 0 to 1 over the labelled values, and all but the scene's extremes.
 * @param {number[]} ofScene
 * @param {number[]} labelled
 */
function scaleOf(ofScene, labelled) {
  const sorted = ofScene.toSorted((first, second) => first - second);
  const tail = Math.floor(sorted.length / 200);
  const low = labelled.reduce((first, second) => Math.min(first, second), sorted[tail]);
  const high = labelled.reduce((first, second) => Math.max(first, second), sorted[sorted.length - 1 - tail]);
  return (/** @type {number} */ value) => (value - low) / (high - low || 1);
}

/** @returns {(x: number, y: number) => Place} */
function placing() {
  const [across, up] = [scaleOf(dots.sceneX, dots.x), scaleOf(dots.sceneY, dots.y)];
  const [width, height] = [canvas.clientWidth - 2 * MARGIN, canvas.clientHeight - 2 * MARGIN];
  return (x, y) => [MARGIN + across(x) * width, MARGIN + (1 - up(y)) * height];
}

function draw() {
  if (!canvas.clientWidth) return;
  Object.assign(canvas, {
    width: canvas.clientWidth * devicePixelRatio,
    height: canvas.clientHeight * devicePixelRatio,
  });
  const context = contextOf(canvas);
  const spotOf = placing();
  const colors = new Map(state.work.rois.map((roi) => [roi.key, classOf(roi.classId)?.color]));
  /** @param {Place} spot */
  const drawDot = ([x, y]) => context.fillRect(x - 1.25, y - 1.25, 2.5, 2.5);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = "#d9dde2";
  for (const [dot, x] of dots.sceneX.entries()) drawDot(spotOf(x, dots.sceneY[dot]));
  dots.keys.forEach((key, dot) => {
    context.fillStyle = colors.get(key) ?? "transparent";
    drawDot(spotOf(dots.x[dot], dots.y[dot]));
  });
  for (const [dot, key] of dots.keys.entries()) {
    if (key === state.roiKey) drawHandle(context, spotOf(dots.x[dot], dots.y[dot]), 2.5, colors.get(key));
  }
  const values = state.hovered?.values;
  if (values)
    drawHandle(context, spotOf(values[axes[0].selectedIndex], values[axes[1].selectedIndex]), 5, "transparent");
}

/** @param {Viewer} viewer */
export function openScatter(viewer) {
  const fetchDots = oneAtATime(async () => {
    if (part("scatter-pane").hidden || state.mappedVersion !== state.work.mapVersion) return;
    dots = await get("scatter", { x: axes[0].selectedIndex, y: axes[1].selectedIndex });
    draw();
  });
  /** @param {boolean} showsScatter */
  const show = (showsScatter) => () => {
    part("scatter-pane").hidden = !showsScatter;
    find("signatures", SVGElement).toggleAttribute("hidden", showsScatter);
    setPressed(button("show-scatter"), showsScatter);
    setPressed(button("show-signatures"), !showsScatter);
    fetchDots();
  };
  button("show-scatter").onclick = show(true);
  button("show-signatures").onclick = show(false);
  ["red", "nir"].forEach((role, axis) => {
    axes[axis].append(...layerOptions());
    axes[axis].selectedIndex = scene.layers.includes(role)
      ? scene.layers.indexOf(role)
      : Math.min(axis, scene.layers.length - 1);
    axes[axis].onchange = fetchDots;
  });
  canvas.onclick = ({ offsetX, offsetY }) => {
    const spotOf = placing();
    const gaps = dots.keys.map((_, dot) => distance(spotOf(dots.x[dot], dots.y[dot]), [offsetX, offsetY]));
    const least = gaps.reduce((first, second) => Math.min(first, second), REACH);
    const roi = state.work.rois.find(({ key }) => key === dots.keys[gaps.indexOf(least)]);
    if (roi) goToRoi(viewer, roi);
  };
  watch(["review", "fit"], fetchDots);
  watch(["work", "roiKey", "hovered"], draw);
}
