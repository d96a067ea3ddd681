// Beside the map: accuracy, the places to label next, and the ROIs or clusters. They follow once the map has.

/** @import { Roi, RoiScore } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { get } from "../api.js";
import { button, element, figure, hint, nameSpan, part, row, swatch, table } from "../dom.js";
import { outlineOf } from "../geometry.js";
import { letterOf } from "../layers/rois.js";
import { afterAPause, oneAtATime } from "../pacing.js";
import { refill } from "../refilling.js";
import { classOf, selectedRoi, state, update, watch } from "../state.js";
import { nameCluster } from "../tools/naming.js";
import { capitalised, percent, whole } from "../words.js";

const ROIS_AT_ONCE = 30;
const LEAST_FINE = 0.8;
const CLOSE_SCALE = 7;

let roisListed = ROIS_AT_ONCE;

const isCurrent = () => state.mappedVersion === state.work.mapVersion;

function showAccuracy() {
  const accuracy = state.review?.accuracy;
  if (!accuracy || state.fit?.hint) {
    part("accuracy").replaceChildren(hint(state.fit?.hint || "It is measured once the map is there."));
    return;
  }
  const rows = accuracy.classes.flatMap(({ classId, producers, users }) => {
    const entry = classOf(classId);
    return entry ? [[[swatch(entry.color), entry.name], [percent(producers)], [percent(users)]]] : [];
  });
  const single = accuracy.classes.filter((one) => one.hasOneRoi).map((one) => classOf(one.classId)?.name);
  const doubt = single.length
    ? element(
        "p",
        { className: "hint warning" },
        `A class with one ROI is flattered: ${single.join(", ")}. Add more, far apart.`,
      )
    : hint("A guide only. Check gives figures to publish.");
  const headline = element("span", { className: "headline" }, `${(100 * accuracy.overall).toFixed(1)}%`);
  const basis = figure(state.work.method.context ? "held-out ROIs, before context" : "of held-out ROI pixels");
  part("accuracy").replaceChildren(
    element("div", {}, headline, basis),
    table(["", "Producer's", "User's"], rows),
    doubt,
  );
}

/**
 * @param {Viewer} viewer
 * @param {Roi} roi
 */
export function goToRoi(viewer, roi) {
  update({ roiKey: roi.key, tool: "select" });
  if (roi.shape.parts.length) viewer.fit(outlineOf(roi.shape).box, 0.45, 2 * CLOSE_SCALE);
}

/** @param {RoiScore | undefined} score */
function verdict(score) {
  if (!score) return figure("");
  const rival = score.correct < LEAST_FINE && classOf(score.takenFor)?.name;
  const shown = figure(rival ? `like ${rival} · ${percent(score.correct)}` : percent(score.correct), Boolean(rival));
  shown.classList.add("clipped");
  return shown;
}

/** @param {Viewer} viewer */
function showRoiList(viewer) {
  const scores = new Map(state.review?.rois.map((score, rank) => [score.key, { ...score, rank }]));
  const numbers = new Map(state.work.rois.map((roi, position) => [roi.key, position + 1]));
  /** @param {Roi} roi */
  const rank = (roi) => scores.get(roi.key)?.rank ?? scores.size;
  const worstFirst = state.work.rois.toSorted((first, second) => rank(first) - rank(second));
  const listed = worstFirst.filter((roi, position) => position < roisListed || roi.key === state.roiKey);
  const rows = listed.map((roi) => {
    const { name, color } = classOf(roi.classId) ?? { name: "", color: "" };
    const title = nameSpan(`${name} ${numbers.get(roi.key)}`);
    return row(
      roi.key === state.roiKey,
      () => goToRoi(viewer, roi),
      swatch(color),
      title,
      verdict(scores.get(roi.key)),
    );
  });
  refill(part("rois"), rows);
  part("rois-section").hidden = state.work.method.isClustering || !rows.length;
  button("more-rois").hidden = worstFirst.length <= roisListed;
  button("more-rois").textContent = `${whole(worstFirst.length - roisListed)} more`;
}

