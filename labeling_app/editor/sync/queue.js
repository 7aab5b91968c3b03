/**
 * The tasks that one person holds in one stage, images loaded ahead, and those that they have finished.
 * It has the one copy of each tile's answer, whichever screen shows it. Fires "change".
 */
/** @import {Stage, Task} from "../types.js" */
/** @import {Session} from "./session.js" */

const RENEW_MS = 60_000;
const LAPSED_MS = { vote: 4 * 60_000, mask: 28 * 60_000 }; // Just before the server gives a claim away.
const FINISHED_KEPT = { vote: 600, mask: 50 };

export class TaskQueue extends EventTarget {
  /** @type {Task[]} */
  #tasks = [];
  /** @type {Map<number, Task>} As they were left, oldest first. None of them is in `#tasks`. */
  #finished = new Map();
  /** @type {Set<Task>} Those whose image did not load; they are passed over, and tried again. */
  #unloaded = new Set();
  /** @type {Set<number>} Tiles answered while a request was out, which its reply may still offer. */
  #justAnswered = new Set();
  #asking = false;
  #askAgain = false;
  #renewed = Date.now();
  #shown = 1;
  #wanted = 1;
  /** Whether the server last gave fewer than were asked for. */
  exhausted = false;
  /** What the person is working on, which nothing that arrives may push aside. @type {() => Task[]} */
  inHand = () => [];

  /** @param {Session} session @param {Stage} stage */
  constructor(session, stage) {
    super();
    this.session = session;
    this.stage = stage;
  }

