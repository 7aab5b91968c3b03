/** A mask in which each disputed region can be kept or dropped. No DOM. */
/** @import {Point} from "../types.js" */
/** @import {Review} from "./types.js" */
import { decode } from "../mask/runs.js";

export class RegionEdit {
  /** @type {Map<number, number[]>} The pixels of each region. */
  #pixels = new Map();
  #labels;
  #start;
  #kept;
  #dropped;

  /** @param {Review} review */
  constructor({ width, height, final, consensus, dispute }) {
    const mask = (runs) => decode(runs, new Uint8Array(width * height));
    this.width = width;
    this.height = height;
    this.#start = mask(final ?? consensus);
    this.values = this.#start.slice();
    this.#labels = new Int32Array(width * height);
    if (!dispute) return;
    this.#kept = mask(dispute.kept);
    this.#dropped = mask(dispute.dropped);
    decode(dispute.regions, this.#labels).forEach((region, pixel) => {
      if (region && !this.#pixels.has(region)) this.#pixels.set(region, []);
      if (region) this.#pixels.get(region).push(pixel);
    });
  }

  get regionCount() {
    return this.#pixels.size;
  }

  get changed() {
    return [...this.#pixels.values()].some((pixels) =>
      pixels.some((pixel) => this.values[pixel] !== this.#start[pixel]),
    );
  }

  /** The nearest region, or 0: fragments are too small to hit exactly. @param {Point} point @param {number} reach */
  regionNear({ x, y }, reach) {
    let [nearest, least] = [0, Infinity];
    for (let row = Math.max(0, Math.floor(y - reach)); row <= Math.min(this.height - 1, y + reach); row++) {
      for (
        let column = Math.max(0, Math.floor(x - reach));
        column <= Math.min(this.width - 1, x + reach);
        column++
      ) {
        const [region, distance] = [
          this.#labels[row * this.width + column],
          Math.hypot(column + 0.5 - x, row + 0.5 - y),
        ];
        if (region && distance < least) [nearest, least] = [region, distance];
      }
    }
    return nearest;
  }

  /** @param {number} region */
  pixelsOf(region) {
    return this.#pixels.get(region) ?? [];
  }

  /** @param {number} region */
  isKept(region) {
    return this.pixelsOf(region).some((pixel) => this.values[pixel] > this.#dropped[pixel]);
  }

  /** @param {number} region */
  toggle(region) {
    const source = this.isKept(region) ? this.#dropped : this.#kept;
    for (const pixel of this.pixelsOf(region)) this.values[pixel] = source[pixel];
  }

  reset() {
    this.values.set(this.#start);
  }
}
