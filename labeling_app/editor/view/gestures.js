/**
 * Mouse, pen and touch on a tile view. Zooming and panning happen here; the rest goes to a hand.
 *
 * @typedef {{erase: boolean, shift: boolean}} Modifiers
 * @typedef {object} Hand Points are in tile pixels.
 * @property {() => boolean} draws False to make a plain drag pan.
 * @property {(point: Point, modifiers: Modifiers) => void} press
 * @property {(point: Point) => void} drag
 * @property {() => void} release
 * @property {() => void} abandon The press turned out to be the start of a pinch.
 * @property {(point: Point | null) => void} hover
 */
/** @import {Point} from "../types.js" */
/** @import {TileView} from "./tile_view.js" */

const MIDDLE_BUTTON = 1;
const ERASING_BUTTONS = [2, 5]; // The right button, and the back end of a pen.
const WHEEL_STEP = { pixels: 0.002, pinch: 0.01, lines: 0.06 };
const PINCH_WITHIN_MS = 300;
const PALM_MS = 2000;

export class Gestures {
  /** @type {{id: number, type: string, since: number} | null} */
  #drawing = null;
  /** @type {Map<number, Point>} The pointers that move the view. */
  #moving = new Map();
  /** @type {Point} */
  #lastDrawn = { x: 0, y: 0 };
  #penSeen = -Infinity;

  /** @param {TileView} view @param {Hand} [hand] */
  constructor(view, hand) {
    this.view = view;
    this.hand = hand;
    const { element } = view;
    element.addEventListener("pointerdown", (event) => this.#down(event));
    element.addEventListener("pointermove", (event) => this.#move(event));
    element.addEventListener("pointerup", (event) => this.#up(event));
    element.addEventListener("pointercancel", (event) => this.#up(event));
    element.addEventListener("pointerleave", () => hand?.hover(null));
    element.addEventListener("contextmenu", (event) => event.preventDefault());
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  get isDrawing() {
    return Boolean(this.#drawing);
  }

  /** Ends a stroke although the pointer is still down. */
  endStroke() {
    if (!this.#drawing) return;
    this.#drawing = null;
    this.hand.release();
  }

  /** Takes back the stroke under way. @returns {boolean} Whether there was one. */
  abandonStroke() {
    if (!this.#drawing) return false;
    this.#drawing = null;
    this.hand.abandon();
    return true;
  }

  /** @param {MouseEvent} event @returns {Point} */
  #locate({ clientX, clientY }) {
    const { left, top } = this.view.element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const touch = event.pointerType === "touch";
    if (this.#drawing?.type === "touch") this.#interruptFinger(event);
    if (this.#drawing) return;
    this.view.element.setPointerCapture(event.pointerId);
    if (event.pointerType === "pen") this.#moving.clear();
    if (event.button === MIDDLE_BUTTON) event.preventDefault();
    const point = this.#locate(event);
    const besidePen = touch && event.timeStamp - this.#penSeen < PALM_MS;
    if (!this.hand?.draws() || event.button === MIDDLE_BUTTON || this.#moving.size || besidePen) {
      this.#moving.set(event.pointerId, point);
      return;
    }
    this.#drawing = { id: event.pointerId, type: event.pointerType, since: event.timeStamp };
    this.#lastDrawn = point;
    const modifiers = { erase: ERASING_BUTTONS.includes(event.button), shift: event.shiftKey };
    this.hand.hover(this.view.viewport.toTile(point));
    this.hand.press(this.view.viewport.toTile(point), modifiers);
  }

  /** A finger joined at once by another was a pinch, and one joined by a pen a palm. @param {PointerEvent} event */
  #interruptFinger(event) {
    const { id, since } = this.#drawing;
    this.#drawing = null;
    if (event.pointerType === "pen" || event.timeStamp - since < PINCH_WITHIN_MS) this.hand.abandon();
    else this.hand.release();
    this.#moving.set(id, this.#lastDrawn);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    if (event.pointerType === "pen") this.#penSeen = event.timeStamp;
    const point = this.#locate(event);
    if (this.#moving.has(event.pointerId)) this.#moveView(event.pointerId, point);
    if (this.#drawing?.id === event.pointerId) {
      // Browsers deliver one move a frame; the ones in between keep a quick curve round. HTTPS and localhost only.
      const between = event.getCoalescedEvents?.().slice(0, -1) ?? [];
      for (const step of [...between, event]) this.hand.drag(this.view.viewport.toTile(this.#locate(step)));
      this.#lastDrawn = point;
    }
    this.hand?.hover(this.view.viewport.toTile(point));
  }

  /** @param {number} id @param {Point} to */
  #moveView(id, to) {
    const from = this.#moving.get(id);
    this.#moving.set(id, to);
    const other = [...this.#moving].find(([otherId]) => otherId !== id)?.[1];
    this.view.move((viewport) => {
      const share = other ? 0.5 : 1;
      viewport.pan((to.x - from.x) * share, (to.y - from.y) * share);
      if (!other) return;
      const span = (/** @type {Point} */ { x, y }) => Math.max(1, Math.hypot(x - other.x, y - other.y));
      viewport.zoom(span(to) / span(from), { x: (to.x + other.x) / 2, y: (to.y + other.y) / 2 });
    });
  }

  /** @param {PointerEvent} event */
  #up(event) {
    this.#moving.delete(event.pointerId);
    if (this.#drawing?.id === event.pointerId) this.endStroke();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const point = this.#locate(event);
    const step = event.deltaMode ? WHEEL_STEP.lines : event.ctrlKey ? WHEEL_STEP.pinch : WHEEL_STEP.pixels;
    this.view.move((viewport) => viewport.zoom(Math.exp(-event.deltaY * step), point));
    this.hand?.hover(this.view.viewport.toTile(point));
  }
}
