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
  let isGrowing = false;
  let keepsWhenGrown = false;

  /** @param {Shape | null} shape */
  function setDraft(shape) {
    draft = shape;
    update({ hasDraft: Boolean(shape) });
    viewer.redraw();
  }

  function cancel() {
    seed = null;
    keepsWhenGrown = false;
    setDraft(null);
  }

  async function keep() {
    keepsWhenGrown = isGrowing;
    if (isGrowing || !draft) return;
    const kept = { seed, draft };
    cancel();
    if ((await addRoi(kept.draft)) || seed) return;
    seed = kept.seed;
    setDraft(kept.draft);
  }

  const grow = oneAtATime(async () => {
    const from = seed;
    const asked = tolerance.value;
    if (!from) return;
    isGrowing = true;
    try {
      const shape = await get("grown", { col: from[0], row: from[1], tolerance: Number(asked) / 100 });
      if (seed !== from) return;
      setDraft(shape);
    } catch (error) {
      if (seed === from) cancel();
      throw error;
    } finally {
      isGrowing = false;
    }
    if (keepsWhenGrown && tolerance.value === asked) keep();
  });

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