  get #usable() {
    return this.#tasks.filter((task) => !this.#unloaded.has(task));
  }

  /** After a long break, others may have done the tiles that we hold. */
  get #lapsed() {
    return Date.now() - this.#renewed > LAPSED_MS[this.stage];
  }

  /** What to put on screen: nothing until all of it has loaded. */
  get front() {
    const front = this.#usable.slice(0, this.#shown);
    const complete = front.length === this.#shown || this.exhausted || !this.#asking;
    return complete && front.every((task) => task.bitmap) ? front : [];
  }

  /** @param {Task[]} tasks */
  leadsWith(tasks) {
    return tasks.every((task, i) => task === this.#usable[i]);
  }

  get idle() {
    return this.exhausted && !this.#tasks.length;
  }

  get #lacksSentBack() {
    const held = this.#tasks.filter((task) => task.comment).length;
    return this.stage === "mask" && held < Math.min(this.session.api.progress?.sent_back ?? 0, this.#wanted);
  }

  get asking() {
    return this.#asking;
  }

  /** Names of tiles whose images do not load. */
  get unloaded() {
    return [...this.#unloaded].map((task) => task.name);
  }

  /** @param {number} shown How many are on screen at a time. @param {number} ahead How many more to hold. */
  start(shown, ahead) {
    this.#shown = shown;
    this.#wanted = shown + ahead;
    this.exhausted = false;
    // A mask takes minutes, so none is begun on a lapsed claim. One with strokes is offered again at once.
    if (this.stage === "mask" && this.#lapsed && !this.session.api.trouble) this.#drop(this.#tasks);
    this.fill();
  }

  /** Call every few seconds while the person is at work. */
  poll() {
    for (const task of this.#unloaded) this.#load(task);
    for (const task of this.#tasks.slice(0, this.#wanted)) this.session.grids.load(task);
    const isDue = Date.now() - this.#renewed > RENEW_MS || this.#lacksSentBack;
    if (this.#tasks.length < this.#wanted || isDue) this.fill();
  }

  /** @param {number} tile @returns {Task | undefined} */
  copyOf(tile) {
    return this.#tasks.find((task) => task.tile === tile) ?? this.#finished.get(tile);
  }

  /** @param {Task[]} tasks Answered or passed over, as they stand now. */
  finish(tasks) {
    this.#drop(tasks);
    // Without the bitmaps, which would pile up; the images are loaded again on the way back.
    for (const { bitmap, ...task } of tasks) {
      this.#justAnswered.add(task.tile);
      this.#finished.set(task.tile, task);
    }
    for (const tile of [...this.#finished.keys()].slice(0, -FINISHED_KEPT[this.stage]))
      this.#finished.delete(tile);
    this.fill();
    this.#changed();
  }

  /** Drops the copy of a finished tile that the server does not agree with. @param {number} tile */
  forget(tile) {
    const wasKept = this.#finished.delete(tile);
    if (wasKept) this.#changed();
    return wasKept;
  }

  /** Lets go of a tile, unless it was reopened. If it is still wanted, it is offered again. @param {number} tile */
  withdraw(tile) {
    this.#drop(this.#tasks.filter((task) => task.tile === tile && !task.reopened));
  }

  /** @param {Task[]} tasks @param {boolean} [atOnce] False waits until the tile in hand is finished. */
  reopen(tasks, atOnce = true) {
    this.#drop(tasks);
    const copies = tasks.map((task) => ({ ...task, reopened: true }));
    this.#insert(copies, atOnce ? 0 : this.#nextPlace);
    this.#changed();
  }

  async fill() {
    this.#askAgain = true;
    if (this.#asking) return;
    this.#asking = true;
    await this.session.caughtUp;
    try {
      while (this.#askAgain) await this.#ask();
    } catch (error) {
      if (error.final !== false) reportError(error); // Otherwise the status line says it, and `poll` tries again.
    }
    this.#asking = false;
    this.#changed();
  }

  async #ask() {
    this.#askAgain = false;
    this.#justAnswered.clear();
    const lapsed = this.#lapsed ? this.#tasks.slice(this.#shown) : [];
    const held = this.#tasks.filter((task) => !lapsed.includes(task));
    const count = Math.max(0, this.#wanted - held.filter((task) => !this.#unloaded.has(task)).length);
    const have = [...new Set([...held, ...this.session.outbox.waiting].map(({ tile }) => tile))];
    const { tasks: offered, unwanted } = await this.session.api.claim(
      this.stage,
      this.#unloaded.size > this.#wanted ? 0 : count,
      have,
    );
    this.#renewed = Date.now();
    this.#drop(lapsed.filter((task) => this.#tasks.indexOf(task) >= this.#shown));
    const inHand = this.inHand();
    const done = held.filter(
      (task) => unwanted.includes(task.tile) && !task.reopened && !inHand.includes(task),
    );
    const dropped = done.filter((task) => this.#tasks.includes(task));
    this.#drop(dropped);
    this.#askAgain ||= dropped.length > 0;
    this.exhausted = offered.length < count;
    for (const task of offered) {
      if (this.#justAnswered.has(task.tile) || this.#tasks.some(({ tile }) => tile === task.tile)) continue;
      this.#insert([task], task.comment ? this.#nextPlace : this.#tasks.length);
    }
  }

  get #nextPlace() {
    const inHand = this.inHand();
    return this.#tasks.findLastIndex((task) => inHand.includes(task)) + 1;
  }

  /** @param {Task[]} tasks @param {number} place */
  #insert(tasks, place) {
    this.#tasks.splice(place, 0, ...tasks);
    for (const task of tasks) {
      this.#finished.delete(task.tile);
      this.#load(task);
    }
  }

  /** @param {Task[]} tasks */
  #drop(tasks) {
    this.#tasks = this.#tasks.filter((held) => !tasks.some(({ tile }) => tile === held.tile));
    for (const task of this.#unloaded) if (!this.#tasks.includes(task)) this.#unloaded.delete(task);
  }

  /** @param {Task} task */
  async #load(task) {
    try {
      await this.session.prepare(task);
      if (task.before) this.session.images.load(task.before.image).catch(() => {}); // Asked for again when shown.
      // It goes to the back, so as not to push aside the tile that took its place.
      if (this.#unloaded.delete(task)) this.#tasks.push(...this.#tasks.splice(this.#tasks.indexOf(task), 1));
    } catch {
      if (this.#tasks.includes(task)) this.#unloaded.add(task);
    }
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
    if (this.#shown > 1) return;
    for (const { image } of this.#tasks[1]?.neighbours ?? []) this.session.images.load(image).catch(() => {});
  }
}
