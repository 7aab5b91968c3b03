/**
 * A mask being edited. The classes live here; the canvas is only ever drawn from them.
 *
 * @typedef {{packed: string, byHand: string, clicks: Click[]}} Step
 */
/** @import {Box, Runs, Size} from "../types.js" */
/** @import {Click} from "./click_grid.js" */
/** @import {Shape} from "./shapes.js" */
import { History } from "./history.js";
import { EMPTY, NO_DATA, decode, encode, pack, unpack } from "./runs.js";

export class Painting {
  /** Called as pixels change. @type {(box: Box) => void} */
  onPixels = () => {};
  /** Called after each finished step, undo and redo. */
  onStep = () => {};
  /** The smart clicks that led here. @type {Click[]} */
  clicks = [];
  #unfinished = false;

  /**
   * @param {Size} size @param {Runs} blank @param {Runs} start
   * @param {Runs} [given] What the person was given to work on. Where `start` differs, it is their own work.
   */
  constructor({ width, height }, blank, start, given = blank) {
    this.width = width;
    this.height = height;
    this.blank = decode(blank, new Uint8Array(width * height));
    this.values = this.#withNoData(decode(start, new Uint8Array(width * height)));
    /** 1 where any tool but smart click has painted or erased. */
    this.byHand = new Uint8Array(width * height);
    if (start !== given) this.#markChanges(decode(given, new Uint8Array(width * height)));
    /** @type {History<Step>} */
    this.history = new History(this.#step(), ({ packed, byHand }) => packed.length + byHand.length);
  }

  /** The mask after the last finished step. */
  get packed() {
    return this.history.current.packed;
  }

  /**
   * Sets the pixels of `shape`, as part of a step that `commit` or `revert` ends.
   * @param {Shape} shape @param {number} value
   * @param {boolean} [protect] Paint only on empty pixels. It does not hold back erasing.
   */
  paint(shape, value, protect = false) {
    this.#set(shape, value, protect, 1);
  }

  /** As `paint`. @param {Shape} shape @param {number} value @param {boolean} protect @param {Click[]} clicks */
  paintByClick(shape, value, protect, clicks) {
    this.clicks = clicks;
    this.#set(shape, value, protect, 0);
  }

  /** @param {Shape} shape @param {number} value @param {boolean} protect @param {0 | 1} isByHand */
  #set(shape, value, protect, isByHand) {
    const { values, byHand, width } = this;
    const onlyEmpty = protect && value !== EMPTY;
    const box = { left: width, top: this.height, right: 0, bottom: 0 };
    shape((index) => {
      const old = values[index];
      if (old === NO_DATA || (onlyEmpty && old !== EMPTY)) return;
      byHand[index] = isByHand;
      if (old === value) return;
      values[index] = value;
      const y = (index / width) | 0;
      const x = index - y * width;
      if (x < box.left) box.left = x;
      if (x >= box.right) box.right = x + 1;
      if (y < box.top) box.top = y;
      if (y >= box.bottom) box.bottom = y + 1;
    });
    this.#unfinished = true;
    if (box.right > 0) this.onPixels(box);
  }

  commit() {
    if (!this.#unfinished) return;
    this.#unfinished = false;
    const step = this.#step();
    const isNew = step.packed !== this.packed || step.clicks !== this.history.current.clicks;
    if (!isNew) return this.history.amend(step);
    this.history.push(step);
    this.onStep();
  }

  revert() {
    if (this.#unfinished) this.#restore();
  }

  /**
   * Takes another mask, in one step.
   * @param {Uint8Array} values
   * @param {Uint8Array} [given] To begin anew, as the constructor does. Otherwise what changes is by hand.
   */
  replace(values, given) {
    const before = given ?? this.values.slice();
    if (given) this.byHand.fill(0);
    if (given && this.clicks.length) this.clicks = [];
    this.values.set(values);
    this.#withNoData(this.values);
    this.#markChanges(before);
    this.#unfinished = true;
    this.#allPixelsChanged();
    this.commit();
  }

  /** Takes up how this same mask came about, from before a reload. @param {Step} step */
  resume(step) {
    if (step.packed !== this.packed) return;
    this.history.amend(step);
    this.#restore();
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
    const { packed, byHand, clicks } = this.history.current;
    decode(unpack(packed), this.values);
    decode(unpack(byHand), this.byHand);
    this.clicks = clicks;
    this.#allPixelsChanged();
  }

  /** @returns {Step} */
  #step() {
    return { packed: pack(encode(this.values)), byHand: pack(encode(this.byHand)), clicks: this.clicks };
  }

  /** @param {Uint8Array} before */
  #markChanges(before) {
    const { values, byHand } = this;
    for (let i = 0; i < values.length; i++)
      if (values[i] !== before[i] && values[i] !== NO_DATA) byHand[i] = 1;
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
