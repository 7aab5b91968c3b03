/**
 * What a tool works with.
 * @typedef {object} Workbench
 * @property {Painting} painting
 * @property {ClickGrid} [grid] Smart click is offered only with one.
 * @property {Viewport} viewport
 * @property {Record<string, any>} settings
 * @property {() => Uint8ClampedArray} colours The image, as RGBA.
 * @property {(method: string, route: string, content?: object) => Promise<any>} ask One of the tile's server routes.
 * @property {(segments: Int32Array | null) => void} showSegments
 * @property {(text: string) => void} say Tells the person what the tool is doing; "" for nothing.
 * @property {(value: number) => string} colourOf A class's colour, for CSS.
 */
/** @import {Point} from "../types.js" */
/** @import {ClickGrid} from "../mask/click_grid.js" */
/** @import {Painting} from "../mask/painting.js" */
/** @import {Shape} from "../mask/shapes.js" */
/** @import {Modifiers} from "../view/gestures.js" */
/** @import {Viewport} from "../view/viewport.js" */
import { EMPTY } from "../mask/runs.js";

/** A tool that does nothing. One is made for each tile and each choice of tool. Points are in tile pixels. */
export class Tool {
  /** The class being painted, fixed at the press. */
  value = EMPTY;

  /** @param {Workbench} bench */
  constructor(bench) {
    this.bench = bench;
  }

  /** Whether it is about to change the mask by itself. */
  get busy() {
    return false;
  }

  /** Whether it waits to be told that a shape is finished. */
  get isHalfDone() {
    return false;
  }

  /** @param {Point} point @param {Modifiers} modifiers */
  press(point, modifiers) {
    this.value = modifiers.erase ? EMPTY : this.bench.settings.value;
  }

  /** @param {Point} point */
  drag(point) {}

  release() {
    this.bench.painting.commit();
  }

  /** Takes back the press in progress. */
  abandon() {
    this.bench.painting.revert();
  }

  /** Completes what is half drawn. @returns {boolean} Whether there was anything. */
  finish() {
    return false;
  }

  /** Drops what is half drawn. */
  cancel() {}

  /** Takes back the last part of what is half drawn. @returns {boolean} Whether there was one. */
  undo() {
    return false;
  }

  /** The tool is put down. */
  leave() {
    this.finish();
  }

  settingsChanged() {}

  /** @param {CanvasRenderingContext2D} context @param {Point | null} pointer */
  draw(context, pointer) {}

  /** @param {Shape} shape */
  paint(shape) {
    this.bench.painting.paint(shape, this.value, this.bench.settings.protect);
  }
}
