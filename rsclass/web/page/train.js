// The Train view: the viewer, its layers and panels, and their keys.

/** @import { Place } from "./types.js" */

import { button, part } from "./dom.js";
import { DIGITS } from "./keys.js";
import { showMap } from "./layers/map.js";
import { showRois } from "./layers/rois.js";
import { sceneTiles, TileLayer } from "./layers/tiles.js";
import { openClasses } from "./panels/classes.js";
import { openDisplay } from "./panels/display.js";
import { openMethod } from "./panels/method.js";
import { openReadout } from "./panels/readout.js";
import { openReview } from "./panels/review.js";
import { openSave } from "./panels/save.js";
import { openScatter } from "./panels/scatter.js";
import { openSignatures } from "./panels/signatures.js";
import { editor, scene, state, update, watch } from "./state.js";
import { openToolbox } from "./tools/toolbox.js";
import { Viewer } from "./viewer.js";

const PAN_STEP = 90;
/** @type {Record<string, Place>} */
const PANS = {
  arrowleft: [PAN_STEP, 0],
  arrowright: [-PAN_STEP, 0],
  arrowup: [0, PAN_STEP],
  arrowdown: [0, -PAN_STEP],
};

/** @param {Viewer} viewer */
function showImage(viewer) {
  const tiles = new TileLayer(viewer, { ...scene, finestLevel: 0 });
  tiles.onComplete = () => {
    performance.mark("picture shown");
    tiles.onComplete = () => {};
  };
  watch(["bands", "stretch"], () => state.stretch && tiles.setSource(sceneTiles(state.bands, state.stretch)));
}

/** @param {() => void} showCheck */
export function openTrain(showCheck) {
  const viewer = new Viewer(part("viewer"));
  const showAll = () => viewer.fit({ left: 0, top: 0, right: scene.width, bottom: scene.height }, 0.97);
  showAll();
  viewer.camera.leastScale = viewer.scale / 2;
  showImage(viewer);
  const updateMap = showMap(viewer);
  showRois(viewer);
  const toolbox = openToolbox(viewer);
  const display = openDisplay(viewer);
  const visitNextPlace = openReview(viewer);
  const save = openSave(showCheck);
  openClasses();
  openMethod(updateMap);
  openReadout(viewer);
  openSignatures();
  openScatter(viewer);
  button("zoom-in").onclick = () => viewer.zoom(2);
  button("zoom-out").onclick = () => viewer.zoom(0.5);
  button("zoom-fit").onclick = showAll;

  /** @type {import("./keys.js").Keymap} */
  const keys = {
    Label: [
      {
        keys: DIGITS,
        shown: "1 to 9",
        does: "Choose a class, also for the selected ROI",
        press: (key) => toolbox.chooseClass(Number(key) - 1),
      },
      { keys: ["g"], shown: "G", does: "Grow a region from a click", press: () => toolbox.choose("grow") },
      {
        keys: ["[", "]"],
        shown: "[  ]",
        does: "Grow less, or more",
        press: (key) => toolbox.nudge(key === "]" ? 1 : -1),
        repeats: true,
      },
      { keys: ["d"], shown: "D", does: "Draw a polygon", press: () => toolbox.choose("polygon") },
      {
        keys: ["v"],
        shown: "V",
        does: "Edit: drag a corner, or double-click to drop it",
        press: () => toolbox.choose("select"),
      },
      { keys: ["enter"], shown: "Enter", does: "Keep the region or polygon", press: toolbox.accept },
      {
        keys: ["backspace", "delete"],
        shown: "Backspace",
        does: "Drop the last corner, or the selected ROI",
        press: toolbox.remove,
      },
      { keys: ["escape"], shown: "Esc", does: "Cancel", press: toolbox.cancel },
      { keys: ["n"], shown: "N", does: "Go to the next place to label", press: visitNextPlace },
      { keys: ["ctrl+z"], shown: "Ctrl+Z", does: "Undo", press: toolbox.undo },
      { keys: ["ctrl+shift+z", "ctrl+y"], shown: "Ctrl+Shift+Z", does: "Redo", press: () => editor.redo() },
      { keys: ["ctrl+s"], shown: "Ctrl+S", does: "Save the map", press: save },
    ],
    Look: [
      {
        keys: [" "],
        shown: "Space",
        does: "Hide the map while held",
        press: () => update({ isBlinking: true }),
        release: () => update({ isBlinking: false }),
      },
      { keys: ["s"], shown: "S", does: "Swipe between image and map", press: display.toggleSwipe },
      { keys: ["u"], shown: "U", does: "Show uncertainty", press: display.toggleDoubt },
      { keys: ["o"], shown: "O", does: "Show one class alone", press: display.toggleOneClass },
      { keys: ["r"], shown: "R", does: "Update a paused map", press: updateMap },
      { keys: ["b"], shown: "B", does: "Show other bands", press: display.nextPreset },
      { keys: ["t"], shown: "T", does: "Stretch the image to this view", press: display.stretchToView },
      { keys: ["f"], shown: "F", does: "Show the whole scene", press: showAll },
      {
        keys: ["+", "=", "-"],
        shown: "+  −",
        does: "Zoom, or scroll or pinch",
        press: (key) => viewer.zoom(key === "-" ? 2 / 3 : 1.5),
        repeats: true,
      },
      {
        keys: Object.keys(PANS),
        shown: "Arrows",
        does: "Pan, or drag",
        press: (key) => viewer.pan(PANS[key]),
        repeats: true,
      },
    ],
  };
  return { viewer, keys };
}