function showClusters() {
  const rows = (state.fit?.clusters ?? []).map(({ id, color, share }) => {
    const named = classOf(state.work.clusterClasses[id]);
    const isChosen = id === state.clusterId;
    const choose = () => update({ clusterId: id, showsOneClass: !(isChosen && state.showsOneClass) });
    const item = row(isChosen, choose, swatch(named?.color ?? color), nameSpan(String(id)), figure(percent(share)));
    const choices = state.work.classes.map((entry) =>
      element("option", { value: String(entry.id), selected: entry === named }, entry.name),
    );
    const menu = element(
      "select",
      { ariaLabel: `Class of cluster ${id}` },
      element("option", { value: "" }, "not named"),
      ...choices,
    );
    menu.onchange = () => nameCluster(id, menu.value ? Number(menu.value) : null);
    item.append(menu);
    return item;
  });
  refill(part("clusters"), rows.length ? rows : [hint(state.fit?.hint || "Finding clusters…")]);
}

/** Ask for what depends on the model: the quick things at once, and the slow ones when the user pauses. */
function followModel() {
  const fetchFit = oneAtATime(async () => {
    if (isCurrent()) update({ fit: await get("fit") });
  });
  const fetchReview = oneAtATime(async () => {
    const version = state.work.mapVersion;
    if (!isCurrent() || state.reviewedVersion === version || state.work.method.isClustering) return;
    update({ review: await get("review"), reviewedVersion: version });
    if (state.work.mapVersion === version) update({ suggestions: await get("suggestions") });
  });
  const fetchRoi = oneAtATime(async () => {
    const key = state.roiKey;
    const roiPixels = key !== null && isCurrent() ? await get("roi", { key }) : null;
    if (key === state.roiKey) update({ roiPixels });
  });
  watch(["mappedVersion"], fetchFit);
  watch(["mappedVersion"], afterAPause(350, fetchReview));
  watch(["roiKey"], () => update({ roiPixels: null, classId: selectedRoi()?.classId ?? state.classId }));
  watch(["roiKey", "mappedVersion", "review"], fetchRoi);
}

/**
 * @param {Viewer} viewer
 * @returns {() => void} Goes to the next place that is worth labelling.
 */
export function openReview(viewer) {
  let visited = -1;

  function showPlaces() {
    const rows = state.suggestions.map(({ reason }, position) =>
      row(
        position === visited,
        () => visit(position),
        element("kbd", {}, letterOf(position)),
        nameSpan(capitalised(reason)),
      ),
    );
    refill(part("places"), rows.length ? rows : [hint("Looking…")]);
  }

  /** @param {number} position */
  function visit(position) {
    const place = state.suggestions[position];
    if (!place) return;
    visited = position;
    update({ roiKey: null, tool: state.tool === "select" ? "grow" : state.tool });
    viewer.camera.moveTo([place.col + 0.5, place.row + 0.5], Math.max(viewer.scale, CLOSE_SCALE));
    showPlaces();
  }

  followModel();
  button("more-rois").onclick = () => {
    roisListed *= 4;
    showRoiList(viewer);
  };
  watch(["suggestions"], () => {
    visited = -1;
    showPlaces();
  });
  watch(["review", "fit", "work"], showAccuracy);
  watch(["review", "work", "roiKey"], () => showRoiList(viewer));
  watch(["fit", "work", "clusterId"], showClusters);
  watch(["work", "reviewedVersion"], () => {
    const { isClustering } = state.work.method;
    part("clusters-section").hidden = !isClustering;
    for (const id of ["accuracy-section", "places-section"]) part(id).hidden = isClustering;
    for (const id of ["accuracy", "places", "rois"])
      part(id).classList.toggle("outdated", state.reviewedVersion !== state.work.mapVersion);
  });
  return () => visit((visited + 1) % state.suggestions.length);
}
