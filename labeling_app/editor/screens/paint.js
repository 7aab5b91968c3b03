/** An annotator's queue of tiles to paint. */
/** @import {TaskQueue} from "../sync/queue.js" */
/** @import {Task} from "../types.js" */
/** @import {Workplace} from "./workplace.js" */
import { LONG_LOOK_MS } from "../ui/presses.js";
import { draftNotices } from "./draft_notices.js";
import { paintControls } from "./paint_controls.js";
import { Painter } from "./painter.js";
import { QueueScreen } from "./queue_screen.js";

export class PaintScreen extends QueueScreen {
  lookMs = LONG_LOOK_MS;

  /** @param {Workplace} workplace @param {TaskQueue} queue */
  constructor(workplace, queue) {
    super(workplace, "paint", queue, { shown: 1, ahead: 1 });
    this.painter = new Painter(this.shell, (...answer) => this.advance([this.send(...answer)]));
    this.painter.onGiveWay = (task) => {
      queue.finish([task]);
      queue.forget(task.tile);
    };
    const leaving = { commands: [this.back, this.skip, this.flag], buttons: this.secondaryButtons };
    const { parts, commands } = paintControls(this.painter, "Submit mask", leaving);
    this.commands = commands;
    this.element.append(...parts);
  }

  get focused() {
    return this.tasks[0];
  }

  get unsubmitted() {
    return this.painter.unsubmitted;
  }

  enter() {
    this.painter.resume();
    super.enter();
  }

  leave() {
    this.painter.suspend();
    super.leave();
  }

  notices() {
    return [...super.notices(), ...draftNotices(this.painter)];
  }

  /** @param {Task} task */
  passed(task) {
    this.painter.suspend(); // A half-drawn shape is strokes too.
    if (this.painter.unsubmitted)
      this.shell.notices.toast(
        `Your strokes on ${task.name} are not submitted. They are kept under My work.`,
      );
    super.passed(task);
  }

  /** In the middle of a polygon, Backspace means the last corner. */
  goBack() {
    if (this.painter.tool?.undo()) this.painter.view.redecorate();
    else super.goBack();
  }

  /** @param {Task[]} tasks */
  present([task]) {
    if (!task) return this.painter.close();
    this.painter.open(task);
    this.workplace.queues.vote.withdraw(task.tile); // A vote on it would no longer be blind.
  }
}
