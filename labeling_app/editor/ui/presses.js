/**
 * A press acts on what the person saw. Whatever changes the screen says so here, and then:
 * - no answer is taken until there has been time to look;
 * - the second half of a double click or tap is dropped, whatever it would land on.
 * While another picture stands in for the tile's own, no click counts but those that move the view.
 */

const LOOK_MS = 300; // Nobody recognises what is in a picture sooner.
export const LONG_LOOK_MS = 600; // For a mask, or a page of tiles.
const DOUBLE_CLICK_MS = 500;
const SAME_SPOT = 24;
const VIEW_BUTTONS = ".corner.bottom-right";

export class Presses {
  /** When the last press began. A busy page handles it much later. */
  #pressedAt = 0;
  #seenFrom = 0;
  #timer = 0;
  /** @type {{at: number, x: number, y: number, moved: boolean} | null} The last press, if it was a pointer's. */
  #pointer = null;
  #dropping = false;
  #paused = false;
  /** Whether the pointer's last press lay partly in a pause, and whether the screen was replaced in this one. */
  #inPause = { pressed: false, replaced: false };

  /** @param {HTMLElement} root @param {() => number | undefined} lookMs That of the screen. @param {AbortSignal} signal */
  constructor(root, lookMs, signal) {
    this.root = root;
    this.lookMs = lookMs;
    addEventListener("keydown", (event) => this.#pressed(event, null), { capture: true, signal });
    root.addEventListener("pointerdown", (event) => this.#down(event), { capture: true });
    root.addEventListener("click", (event) => this.#click(event), { capture: true });
    root.addEventListener("dialog-opened", () => this.moved());
    root.addEventListener("dialog-closed", () => this.replaced());
  }

  /** Whether the press being handled may answer for what is on screen. */
  get mayAnswer() {
    return this.#pressedAt >= this.#seenFrom;
  }

  /** Something else may now lie under the pointer. */
  moved() {
    if (this.#pointer) this.#pointer.moved = true;
  }

  /** There is something new to look at. */
  replaced() {
    this.moved();
    this.#inPause.replaced = this.#paused;
    const looked = performance.now() + (this.lookMs() ?? LOOK_MS);
    this.#waitUntil(Math.max(looked, (this.#pointer?.at ?? 0) + DOUBLE_CLICK_MS));
  }

  /** @param {boolean} paused Whether the tile's own picture is out of sight. */
  pause(paused) {
    this.#paused = paused;
    if (paused) this.#inPause.pressed = true;
    else if (this.#inPause.replaced) this.replaced();
  }

  /** The person has worked on what is new, and so has seen it. */
  seen() {
    this.#waitUntil(0);
  }

  /** @param {number} moment */
  #waitUntil(moment) {
    this.#seenFrom = moment;
    const tell = () => {
      const left = moment - performance.now();
      this.root.querySelector(".panel footer")?.setAttribute("aria-disabled", left > 0);
      clearTimeout(this.#timer);
      if (left > 0) this.#timer = setTimeout(tell, left);
    };
    tell();
  }

  /** @param {Event} event @param {{at: number, x: number, y: number, moved: boolean} | null} pointer */
  #pressed(event, pointer) {
    this.#pressedAt = event.timeStamp;
    this.#pointer = pointer;
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const { timeStamp: at, clientX: x, clientY: y } = event;
    const first = this.#pointer;
    this.#inPause.pressed = this.#paused;
    this.#dropping =
      Boolean(first?.moved) &&
      at - first.at < DOUBLE_CLICK_MS &&
      Math.hypot(x - first.x, y - first.y) < SAME_SPOT;
    if (this.#dropping) drop(event);
    else this.#pressed(event, { at, x, y, moved: false });
  }

  /** @param {MouseEvent} event Its `detail` is 0 if it comes from a key or a screen reader. */
  #click(event) {
    const isPaused = this.#paused || (event.detail && this.#inPause.pressed);
    if (isPaused && !event.target.closest(VIEW_BUTTONS)) drop(event);
    else if (!event.detail) this.#pressedAt = event.timeStamp;
    else if (this.#dropping) drop(event);
  }
}

/** @param {Event} event */
function drop(event) {
  event.preventDefault();
  event.stopPropagation();
}
