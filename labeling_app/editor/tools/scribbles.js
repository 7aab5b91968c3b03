/** A few strokes of each class, which the server completes over the tile after every stroke. */
/** @import {Point} from "../types.js" */
import { EMPTY, NO_DATA, decode, encode } from "../mask/runs.js";
import { sweep } from "../mask/shapes.js";
import { drawBrush, strokeCased, trace } from "./marks.js";
import { Tool } from "./tool.js";

const UNMARKED = NO_DATA;
const SCREEN_WIDTH = 4; // Zooming in gives a finer scribble.

export class Scribbles extends Tool {
  /** @type {{value: number, points: Point[], diameter: number, depth: number}[]} `depth`: of the history before it. */
  #strokes = [];
  /** @type {Uint8Array | null} The mask before the first stroke: what was painted there stays. */
  #base = null;
  /** Counts changes to the strokes, so that a reply to earlier ones is dropped. */
  #edition = 0;
  #asking = false;
  #pressed = false;

  get busy() {
    return this.#asking && this.#strokes.length > 0;
  }

  get isHalfDone() {
    return this.#strokes.length > 0;
  }

  get #diameter() {
    return Math.max(1, Math.round(SCREEN_WIDTH / this.bench.viewport.scale));
  }

  press(point, modifiers) {
    super.press(point, modifiers);
    const { painting } = this.bench;
    if (!this.#strokes.length) this.#base = painting.values.slice();
    this.#strokes.push({
      value: this.value,
      points: [point],
      diameter: this.#diameter,
      depth: painting.history.depth,
    });
    this.#edition++;
    this.#pressed = true;
    this.drag(point);
  }

  /** The stroke itself is painted at once, so that it is saved whatever becomes of the request. */
  drag(point) {
    const { points, diameter } = this.#strokes.at(-1);
    this.paint(sweep(this.bench.painting, points.at(-1), point, diameter));
    points.push(point);
  }

  release() {
    super.release();
    this.#pressed = false;
    this.#complete();
  }

  abandon() {
    super.abandon();
    this.#pressed = false;
    this.#strokes.pop();
    this.#complete();
  }

  undo() {
    const stroke = this.#strokes.pop();
    if (!stroke) return false;
    this.#edition++;
    const { painting, say } = this.bench;
    while (painting.history.depth > stroke.depth && painting.history.canUndo) painting.undo();
    say("");
    return true;
  }

  /** The mask stays as it is. */
  finish() {
    const any = this.#strokes.length > 0;
    this.cancel();
    return any;
  }

  cancel() {
    this.#strokes = [];
    this.#edition++;
    this.bench.say("");
  }

  draw(context, pointer) {
    const { viewport, colourOf } = this.bench;
    for (const { value, points } of this.#strokes) {
      trace(context, viewport, points);
      context.setLineDash(value === EMPTY ? [5, 7] : []);
      strokeCased(context, colourOf(value), 3);
    }
    context.setLineDash([]);
    if (pointer) drawBrush(context, viewport, pointer, this.#diameter);
  }

  async #complete() {
    const { ask, say } = this.bench;
    if (this.#asking || this.#pressed || !this.#strokes.length) return;
    const marks = this.#marks();
    if (!marks.includes(EMPTY)) return say("Now scribble on what is not debris, with the class No debris.");
    if (!marks.some((mark) => mark !== EMPTY && mark !== UNMARKED)) return say("Now scribble on debris.");
    const edition = this.#edition;
    say("Completing…");
    this.#asking = true;
    const reply = await ask("POST", "scribbles", { runs: encode(marks) }).catch((error) => error);
    this.#asking = false;
    if (edition !== this.#edition) return this.#complete();
    if (reply instanceof Error) return say(`Not completed. ${reply.message} The next stroke tries again.`);
    this.#apply(decode(reply.runs, new Uint8Array(marks.length)), marks);
    say("");
  }

  #marks() {
    const { painting } = this.bench;
    const marks = new Uint8Array(painting.values.length).fill(UNMARKED);
    for (const { value, points, diameter } of this.#strokes) {
      const mark = (index) => painting.blank[index] !== NO_DATA && (marks[index] = value);
      points.forEach((point, i) => sweep(painting, points[i - 1] ?? point, point, diameter)(mark));
    }
    return marks;
  }

  /** @param {Uint8Array} completed @param {Uint8Array} marks */
  #apply(completed, marks) {
    const { painting, settings } = this.bench;
    this.#base.forEach((old, index) => {
      const overruled = marks[index] === EMPTY || (marks[index] !== UNMARKED && !settings.protect);
      if (old !== EMPTY && !overruled) completed[index] = old;
    });
    painting.replace(completed);
  }
}
