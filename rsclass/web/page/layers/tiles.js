// A picture in tiles. Until a tile arrives, a coarser one or its last version stands in.

/** @import { Box, Stretch } from "../types.js" */
/** @import { Viewer } from "../viewer.js" */

import { tellOf } from "../alerts.js";
import { address, request } from "../api.js";

const SIDE = 256;
const MOST_KEPT = 700;
/** Browsers make six requests at once, and edits must not wait. */
const MOST_REQUESTS = 4;

/** @typedef {{level: number, col: number, row: number}} Tile At level l, a pixel spans 2^l of the grid's. */

/** @type {Map<string, ImageBitmap | null>} Least recently used first. Null is a tile that failed. */
const kept = new Map();
/** @type {Set<string>} */
const requested = new Set();
/** @type {Set<TileLayer>} */
const layers = new Set();

let tellOfPicture = () => {};
/** @type {Promise<void>} Settles once a view has had all its tiles. Other work waits for that, to leave it the cores. */
export const firstPicture = new Promise((resolve) => {
  tellOfPicture = resolve;
});

/** @param {string} url */
function keptTile(url) {
  const picture = kept.get(url);
  if (picture) {
    kept.delete(url);
    kept.set(url, picture);
  }
  return picture;
}

/** @param {string} url */
async function load(url) {
  requested.add(url);
  try {
    kept.set(url, await createImageBitmap(await (await request(url)).blob()));
  } catch (error) {
    kept.set(url, null);
    setTimeout(() => kept.get(url) || kept.delete(url), 5000);
    tellOf(error);
  } finally {
    requested.delete(url);
  }
  for (const old of [...kept.keys()].slice(0, -MOST_KEPT)) {
    kept.get(old)?.close();
    kept.delete(old);
  }
  for (const layer of layers) if (layer.missing.includes(url)) layer.viewer.redraw();
  loadMore();
}

/** What is on the screen comes before what may be next. */
function loadMore() {
  const wanted = [...layers].flatMap((layer) => layer.missing).concat([...layers].flatMap((layer) => layer.foreseen));
  for (const url of wanted) {
    if (requested.size >= MOST_REQUESTS) return;
    if (!kept.has(url) && !requested.has(url)) load(url);
  }
}

/**
 * @param {number[]} bands
 * @param {Stretch} stretch
 * @returns {(tile: Tile) => string}
 */
export function sceneTiles(bands, { low, high }) {
  const style = { bands, low: bands.map((band) => low[band]), high: bands.map((band) => high[band]) };
  return (tile) => address("tile", { ...tile, ...style });
}

/**
 * @param {Tile} tile
 * @returns {Box}
 */
function boxOf({ level, col, row }) {
  const span = SIDE * 2 ** level;
  return { left: col * span, top: row * span, right: (col + 1) * span, bottom: (row + 1) * span };
}

export class TileLayer {
  /** @type {string[]} */
  missing = [];
  /** @type {string[]} */
  foreseen = [];
  /** Called after each drawing that lacks no tile. */
  onComplete = () => {};
  /** @type {((tile: Tile) => string)[]} The source, and the one before it. */
  #sources = [];

  /**
   * @param {Viewer} viewer
   * @param {{width: number, height: number, finestLevel: number, topLevel: number}} pyramid
   */
  constructor(viewer, pyramid) {
    this.viewer = viewer;
    this.pyramid = pyramid;
    layers.add(this);
    viewer.layers.push((context) => this.#draw(context));
  }

  /** @param {(tile: Tile) => string} source */
  setSource(source) {
    this.#sources = [source, ...this.#sources.slice(0, 1)];
    this.viewer.redraw();
  }

  get level() {
    const wanted = Math.round(-Math.log2(this.viewer.scale * devicePixelRatio) + 0.1);
    return Math.min(Math.max(wanted, this.pyramid.finestLevel), this.pyramid.topLevel);
  }

  /**
   * From the middle outwards.
   * @param {Box} box
   */
  #tilesIn({ left, top, right, bottom }) {
    const level = this.level;
    const span = SIDE * 2 ** level;
    const tiles = [];
    for (let row = Math.max(0, Math.floor(top / span)); row * span < Math.min(bottom, this.pyramid.height); row++) {
      for (let col = Math.max(0, Math.floor(left / span)); col * span < Math.min(right, this.pyramid.width); col++) {
        tiles.push({ level, col, row });
      }
    }
    /** @param {Tile} tile */
    const remoteness = (tile) =>
      Math.hypot(tile.col + 0.5 - (left + right) / 2 / span, tile.row + 0.5 - (top + bottom) / 2 / span);
    return tiles.sort((first, second) => remoteness(first) - remoteness(second));
  }

  /**
   * Fetch, when nothing else is wanted, what views of this size would show around these places.
   * @param {import("../types.js").Place[]} places
   */
  foresee(places) {
    const [source] = this.#sources;
    if (!source) return;
    const [across, down] = [this.viewer.width, this.viewer.height].map((side) => side / 2 / this.viewer.scale);
    const boxes = places.map(([col, row]) => ({
      left: col - across,
      top: row - down,
      right: col + across,
      bottom: row + down,
    }));
    this.foreseen = boxes.flatMap((box) => this.#tilesIn(box)).map(source);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Tile} tile
   */
  #drawBest(context, tile) {
    for (let up = 0; tile.level + up <= this.pyramid.topLevel; up++) {
      const above = { level: tile.level + up, col: tile.col >> up, row: tile.row >> up };
      const picture = this.#sources.map((source) => keptTile(source(above))).find(Boolean);
      if (!picture) continue;
      const side = SIDE / 2 ** up;
      const [left, top] = [tile.col, tile.row].map((position) => (position % 2 ** up) * side);
      return this.viewer.paint(context, picture, boxOf(tile), { left, top, right: left + side, bottom: top + side });
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  #draw(context) {
    const [source] = this.#sources;
    if (!source) return;
    const tiles = this.#tilesIn(this.viewer.box);
    for (const tile of tiles) this.#drawBest(context, tile);
    this.missing = tiles.map(source).filter((url) => !kept.has(url));
    loadMore();
    if (this.missing.length) return;
    tellOfPicture();
    this.onComplete();
  }
}
