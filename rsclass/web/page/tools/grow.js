// Growing a region from a click. It stays a draft, which follows the tolerance, until it is kept.

/** @import { Place, Shape } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { get } from "../api.js";
import { button, input } from "../dom.js";
import { drawHandle, enterGrid, outlineOf, strokeCased } from "../geometry.js";
import { oneAtATime } from "../pacing.js";
import { classOf, scene, state, update } from "../state.js";
import { addRoi, hasClass } from "./adding.js";

const TOLERANCE_STEP = 5;

/**
 * @param {Viewer} viewer
 * @returns {import("./toolbox.js").DrawingTool & {nudge: (direction: number) => void}}
 */
export function growTool(viewer) {
  const tolerance = input("tolerance");
  /** @type {Place | null} */
  let seed = null;
  /** @type {Shape | null} */
  let draft = null;
  /** @type {Promise<Shape> | null} The region of the seed and tolerance as they stand, once it is asked for. */
  let growing = null;

  /** @param {Shape | null} shape */
  function setDraft(shape) {
    draft = shape;
    update({ hasDraft: Boolean(shape) });
    viewer.redraw();
  }

  function cancel() {
    seed = null;
    setDraft(null);
  }

  /**
   * @param {Place} from
   * @returns {Promise<Shape>}
   */
  function region([col, row]) {
    growing ??= get("grown", { col, row, tolerance: tolerance.valueAsNumber / 100 });
    return growing;
  }

  /** The user may go on to the next place or class while this region still grows. If it is not saved, it returns. */
  async function keep() {
    const from = seed;
    if (!from) return;
    const grown = region(from);
    cancel();
    if ((await addRoi(grown)) || seed) return;
    const shape = await grown.catch(() => null);
    if (!shape) return;
    seed = from;
    growing = grown;
    setDraft(shape);
  }

  const showRegion = oneAtATime(async () => {
    const from = seed;
    if (!from) return;
    try {
      const shape = await region(from);
      if (seed === from) setDraft(shape);
    } catch (error) {
      if (seed === from) cancel();
      throw error;
    }
  });

  function grow() {
    growing = null;
    showRegion();
  }

  tolerance.oninput = grow;
  button("keep").onclick = keep;
  button("discard").onclick = cancel;

  return {
    cursor: "crosshair",
    click([col, row]) {
      if (col < 0 || row < 0 || col >= scene.width || row >= scene.height || !hasClass()) return;
      seed = [Math.floor(col), Math.floor(row)];
      grow();
    },
    doubleClick: keep,
    accept: keep,
    remove: cancel,
    cancel,
    isBusy: () => seed !== null,
    nudge(direction) {
      tolerance.valueAsNumber += direction * TOLERANCE_STEP;
      grow();
    },
    draw(context) {
      if (!draft || !seed) return;
      const color = classOf(state.classId)?.color ?? "#000";
      const { path } = outlineOf(draft);
      context.save();
      enterGrid(context, viewer);
      context.fillStyle = `${color}66`;
      context.fill(path, "evenodd");
      strokeCased(context, path, { color: "#fff", width: 1.6, scale: viewer.scale, casing: "#1d242c" });
      context.restore();
      drawHandle(context, viewer.toScreen([seed[0] + 0.5, seed[1] + 0.5]), 3.5, color);
    },
  };
}
