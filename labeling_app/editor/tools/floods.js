/** Tools that spread from one pixel. */
/** @import {Point} from "../types.js" */
import { like } from "../mask/likeness.js";
import { EMPTY, NO_DATA } from "../mask/runs.js";
import { connected, everything, indexAt, only, widened } from "../mask/shapes.js";
import { Tool } from "./tool.js";

const SCREEN_PIXELS_PER_LEVEL = 4;

/** Fills an area of one class. It does not pass corners, so a one-pixel outline holds it. */
export class Fill extends Tool {
  press(point, modifiers) {
    super.press(point, modifiers);
    const { painting } = this.bench;
    const seed = indexAt(painting, point);
    const old = painting.values[seed];
    if (seed >= 0) this.paint(connected(painting, seed, (index) => painting.values[index] === old, false));
  }
}

/** Changes the class of a whole painted region, whatever mix it was. */
export class Region extends Tool {
  press(point, modifiers) {
    super.press(point, modifiers);
    const { painting } = this.bench;
    const painted = (index) => painting.values[index] !== EMPTY && painting.values[index] !== NO_DATA;
    painting.paint(connected(painting, indexAt(painting, point), painted, true), this.value);
  }
}

/** Takes the pixels of one colour that touch the click; with Shift, all on the tile. Dragging sideways tunes it. */
export class Wand extends Tool {
  /** @type {Point} */
  #start = { x: -1, y: -1 };
  #everywhere = false;
  #tolerance = -1;

  press(point, modifiers) {
    super.press(point, modifiers);
    this.#start = point;
    this.#everywhere = modifiers.shift;
    this.#tolerance = -1;
    this.drag(point);
  }

  drag(point) {
    const { painting, viewport, settings, colours } = this.bench;
    const seed = indexAt(painting, this.#start);
    const pulled = Math.trunc(((point.x - this.#start.x) * viewport.scale) / SCREEN_PIXELS_PER_LEVEL);
    const tolerance = Math.max(0, settings.tolerance + pulled);
    if (seed < 0 || tolerance === this.#tolerance) return;
    this.#tolerance = tolerance;
    const alike = like(colours(), seed, tolerance);
    painting.revert();
    const found = this.#everywhere
      ? only(everything(painting), alike)
      : connected(painting, seed, alike, true);
    this.paint(widened(painting, found, settings.margin));
    if (pulled) this.bench.say(`Tolerance ${tolerance}`);
  }

  release() {
    super.release();
    this.bench.say("");
  }
}
