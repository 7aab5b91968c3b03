/** A lead paints the final mask of one tile. */
/** @import {Shell} from "../screens/shell.js" */
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { LONG_LOOK_MS } from "../ui/presses.js";
import { draftNotices } from "../screens/draft_notices.js";
import { paintControls } from "../screens/paint_controls.js";
import { Painter } from "../screens/painter.js";

export class CorrectionScreen {
  lookMs = LONG_LOOK_MS;
  #waiting = h("div.waiting");
  #loading = false;
  /** Whether a correction is in the outbox. */
  #sending = false;
  #stored = false;

  /** @param {Shell} shell @param {(stored: boolean) => void} onEnd */
  constructor(shell, onEnd) {
    this.shell = shell;
    this.onEnd = onEnd;
    this.painter = new Painter(shell, (task, fields, packed, lineage) => {
      shell.session.outbox.add(task, { ...fields, basis: this.basis }, packed, lineage);
    });
    this.painter.onGiveWay = () => onEnd(false);
    const back = {
      label: "Back to the desk",
      keys: ["shift+backspace"],
      run: () => this.#sending || onEnd(false),
    };
    const leaving = { commands: [back], buttons: button(back, ".quiet") };
    const { parts, commands } = paintControls(this.painter, "Save as final mask", leaving);
    this.commands = commands;
    this.element = h("section.screen", { "data-screen": "correct" }, this.#waiting, ...parts);
    const follow = () => shell.screen === this && this.#followOutbox();
    shell.session.saver.addEventListener("change", follow, { signal: shell.signal });
  }

  /** Call before showing it. @param {number} tile @param {string} basis */
  open(tile, basis) {
    this.painter.close();
    this.place = { stage: "correction", tile };
    this.basis = basis;
    this.#sending = this.#stored = false;
    this.element.dataset.tile = tile;
  }

  get unsubmitted() {
    return this.painter.unsubmitted;
  }

  enter() {
    this.painter.resume();
    this.#followOutbox();
    this.poll();
  }

  leave() {
    this.painter.suspend();
  }

  notices() {
    return draftNotices(this.painter);
  }

  /** Opens the tile, unless it is open or done with. */
  async poll() {
    const { api, grids, caughtUp } = this.shell.session;
    if (this.painter.task) return grids.load(this.painter.task);
    if (this.#loading || this.#sending || this.#stored) return;
    this.#loading = true;
    this.#wait("Loading…");
    try {
      await caughtUp;
      const task = await api.task(this.place.stage, this.place.tile);
      await this.shell.session.prepare(task);
      if (this.shell.signal.aborted || task.tile !== this.place.tile) return;
      this.painter.open(task);
      this.element.dataset.state = "ready";
      this.shell.presses.replaced();
      this.shell.notices.update();
    } catch (error) {
      this.#wait(error.message);
    } finally {
      this.#loading = false;
    }
  }

  #followOutbox() {
    const { outbox } = this.shell.session;
    const wasSending = this.#sending;
    this.#sending = !this.painter.task && Boolean(outbox.waitingFor(this.place));
    if (this.#sending)
      return this.#wait("Sending the final mask. It is kept in this browser until the server has it.");
    if (!wasSending) return;
    // A refused mask stays in this browser, and is offered again once the lead has seen what changed.
    this.#stored = !outbox.refusedFor(this.place);
    this.onEnd(this.#stored);
  }

  /** @param {string} text */
  #wait(text) {
    this.element.dataset.state = "loading";
    this.#waiting.replaceChildren(h("p.muted", {}, text));
  }
}
