/** The contact sheet: mark the tiles with debris, and send the page. */
/** @import {TaskQueue} from "../sync/queue.js" */
/** @import {Task} from "../types.js" */
/** @import {Workplace} from "./workplace.js" */
import { Stopwatch } from "../sync/clock.js";
import { button, iconButton } from "../ui/controls.js";
import { click } from "../ui/device.js";
import { h } from "../ui/dom.js";
import { LONG_LOOK_MS } from "../ui/presses.js";
import { viewControls } from "../ui/view_controls.js";
import { BeforePicture } from "../view/before_picture.js";
import { Gestures } from "../view/gestures.js";
import { TileView } from "../view/tile_view.js";
import { QueueScreen } from "./queue_screen.js";

const COLUMNS = 4;
const ROWS = 3;
const THUMBNAIL = 384;
const MOVES = { left: -1, right: 1, up: -COLUMNS, down: COLUMNS };

/** @param {Task} task */
const isVoted = ({ positive }) => typeof positive === "boolean";

/** @param {ImageBitmap} bitmap @param {string} [style] */
function thumbnail(bitmap, style = "") {
  const scale = Math.min(1, THUMBNAIL / Math.max(bitmap.width, bitmap.height));
  const size = { width: Math.ceil(bitmap.width * scale), height: Math.ceil(bitmap.height * scale) };
  const canvas = h(`canvas${style}`, size);
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "medium";
  context.drawImage(bitmap, 0, 0, size.width, size.height);
  return canvas;
}

export class SheetScreen extends QueueScreen {
  lookMs = LONG_LOOK_MS;
  #grid = h("div.grid", { style: `--columns: ${COLUMNS}; --rows: ${ROWS}` });
  #name = h("span.chip");
  #summary = h("p.muted");
  /** @type {Set<number>} Tiles marked as debris; kept over a reload. */
  #marked;
  /** @type {BeforePicture[]} */
  #earlier = [];
  #focus = 0;
  /** Whether the enlarged tile stays while the pointer crosses others. */
  #pinned = false;
  /** @type {Stopwatch | null} */
  #stopwatch = null;

