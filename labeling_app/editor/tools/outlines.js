/** Tools that fill a drawn outline. */
/** @import {Point} from "../types.js" */
import { EMPTY } from "../mask/runs.js";
import { polygon } from "../mask/shapes.js";
import { strokeCased, trace } from "./marks.js";
import { Tool } from "./tool.js";

const HANDLE_RADIUS = 7; // On screen.

class Outline extends Tool {
  /** @type {Point[]} */
  corners = [];

  finish() {
    const { corners } = this;
    this.cancel();
    if (corners.length >= 3) this.paint(polygon(this.bench.painting, corners));
    this.bench.painting.commit();
    return corners.length > 0;
  }

  cancel() {
    this.corners = [];
  }
}

export class Lasso extends Outline {
  press(point, modifiers) {
    super.press(point, modifiers);
    this.corners = [point];
  }

  drag(point) {
    this.corners.push(point);
  }

  release() {
    this.finish();
  }

  abandon() {
    this.cancel();
  }

  draw(context) {
    if (!this.corners.length) return;
    trace(context, this.bench.viewport, this.corners);
    context.fillStyle = "#fff3";
    context.fill();
    strokeCased(context);
  }
}

export class Polygon extends Outline {
  #erasing = false;
  #closing = false;

  get isHalfDone() {
    return this.corners.length > 0;
  }

  /** A click on the first or the last corner closes it, so a double click does. Shift always adds a corner. */
  press(point, { erase, shift }) {
    if (!this.corners.length) this.#erasing = erase;
    this.#closing = !shift && this.#closes(point);
    if (!this.#closing) this.corners.push(point);
  }

  drag(point) {
    if (!this.#closing && this.corners.length) this.corners[this.corners.length - 1] = point;
  }

  release() {
    if (this.#closing) this.finish();
  }

  abandon() {
    if (!this.#closing) this.corners.pop();
  }

  finish() {
    this.value = this.#erasing ? EMPTY : this.bench.settings.value;
    return super.finish();
  }

  undo() {
    return Boolean(this.corners.pop());
  }

  draw(context, pointer) {
    const { corners } = this;
    const { viewport } = this.bench;
    if (!corners.length) return;
    const closes = pointer && this.#closes(pointer);
    trace(context, viewport, pointer ? [...corners, closes ? corners[0] : pointer] : corners);
    context.fillStyle = "#fff3";
    context.fill();
    strokeCased(context);
    corners.forEach((corner, i) => {
      const { x, y } = viewport.toScreen(corner);
      context.beginPath();
      context.arc(x, y, i ? 2 : closes ? HANDLE_RADIUS : 4, 0, 2 * Math.PI);
      strokeCased(context);
    });
  }

  /** @param {Point} point */
  #closes(point) {
    const near = (/** @type {Point} */ { x, y }) =>
      Math.hypot(x - point.x, y - point.y) * this.bench.viewport.scale <= HANDLE_RADIUS;
    return this.corners.length >= 3 && (near(this.corners[0]) || near(this.corners.at(-1)));
  }
}
