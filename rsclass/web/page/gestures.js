// The mouse, the trackpad and fingers on a viewer. With any tool, a drag pans and the wheel or a pinch zooms.

/** @import { Place } from "./types.js" */
/** @import { Viewer } from "./viewer.js" */

/** @typedef {{move: (place: Place) => void, end: () => void}} Drag */

/**
 * @typedef {object} Tool
 * @property {(place: Place, event: MouseEvent) => void} [click]
 * @property {(place: Place) => void} [doubleClick]
 * @property {(place: Place) => void} [rightClick]
 * @property {(place: Place) => void} [hover]
 * @property {(place: Place) => Drag | null} [grab] Takes a drag that starts here, which then does not pan.
 */

const SLACK = 4;
const ZOOM_A_WHEEL_PIXEL = 0.002;
const ZOOM_A_PINCH_PIXEL = 0.01;
const LINE_PIXELS = 33;

/**
 * @param {Place} from
 * @param {Place} to
 */
export const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/**
 * @param {Place} from
 * @param {Place} to
 * @returns {Place}
 */
export const midpoint = (from, to) => [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];

/**
 * @param {HTMLElement} surface
 * @param {Viewer} viewer
 */
export function followGestures(surface, viewer) {
  /** @type {Map<number, Place>} */
  const pointers = new Map();
  /** @type {Place} */
  let start = [0, 0];
  let hasMoved = false;
  /** @type {Drag | null} */
  let drag = null;

  /**
   * @param {MouseEvent} event
   * @returns {Place}
   */
  function spotOf(event) {
    const { left, top } = surface.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  surface.addEventListener("pointerdown", (event) => {
    if (event.button > 1) return;
    surface.setPointerCapture(event.pointerId);
    start = spotOf(event);
    pointers.set(event.pointerId, start);
    hasMoved = pointers.size > 1;
    drag = null;
  });

  surface.addEventListener("pointermove", (event) => {
    const spot = spotOf(event);
    const last = pointers.get(event.pointerId);
    if (!last) {
      viewer.tool.hover?.(viewer.toGrid(spot));
      viewer.onHover(viewer.toGrid(spot));
      return;
    }
    if (!hasMoved) {
      if (distance(start, spot) < SLACK) return;
      hasMoved = true;
      drag = (event.buttons === 1 && viewer.tool.grab?.(viewer.toGrid(start))) || null;
    }
    pointers.set(event.pointerId, spot);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (drag) return drag.move(viewer.toGrid(spot));
    viewer.pan([(spot[0] - last[0]) / pointers.size, (spot[1] - last[1]) / pointers.size]);
    if (other) viewer.zoom(distance(other, spot) / distance(other, last) || 1, midpoint(other, spot));
  });

  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    surface.addEventListener(type, (event) => {
      pointers.delete(event.pointerId);
      drag?.end();
      drag = null;
    });
  }

  surface.addEventListener("pointerleave", () => viewer.onHover(null));

  surface.addEventListener("click", (event) => {
    if (hasMoved) return;
    const place = viewer.toGrid(start); // a click's own coordinates are rounded
    if (event.detail === 2 && viewer.tool.doubleClick) viewer.tool.doubleClick(place);
    else viewer.tool.click?.(place, event);
  });

  surface.addEventListener("contextmenu", (event) => {
    event.preventDefault();
    viewer.tool.rightClick?.(viewer.toGrid(spotOf(event)));
  });

  // Browsers report a trackpad's pinch as the wheel with Ctrl.
  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? LINE_PIXELS : 1);
      const steps = pixels * (event.ctrlKey ? ZOOM_A_PINCH_PIXEL : ZOOM_A_WHEEL_PIXEL);
      viewer.zoom(Math.exp(-Math.min(Math.max(steps, -0.5), 0.5)), spotOf(event));
    },
    { passive: false },
  );
}
