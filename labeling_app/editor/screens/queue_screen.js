/** What the screens that work through a queue share: answering, skipping, flagging and going back. */
/** @import {TaskQueue} from "../sync/queue.js" */
/** @import {Task} from "../types.js" */
/** @import {Notice} from "../ui/notices.js" */
/** @import {Workplace} from "./workplace.js" */
import { button } from "../ui/controls.js";
import { askForFlag } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { showPracticeFeedback } from "./practice.js";
import { LEFT_OUT, Waiting } from "./waiting.js";

const STEPS_BACK = 50;
const IN_HAND_AFTER_MS = 1000;

/** A subclass appends its parts to `element`, and supplies `commands`, `present` and `focused`. */
export class QueueScreen {
  /** @type {Task[]} On screen. Once in hand, they stay until they are answered, whatever else arrives. */
  tasks = [];
  active = false;
  /** @type {number[][]} Tiles, not answers: the queue holds the one copy of each. */
  #answered = [];
  #inHandFrom = 0;

  skip = { label: "Skip", keys: ["k"], run: () => this.#skip(this.focused) };
  flag = { label: "Flag as unusable", keys: ["u"], run: () => this.#flag(this.focused) };
  back = { label: "Go back", keys: ["backspace"], run: () => this.goBack() };

  /**
   * @param {Workplace} workplace @param {string} name @param {TaskQueue} queue
   * @param {{shown: number, ahead: number}} holding
   */
  constructor(workplace, name, queue, holding) {
    this.workplace = workplace;
    this.shell = workplace.shell;
    this.queue = queue;
    this.holding = holding;
    this.waiting = new Waiting(workplace, queue.stage, this.back);
    const properties = { "data-screen": name, "data-state": "loading" };
    this.element = h("section.screen", properties, this.waiting.element);
    this.element.addEventListener("pointerdown", () => (this.#inHandFrom = 0));
    queue.addEventListener("change", () => this.update());
  }

  get secondaryButtons() {
    const buttons = [
      button(this.back, ".quiet", "Back"),
      button(this.skip, ".quiet"),
      button(this.flag, ".quiet", "Flag"),
    ];
    return h("div.secondary", {}, ...buttons);
  }

  enter() {
    this.active = true;
    this.queue.inHand = () => (this.active && performance.now() > this.#inHandFrom ? this.tasks : []);
    this.queue.start(this.holding.shown, this.holding.ahead);
    this.update();
  }

  leave() {
    this.active = false;
  }

  poll() {
    this.queue.poll();
  }

  /** @returns {Notice[]} */
  notices() {
    const { trouble, progress } = this.shell.session.api;
    const [unloaded] = trouble ? [] : this.queue.unloaded;
    const flagged = this.tasks.find((task) => task.flagged);
    return [
      unloaded && {
        text: `The image of ${unloaded} does not load, so it is passed over. If this lasts, tell a lead.`,
      },
      flagged && {
        text: `You flagged ${flagged.name} as unusable. An answer takes the flag back.`,
        actions: { "Take the flag back": () => this.#unflag(flagged) },
      },
      progress?.left_out && this.tasks.length && { text: LEFT_OUT },
    ].filter(Boolean);
  }

  update() {
    if (!this.active) return;
    if (!this.tasks.length || !this.queue.leadsWith(this.tasks)) this.#show(this.queue.front);
    const state = this.tasks.length ? "ready" : this.queue.idle ? "idle" : "loading";
    this.element.dataset.state = state;
    this.waiting.explain(state, this.#answered.length > 0);
    this.shell.notices.update();
  }

  /** @param {Task} task @param {Record<string, any>} fields @returns {Task} As it stands now. */
  send(task, fields, packed, lineage) {
    if (task.flagged && fields.kind !== "skip") this.#unflag(task);
    if (fields.positive === false) this.workplace.queues.mask.withdraw(task.tile); // It may need no mask now.
    return this.shell.session.outbox.add(task, fields, packed, lineage);
  }

  /** Moves on from tasks that have been answered. @param {Task[]} answered As `send` gave them. */
  advance(answered) {
    this.#moveOn(answered);
    showPracticeFeedback(this.shell, answered);
  }

  /** @param {Task} task Skipped or flagged. */
  passed(task) {
    this.#moveOn([task]);
  }

  goBack() {
    const tiles = this.#answered.pop();
    if (!tiles) this.shell.notices.toast("Nothing to go back to here. Earlier answers are under My work.");
    else if (tiles.every((tile) => this.tasks.some((task) => task.tile === tile))) this.goBack();
    else this.workplace.recall(this.queue.stage, tiles);
  }

  /** @param {Task[]} tasks */
  #moveOn(tasks) {
    this.#answered.push(tasks.map(({ tile }) => tile));
    this.#answered.splice(0, this.#answered.length - STEPS_BACK);
    this.queue.finish(tasks);
  }

  /** @param {Task[]} tasks */
  #show(tasks) {
    if (!tasks.length && !this.tasks.length) return;
    this.tasks = tasks;
    this.element.dataset.tile = tasks.map(({ tile }) => tile).join(" ");
    this.#inHandFrom = performance.now() + IN_HAND_AFTER_MS;
    this.present(tasks);
    this.shell.presses.replaced();
  }

  /** @param {Task | undefined} task */
  #skip(task) {
    if (task && this.shell.presses.mayAnswer)
      this.passed(this.send(task, { kind: "skip", stage: this.queue.stage }));
  }

  /** @param {Task | undefined} task */
  #flag(task) {
    if (!task || !this.shell.presses.mayAnswer) return;
    this.#inHandFrom = 0;
    askForFlag(this.shell.root, task.name, (flag) => this.passed(this.send(task, { kind: "flag", ...flag })));
  }

  /** @param {Task} task */
  #unflag(task) {
    task.flagged = false;
    this.shell.session.outbox.add(task, { kind: "unflag" });
  }
}
