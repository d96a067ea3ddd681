// Drawing a polygon, corner by corner.

/** @import { Place } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { drawHandle, enterGrid, outlineOf, strokeCased } from "../geometry.js";
import { distance } from "../gestures.js";
import { classOf, state } from "../state.js";
import { addRoi, hasClass } from "./adding.js";

const REACH = 9;

/**
 * @param {Viewer} viewer
 * @returns {import("./toolbox.js").DrawingTool}
 */
export function polygonTool(viewer) {
  /** @type {Place[]} */
  let corners = [];
  /** @type {Place | null} */
  let pointer = null;

  /** @param {Place[]} places */
  function setCorners(places) {
    corners = places;
    viewer.redraw();
  }

  async function finish() {
    if (corners.length < 3) return;
    const drawn = corners;
    setCorners([]);
    const isSaved = await addRoi({ kind: "polygon", parts: [[drawn]] });
    if (!isSaved && !corners.length) setCorners(drawn);
  }

  return {
    cursor: "crosshair",
    click(place) {
      if (!hasClass()) return;
      if (corners.length > 2 && distance(place, corners[0]) * viewer.scale < REACH) finish();
      else setCorners([...corners, place]);
    },
    doubleClick: finish,
    rightClick: finish,
    hover(place) {
      pointer = place;
      if (corners.length) viewer.redraw();
    },
    accept: finish,
    remove: () => setCorners(corners.slice(0, -1)),
    cancel: () => setCorners([]),
    isBusy: () => corners.length > 0,
    draw(context) {
      if (!corners.length) return;
      const color = classOf(state.classId)?.color ?? "#000";
      const { path } = outlineOf({ kind: "polygon", parts: [[pointer ? [...corners, pointer] : corners]] });
      context.save();
      enterGrid(context, viewer);
      context.fillStyle = `${color}44`;
      context.fill(path);
      strokeCased(context, path, { color, width: 2, scale: viewer.scale });
      context.restore();
      for (const [position, corner] of corners.entries())
        drawHandle(context, viewer.toScreen(corner), position ? 3.5 : 5.5);
    },
  };
}
