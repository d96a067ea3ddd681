// Shapes as paths, and what lies under the pointer.

/** @import { Box, Place, Shape } from "./types.js" */
/** @import { Viewer } from "./viewer.js" */

import { contextOf, element } from "./dom.js";

/** @type {WeakMap<Shape, {path: Path2D, box: Box}>} */
const known = new WeakMap();
const probe = contextOf(element("canvas"));

/** @param {Shape} shape */
function traced(shape) {
  const path = new Path2D();
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const ring of shape.parts.flat()) {
    const own = new Path2D();
    for (const [col, row] of ring) {
      if (shape.kind === "point") own.rect(Math.floor(col), Math.floor(row), 1, 1);
      else own.lineTo(col, row);
      box.left = Math.min(box.left, Math.floor(col));
      box.top = Math.min(box.top, Math.floor(row));
      box.right = Math.max(box.right, Math.floor(col) + 1);
      box.bottom = Math.max(box.bottom, Math.floor(row) + 1);
    }
    if (shape.kind === "polygon") own.closePath();
    path.addPath(own);
  }
  return { path, box };
}

/**
 * Its path in the grid's pixels, and the box around it.
 * @param {Shape} shape
 */
export function outlineOf(shape) {
  const outline = known.get(shape) ?? traced(shape);
  known.set(shape, outline);
  return outline;
}

/**
 * @param {Box} first
 * @param {Box} second
 */
export function meet(first, second) {
  return (
    first.left < second.right && second.left < first.right && first.top < second.bottom && second.top < first.bottom
  );
}

/**
 * @param {Shape} shape
 * @param {Place} place
 * @param {number} reach In the grid's pixels.
 */
export function isAt(shape, [col, row], reach) {
  const { path, box } = outlineOf(shape);
  if (!meet(box, { left: col - reach, top: row - reach, right: col + reach, bottom: row + reach })) return false;
  probe.lineWidth = 2 * reach;
  return (
    (shape.kind !== "line" && probe.isPointInPath(path, col, row, "evenodd")) || probe.isPointInStroke(path, col, row)
  );
}

/**
 * From here on, draw in the grid's pixels.
 * @param {CanvasRenderingContext2D} context
 * @param {Viewer} viewer
 */
export function enterGrid(context, viewer) {
  context.translate(...viewer.toScreen([0, 0]));
  context.scale(viewer.scale, viewer.scale);
  context.lineJoin = "round";
}

/**
 * A line that shows on any ground, drawn in the grid's pixels.
 * @param {CanvasRenderingContext2D} context
 * @param {Path2D} path
 * @param {{color: string, width: number, scale: number, casing?: string}} style
 */
export function strokeCased(context, path, { color, width, scale, casing = "#fff" }) {
  context.strokeStyle = casing;
  context.lineWidth = (width + 1.8) / scale;
  context.stroke(path);
  context.strokeStyle = color;
  context.lineWidth = width / scale;
  context.stroke(path);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Place} spot
 * @param {number} radius
 */
export function drawHandle(context, [x, y], radius, fill = "#fff") {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = fill;
  context.fill();
  context.strokeStyle = "#1d242c";
  context.lineWidth = 1.2;
  context.stroke();
}
