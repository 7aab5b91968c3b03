/** Click or drag over patches of like colour, which the server cuts the tile into. */
/** @import {Point} from "../types.js" */
import { decode } from "../mask/runs.js";
import { connected, indexAt, sweep } from "../mask/shapes.js";
import { Tool } from "./tool.js";

export class Superpixels extends Tool {
  /** @type {Int32Array | null} */
  #labels = null;
  /** The coarseness last asked for; 0 for none. */
  #asked = 0;
  /** @type {Point} */
  #last = { x: 0, y: 0 };
  /** @type {Set<number>} Those taken by this stroke. */
  #taken = new Set();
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
      return say(`No superpixels. ${reply.message} Click the tile to try again.`);
    }
    this.#labels = decode(reply.runs, new Int32Array(painting.values.length));
    this.#highlight = null;
    showSegments(this.#labels);
    say("");
  }

  press(point, modifiers) {
    super.press(point, modifiers);
    this.settingsChanged();
    this.#taken.clear();
    this.#last = point;
    this.drag(point);
  }

  drag(point) {
    const line = sweep(this.bench.painting, this.#last, point, 1);
    this.#last = point;
    if (!this.#labels) return;
    line((index) => {
      if (this.#taken.has(this.#labels[index])) return;
      this.#taken.add(this.#labels[index]);
      this.paint(this.#patch(index));
    });
  }

  leave() {
    this.#asked = 0;
    this.bench.showSegments(null);
  }

  draw(context, pointer) {
    const { painting, viewport } = this.bench;
    const index = pointer && this.#labels ? indexAt(painting, pointer) : -1;
    if (index < 0) return;
    if (this.#highlight?.label !== this.#labels[index]) {
      this.#highlight = { label: this.#labels[index], path: this.#outline(index) };
    }
    context.translate(viewport.offset.x, viewport.offset.y);
    context.scale(viewport.scale, viewport.scale);
    context.fillStyle = "#fff6";
    context.fill(this.#highlight.path);
  }

  /** @param {number} seed */
  #patch(seed) {
    const labels = this.#labels;
    return connected(this.bench.painting, seed, (index) => labels[index] === labels[seed], true);
  }

  /** The patch as one rectangle for each of its runs. @param {number} seed */
  #outline(seed) {
    const labels = this.#labels;
    const { width } = this.bench.painting;
    const path = new Path2D();
    this.#patch(seed)((index) => {
      const x = index % width;
      if (x > 0 && labels[index - 1] === labels[seed]) return;
      let length = 1;
      while (x + length < width && labels[index + length] === labels[seed]) length++;
      path.rect(x, (index - x) / width, length, 1);
    });
    return path;
  }
}
