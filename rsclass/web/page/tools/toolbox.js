// Which tool the pointer and the keys work, and the prompt that says what to do with it.

/** @import { Viewer } from "../viewer.js" */

import { button, element, part, select, setPressed } from "../dom.js";
import { refill } from "../refilling.js";
import { classOf, editor, selectedRoi, state, update, watch } from "../state.js";
import { counted } from "../words.js";
import { growTool } from "./grow.js";
import { namingTool } from "./naming.js";
import { polygonTool } from "./polygon.js";
import { deleteSelected, selectTool } from "./select.js";

/**
 * @typedef {object} Drafting
 * @property {string} cursor
 * @property {() => boolean} isBusy Whether it has a draft, which Enter, Backspace and Esc then work on.
 * @property {() => void} [accept]
 * @property {() => void} [remove]
 * @property {() => void} [cancel]
 * @property {(context: CanvasRenderingContext2D) => void} [draw]
 */
/** @typedef {import("../gestures.js").Tool & Drafting} DrawingTool */

function guide() {
  const name = classOf(state.classId)?.name;
  const { classes, rois, method } = state.work;
  if (state.sceneFault) return state.sceneFault;
  if (!state.sceneStretch) return "Reading the scene…";
  if (state.sceneStretch.isEarly) return "Reading the scene, which may take a minute…";
  if (!name) return "Start by naming your classes on the left, such as water and forest.";
  if (method.isClustering) return `Click a cluster to call it ${name}. A digit chooses another class.`;
  if (state.tool === "select") return "Click an ROI to reshape, reassign or delete it.";
  if (state.tool === "polygon") return `Click the corners of some ${name}. Double-click or Enter closes the polygon.`;
  const hasOwn = rois.some((roi) => roi.classId === state.classId);
  if (hasOwn && classes.length === 1) return "Now add a second class, and the map appears.";
  if (hasOwn && new Set(rois.map((roi) => roi.classId)).size === 1)
    return "Now choose another class, and the map appears.";
  return `Click on ${name} to grow a region; double-click keeps it at once. Drag to pan, and scroll to zoom.`;
}

function showPrompt() {
  const roi = state.work.method.isClustering ? undefined : selectedRoi();
  part("grow-bar").hidden = !state.hasDraft;
  part("selection-bar").hidden = state.hasDraft || !roi;
  part("guide").hidden = state.hasDraft || Boolean(roi);
  part("guide").textContent = guide();
  part("keep-text").textContent = `Keep as ${classOf(state.classId)?.name}`;
  if (!roi) return;
  const pixels = state.roiPixels;
  const wrong = pixels?.wrong.filter(Boolean).length;
  part("selection-text").textContent = pixels
    ? counted(pixels.pixels, "pixel") + (wrong ? `, ${wrong} wrong (red)` : "")
    : "";
  const choices = state.work.classes.map(({ id, name }) =>
    element("option", { value: String(id), selected: id === roi.classId }, name),
  );
  refill(select("selection-class"), choices);
}

/** @param {number} classId */
function reassign(classId) {
  if (selectedRoi()?.classId !== classId) editor.send("change roi", { key: state.roiKey, classId });
}

/** @param {Viewer} viewer */
export function openToolbox(viewer) {
  const grow = growTool(viewer);
  /** @type {Record<string, DrawingTool>} */
  const tools = { grow, polygon: polygonTool(viewer), select: selectTool(viewer) };
  /** @type {DrawingTool} */
  let current = grow;

  /** @param {string} tool */
  const choose = (tool) => update({ tool, roiKey: tool === "select" ? state.roiKey : null });

  const toggles = [...part("tools").querySelectorAll("button")];
  for (const toggle of toggles) toggle.onclick = () => choose(toggle.dataset.tool ?? "grow");
  watch(["tool", "work"], () => {
    const wanted = state.work.method.isClustering ? namingTool : tools[state.tool];
    if (wanted !== current) current.cancel?.();
    current = wanted;
    viewer.tool = wanted;
    viewer.setCursor(wanted.cursor);
    viewer.redraw();
    part("tools").hidden = wanted === namingTool;
    for (const toggle of toggles) setPressed(toggle, toggle.dataset.tool === state.tool);
  });
  viewer.layers.push((context) => current.draw?.(context));
  watch(["classId"], () => viewer.redraw());
  watch(["tool", "work", "classId", "hasDraft", "roiKey", "roiPixels", "sceneStretch", "sceneFault"], showPrompt);
  select("selection-class").onchange = () => reassign(Number(select("selection-class").value));
  button("delete-roi").onclick = deleteSelected;

  return {
    choose,
    nudge: grow.nudge,
    accept: () => current.accept?.(),
    remove: () => (current.isBusy() ? current.remove?.() : deleteSelected()),
    cancel: () => (current.isBusy() ? current.cancel?.() : update({ roiKey: null })),
    /** While a draft is open, undoing takes back its last step. */
    undo: () => (current.isBusy() ? current.remove?.() : editor.undo()),
    /** @param {number} position With an ROI selected for editing, that gets the class too. */
    chooseClass(position) {
      const entry = state.work.classes[position];
      if (!entry) return;
      update({ classId: entry.id });
      if (current === tools.select && selectedRoi()) reassign(entry.id);
    },
  };
}
