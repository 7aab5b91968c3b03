/** Counts the seconds that someone is at work, from their input alone. */

const LONGEST_PAUSE_MS = 10_000; // Time to look at a tile. Of a longer pause, only this much counts.
const AWAY_AFTER_MS = 5 * 60_000;

export class ActivityClock {
  #totalMs = 0;
  #running = true;
  #lastInput;

  /** @param {() => number} [now] In milliseconds. */
  constructor(now = () => performance.now()) {
    this.now = now;
    this.#lastInput = now();
  }

  get seconds() {
    const pause = this.#running ? Math.min(this.now() - this.#lastInput, LONGEST_PAUSE_MS) : 0;
    return (this.#totalMs + pause) / 1000;
  }

  get away() {
    return this.now() - this.#lastInput > AWAY_AFTER_MS;
  }

  input() {
    this.#totalMs = this.seconds * 1000;
    this.#lastInput = this.now();
    this.#running = true;
  }

  /** Stops counting until the next input. */
  pause() {
    this.#totalMs = this.seconds * 1000;
    this.#running = false;
  }
}

/** The share of a clock's time that went on one task. */
export class Stopwatch {
  #counted;
  /** @type {number | null} */
  #since = null;

  /** @param {ActivityClock} clock @param {number} [earlier] Seconds spent in earlier sittings. */
  constructor(clock, earlier = 0) {
    this.clock = clock;
    this.#counted = earlier;
    this.start();
  }

  get seconds() {
    const running = this.#since === null ? 0 : this.clock.seconds - this.#since;
    return Math.round((this.#counted + running) * 100) / 100;
  }

  start() {
    this.#since ??= this.clock.seconds;
  }

  stop() {
    this.#counted = this.seconds;
    this.#since = null;
  }
}
