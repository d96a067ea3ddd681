// Selecting an ROI, and moving, adding or removing its corners.

/** @import { Place, Roi, Shape } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { toast } from "../alerts.js";
import { drawHandle, enterGrid, isAt, outlineOf, strokeCased } from "../geometry.js";
import { distance, midpoint } from "../gestures.js";
import { editor, selectedRoi, state, update } from "../state.js";

const REACH = 8;
/** The screen's pixels that a side needs for a handle at its middle, and for handles at all. */
const ROOMY_SIDE = 28;
const LEAST_SIDE = 7;
const FEWEST_CORNERS = { point: 1, line: 2, polygon: 3 };

/** @typedef {{part: number, ring: number, corner: number, place: Place, isNew: boolean}} Handle */

/**
 * Its corners, and then the middles of its sides, where a corner can be added.
 * @param {Shape} shape
 * @param {number} scale
 */
function handlesOf(shape, scale) {
  /** @type {Handle[]} */
  const corners = [];
  /** @type {Handle[]} */
  const middles = [];
  let length = 0;
  for (const [part, rings] of shape.parts.entries()) {
    for (const [ring, places] of rings.entries()) {
      for (const [corner, place] of places.entries()) {
        corners.push({ part, ring, corner, place, isNew: false });
        const next = places[corner + 1] ?? (shape.kind === "polygon" ? places[0] : place);
        length += distance(place, next) * scale;
        if (distance(place, next) * scale < ROOMY_SIDE) continue;
        middles.push({ part, ring, corner: corner + 1, place: midpoint(place, next), isNew: true });
      }
    }
  }
  return shape.kind === "point" || length / corners.length >= LEAST_SIDE ? [...corners, ...middles] : [];
}

/**
 * The shape with the handle's corner at a place, or without it.
 * @param {Shape} shape
 * @param {Handle} handle
 * @param {Place | null} place
 */
function reshaped(shape, { part, ring, corner, isNew }, place) {
  const copy = structuredClone(shape);
  copy.parts[part][ring].splice(corner, isNew ? 0 : 1, ...(place ? [place] : []));
  return copy;
}

export function deleteSelected() {
  const key = state.roiKey;
  update({ roiKey: null });
  if (key !== null) editor.send("delete roi", { key });
}

/**
 * @param {Viewer} viewer
 * @returns {import("./toolbox.js").DrawingTool}
 */
export function selectTool(viewer) {
  /** @type {Roi | null} An ROI as it is being dragged or saved. The next change starts from it. */
  let unsaved = null;

  const shownRoi = () => (unsaved?.key === state.roiKey ? unsaved : selectedRoi());

  /** @param {Roi | null} roi */
  function setUnsaved(roi) {
    unsaved = roi;
    viewer.redraw();
  }

  /** @param {Roi} roi */
  async function save(roi) {
    setUnsaved(roi);
    await editor.send("change roi", { key: roi.key, shape: roi.shape });
    if (unsaved === roi) setUnsaved(null);
  }

  /** @param {Place} place */
  function handleAt(place) {
    const roi = shownRoi();
    const near = (roi ? handlesOf(roi.shape, viewer.scale) : []).filter(
      (handle) => distance(handle.place, place) * viewer.scale <= REACH,
    );
    return near.sort((first, second) => distance(first.place, place) - distance(second.place, place))[0];
  }

  /** @param {Place} place */
  const roiAt = (place) => state.work.rois.findLast((roi) => isAt(roi.shape, place, 5 / viewer.scale));

  /** @param {Place} place */
  function removeCorner(place) {
    const roi = shownRoi();
    const handle = handleAt(place);
    if (!roi || !handle || handle.isNew) return;
    if (roi.shape.parts[handle.part][handle.ring].length <= FEWEST_CORNERS[roi.shape.kind])
      toast("It needs the corners that it has left.");
    else save({ ...roi, shape: reshaped(roi.shape, handle, null) });
  }

  return {
    cursor: "default",
    click(place, event) {
      if (event.altKey) removeCorner(place);
      else if (!handleAt(place)) update({ roiKey: roiAt(place)?.key ?? null });
    },
    doubleClick: removeCorner,
    rightClick: removeCorner,
    hover: (place) => viewer.setCursor(handleAt(place) ? "move" : roiAt(place) ? "pointer" : "default"),
    grab(start) {
      const roi = shownRoi();
      const handle = handleAt(start);
      if (!roi || !handle) return null;
      let dragged = roi;
      return {
        move(place) {
          dragged = { ...roi, shape: reshaped(roi.shape, handle, place) };
          setUnsaved(dragged);
        },
        end: () => save(dragged),
      };
    },
    isBusy: () => false,
    draw(context) {
      const shape = shownRoi()?.shape;
      if (!shape) return;
      if (unsaved) {
        context.save();
        enterGrid(context, viewer);
        strokeCased(context, outlineOf(unsaved.shape).path, {
          color: "#fff",
          width: 1.6,
          scale: viewer.scale,
          casing: "#1d242c",
        });
        context.restore();
      }
      for (const { place, isNew } of handlesOf(shape, viewer.scale)) {
        drawHandle(context, viewer.toScreen(place), isNew ? 3 : 4.5, isNew ? "#ffffff88" : "#fff");
      }
    },
  };
}
