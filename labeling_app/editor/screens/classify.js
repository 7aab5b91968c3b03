/** One tile at a time, one key a tile. */
/** @import {TaskQueue} from "../sync/queue.js" */
/** @import {Task} from "../types.js" */
/** @import {Workplace} from "./workplace.js" */
import { Stopwatch } from "../sync/clock.js";
import { button, definition } from "../ui/controls.js";
import { h, setText } from "../ui/dom.js";
import { viewControls } from "../ui/view_controls.js";
import { Gestures } from "../view/gestures.js";
import { TileView } from "../view/tile_view.js";
import { PRACTICE_NOTICE } from "./practice.js";
import { QueueScreen } from "./queue_screen.js";

const TRAIL_LENGTH = 4;

export class ClassifyScreen extends QueueScreen {
  #name = h("span.chip");
  #earlier = h("span.chip.strong", { hidden: true });
  #practice = h("span.chip.strong", { hidden: true }, PRACTICE_NOTICE);
  #trail = h("div.trail");
  /** @type {Stopwatch | null} */
  #stopwatch = null;

  /** @param {Workplace} workplace @param {TaskQueue} queue */
  constructor(workplace, queue) {
    super(workplace, "classify", queue, { shown: 1, ahead: 5 });
    const { session, classes, signal } = this.shell;
    this.view = new TileView(session.images, classes, signal);
    new Gestures(this.view);
    const controls = viewControls(this.view, this.shell);
    const yes = { label: "Debris", keys: ["y", "1"], run: () => this.#vote(true) };
    const no = { label: "No debris", keys: ["n", "0"], run: () => this.#vote(false) };
    this.commands = { Classify: [yes, no, this.back, this.skip, this.flag], View: controls.commands };

    this.element.append(
      h(
        "div.stage",
        {},
        this.view.element,
        h("div.corner.top-left", {}, this.#name, this.#practice, this.#earlier),
        h(
          "div.corner.bottom-right",
          {},
          h("div.bar", {}, controls.neighboursButton, ...controls.adjustButton),
          controls.zoomBar,
        ),
      ),
      h(
        "aside.panel",
        {},
        h(
          "div.scrolling",
          {},
          h("h2", {}, "Is there debris on this tile?"),
          h("p.muted", {}, "Judge only what is inside the frame. Either of these counts:"),
          ...classes.map((each) => h("div.class", {}, ...definition(each))),
        ),
        this.#trail,
        h("footer", {}, button(yes, ".vote.yes"), button(no, ".vote"), this.secondaryButtons),
      ),
    );
  }

  get focused() {
    return this.tasks[0];
  }

  enter() {
    this.#stopwatch?.start();
    super.enter();
  }

  leave() {
    this.#stopwatch?.stop();
    super.leave();
  }

  update() {
    super.update();
    for (const card of [...this.#trail.children]) {
      const positive = this.queue.copyOf(Number(card.dataset.tile))?.positive;
      if (typeof positive !== "boolean") card.remove();
      card.dataset.positive = positive;
      setText(card.lastChild, positive ? "Debris" : "None");
    }
  }

  /** @param {Task[]} tasks */
  present([task]) {
    if (!task) return;
    this.view.show(task, task.bitmap);
    this.#name.textContent = task.name;
    this.#practice.hidden = !task.practice;
    this.#earlier.hidden = typeof task.positive !== "boolean";
    this.#earlier.textContent = `You said: ${task.positive ? "debris" : "no debris"}`;
    this.#stopwatch = new Stopwatch(this.shell.clock);
  }

  /** @param {boolean} positive */
  #vote(positive) {
    const task = this.focused;
    if (!task || !this.shell.presses.mayAnswer) return;
    this.advance([this.send(task, { kind: "vote", positive, seconds: this.#stopwatch.seconds })]);
    this.#addToTrail(task);
  }

  /** The last few answers stay in sight, so that a slip is noticed. @param {Task} task */
  #addToTrail({ bitmap, tile, name }) {
    const picture = h("canvas", { width: 96, height: 96 });
    picture.getContext("2d").drawImage(bitmap, 0, 0, picture.width, picture.height);
    const onclick = () => this.workplace.recall("vote", [tile]);
    const properties = { type: "button", onclick, title: `Reopen ${name}`, "data-tile": tile };
    this.#trail.querySelector(`[data-tile="${tile}"]`)?.remove();
    this.#trail.prepend(h("button.card", properties, picture, h("span.verdict")));
    this.#trail.children[TRAIL_LENGTH]?.remove();
    this.update();
  }
}
