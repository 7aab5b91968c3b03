/** Click or drag over patches of like colour, which the server cuts the tile into. */
/** @import {Point} from "../types.js" */
import { EMPTY } from "../mask/runs.js";
import { Patches } from "../mask/patches.js";
import { indexAt, sweep, widened } from "../mask/shapes.js";
import { Tool } from "./tool.js";

export class Superpixels extends Tool {
  /** @type {Patches | null} */
  #patches = null;
  /** The coarseness last asked for; 0 for none. */
  #asked = 0;
  /** @type {Point} */
  #last = { x: 0, y: 0 };
  /** @type {Set<number>} Those taken by this stroke. */
  #taken = new Set();
  #widened = new Uint8Array(0);
  /** @type {{label: number, path: Path2D} | null} */
  #highlight = null;

  constructor(bench) {
    super(bench);
    this.settingsChanged();
  }

  async settingsChanged() {
    const { settings, painting, ask, say, showSegments } = this.bench;
    const { coarseness } = settings;
    if (coarseness === this.#asked) return;
    this.#asked = coarseness;
    say("Finding superpixels…");
    const reply = await ask("GET", `superpixels?coarseness=${coarseness}`).catch((error) => error);
    if (coarseness !== this.#asked) return;
    if (reply instanceof Error) {
      this.#asked = 0;
      return say(`No superpixels. ${reply.message} Press on the tile to try again.`);
    }
    this.#patches = new Patches(reply.runs, painting.values.length);
    this.#highlight = null;
    showSegments(this.#patches.labels);
    say("");
  }

  press(point, modifiers) {
    super.press(point, modifiers);
    this.settingsChanged();
    this.#taken.clear();
    this.#widened = new Uint8Array(this.bench.painting.values.length);
    this.#last = point;
    this.drag(point);
  }

  drag(point) {
    const { painting, settings } = this.bench;
    const line = sweep(painting, this.#last, point, 1);
    this.#last = point;
    if (!this.#patches) return;
    line((index) => {
      const label = this.#patches.labels[index];
      if (this.#taken.has(label) || painting.blank[index] !== EMPTY) return;
      this.#taken.add(label);
      this.paint(widened(painting, this.#patches.shape(label), settings.margin, this.#widened));
    });
  }

  leave() {
    this.#asked = 0;
    this.bench.showSegments(null);
  }

  draw(context, pointer) {
    const { painting, viewport } = this.bench;
    const label = pointer && this.#patches?.labels[indexAt(painting, pointer)];
    if (!label) return;
    if (this.#highlight?.label !== label) this.#highlight = { label, path: this.#outline(label) };
    context.translate(viewport.offset.x, viewport.offset.y);
    context.scale(viewport.scale, viewport.scale);
    context.fillStyle = "#fff6";
    context.fill(this.#highlight.path);
  }

  /** @param {number} label */
  #outline(label) {
    const { width } = this.bench.painting;
    const path = new Path2D();
    for (let [start, end] of this.#patches.spans(label)) {
      for (let y = Math.floor(start / width); start < end; start = ++y * width) {
        path.rect(start - y * width, y, Math.min(end, (y + 1) * width) - start, 1);
      }
    }
    return path;
  }
}