  /** @param {Workplace} workplace @param {TaskQueue} queue */
  constructor(workplace, queue) {
    super(workplace, "sheet", queue, { shown: COLUMNS * ROWS, ahead: COLUMNS * ROWS });
    const { session, classes, settings, signal } = this.shell;
    this.#marked = new Set(session.preferences.get("marked"));
    this.view = new TileView(session.images, classes, signal);
    new Gestures(this.view);
    const controls = viewControls(this.view, this.shell);
    settings.watch(({ brightness, contrast }) => {
      this.#grid.style.setProperty("--adjustment", `brightness(${brightness}) contrast(${contrast})`);
    });
    this.shell.before.watch((held) => held && this.#earlier.forEach((picture) => picture.load()));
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

    const corners = [
      h("div.corner.top-left", {}, this.#name),
      h("div.corner.bottom-right", {}, h("div.bar", {}, ...controls.adjustButton), controls.zoomBar),
    ];
    const buttons = h("div.row", {}, button(this.back, ".quiet", "Back"), button(send, ".primary"));
    const footer = h("footer", {}, this.#summary, buttons);
    this.element.append(
      this.#grid,
      h("aside.panel", {}, h("div.stage", {}, this.view.element, ...corners), footer),
    );
  }

  get focused() {
    return this.tasks[this.#focus];
  }

  get unsubmitted() {
    return (
      this.tasks.some((task) => this.#marked.has(task.tile) === !task.positive && isVoted(task)) && "changes"
    );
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
    for (const { tile, positive } of tasks.filter(isVoted)) this.#marked[positive ? "add" : "delete"](tile);
    this.#layOut(0);
    this.#stopwatch = new Stopwatch(this.shell.clock);
  }

  /** The rest of the page stays as it is. @param {Task} task */
  passed(task) {
    this.tasks = this.tasks.filter(({ tile }) => tile !== task.tile);
    this.element.dataset.tile = this.tasks.map(({ tile }) => tile).join(" ");
    this.#marked.delete(task.tile);
    this.#layOut(Math.min(this.#focus, this.tasks.length - 1));
    this.shell.presses.replaced();
    this.shell.notices.toast(`${task.flagged ? "Flagged" : "Skipped"} ${task.name}. Back brings it back.`);
    super.passed(task);
  }

  /** @param {number} focus */
  #layOut(focus) {
    this.#earlier = [];
    this.#grid.replaceChildren(...this.tasks.map((task, place) => this.#cell(task, place)));
    this.#showMarks();
    this.#focusOn(focus);
  }

  /** Skip and Flag are on the tile itself: on the way to any other place, the pointer would cross other tiles. */
  #cell(/** @type {Task} */ task, /** @type {number} */ place) {
    const { bitmap, name, tile, practice } = task;
    const picture = thumbnail(bitmap);
    const loaded = () => picture.after(thumbnail(earlier.bitmap, ".earlier"));
    const earlier = new BeforePicture(this.shell.session.images, task, loaded);
    this.#earlier.push(earlier);
    const card = h(
      "button.card",
      { type: "button", "aria-label": name, "data-tile": tile, onclick: () => this.#toggle(place) },
      picture,
      earlier.label,
      h("span.verdict", {}, "Debris"),
      practice && h("span.chip.strong", {}, "Practice"),
    );
    card.addEventListener("focus", () => this.#focusOn(place));
    const pin = () => this.#focusOn(place, !this.#pinned || place !== this.#focus);
    const actions = h(
      "div.bar",
      {},
      button({ ...this.skip, keys: [] }, ".quiet"),
      button({ ...this.flag, keys: [] }, ".quiet", "Flag"),
      iconButton({ label: "Enlarge", keys: [], run: pin }, "enlarge"),
    );
    const onpointermove = ({ pointerType }) =>
      pointerType !== "touch" && !this.#pinned && place !== this.#focus && this.#focusOn(place);
    return h("div.cell", { onpointermove }, card, actions);
  }

  /** @param {number} place @param {boolean} [pinned] */
  #focusOn(place, pinned = false) {
    const task = this.tasks[place];
    if (!task) return;
    [this.#focus, this.#pinned] = [place, pinned];
    [...this.#grid.children].forEach((cell, i) => {
      cell.classList.toggle("focused", i === place);
      cell.querySelector(".icon").setAttribute("aria-pressed", pinned && i === place);
    });
    this.#name.textContent = task.name;
    this.view.show({ ...task, neighbours: [] }, task.bitmap); // Eight more images for each tile passed is too many.
  }

  /** @param {number} place */
  #toggle(place) {
    const task = this.tasks[place];
    if (!task) return;
    if (!this.#marked.delete(task.tile)) this.#marked.add(task.tile);
    if (place !== this.#focus) this.#focusOn(place);
    this.shell.presses.seen();
    this.shell.presses.moved(); // Or a double click would take the mark off again.
    this.#showMarks();
    this.shell.notices.update();
  }

  #showMarks() {
    const marks = this.tasks.map(({ tile }) => this.#marked.has(tile));
    marks.forEach((marked, place) =>
      this.#grid.children[place].firstChild.setAttribute("aria-pressed", marked),
    );
    const count = marks.filter(Boolean).length;
    this.#summary.textContent = `${click()} every tile with debris. To be sent: ${count} with debris, ${marks.length - count} without.`;
    this.shell.session.preferences.set("marked", [...this.#marked]);
  }

  #send() {
    if (!this.tasks.length || !this.shell.presses.mayAnswer) return;
    const seconds = this.#stopwatch.seconds / this.tasks.length;
    const votes = this.tasks.map((task) => {
      const positive = this.#marked.delete(task.tile);
      const isUnchanged = task.positive === positive && !task.flagged;
      return isUnchanged ? task : this.send(task, { kind: "vote", positive, seconds });
    });
    this.advance(votes);
  }
}
