/** The contact sheet: mark the tiles with debris, and send the page. */
/** @import {TaskQueue} from "../sync/queue.js" */
/** @import {Task} from "../types.js" */
/** @import {Workplace} from "./workplace.js" */
import { Stopwatch } from "../sync/clock.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { viewControls } from "../ui/view_controls.js";
import { Gestures } from "../view/gestures.js";
import { TileView } from "../view/tile_view.js";
import { QueueScreen } from "./queue_screen.js";

const COLUMNS = 4;
const ROWS = 3;
const THUMBNAIL = 384;
const DOUBLE_PRESS_MS = 600;
const MOVES = { left: -1, right: 1, up: -COLUMNS, down: COLUMNS };

export class SheetScreen extends QueueScreen {
  #grid = h("div.grid", { style: `--columns: ${COLUMNS}; --rows: ${ROWS}` });
  #name = h("span.chip");
  #summary = h("p.muted");
  /** @type {Set<number>} Tiles marked as debris; kept over a reload. */
  #marked;
  #focus = 0;
  #timer = 0;
  /** @type {Stopwatch | null} */
  #stopwatch = null;

  /** @param {Workplace} workplace @param {TaskQueue} queue */
  constructor(workplace, queue) {
    super(workplace, "sheet", queue, { shown: COLUMNS * ROWS, ahead: COLUMNS * ROWS });
    const { session, classes, settings, signal } = this.shell;
    this.#marked = new Set(session.preferences.get("marked"));
    this.view = new TileView(session.images, classes, signal);
    new Gestures(this.view);
    const controls = viewControls(this.view, settings);
    settings.watch(({ brightness, contrast }) => {
      this.#grid.style.setProperty("--adjustment", `brightness(${brightness}) contrast(${contrast})`);
    });
    const send = { label: "Send page", keys: ["enter"], run: () => this.#send() };
    const mark = { label: "Mark or unmark", keys: [" "], run: () => this.#toggle(this.#focus) };
    const moves = Object.entries(MOVES).map(([way, by]) => ({
      label: `Move ${way}`,
      keys: [`arrow${way}`],
      repeats: true,
      run: () => this.#focusOn(this.#focus + by),
    }));
    const looking = controls.commands.filter(({ keys }) => !keys[0].startsWith("arrow") && keys[0] !== "m");
    this.commands = {
      "Contact sheet": [mark, ...moves, send, this.back, this.skip, this.flag],
      View: looking,
    };
    this.sendButton = button(send, ".primary");

    const corners = [
      h("div.corner.top-left", {}, this.#name),
      h("div.corner.bottom-right", {}, h("div.bar", {}, ...controls.adjustButton), controls.zoomBar),
    ];
    const footer = h("footer", {}, this.#summary, h("div.row", {}, this.secondaryButtons, this.sendButton));
    this.element.append(
      this.#grid,
      h("aside.panel", {}, h("div.stage", {}, this.view.element, ...corners), footer),
    );
  }

  get focused() {
    return this.tasks[this.#focus];
  }

  enter() {
    this.#stopwatch?.start();
    super.enter();
  }

  leave() {
    this.#stopwatch?.stop();
    super.leave();
  }

  /** @param {Task[]} tasks */
  present(tasks) {
    for (const task of tasks) if (task.positive) this.#marked.add(task.tile);
    this.#grid.replaceChildren(...tasks.map((task, place) => this.#card(task, place)));
    this.#showMarks();
    this.#focusOn(0);
    this.#stopwatch = new Stopwatch(this.shell.clock);
    // A second press of Enter must not send a page that nobody has looked at.
    this.sendButton.disabled = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.sendButton.disabled = false), DOUBLE_PRESS_MS);
  }

  /** The rest of the page stays as it is. @param {Task} task */
  passed(task) {
    this.tasks = this.tasks.filter((other) => other !== task);
    this.element.dataset.tile = this.tasks.map(({ tile }) => tile).join(" ");
    this.#marked.delete(task.tile);
    this.#grid.replaceChildren(...this.tasks.map((other, place) => this.#card(other, place)));
    this.#showMarks();
    this.#focusOn(Math.min(this.#focus, this.tasks.length - 1));
    super.passed(task);
  }

  /** @param {Task} task @param {number} place */
  #card({ bitmap, name, tile }, place) {
    const scale = Math.min(1, THUMBNAIL / Math.max(bitmap.width, bitmap.height));
    const picture = h("canvas", {
      width: Math.ceil(bitmap.width * scale),
      height: Math.ceil(bitmap.height * scale),
    });
    const context = picture.getContext("2d");
    context.imageSmoothingQuality = "medium";
    context.drawImage(bitmap, 0, 0, picture.width, picture.height);
    const properties = {
      type: "button",
      "aria-label": name,
      "data-tile": tile,
      onclick: () => this.#toggle(place),
      onfocus: () => this.#focusOn(place),
      onpointermove: () => place !== this.#focus && this.#focusOn(place),
    };
    return h("button.card", properties, picture, h("span.verdict", {}, "Debris"));
  }

  /** @param {number} place */
  #focusOn(place) {
    const task = this.tasks[place];
    if (!task) return;
    this.#focus = place;
    [...this.#grid.children].forEach((card, i) => card.classList.toggle("focused", i === place));
    this.#name.textContent = task.name;
    this.view.show({ ...task, neighbours: [] }, task.bitmap); // Eight more images for each tile passed is too many.
  }

  /** @param {number} place */
  #toggle(place) {
    const task = this.tasks[place];
    if (!task) return;
    if (!this.#marked.delete(task.tile)) this.#marked.add(task.tile);
    this.sendButton.disabled = false;
    this.#showMarks();
  }

  #showMarks() {
    const marks = this.tasks.map(({ tile }) => this.#marked.has(tile));
    marks.forEach((marked, place) => this.#grid.children[place].setAttribute("aria-pressed", marked));
    const count = marks.filter(Boolean).length;
    this.#summary.textContent = `Click every tile with debris. To be sent: ${count} with debris, ${marks.length - count} without.`;
    this.shell.session.preferences.set("marked", [...this.#marked]);
  }

  #send() {
    if (!this.tasks.length || this.sendButton.disabled) return;
    const seconds = this.#stopwatch.seconds / this.tasks.length;
    const votes = this.tasks.map((task) => {
      const positive = this.#marked.delete(task.tile);
      const unchanged = task.answeredHere && task.positive === positive;
      if (!unchanged) this.outbox.add(task, { kind: "vote", positive, seconds });
      return { ...task, positive };
    });
    this.advance(votes);
  }
}
