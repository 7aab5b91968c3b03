/** Undo and redo over packed masks. */

// In characters, so about 40 MB: thousands of ordinary steps, or twenty of a checkerboard.
const BUDGET = 20_000_000;

/** @template State */
export class History {
  #states;
  #index = 0;
  #forgotten = 0;

  /** @param {State} first @param {(state: State) => number} [sizeOf] */
  constructor(first, sizeOf = (state) => state.length) {
    this.#states = [first];
    this.sizeOf = sizeOf;
  }

  get current() {
    return this.#states[this.#index];
  }

  /** Steps taken since the start, less those undone. */
  get depth() {
    return this.#forgotten + this.#index;
  }

  get canUndo() {
    return this.#index > 0;
  }

  get canRedo() {
    return this.#index < this.#states.length - 1;
  }

  /** Changes the current step without making another. @param {State} state */
  amend(state) {
    this.#states[this.#index] = state;
  }

  /** @param {State} state */
  push(state) {
    this.#states.splice(++this.#index, Infinity, state);
    let size = this.#states.reduce((sum, kept) => sum + this.sizeOf(kept), 0);
    while (size > BUDGET && this.#index > 1) {
      size -= this.sizeOf(this.#states.shift());
      this.#index--;
      this.#forgotten++;
    }
  }

  undo() {
    if (this.canUndo) this.#index--;
  }

  redo() {
    if (this.canRedo) this.#index++;
  }
}
