/** A mask being edited. The classes live here; the canvas is only ever drawn from them. */
/** @import {Box, Runs, Size} from "../types.js" */
/** @import {Shape} from "./shapes.js" */
import { History } from "./history.js";
import { EMPTY, NO_DATA, decode, encode, pack, unpack } from "./runs.js";

export class Painting {
  /** Called as pixels change. @type {(box: Box) => void} */
  onPixels = () => {};
  /** Called after each finished step, undo and redo. */
  onStep = () => {};
  #unfinished = false;

  /** @param {Size} size @param {Runs} blank @param {Runs} start */
  constructor({ width, height }, blank, start) {
    this.width = width;
    this.height = height;
    this.blank = decode(blank, new Uint8Array(width * height));
    this.values = this.#withNoData(decode(start, new Uint8Array(width * height)));
    this.history = new History(pack(encode(this.values)));
  }

  /** The mask after the last finished step. */
  get packed() {
    return this.history.current;
  }

  /**
   * Sets the pixels of `shape`, as part of a step that `commit` or `revert` ends.
   * @param {Shape} shape @param {number} value
   * @param {boolean} [protect] Paint only on empty pixels. It does not hold back erasing.
   */
  paint(shape, value, protect = false) {
    const { values, width } = this;
    const onlyEmpty = protect && value !== EMPTY;
    const box = { left: width, top: this.height, right: 0, bottom: 0 };
    shape((index) => {
      const old = values[index];
      if (old === value || old === NO_DATA || (onlyEmpty && old !== EMPTY)) return;
      values[index] = value;
      const y = (index / width) | 0;
      const x = index - y * width;
      if (x < box.left) box.left = x;
      if (x >= box.right) box.right = x + 1;
      if (y < box.top) box.top = y;
      if (y >= box.bottom) box.bottom = y + 1;
    });
    if (box.right === 0) return;
    this.#unfinished = true;
    this.onPixels(box);
  }

  commit() {
    if (!this.#unfinished) return;
    this.#unfinished = false;
    const packed = pack(encode(this.values));
    if (packed === this.packed) return;
    this.history.push(packed);
    this.onStep();
  }

  revert() {
    if (this.#unfinished) this.#restore();
  }

  /** Takes another mask, in one step. @param {Uint8Array} values */
  replace(values) {
    this.values.set(values);
    this.#withNoData(this.values);
    this.#unfinished = true;
    this.#allPixelsChanged();
    this.commit();
  }

  undo() {
    if (!this.history.canUndo) return;
    this.history.undo();
    this.#restore();
    this.onStep();
  }

  redo() {
    if (!this.history.canRedo) return;
    this.history.redo();
    this.#restore();
    this.onStep();
  }

  #restore() {
    this.#unfinished = false;
    decode(unpack(this.packed), this.values);
    this.#allPixelsChanged();
  }

  #allPixelsChanged() {
    this.onPixels({ left: 0, top: 0, right: this.width, bottom: this.height });
  }

  /** @param {Uint8Array} values */
  #withNoData(values) {
    const { blank } = this;
    for (let i = 0; i < values.length; i++) {
      if (blank[i] === NO_DATA || values[i] === NO_DATA) values[i] = blank[i];
    }
    return values;
  }
}
