// The classes' or clusters' spectra, with those of the selected ROI and of the pixel under the pointer.

import { find, svgElement } from "../dom.js";
import { classOf, scene, state, update, watch } from "../state.js";
import { measure } from "../words.js";

const PLOT = { left: 36, top: 8, right: 266, bottom: 140 };
const MOST_LABELS = 7;
const LONGEST_LABEL = 8;
/** A rare cluster, such as cloud, may run off the plot, so that it does not flatten the others. */
const RARE_SHARE = 0.01;

/**
 * @typedef {object} Curve
 * @property {string} color
 * @property {number[]} mean
 * @property {number[]} [deviation]
 * @property {boolean} isChosen
 * @property {boolean} [isRare]
 * @property {() => void} choose
 */

/** @returns {Curve[]} */
function curves() {
  if (state.work.method.isClustering) {
    return (state.fit?.clusters ?? []).map(({ id, color, mean, share }) => ({
      isRare: share < RARE_SHARE && id !== state.clusterId,
      color: classOf(state.work.clusterClasses[id])?.color ?? color,
      mean,
      isChosen: id === state.clusterId,
      choose: () => update({ clusterId: id }),
    }));
  }
  return (state.review?.signatures ?? []).flatMap(({ classId, mean, deviation }) => {
    const color = classOf(classId)?.color;
    return color
      ? [{ color, mean, deviation, isChosen: classId === state.classId, choose: () => update({ classId }) }]
      : [];
  });
}

/**
 * Layers of different units are each drawn within the scene's own range.
 * @param {import("../types.js").Stretch} stretch
 * @returns {(values: number[]) => number[]}
 */
function levelling({ low, high }) {
  if (!scene.unitsDiffer) return (values) => values;
  return (values) => values.map((value, layer) => (value - low[layer]) / (high[layer] - low[layer] || 1));
}

/** @param {number} layer */
const xOf = (layer) =>
  PLOT.left + (PLOT.right - PLOT.left) * (scene.layers.length > 1 ? layer / (scene.layers.length - 1) : 0.5);

function axisLabels() {
  const step = Math.ceil(scene.layers.length / MOST_LABELS);
  return scene.layers.flatMap((name, layer) =>
    layer % step
      ? []
      : [
          svgElement(
            "text",
            { x: xOf(layer), y: PLOT.bottom + 14, "text-anchor": "middle" },
            name.slice(0, LONGEST_LABEL),
          ),
        ],
  );
}

function draw() {
  if (!state.sceneStretch) return;
  const levelled = levelling(state.sceneStretch);
  const shown = curves();
  const means = shown.filter((curve) => !curve.isRare).map((curve) => curve.mean);
  const extremes = [state.sceneStretch.low, state.sceneStretch.high, ...means].flatMap(levelled);
  const least = extremes.reduce((first, second) => Math.min(first, second));
  const most = extremes.reduce((first, second) => Math.max(first, second));
  /** @param {number} value */
  const yOf = (value) =>
    Math.min(
      Math.max(PLOT.bottom - ((PLOT.bottom - PLOT.top) * (value - least)) / (most - least || 1), 1),
      PLOT.bottom + 3,
    );
  /** @param {number[]} values */
  const points = (values) => levelled(values).map((value, layer) => `${xOf(layer)},${yOf(value)}`);
  /**
   * A single layer's line is a dot.
   * @param {number[]} values
   * @param {Record<string, string | number>} style
   */
  const line = (values, style) => {
    const through = points(values);
    return svgElement("polyline", {
      points: [through[0], ...through].join(" "),
      fill: "none",
      "stroke-linecap": "round",
      "stroke-linejoin": "round",
      ...style,
    });
  };

  const ticks = [least, (least + most) / 2, most].flatMap((value, position) => [
    svgElement("line", { x1: PLOT.left, x2: PLOT.right, y1: yOf(value), y2: yOf(value), stroke: "#e6e9ed" }),
    svgElement(
      "text",
      { x: PLOT.left - 5, y: yOf(value) + 3, "text-anchor": "end" },
      scene.unitsDiffer ? ["low", "", "high"][position] : measure(value),
    ),
  ]);
  const classes = shown.flatMap(({ color, mean, deviation, isChosen, choose }) => {
    const drawn = line(mean, { class: "class", stroke: color, "stroke-width": isChosen ? 3 : 1.7 });
    drawn.addEventListener("click", choose);
    if (!isChosen || !deviation) return [drawn];
    const [below, above] = [-1, 1].map((sign) => points(mean.map((value, layer) => value + sign * deviation[layer])));
    return [
      svgElement("polygon", {
        points: [...below, ...above.reverse()].join(" "),
        fill: color,
        opacity: 0.18,
        "pointer-events": "none",
      }),
      drawn,
    ];
  });
  const others = [
    state.roiPixels?.mean &&
      line(state.roiPixels.mean, { stroke: "#1d242c", "stroke-width": 1.6, "stroke-dasharray": "5 4" }),
    state.hovered?.values && line(state.hovered.values, { stroke: "#1d242c", "stroke-width": 1.2 }),
  ];
  find("signatures", SVGElement).replaceChildren(
    ...ticks,
    ...axisLabels(),
    ...classes,
    ...others.filter((other) => other instanceof Node),
  );
}

export function openSignatures() {
  watch(["sceneStretch", "review", "fit", "work", "classId", "clusterId", "roiPixels", "hovered"], draw);
}
