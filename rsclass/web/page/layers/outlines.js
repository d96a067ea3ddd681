// The outlines of all ROIs. Stroking a thousand takes many frames' time, so each small one is kept as a picture.

/** @import { Box, Place, Shape } from "../types.js" */
/** @import { Layer, Viewer } from "../viewer.js" */

import { contextOf, element } from "../dom.js";
import { enterGrid, meet, outlineOf, strokeCased } from "../geometry.js";
import { distance } from "../gestures.js";
import { state } from "../state.js";

/** These are in the screen's pixels. A smaller ROI is a dot, and a larger one is stroked in each frame. */
const LEAST_SIDE = 9;
const MOST_STAMP_SIDE = 400;
const LINE_WIDTH = 1.6;
const STAMP_MARGIN = 3;
const LEAST_STEP = 0.9;
/** The work on new stamps in one frame, in vertices. A stamp's canvas costs as much as some. */
const WORK_A_FRAME = 2500;
const WORK_A_CANVAS = 25;

/** @typedef {{picture: HTMLCanvasElement, box: Box, color: string, scale: number}} Stamp */

/** @type {Map<Shape, Stamp>} Of the ROIs that were in view last. */
let stamps = new Map();

/**
 * Without the vertices that lie within `step` of the one before.
 * @param {Place[]} ring
 * @param {number} step
 */
function thinnedRing(ring, step) {
  const kept = ring.slice(0, 1);
  for (const vertex of ring) if (distance(vertex, kept[kept.length - 1]) >= step) kept.push(vertex);
  return kept;
}

/**
 * Without the detail that is too fine to see. A hole may vanish, but no part does.
 * @param {Shape} shape
 * @param {number} scale
 * @returns {Shape}
 */
function thinned(shape, scale) {
  if (scale >= LEAST_STEP) return shape;
  const parts = shape.parts.map((rings) => {
    const [outer, ...holes] = rings.map((ring) => thinnedRing(ring, LEAST_STEP / scale));
    return [outer.length > 2 ? outer : rings[0], ...holes.filter((hole) => hole.length > 2)];
  });
  return { ...shape, parts };
}

/**
 * @param {Shape} shape
 * @param {string} color
 * @param {number} scale
 * @returns {Stamp}
 */
function stampOf(shape, color, scale) {
  const { path, box } = outlineOf(shape);
  const density = scale * devicePixelRatio;
  const margin = STAMP_MARGIN / scale;
  const [left, top] = [box.left - margin, box.top - margin];
  const [width, height] = [box.right - left, box.bottom - top].map((side) => Math.ceil((side + margin) * density));
  const picture = element("canvas", { width, height });
  const context = contextOf(picture);
  context.scale(density, density);
  context.translate(-left, -top);
  context.lineJoin = "round";
  strokeCased(context, path, { color, width: LINE_WIDTH, scale });
  return { picture, box: { left, top, right: left + width / density, bottom: top + height / density }, color, scale };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Viewer} viewer
 * @param {Box} box
 * @param {string} color
 */
function drawDot(context, viewer, box, color) {
  const [x, y] = viewer.toScreen([(box.left + box.right) / 2, (box.top + box.bottom) / 2]).map(Math.round);
  context.fillStyle = "#fff";
  context.fillRect(x - 4, y - 4, 8, 8);
  context.fillStyle = color;
  context.fillRect(x - 3, y - 3, 6, 6);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Viewer} viewer
 * @param {Shape} shape
 * @param {string} color
 */
function strokeOutline(context, viewer, shape, color) {
  context.save();
  enterGrid(context, viewer);
  strokeCased(context, outlineOf(shape).path, { color, width: LINE_WIDTH, scale: viewer.scale });
  context.restore();
}

/** @type {Layer} Until there is time for an ROI's stamp, its last one or a dot stands in. */
export function drawOutlines(context, viewer) {
  const { box: inView, scale } = viewer;
  const colors = new Map(state.work.classes.map((entry) => [entry.id, entry.color]));
  const earlier = stamps;
  stamps = new Map();
  let work = 0;

  /**
   * @param {Shape} shape
   * @param {string} color
   */
  function bestStamp(shape, color) {
    const last = earlier.get(shape);
    if (last?.scale === scale && last.color === color) return last;
    if (work > WORK_A_FRAME) {
      viewer.redraw();
      return last;
    }
    const shown = thinned(shape, scale);
    work += shown.parts.flat().reduce((sum, ring) => sum + ring.length, WORK_A_CANVAS);
    return stampOf(shown, color, scale);
  }

  for (const { shape, classId } of state.work.rois) {
    const { box } = outlineOf(shape);
    if (!meet(box, inView)) continue;
    const color = colors.get(classId) ?? "#000";
    const side = Math.max(box.right - box.left, box.bottom - box.top) * scale;
    if (side > MOST_STAMP_SIDE) {
      strokeOutline(context, viewer, shape, color);
      continue;
    }
    const stamp = side >= LEAST_SIDE && bestStamp(shape, color);
    if (stamp) {
      stamps.set(shape, stamp);
      viewer.paint(context, stamp.picture, stamp.box);
    } else drawDot(context, viewer, box, color);
  }
}
