/** An annotator's four screens, and their progress. */
/** @import {MountData, Stage} from "../types.js" */
/** @import {Letter} from "../sync/outbox.js" */
/** @import {Shell} from "./shell.js" */
import { TaskQueue } from "../sync/queue.js";
import { pressedWhen } from "../ui/controls.js";
import { counted, h, setText } from "../ui/dom.js";
import { keyLabel } from "../ui/keys.js";
import { ClassifyScreen } from "./classify.js";
import { OwnWorkScreen } from "./own_work.js";
import { PaintScreen } from "./paint.js";
import { SheetScreen } from "./sheet.js";
import { WelcomeScreen } from "./welcome.js";

const TABS = {
  classify: { label: "Classify", key: "shift+c", open: "to_vote" },
  sheet: { label: "Contact sheet", key: "shift+s" },
  paint: { label: "Paint", key: "shift+p", open: "to_paint" },
  work: { label: "My work", key: "shift+w" },
};

const MOST_COUNTED = 1000; // The server stops counting here.

/** @param {number | undefined} count */
const shownCount = (count) =>
  count >= MOST_COUNTED ? `${MOST_COUNTED.toLocaleString("en")}+` : String(count || "");

export class Workplace {
  #counts = {};
  #progress = h("span.progress");
  #unsent = 0;
  #sentBack = 0;
  #sentBackMark = h("span.count.urgent");

  /** @param {Shell} shell @param {MountData} data */
  constructor(shell, { newcomer }) {
    this.shell = shell;
    const { session, settings, signal } = shell;
    this.queues = { vote: new TaskQueue(session, "vote"), mask: new TaskQueue(session, "mask") };
    this.goTo = Object.fromEntries(
      Object.entries(TABS).map(([name, { label, key }]) => [
        name,
        { label, keys: [key], run: () => this.#open(name) },
      ]),
    );
    this.screens = {
      classify: new ClassifyScreen(this, this.queues.vote),
      sheet: new SheetScreen(this, this.queues.vote),
      paint: new PaintScreen(this, this.queues.mask),
      work: new OwnWorkScreen(this),
    };
    shell.navigation = Object.values(this.goTo);
    shell.reopen = (stage, tile) => this.#reopen(stage, tile);
    shell.heading.append(
      h("nav.tabs", {}, ...Object.keys(TABS).map((name) => this.#tab(name))),
      this.#progress,
    );
    session.saver.addEventListener("change", () => this.#saverChanged(), { signal });
    const start = () => this.#open(settings.values.screen);
    if (newcomer && !settings.values.welcomed) shell.show(new WelcomeScreen(shell, start));
    else start();
  }

  /** @param {string} name */
  #tab(name) {
    const { label, keys, run } = this.goTo[name];
    const { settings } = this.shell;
    this.#counts[name] = h("span.count");
    const properties = { type: "button", onclick: run, title: keyLabel(keys[0]), "data-tab": name };
    return pressedWhen(
      settings,
      h("button", properties, label, this.#counts[name], name === "paint" && this.#sentBackMark),
      () => this.shell.screen === this.screens[name],
    );
  }

  /** @param {string} name */
  #open(name) {
    this.shell.show(this.screens[name]);
    this.shell.settings.set({ screen: name, welcomed: true });
  }

  /** Brings back tiles that were answered on this page, also offline. @param {Stage} stage @param {number[]} tiles */
  async recall(stage, tiles) {
    const queue = this.queues[stage];
    const missing = tiles.filter((tile) => !queue.copyOf(tile));
    const fetched = missing.length ? await Promise.all(missing.map((tile) => this.#fetch(stage, tile))) : [];
    queue.reopen(tiles.map((tile) => queue.copyOf(tile) ?? fetched[missing.indexOf(tile)]).filter(Boolean));
  }

  /** @param {Stage} stage @param {number} tile */
  async #reopen(stage, tile) {
    const task = await this.#fetch(stage, tile);
    if (!task) return;
    this.queues[stage].reopen([task]);
    this.#open(stage === "vote" ? "classify" : "paint");
  }

  /** @param {Stage} stage @param {number} tile */
  async #fetch(stage, tile) {
    const { api, outbox, saver } = this.shell.session;
    try {
      if (outbox.waiting.length) await saver.sendAll(); // Or one might arrive between the asking and the reply.
      return outbox.withWaiting(await api.task(stage, tile));
    } catch (error) {
      return void this.shell.notices.toast(error.message);
    }
  }

  /** An answer given on this page turns out not to count. A mask with a rival comes back for the question. */
  async #takeRefusal(/** @type {Letter} */ { stage, tile, answer, rival }) {
    const queue = this.queues[stage];
    if (queue?.copyOf(tile)?.based_on?.revisions.at(-1) !== answer.id || !queue.forget(tile)) return;
    const task = stage === "mask" && rival && (await this.#fetch(stage, tile));
    if (task && !queue.copyOf(tile)) queue.reopen([task], false);
  }

  #saverChanged() {
    const { api, outbox } = this.shell.session;
    const { screen } = this.shell;
    const unsent = outbox.waiting.length;
    const arrived = unsent < this.#unsent;
    this.#unsent = unsent;
    for (const letter of outbox.refused) this.#takeRefusal(letter);
    if (screen?.queue && !screen.tasks.length) {
      if (arrived) screen.poll(); // Votes may have made tiles to paint.
      screen.update();
    }
    const sentBack = api.progress?.sent_back ?? 0;
    if (sentBack > this.#sentBack && this.screens.paint.active) this.queues.mask.fill();
    this.#sentBack = sentBack;
    setText(this.#sentBackMark, sentBack ? `${sentBack} sent back` : "");
    if (!api.progress) return;
    const { round, votes, masks } = api.progress;
    setText(this.#progress, `Round ${round}: ${counted(votes, "vote")} and ${counted(masks, "mask")} by you`);
    for (const [name, { open }] of Object.entries(TABS))
      setText(this.#counts[name], shownCount(api.progress[open]));
  }
}
