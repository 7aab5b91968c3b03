/**
 * The smart click's grids, fetched with their tiles. Fires "change" when one arrives, or the reason for its lack does.
 *
 * @typedef {{grid: ClickGrid, lack?: undefined} | {grid?: undefined, lack: string}} Offer
 */
/** @import {Task} from "../types.js" */
import { ClickGrid } from "../mask/click_grid.js";

const KEPT = 6;
const TIMEOUT_MS = 60_000;
/** A tile is not held up for longer than this by its grid. */
const PATIENCE_MS = 1500;
const UNASKED = { lack: "Smart click is still loading for this tile." };
const UNREACHED = { missing: "Smart click has not reached this browser for this tile.", retry_seconds: 0 };

export class Grids extends EventTarget {
  /** By the image's address, which changes with the picture. @type {Map<string, {offer: Offer, askAt: number}>} */
  #kept = new Map();

  /** @param {string} base */
  constructor(base) {
    super();
    this.base = base;
  }

  /** @param {Task} task @returns {Offer} */
  offerFor(task) {
    return this.#kept.get(task.image)?.offer ?? UNASKED;
  }

  /** Call again every few seconds: it asks only while the grid is lacking. It never fails. @param {Task} task */
  async load(task) {
    if (task.stage === "vote") return;
    const entry = this.#kept.get(task.image) ?? { offer: UNASKED, askAt: 0 };
    this.#kept.delete(task.image);
    this.#kept.set(task.image, entry);
    if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value);
    if (performance.now() < entry.askAt) return;
    await Promise.race([this.#ask(task, entry), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  }

  /** @param {Task} task @param {{offer: Offer, askAt: number}} entry */
  async #ask(task, entry) {
    entry.askAt = Infinity;
    const reply = await fetch(this.base + task.click_grid, { signal: AbortSignal.timeout(TIMEOUT_MS) })
      .then((response) => response.json())
      .then((content) => (content.runs ? new ClickGrid(content) : content))
      .catch(() => null);
    if (reply instanceof ClickGrid) entry.offer = { grid: reply };
    else {
      const { missing, retry_seconds } = reply?.missing ? reply : UNREACHED;
      Object.assign(entry, { offer: { lack: missing }, askAt: performance.now() + 1000 * retry_seconds });
    }
    this.dispatchEvent(new Event("change"));
  }
}
