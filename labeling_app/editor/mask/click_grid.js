/**
 * How far a click carries: over the patches near it, and over those that the backbone finds alike.
 *
 * The mask as it stands gives each patch a leaning, for or against the clicked class. What the clicks say
 * beyond that is spread over the patches by kernel regression, and those that then lean for it are taken.
 *
 * @typedef {{index: number, value: number}} Click A pixel, and the class that it was said to be.
 */
/** @import {Runs, Size} from "../types.js" */
import { Patches } from "./patches.js";
import { EMPTY } from "./runs.js";

const DENSITIES = [1, 2];
// Distances are in shares of the tile's longer side.
const UNLIKENESS = 0.6;
const REACH = 0.96;
const NEIGHBOURHOOD = 0.07;
const LEANING = { own: 0.15, around: 0.5, least: 0.1 };
const SURENESS = { debris: 1.3, none: 1 };
const NOISE = 0.05;
/** Clicks on ground as alike as this are about one thing, and only the later counts. */
const SAME_GROUND = 0.9;
const CLICKS_WEIGHED = 40;

export class ClickGrid {
  /** @param {Size & {runs: Runs, features: number[][]}} grid */
  constructor({ width, height, runs, features }) {
    this.patches = new Patches(runs, width * height);
    this.features = features.map((feature) => {
      const length = Math.hypot(...feature) || 1;
      return Float32Array.from(feature, (part) => part / length);
    });
    const side = Math.max(width, height);
    const [xs, ys, sizes] = [0, 0, 0].map(() => new Float64Array(features.length));
    const { labels } = this.patches;
    for (let y = 0, index = 0; y < height; y++) {
      for (let x = 0; x < width; x++, index++) {
        xs[labels[index]] += x;
        ys[labels[index]] += y;
        sizes[labels[index]]++;
      }
    }
    [this.xs, this.ys] = [xs, ys].map((sums) => sums.map((sum, patch) => sum / sizes[patch] / side));
    this.neighbours = features.map((_, patch) => this.#neighboursOf(patch));
  }

  /**
   * Debris said of empty ground adds to the mask, said of the other density changes that, and no debris
   * erases.
   * @param {Uint8Array} values @param {Click[]} earlier @param {Click} click
   * @returns {{taken: Map<number, number>, from: number[], clicks: Click[]}} The patches with their new
   *   classes, the classes of the pixels that change there, and the clicks that hold from now on.
   */
  answer(values, earlier, click) {
    const patchOf = (/** @type {Click} */ { index }) => this.patches.labels[index];
    const clicked = patchOf(click);
    const holds = (/** @type {Click} */ one) =>
      values[one.index] === one.value && this.#likeness(patchOf(one), clicked) < SAME_GROUND;
    const clicks = [...earlier.filter(holds), click].slice(-CLICKS_WEIGHED);

    const other = DENSITIES.find((density) => density !== click.value);
    const adds = click.value !== EMPTY && values[click.index] !== other;
    const from = click.value === EMPTY ? DENSITIES : [adds ? EMPTY : other];
    const { own, around } = this.#shares(values);
    const favour = (/** @type {number[]} */ shares) =>
      2 * (adds ? 1 - shares[EMPTY] : shares[click.value]) - 1;
    const held = own.map((shares) => from.reduce((sum, value) => sum + shares[value], 0));
    const leanings = own.map((shares, patch) => {
      const leaning = LEANING.own * favour(shares) + LEANING.around * favour(around[patch]);
      // What could change always leans against it, or any click would wipe out every small piece and hole.
      return held[patch] ? -Math.max(LEANING.least, Math.abs(leaning)) : leaning;
    });

    const heard = clicks.filter(({ value }) => value === click.value || from.includes(value));
    const kernels = heard.map((one) => this.xs.map((_, patch) => this.#likeness(patchOf(one), patch)));
    const said = (/** @type {number} */ value) =>
      (value === click.value ? 1 : -1) * (value === EMPTY ? SURENESS.none : SURENESS.debris);
    const weights = solve(
      kernels.map((kernel, i) => heard.map((one, j) => kernel[patchOf(one)] + (i === j ? NOISE : 0))),
      heard.map((one) => said(one.value) - leanings[patchOf(one)]),
    );
    const taken = new Map();
    leanings.forEach((leaning, patch) => {
      if (weights.reduce((sum, weight, i) => sum + weight * kernels[i][patch], leaning) <= 0) return;
      // Or a click on scattered pieces would leave crumbs of its class along the edge of every pile.
      const joinsOther = adds && around[patch][other] > around[patch][click.value] + kernels.at(-1)[patch];
      taken.set(patch, joinsOther ? other : click.value);
    });
    taken.set(clicked, click.value);
    if (!adds) for (const patch of this.#slivers(held, taken)) taken.set(patch, click.value);
    return { taken, from, clicks };
  }

  /**
   * Where a region's edge cuts through a patch, the sliver goes the way of the region beside it.
   * @param {number[]} held Each patch's share of the regions. @param {Map<number, number>} taken
   */
  #slivers(held, taken) {
    const patches = [...held.keys()];
    const solid = patches.filter((patch) => held[patch] > 0.5);
    return patches.filter((patch) => {
      if (held[patch] === 0 || held[patch] > 0.5) return false;
      let [nearest, least] = [-1, NEIGHBOURHOOD ** 2];
      for (const other of solid) {
        const distance = this.#squaredDistance(patch, other);
        if (distance < least) [nearest, least] = [other, distance];
      }
      return taken.has(nearest);
    });
  }

  /** @param {number} one @param {number} other */
  #squaredDistance(one, other) {
    const dx = this.xs[one] - this.xs[other];
    const dy = this.ys[one] - this.ys[other];
    return dx * dx + dy * dy;
  }

  /** The kernel, from 0 to 1. @param {number} one @param {number} other */
  #likeness(one, other) {
    if (one === other) return 1;
    const [a, b] = [this.features[one], this.features[other]];
    let cosine = 0;
    for (let i = 0; i < a.length; i++) cosine += a[i] * b[i];
    return Math.exp((cosine - 1) / UNLIKENESS - this.#squaredDistance(one, other) / REACH ** 2);
  }

  /** Each class's share of each patch's imagery, and of that around it. @param {Uint8Array} values */
  #shares(values) {
    const { labels } = this.patches;
    const counts = new Int32Array(4 * this.xs.length); // The fourth takes no data.
    for (let start = 0, end = 0; start < values.length; start = end) {
      const label = labels[start];
      const value = values[start];
      while (end < values.length && labels[end] === label && values[end] === value) end++;
      counts[4 * label + (value & 3)] += end - start;
    }
    const own = this.neighbours.map((_, patch) => asShares(counts.subarray(4 * patch, 4 * patch + 3)));
    const around = this.neighbours.map(({ patches, weights }) => {
      const sums = [0, 0, 0];
      for (let i = 0; i < patches.length; i++)
        for (let value = 0; value < 3; value++) sums[value] += weights[i] * counts[4 * patches[i] + value];
      return asShares(sums);
    });
    return { own, around };
  }

  /** @param {number} patch */
  #neighboursOf(patch) {
    const [patches, weights] = [[], []];
    for (let other = 0; other < this.xs.length; other++) {
      const squared = this.#squaredDistance(patch, other) / NEIGHBOURHOOD ** 2;
      if (squared > 9) continue;
      patches.push(other);
      weights.push(Math.exp(-squared / 2));
    }
    return { patches, weights };
  }
}

/** @param {ArrayLike<number>} counts */
function asShares({ 0: none, 1: low, 2: high }) {
  const total = none + low + high;
  return total ? [none / total, low / total, high / total] : [1, 0, 0];
}

/**
 * Gauss-Jordan, which swaps no rows, as a kernel's matrix is positive definite.
 * @param {number[][]} matrix @param {number[]} sides
 */
function solve(matrix, sides) {
  const rows = matrix.map((row, i) => [...row, sides[i]]);
  rows.forEach((pivot, i) => {
    for (const row of rows) {
      if (row === pivot) continue;
      const factor = row[i] / pivot[i];
      pivot.forEach((part, j) => (row[j] -= factor * part));
    }
  });
  return rows.map((row, i) => row.at(-1) / row[i]);
}
