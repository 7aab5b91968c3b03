/** A tile cut into numbered patches, any of which can be had without searching the tile. */
/** @import {Runs} from "../types.js" */
/** @import {Shape} from "./shapes.js" */
import { decode } from "./runs.js";

export class Patches {
  /** @type {Map<number, [number, number][]>} */
  #spans = new Map();

  /** @param {Runs} runs Of labels. @param {number} pixelCount */
  constructor(runs, pixelCount) {
    this.labels = decode(runs, new Int32Array(pixelCount));
    for (let i = 0, start = 0; i < runs.length; start += runs[i + 1], i += 2) {
      if (!this.#spans.has(runs[i])) this.#spans.set(runs[i], []);
      this.#spans.get(runs[i]).push([start, start + runs[i + 1]]);
    }
  }

  /** The first index of each of a patch's runs, and the one after its last. @param {number} label */
  spans(label) {
    return this.#spans.get(label);
  }

  /** @param {number} label @returns {Shape} */
  shape(label) {
    return (visit) => {
      for (const [start, end] of this.spans(label))
        for (let index = start; index < end; index++) visit(index);
    };
  }
}
