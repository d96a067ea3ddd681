// The line under the viewer: north, the scale, and the pixel under the pointer.

/** @import { Pixel, Place } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { get } from "../api.js";
import { find, part } from "../dom.js";
import { mappedAt } from "../layers/map.js";
import { afterAPause, oneAtATime } from "../pacing.js";
import { classOf, scene, state, update } from "../state.js";
import { measure, whole } from "../words.js";

const LONGEST_BAR = 90;
const MOST_VALUES = 8;

/** @param {Viewer} viewer */
function showScale(viewer) {
  const unitsAcross = (scene.metresAPixel ?? 1) / viewer.scale;
  const power = 10 ** Math.floor(Math.log10(LONGEST_BAR * unitsAcross));
  const length = power * ([5, 2].find((multiple) => multiple * power <= LONGEST_BAR * unitsAcross) ?? 1);
  const metric = length >= 1000 ? `${whole(length / 1000)} km` : `${whole(length)} m`;
  part("scale-bar").style.width = `${length / unitsAcross}px`;
  part("scale-text").textContent = scene.metresAPixel ? metric : `${whole(length)} px`;
}

/** @param {Place} place */
function classAt(place) {
  const id = mappedAt(place);
  if (id === undefined || !state.work.method.isClustering) return classOf(id)?.name;
  return [`cluster ${id}`, classOf(state.work.clusterClasses[id])?.name].filter(Boolean).join(": ");
}

/**
 * @param {Place} place
 * @param {Pixel} pixel
 */
function describe(place, { place: onMap, lonLat, values }) {
  const degrees =
    lonLat &&
    `${Math.abs(lonLat[1]).toFixed(5)}°${lonLat[1] < 0 ? "S" : "N"} ${Math.abs(lonLat[0]).toFixed(5)}°${lonLat[0] < 0 ? "W" : "E"}`;
  const spectrum = values
    ? values.slice(0, MOST_VALUES).map(measure).join("  ") + (values.length > MOST_VALUES ? " …" : "")
    : "no data, or masked as cloud";
  const parts = [
    classAt(place),
    degrees ?? onMap?.map(measure).join(", "),
    `column ${place[0]}, row ${place[1]}`,
    spectrum,
  ];
  return parts.filter(Boolean).join("  ·  ");
}

/** @param {Viewer} viewer */
export function openReadout(viewer) {
  /** @type {Place | null} */
  let pointed = null;
  const ask = oneAtATime(async () => {
    const place = pointed;
    const hovered = place && (await get("pixel", { col: place[0], row: place[1] }));
    part("readout").textContent = place && hovered ? describe(place, hovered) : "";
    update({ hovered });
  });
  const askSoon = afterAPause(60, ask);
  viewer.onHover = (place) => {
    const isInside = place && place[0] >= 0 && place[1] >= 0 && place[0] < scene.width && place[1] < scene.height;
    pointed = isInside ? [Math.floor(place[0]), Math.floor(place[1])] : null;
    if (viewer.scale >= 1) ask();
    else askSoon(); // from afar, each pixel is a new read
  };
  const north = find("north", SVGElement);
  north.style.display = scene.north === null ? "none" : "";
  north.style.rotate = `${scene.north}deg`;
  viewer.camera.onMove(() => showScale(viewer));
  showScale(viewer);
}
