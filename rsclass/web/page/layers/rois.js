// The ROIs' outlines, the pixels that the selected one takes, and the places worth labelling next.

/** @import { Layer, Viewer } from "../viewer.js" */

import { drawHandle, enterGrid, outlineOf, strokeCased } from "../geometry.js";
import { classOf, selectedRoi, state, watch } from "../state.js";
import { drawOutlines } from "./outlines.js";

const LEAST_SCALE_FOR_DOTS = 5;

/** @type {Layer} */
function drawSelection(context, viewer) {
  const roi = selectedRoi();
  if (!roi) return;
  enterGrid(context, viewer);
  const { cols, rows, wrong } = state.roiPixels ?? { cols: [], rows: [], wrong: [] };
  const dot = viewer.scale >= LEAST_SCALE_FOR_DOTS ? 2 / viewer.scale : 0;
  cols.forEach((col, pixel) => {
    context.fillStyle = wrong[pixel] ? "#ff2020d0" : "#ffffff";
    if (wrong[pixel]) context.fillRect(col + dot / 2, rows[pixel] + dot / 2, 1 - dot, 1 - dot);
    else if (dot) context.fillRect(col + 0.5 - dot / 2, rows[pixel] + 0.5 - dot / 2, dot, dot);
  });
  const color = classOf(roi.classId)?.color ?? "#000";
  strokeCased(context, outlineOf(roi.shape).path, { color, width: 3, scale: viewer.scale });
}

/** @type {Layer} */
function drawSuggestions(context, viewer) {
  context.font = "600 11px system-ui, sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  state.suggestions.forEach(({ col, row }, position) => {
    const [x, y] = viewer.toScreen([col + 0.5, row + 0.5]);
    const ring = new Path2D();
    ring.arc(x, y, 11, 0, 2 * Math.PI);
    strokeCased(context, ring, { color: "#fff", width: 1.4, scale: 1, casing: "#1d242caa" });
    drawHandle(context, [x + 13, y - 13], 7.5);
    context.fillStyle = "#1d242c";
    context.fillText(letterOf(position), x + 13, y - 12.5);
  });
}

/** @param {number} position Digits are the classes'. */
export const letterOf = (position) => String.fromCharCode(65 + position);

/** @param {Viewer} viewer */
export function showRois(viewer) {
  for (const layer of [drawOutlines, drawSelection, drawSuggestions]) {
    viewer.layers.push((context) => state.work.method.isClustering || layer(context, viewer));
  }
  watch(["work", "roiKey", "roiPixels", "suggestions"], () => viewer.redraw());
}
