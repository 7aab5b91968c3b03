/** A lead paints the final mask of one tile. */
/** @import {MountData} from "../types.js" */
/** @import {Shell} from "./shell.js" */
import { h } from "../ui/dom.js";
import { draftNotices } from "./draft_notices.js";
import { paintControls } from "./paint_controls.js";
import { Painter } from "./painter.js";

export class CorrectionScreen {
  #waiting = h("div.waiting");
  #loading = false;
  /** Whether a correction is in the outbox. */
  #sending = false;
  #stored = false;

  /** @param {Shell} shell @param {MountData} data @param {() => void} onStored */
  constructor(shell, { tile, basis }, onStored) {
    this.shell = shell;
    this.place = { stage: "correction", tile };
    this.onStored = onStored;
    this.painter = new Painter(shell, (task, packed, seconds) => {
      shell.session.outbox.add(task, { kind: "correction", basis, seconds }, packed);
    });
    this.painter.onGiveWay = onStored;
    const { parts, commands } = paintControls(this.painter, "Save as final mask", {
      commands: [],
      buttons: null,
    });
    this.commands = commands;
    this.element = h(
      "section.screen",
      { "data-screen": "correct", "data-tile": tile },
      this.#waiting,
      ...parts,
    );
    shell.heading.append(h("h2", {}, "Paint the final mask"));
    shell.session.saver.addEventListener("change", () => this.#followOutbox(), { signal: shell.signal });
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
    if (this.painter.task || this.#loading || this.#sending || this.#stored) return;
    const { api, images, caughtUp } = this.shell.session;
    this.#loading = true;
    this.#wait("Loading…");
    try {
      await caughtUp;
      const task = await api.task(this.place.stage, this.place.tile);
      task.bitmap = await images.load(task.image);
      if (this.shell.signal.aborted) return;
      this.painter.open(task);
      this.element.dataset.state = "ready";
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
    if (outbox.refusedFor(this.place)) return void this.poll();
    this.#stored = true;
    this.#wait("The final mask is saved.");
    this.onStored();
  }

  /** @param {string} text */
  #wait(text) {
    this.element.dataset.state = "loading";
    this.#waiting.replaceChildren(h("p.muted", {}, text));
  }
}
