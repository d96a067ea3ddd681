// A canvas that shows a grid of pixels at any place and scale. It knows nothing of scenes or maps.
// The rest of the page uses only the public members of Viewer and Camera.

/** @import { Box, Place } from "./types.js" */

import { contextOf, element } from "./dom.js";
import { followGestures } from "./gestures.js";

const LARGEST_SCALE = 96;

/** @typedef {(context: CanvasRenderingContext2D, viewer: Viewer) => void} Layer It draws in the screen's pixels. */

/** What a viewer looks at. Viewers that share one move together. */
export class Camera {
  /** @type {Place} */
  centre = [0, 0];
  /** The screen's pixels to one of the grid's. */
  scale = 1;
  leastScale = 0.001;
  /** @type {(() => void)[]} */
  #followers = [];

  /** @param {() => void} follower */
  onMove(follower) {
    this.#followers.push(follower);
  }

  /** @param {number} scale */
  allowed(scale) {
    return Math.min(Math.max(scale, this.leastScale), LARGEST_SCALE);
  }

  /**
   * @param {Place} centre
   * @param {number} scale
   */
  moveTo(centre, scale = this.scale) {
    this.centre = centre;
    this.scale = this.allowed(scale);
    for (const follower of this.#followers) follower();
  }
}

export class Viewer {
  width = 0;
  height = 0;
  /** @type {Layer[]} */
  layers = [];
  /** @type {import("./gestures.js").Tool} */
  tool = {};
  /** @type {(place: Place | null) => void} */
  onHover = () => {};
  #canvas = element("canvas");
  #frame = 0;

  /**
   * @param {HTMLElement} holder
   * @param {Camera} camera
   * @param {number} magnification Its scale as a multiple of the camera's.
   */
  constructor(holder, camera = new Camera(), magnification = 1) {
    this.holder = holder;
    this.camera = camera;
    this.magnification = magnification;
    holder.append(this.#canvas);
    camera.onMove(() => this.redraw());
    followGestures(this.#canvas, this);
    new ResizeObserver(() => this.measure()).observe(holder);
    this.measure();
  }

  measure() {
    const { clientWidth, clientHeight } = this.holder;
    if (!clientWidth || (clientWidth === this.width && clientHeight === this.height)) return;
    this.width = clientWidth;
    this.height = clientHeight;
    this.camera.moveTo(this.camera.centre);
  }

  get scale() {
    return this.camera.scale * this.magnification;
  }

  /** @returns {Box} */
  get box() {
    const [left, top] = this.toGrid([0, 0]);
    const [right, bottom] = this.toGrid([this.width, this.height]);
    return { left, top, right, bottom };
  }

  /**
   * @param {Place} place
   * @returns {Place}
   */
  toScreen([col, row]) {
    const [centreCol, centreRow] = this.camera.centre;
    return [this.width / 2 + (col - centreCol) * this.scale, this.height / 2 + (row - centreRow) * this.scale];
  }

  /**
   * @param {Place} spot
   * @returns {Place}
   */
  toGrid([x, y]) {
    const [centreCol, centreRow] = this.camera.centre;
    return [centreCol + (x - this.width / 2) / this.scale, centreRow + (y - this.height / 2) / this.scale];
  }

  /** @param {Place} shift In the screen's pixels. */
  pan([across, down]) {
    const [col, row] = this.camera.centre;
    this.camera.moveTo([col - across / this.scale, row - down / this.scale]);
  }

  /**
   * The place under `spot` stays there.
   * @param {number} factor
   * @param {Place} spot
   */
  zoom(factor, spot = [this.width / 2, this.height / 2]) {
    const [col, row] = this.toGrid(spot);
    const [centreCol, centreRow] = this.camera.centre;
    const scale = this.camera.allowed(this.camera.scale * factor);
    const shrinking = this.camera.scale / scale;
    this.camera.moveTo([col + (centreCol - col) * shrinking, row + (centreRow - row) * shrinking], scale);
  }

  /**
   * @param {Box} box
   * @param {number} share How much of the view it may fill.
   */
  fit({ left, top, right, bottom }, share, mostScale = LARGEST_SCALE) {
    const scale = share * Math.min(this.width / (right - left), this.height / (bottom - top));
    this.camera.moveTo([(left + right) / 2, (top + bottom) / 2], Math.min(scale, mostScale) / this.magnification);
  }

  /** @param {string} cursor */
  setCursor(cursor) {
    this.#canvas.style.cursor = cursor;
  }

  /**
   * Draw a picture, or the part `from` of it, over a box of the grid. Its edges fall between the device's pixels, so
   * that neighbours leave no seam, and enlarged pixels stay sharp.
   * @param {CanvasRenderingContext2D} context
   * @param {ImageBitmap | HTMLCanvasElement} picture
   * @param {Box} box
   * @param {Box} from
   */
  paint(context, picture, box, from = { left: 0, top: 0, right: picture.width, bottom: picture.height }) {
    /** @param {number} position */
    const snapped = (position) => Math.round(position * devicePixelRatio) / devicePixelRatio;
    const [left, top] = this.toScreen([box.left, box.top]).map(snapped);
    const [right, bottom] = this.toScreen([box.right, box.bottom]).map(snapped);
    const [width, height] = [from.right - from.left, from.bottom - from.top];
    context.imageSmoothingEnabled = (right - left) * devicePixelRatio < width;
    context.drawImage(picture, from.left, from.top, width, height, left, top, right - left, bottom - top);
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    if (!this.holder.clientWidth) return;
    const canvas = this.#canvas;
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = contextOf(canvas);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    for (const layer of this.layers) {
      context.save();
      layer(context, this);
      context.restore();
    }
  }
}
