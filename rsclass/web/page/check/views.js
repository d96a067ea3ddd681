// The views of a sample's point: close, wide, in other bands and in the user's images. They move together.

/** @import { Place } from "../types.js" */

import { address } from "../api.js";
import { element, part } from "../dom.js";
import { enterGrid, strokeCased } from "../geometry.js";
import { sceneTiles, TileLayer } from "../layers/tiles.js";
import { presetOptions } from "../panels/display.js";
import { scene, state, watch } from "../state.js";
import { Camera, Viewer } from "../viewer.js";

const CLOSE_SCALE = 18;
const WIDE = 1 / 6;
const LEAST_MARK = 14;

export function openViews() {
  const camera = new Camera();
  camera.leastScale = 1;
  camera.scale = CLOSE_SCALE;
  /** @type {Place} */
  let pixel = [0, 0];
  /** @type {TileLayer[]} */
  const layers = [];
  /** @type {Set<TileLayer>} */
  let waiting = new Set();

  /** @type {import("../viewer.js").Layer} From afar, a ring shows where the pixel is. */
  function drawMark(context, viewer) {
    const mark = new Path2D();
    const rim = 1 / viewer.scale;
    mark.rect(pixel[0] - rim, pixel[1] - rim, 1 + 2 * rim, 1 + 2 * rim);
    const ring = new Path2D();
    if (viewer.scale < LEAST_MARK)
      ring.arc(pixel[0] + 0.5, pixel[1] + 0.5, (LEAST_MARK + 4) / viewer.scale, 0, 2 * Math.PI);
    mark.addPath(ring);
    enterGrid(context, viewer);
    strokeCased(context, mark, { color: "#ffe600", width: 1.4, scale: viewer.scale, casing: "#000" });
  }

  /**
   * @param {HTMLElement} caption
   * @param {{magnification?: number, finestLevel?: number, topLevel?: number}} settings
   */
  function addView(caption, { magnification = 1, finestLevel = 0, topLevel = scene.topLevel } = {}) {
    caption.className = "caption floating clipped";
    const holder = element("div", { className: "viewer" }, caption);
    part("check-views").append(holder);
    const viewer = new Viewer(holder, camera, magnification);
    const tiles = new TileLayer(viewer, { ...scene, finestLevel, topLevel });
    tiles.onComplete = () => waiting.delete(tiles) && !waiting.size && performance.mark("point shown");
    viewer.layers.push(drawMark);
    viewer.setCursor("grab");
    layers.push(tiles);
    return tiles;
  }

  /**
   * @param {string} title
   * @param {number} preset
   * @param {number} magnification
   */
  function addSceneView(title, preset, magnification) {
    const options = presetOptions();
    for (const option of options) option.text = `${title}: ${option.text}`;
    const menu = document.createElement("select");
    menu.ariaLabel = `Bands of the ${title.toLowerCase()} view`;
    menu.append(...options);
    menu.selectedIndex = preset;
    const tiles = addView(menu, { magnification });
    const showBands = () =>
      state.sceneStretch && tiles.setSource(sceneTiles(scene.presets[menu.selectedIndex].bands, state.sceneStretch));
    menu.onchange = showBands;
    watch(["sceneStretch"], showBands);
  }

  const otherPreset = Math.min(1, scene.presets.length - 1);
  addSceneView("Close", 0, 1);
  addSceneView("Wide", 0, WIDE);
  scene.images.forEach(({ name, finestLevel }, image) => {
    const tiles = addView(element("span", {}, name), { finestLevel, topLevel: 0 });
    tiles.setSource((tile) => address("image-tile", { ...tile, image }));
  });
  if (otherPreset || layers.length % 2) addSceneView("Close", otherPreset, 1);
  if (layers.length % 2) addSceneView("Wide", otherPreset, WIDE);
  part("check-views").style.gridTemplateColumns = `repeat(${Math.max(2, layers.length / 2)}, 1fr)`;

  return {
    /**
     * @param {Place} place
     * @param {Place[]} following Those that are likely to come next.
     */
    show(place, following) {
      pixel = [Math.floor(place[0]), Math.floor(place[1])];
      for (const { viewer } of layers) viewer.measure();
      camera.moveTo([pixel[0] + 0.5, pixel[1] + 0.5]);
      waiting = new Set(layers);
      for (const layer of layers) layer.foresee(following);
    },
    /** @param {number} factor */
    zoom: (factor) => camera.moveTo(camera.centre, camera.scale * factor),
  };
}
