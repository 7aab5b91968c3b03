/** Tools that paint under a round cursor. */
/** @import {Point} from "../types.js" */
import { like } from "../mask/likeness.js";
import { EMPTY } from "../mask/runs.js";
import { indexAt, only, sweep, widened } from "../mask/shapes.js";
import { drawBrush } from "./marks.js";
import { Tool } from "./tool.js";

export class Brush extends Tool {
  /** @type {Point | null} */
  last = null;

  get diameter() {
    return this.bench.settings.size;
  }

  /** With Shift, a straight line from the end of the last stroke. */
  press(point, modifiers) {
    super.press(point, modifiers);
    this.last = (modifiers.shift && this.last) || point;
    this.drag(point);
  }

  drag(point) {
    this.paint(sweep(this.bench.painting, this.last, point, this.diameter));
    this.last = point;
  }

  draw(context, pointer) {
    if (pointer) drawBrush(context, this.bench.viewport, pointer, this.diameter);
  }
}

export class Eraser extends Brush {
  paint(shape) {
    this.bench.painting.paint(shape, EMPTY);
  }
}

/**
 * Takes only pixels like the one under its centre at the press; with Shift, like the one under it now.
 * Set to `unlike`, it is pressed on the ground and takes all else: pieces of every colour in one sweep.
 */
export class SmartBrush extends Brush {
  /** @type {((index: number) => boolean) | null} */
  #alike = null;
  #following = false;
  #taken = new Uint8Array(0);

  get diameter() {
    return this.bench.settings.reach;
  }

  press(point, modifiers) {
    this.#alike = null;
    this.#following = modifiers.shift;
    this.#taken = new Uint8Array(this.bench.painting.values.length);
    super.press(point, { ...modifiers, shift: false });
  }

  drag(point) {
    const { painting, colours, settings } = this.bench;
    const centre = indexAt(painting, point);
    if (centre >= 0 && (this.#following || !this.#alike))
      this.#alike = like(colours(), centre, settings.tolerance);
    super.drag(point);
  }

  paint(shape) {
    const { painting, settings } = this.bench;
    const alike = this.#alike;
    if (!alike) return;
    const wanted = (index) => painting.blank[index] === EMPTY && alike(index) !== settings.unlike;
    super.paint(widened(painting, only(shape, wanted), settings.margin, this.#taken));
  }
}
