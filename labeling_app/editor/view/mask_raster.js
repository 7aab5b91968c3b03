/**
 * Draws a mask at the screen's own resolution, so that cells are sharp and outlines thin at any zoom.
 *
 * @typedef {object} MaskStyle
 * @property {Uint32Array} fill By class value, as little-endian RGBA.
 * @property {Uint32Array} hatch
 * @property {Uint32Array} edge
 * @property {number} line The width of outlines and hatching, in device pixels.
 */
/** @import {Box, DebrisClass, Size} from "../types.js" */

const HATCHED_CLASS = 2; // Piles differ by pattern too, for people who cannot rely on colour.
const HATCH_PERIOD = 8;
const GUIDE = rgba([0, 170, 255], 0.45); // Shows on sand as well as on grass.

/** @param {number[]} colour @param {number} alpha */
function rgba([red, green, blue], alpha) {
  return ((Math.round(255 * Math.min(1, alpha)) << 24) | (blue << 16) | (green << 8) | red) >>> 0;
}

/**
 * @param {DebrisClass[]} classes @param {{opacity: number, outline: boolean}} look @param {number} pixelRatio
 * @returns {MaskStyle}
 */
export function maskStyle(classes, { opacity, outline }, pixelRatio) {
  const [fill, hatch, edge] = [0, 0, 0].map(() => new Uint32Array(256));
  for (const { value, colour } of classes) {
    edge[value] = rgba(colour, outline ? 1 : opacity + 0.5);
    if (outline) continue;
    fill[value] = rgba(colour, opacity);
    const pale = colour.map((level) => (level + 255) >> 1);
    hatch[value] = value === HATCHED_CLASS ? rgba(pale, opacity * 2) : fill[value];
  }
  return { fill, hatch, edge, line: Math.max(1, Math.round(pixelRatio)) };
}

/** The tile pixel under each device pixel from `first` on, or -1 off the tile. */
function lookUp(/** @type {number} */ first, /** @type {number} */ count, { offset, scale, size, stride }) {
  const found = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    const cell = Math.floor((first + i + 0.5 - offset) / scale);
    found[i] = cell >= 0 && cell < size ? cell * stride : -1;
  }
  return found;
}

/**
 * Fills `box` of `target`.
 * @param {Size & {pixels: Uint32Array}} target
 * @param {Box} box In device pixels.
 * @param {Size & {values: Uint8Array, segments: Int32Array | null}} mask Borders of `segments` show as faint guides.
 * @param {{x: number, y: number, scale: number}} place Of the tile, in device pixels.
 * @param {MaskStyle} style
 */
export function rasterise(target, box, mask, place, { fill, hatch, edge, line }) {
  const { pixels } = target;
  const { values, segments } = mask;
  const [width, height] = [box.right - box.left, box.bottom - box.top];
  const { scale } = place;
  const columns = lookUp(box.left - line, width + 2 * line, {
    offset: place.x,
    scale,
    size: mask.width,
    stride: 1,
  });
  const rows = lookUp(box.top - line, height + 2 * line, {
    offset: place.y,
    scale,
    size: mask.height,
    stride: mask.width,
  });
  const period = HATCH_PERIOD * line;
  for (let y = 0; y < height; y++) {
    const start = (box.top + y) * target.width + box.left;
    pixels.fill(0, start, start + width);
    const above = rows[y];
    const row = rows[y + line];
    const below = rows[y + 2 * line];
    if (row < 0) continue;
    for (let x = 0; x < width; x++) {
      const column = columns[x + line];
      if (column < 0) continue;
      const value = values[row + column];
      const left = columns[x];
      if (edge[value] !== 0) {
        const right = columns[x + 2 * line];
        const inside =
          (left | right | above | below) >= 0 &&
          values[row + left] === value &&
          values[row + right] === value &&
          values[above + column] === value &&
          values[below + column] === value;
        if (!inside) pixels[start + x] = edge[value];
        else pixels[start + x] = (box.left + x + box.top + y) % period < line ? hatch[value] : fill[value];
      } else if (segments !== null && (left | above) >= 0) {
        const segment = segments[row + column];
        if (segments[row + left] !== segment || segments[above + column] !== segment)
          pixels[start + x] = GUIDE;
      }
    }
  }
}
