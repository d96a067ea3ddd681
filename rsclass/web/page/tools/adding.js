// What the tools that make ROIs share.

import { toast } from "../alerts.js";
import { input } from "../dom.js";
import { editor, state, update } from "../state.js";

/** If there is none, the user is led to name one. */
export function hasClass() {
  if (state.classId !== null) return true;
  toast("Name a class first, such as water or forest.");
  input("new-class").focus();
  return false;
}

/** @param {import("../types.js").Shape | Promise<import("../types.js").Shape>} shape */
export function addRoi(shape) {
  performance.mark("edit made");
  const { classId } = state;
  update({ roiKey: null });
  return editor.send("add roi", async () => ({ classId, shape: await shape }), true);
}
