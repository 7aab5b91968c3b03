/** An annotator's queue of tiles to paint. */
/** @import {TaskQueue} from "../sync/queue.js" */
/** @import {Task} from "../types.js" */
/** @import {Workplace} from "./workplace.js" */
import { unpack } from "../mask/runs.js";
import { draftNotices } from "./draft_notices.js";
import { paintControls } from "./paint_controls.js";
import { Painter } from "./painter.js";
import { QueueScreen } from "./queue_screen.js";

export class PaintScreen extends QueueScreen {
  /** @param {Workplace} workplace @param {TaskQueue} queue */
  constructor(workplace, queue) {
    super(workplace, "paint", queue, { shown: 1, ahead: 1 });
    this.painter = new Painter(this.shell, (task, packed, seconds) => {
      this.outbox.add(task, { kind: "mask", seconds }, packed);
      this.advance([{ ...task, answer: unpack(packed), comment: null }]);
    });
    this.painter.onGiveWay = (task) => queue.remove([task]);
    const leaving = { commands: [this.back, this.skip, this.flag], buttons: this.secondaryButtons };
    const { parts, commands } = paintControls(this.painter, "Submit mask", leaving);
    this.commands = commands;
    this.element.append(...parts);
  }

  get focused() {
    return this.tasks[0];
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
