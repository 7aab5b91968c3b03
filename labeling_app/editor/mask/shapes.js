/**
 * Geometry to pixels. A pixel belongs to a shape when its centre does, so nothing is ever blended.
 * @typedef {(visit: (index: number) => void) => void} Shape
 */
/** @import {Point, Size} from "../types.js" */

/**
 * Where a brush really sits: odd ones on a pixel's centre, even ones on a corner, so that a dab has one form.
 * @param {Point} point @param {number} diameter @returns {Point}
 */
export function brushCentre({ x, y }, diameter) {
  if (diameter % 2) return { x: Math.floor(x) + 0.5, y: Math.floor(y) + 0.5 };
  return { x: Math.round(x), y: Math.round(y) };
}

/**
 * What a round brush covers on its way between two points.
 * @param {Size} size @param {Point} from @param {Point} to @param {number} diameter @returns {Shape}
 */
export function sweep({ width, height }, from, to, diameter) {
  const a = brushCentre(from, diameter);
  const b = brushCentre(to, diameter);
  const radius = diameter / 2;
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const squaredLength = dx * dx + dy * dy || 1;
  const left = Math.max(0, Math.floor(Math.min(a.x, b.x) - radius));
  const right = Math.min(width, Math.ceil(Math.max(a.x, b.x) + radius));
  const top = Math.max(0, Math.floor(Math.min(a.y, b.y) - radius));
  const bottom = Math.min(height, Math.ceil(Math.max(a.y, b.y) + radius));
  return (visit) => {
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const px = x + 0.5 - a.x;
        const py = y + 0.5 - a.y;
        const along = Math.max(0, Math.min(1, (px * dx + py * dy) / squaredLength));
        const offX = px - along * dx;
        const offY = py - along * dy;
        if (offX * offX + offY * offY <= radius * radius) visit(y * width + x);
      }
    }
  };
}

/**
 * The inside of a closed path, by the non-zero rule: a lasso that overshoots its start leaves no hole.
 * @param {Size} size @param {Point[]} corners @returns {Shape}
 */
export function polygon({ width, height }, corners) {
  return (visit) => {
    /** @type {{x: number, turn: number}[][]} */
    const rows = Array.from({ length: height }, () => []);
    corners.forEach((a, i) => {
      const b = corners[(i + 1) % corners.length];
      const end = Math.min(height, Math.ceil(Math.max(a.y, b.y) - 0.5));
      for (let y = Math.max(0, Math.ceil(Math.min(a.y, b.y) - 0.5)); y < end; y++) {
        rows[y].push({ x: a.x + ((y + 0.5 - a.y) * (b.x - a.x)) / (b.y - a.y), turn: Math.sign(b.y - a.y) });
      }
    });
    rows.forEach((crossings, y) => {
      crossings.sort((a, b) => a.x - b.x);
      let winding = 0;
      crossings.forEach((crossing, i) => {
        winding += crossing.turn;
        if (winding === 0) return;
        const end = Math.min(width, Math.ceil(crossings[i + 1].x - 0.5));
        for (let x = Math.max(0, Math.ceil(crossing.x - 0.5)); x < end; x++) visit(y * width + x);
      });
    });
  };
}

/** @param {Size} size @returns {Shape} */
export function everything({ width, height }) {
  return (visit) => {
    for (let index = 0; index < width * height; index++) visit(index);
  };
}

/** @param {Shape} shape @param {(index: number) => boolean} test @returns {Shape} */
export function only(shape, test) {
  return (visit) => shape((index) => test(index) && visit(index));
}

/**
 * `shape`, widened by `margin` pixels all round.
 * @param {Size} size @param {Shape} shape @param {number} margin
 * @param {Uint8Array} [done] Pixels widened before. A stroke keeps it, so that each move costs only what is new.
 * @returns {Shape}
 */
export function widened({ width, height }, shape, margin, done = new Uint8Array(width * height)) {
  if (!margin) return shape;
  return (visit) => {
    const fresh = [];
    shape((index) => {
      if (!done[index]) fresh.push(index);
      done[index] = 1;
    });
    for (const index of fresh) {
      const x = index % width;
      const y = (index - x) / width;
      const inner =
        x > 0 &&
        x < width - 1 &&
        done[index - 1] &&
        done[index + 1] &&
        done[index - width] &&
        done[index + width];
      const reach = inner ? 0 : margin;
      for (let row = Math.max(0, y - reach); row <= Math.min(height - 1, y + reach); row++) {
        const half = Math.floor(Math.sqrt(reach * reach - (row - y) ** 2));
        const last = Math.min(width - 1, x + half);
        for (let column = Math.max(0, x - half); column <= last; column++) visit(row * width + column);
      }
    }
  };
}

/**
 * The pixels that pass `test` and hang together with `seed`.
 * @param {Size} size @param {number} seed @param {(index: number) => boolean} test
 * @param {boolean} diagonal Whether touching at a corner counts.
 * @returns {Shape}
 */
export function connected({ width, height }, seed, test, diagonal) {
  return (visit) => {
    const seen = new Uint8Array(width * height);
    const waiting = [];
    const reach = (/** @type {number} */ index) => {
      if (index < 0 || index >= seen.length || seen[index]) return;
      seen[index] = 1;
      if (test(index)) waiting.push(index);
    };
    const reachColumn = (/** @type {number} */ index, /** @type {boolean} */ tall) => {
      reach(index);
      if (!tall) return;
      reach(index - width);
      reach(index + width);
    };
    reach(seed);
    while (waiting.length) {
      const index = waiting.pop();
      const x = index % width;
      reachColumn(index, true);
      if (x > 0) reachColumn(index - 1, diagonal);
      if (x < width - 1) reachColumn(index + 1, diagonal);
      visit(index);
    }
  };
}

/** The index of the pixel under `point`, or -1 off the tile. @param {Size} size @param {Point} point */
export function indexAt({ width, height }, { x, y }) {
  return x >= 0 && y >= 0 && x < width && y < height ? Math.floor(y) * width + Math.floor(x) : -1;
}
