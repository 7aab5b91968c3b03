/** Which part of a tile is on screen: screen = tile * scale + offset, in CSS pixels. */
/** @import {Point, Size} from "../types.js" */

const LARGEST_SCALE = 64;
const FIT_SHARE = 0.94; // Leaves a strip of the neighbours in view.
const ALWAYS_VISIBLE = 48;

export class Viewport {
  scale = 1;
  offset = { x: 0, y: 0 };
  screen = { width: 1, height: 1 };
  tile = { width: 1, height: 1 };
  #fitted = true;

  /** @param {Point} point @returns {Point} */
  toTile({ x, y }) {
    return { x: (x - this.offset.x) / this.scale, y: (y - this.offset.y) / this.scale };
  }

  /** @param {Point} point @returns {Point} */
  toScreen({ x, y }) {
    return { x: x * this.scale + this.offset.x, y: y * this.scale + this.offset.y };
  }

  get centre() {
    return { x: this.screen.width / 2, y: this.screen.height / 2 };
  }

  /** @param {Size} [tile] */
  fit({ width, height } = this.tile) {
    this.tile = { width, height };
    this.scale = this.#fittingScale();
    this.offset = {
      x: Math.round(this.centre.x - (width * this.scale) / 2),
      y: Math.round(this.centre.y - (height * this.scale) / 2),
    };
    this.#fitted = true;
  }

  /** A fitted tile stays fitted; otherwise the centre stays put. @param {Size} screen */
  resize(screen) {
    const before = this.centre;
    this.screen = screen;
    if (this.#fitted) this.fit();
    else this.pan(this.centre.x - before.x, this.centre.y - before.y);
  }

  /** @param {number} factor @param {Point} [anchor] The point on screen that does not move. */
  zoom(factor, anchor = this.centre) {
    const held = this.toTile(anchor);
    const fitting = this.#fittingScale();
    this.scale = Math.max(fitting / 3, Math.min(Math.max(LARGEST_SCALE, fitting), this.scale * factor));
    const moved = this.toScreen(held);
    this.pan(anchor.x - moved.x, anchor.y - moved.y);
  }

  /** The tile cannot be pushed out of sight. @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const limit = (/** @type {number} */ offset, /** @type {"width" | "height"} */ side) =>
      Math.max(
        ALWAYS_VISIBLE - this.tile[side] * this.scale,
        Math.min(this.screen[side] - ALWAYS_VISIBLE, offset),
      );
    this.offset = { x: limit(this.offset.x + dx, "width"), y: limit(this.offset.y + dy, "height") };
    this.#fitted = false;
  }

  #fittingScale() {
    return FIT_SHARE * Math.min(this.screen.width / this.tile.width, this.screen.height / this.tile.height);
  }
}

/**
 * The longest round distance that fits in `room` screen pixels.
 * @param {number} metersPerScreenPixel @param {number} room
 */
export function scaleBar(metersPerScreenPixel, room) {
  const most = metersPerScreenPixel * room;
  const decade = 10 ** Math.floor(Math.log10(most));
  const meters = decade * ([5, 2].find((step) => step * decade <= most) ?? 1);
  const label = meters < 1 ? `${Number((meters * 100).toPrecision(1))} cm` : `${meters} m`;
  return { label, length: meters / metersPerScreenPixel };
}
