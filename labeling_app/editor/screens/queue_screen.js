/** What the screens that work through a queue share: waiting for tiles, skipping, flagging and going back. */
/** @import {TaskQueue} from "../sync/queue.js" */
/** @import {Task} from "../types.js" */
/** @import {Workplace} from "./workplace.js" */
import { button } from "../ui/controls.js";
import { askForFlag } from "../ui/dialogs.js";
import { counted, h } from "../ui/dom.js";
import { PRACTICE_NOTICE, showPracticeFeedback } from "./practice.js";

const STEPS_BACK = 50;

/** A subclass appends its parts to `element`, and supplies `commands`, `present` and `focused`. */
export class QueueScreen {
  /** @type {Task[]} On screen. They stay until they are answered, whatever else arrives. */
  tasks = [];
  active = false;
  /** @type {Task[][]} */
  #answered = [];
  #waiting = h("div.waiting");
  #waitingFor = "";

  skip = {
    label: "Skip",
    keys: ["k"],
    run: () => this.#pass(this.focused, { kind: "skip", stage: this.queue.stage }),
  };
  flag = { label: "Flag as unusable", keys: ["u"], run: () => this.#flag(this.focused) };
  back = { label: "Go back", keys: ["backspace"], run: () => this.goBack() };

  /**
   * @param {Workplace} workplace @param {string} name @param {TaskQueue} queue
   * @param {{shown: number, ahead: number}} holding
   */
  constructor(workplace, name, queue, holding) {
    this.workplace = workplace;
    this.shell = workplace.shell;
    this.outbox = this.shell.session.outbox;
    this.queue = queue;
    this.holding = holding;
    this.element = h("section.screen", { "data-screen": name, "data-state": "loading" }, this.#waiting);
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
    this.queue.start(this.holding.shown, this.holding.ahead);
    this.update();
  }

  leave() {
    this.active = false;
  }

  poll() {
    this.queue.poll();
  }

  notices() {
    const { unloaded } = this.queue;
    if (!unloaded.length || this.shell.session.api.trouble) return [];
    return [
      {
        text: `The image of ${unloaded[0]} does not load, so it is passed over. If this lasts, tell a lead.`,
      },
    ];
  }

  update() {
    if (!this.active) return;
    if (!this.tasks.length || !this.queue.leadsWith(this.tasks)) this.#show(this.queue.front);
    const state = this.tasks.length ? "ready" : this.queue.idle ? "idle" : "loading";
    this.element.dataset.state = state;
    this.explainWait();
    this.shell.notices.update();
  }

  /** Moves on from tasks that have been answered. @param {Task[]} answered As they should be when gone back to. */
  advance(answered) {
    // Without the bitmaps, which would pile up; the images are loaded again on the way back.
    this.#answered.push(answered.map(({ bitmap, ...task }) => ({ ...task, answeredHere: true })));
    this.#answered.splice(0, this.#answered.length - STEPS_BACK);
    this.queue.remove(answered);
    showPracticeFeedback(this.shell, answered);
  }

  goBack() {
    const previous = this.#answered.pop();
    if (previous) this.queue.putFirst(previous);
    else this.shell.notices.toast("Nothing to go back to here. Earlier answers are under My work.");
  }

  /** @param {Task[]} tasks */
  #show(tasks) {
    if (!tasks.length && !this.tasks.length) return;
    this.tasks = tasks;
    this.element.dataset.tile = tasks.map(({ tile }) => tile).join(" ");
    this.present(tasks);
    if (tasks.length === 1 && tasks[0].practice) this.shell.notices.toast(PRACTICE_NOTICE);
  }

  /** @param {Task | undefined} task @param {Record<string, any>} fields */
  #pass(task, fields) {
    if (!task) return;
    this.outbox.add(task, { ...fields, seconds: 0 });
    this.passed(task);
  }

  /** @param {Task} task Skipped or flagged. */
  passed(task) {
    this.advance([task]);
  }

  /** @param {Task | undefined} task */
  #flag(task) {
    if (task) askForFlag(this.shell.root, task.name, (flag) => this.#pass(task, { kind: "flag", ...flag }));
  }

  explainWait() {
    const { state } = this.element.dataset;
    const { trouble, progress } = this.shell.session.api;
    const voting = this.queue.stage === "vote";
    const elsewhere = (voting ? progress?.to_paint : progress?.to_vote) ?? 0;
    const waitingFor = state === "ready" ? state : [state, trouble, elsewhere, this.#answered.length].join();
    if (waitingFor === this.#waitingFor) return;
    this.#waitingFor = waitingFor;
    if (state === "ready") return this.#waiting.replaceChildren();
    if (state === "loading" && !trouble)
      return this.#waiting.replaceChildren(h("p.muted.late", {}, "Loading…"));
    const [here, there] = voting ? ["classify", "paint"] : ["paint", "classify"];
    const goThere = button(
      this.workplace.goTo[there],
      ".primary",
      `${counted(elsewhere, "tile")} to ${there}`,
    );
    this.#waiting.replaceChildren(
      h("h2", {}, trouble ? "No more tiles until the server is back" : `Nothing to ${here} right now`),
      h(
        "p.muted",
        {},
        trouble
          ? "Your answers are kept, and are sent by themselves."
          : "New tiles appear here by themselves.",
      ),
      h("div.row", {}, this.#answered.length > 0 && button(this.back), !trouble && elsewhere > 0 && goThere),
    );
  }
}
