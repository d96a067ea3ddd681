// The data that the server sends. Places are in the scene's columns and rows.

/** @typedef {[number, number]} Place */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/** @typedef {{kind: "point" | "line" | "polygon", parts: Place[][][]}} Shape Each part is a list of rings. */
/** @typedef {{id: number, name: string, color: string}} LandClass */
/** @typedef {{key: number, classId: number, shape: Shape}} Roi */
/** @typedef {{name: string, context: boolean, clusters: number, isClustering: boolean}} Method */
/** @typedef {{name: string, bands: number[]}} Preset */
/** @typedef {{low: number[], high: number[], isEarly?: boolean}} Stretch */
/** @typedef {{revision: number, canUndo: boolean, canRedo: boolean}} Steps */

/**
 * @typedef {object} Scene
 * @property {string} name
 * @property {number} width
 * @property {number} height
 * @property {number} topLevel
 * @property {string | null} crs
 * @property {number | null} metresAPixel
 * @property {number | null} north Degrees clockwise from the top.
 * @property {string[]} layers
 * @property {boolean} unitsDiffer
 * @property {Preset[]} presets
 * @property {{name: string, title: string, isClustering: boolean}[]} methods
 * @property {{name: string, finestLevel: number}[]} images
 * @property {boolean} startsWithCheck
 */

/**
 * @typedef {object} Contents
 * @property {number} mapVersion It changes whenever the model would.
 * @property {string} file
 * @property {string[]} notes
 * @property {LandClass[]} classes
 * @property {Roi[]} rois
 * @property {Method} method
 * @property {Record<string, number>} clusterClasses
 */
/** @typedef {Steps & Contents} Work */

/** @typedef {{id: number, color: string, share: number, mean: number[]}} Cluster */
/**
 * @typedef {object} Fit
 * @property {string} hint
 * @property {string[]} notes
 * @property {Record<string, number>} pixels
 * @property {number} enoughPixels
 * @property {Cluster[]} clusters
 */
/** @typedef {{classId: number, producers: number | null, users: number | null, hasOneRoi: boolean}} ClassAccuracy */
/** @typedef {{key: number, pixels: number, correct: number, takenFor: number | null}} RoiScore */
/** @typedef {{classId: number, mean: number[], deviation: number[]}} Signature */
/** @typedef {{accuracy: {overall: number, classes: ClassAccuracy[]} | null, rois: RoiScore[], signatures: Signature[]}} Review */
/** @typedef {{pixels: number, cols: number[], rows: number[], wrong: boolean[], mean: number[] | null}} RoiPixels */
/** @typedef {{col: number, row: number, reason: string}} Suggestion */
/** @typedef {{place: Place | null, lonLat: Place | null, values: number[] | null}} Pixel */

/**
 * @typedef {object} Points
 * @property {string | null} map
 * @property {string} file
 * @property {{name: string, color: string}[]} classes
 * @property {string | null} other The label for none of the classes, unless that is a class.
 * @property {string} cannotTell
 * @property {Place[]} points
 * @property {(string | null)[]} labels
 */
/** @typedef {Steps & Points} Sample */

export {};
