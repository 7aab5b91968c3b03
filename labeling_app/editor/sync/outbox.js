/**
 * Answers on their way to the server. Each has a key of its own, so tabs never overwrite one another's,
 * and an id by which the server stores it once however often it is sent.
 *
 * @typedef {object} Letter
 * @property {Stage} stage
 * @property {number} tile
 * @property {string} name
 * @property {string | null} ticket
 * @property {Record<string, any>} answer As the server takes it, less its ticket and runs.
 * @property {string} [packed] The mask.
 * @property {number[]} [lineage] That of the mask's draft.
 * @property {string} [refusal] The server's reason, once it has refused the answer.
 * @property {Rival} [rival] What the answer would have replaced unseen.
 */
/** @import {Stage, Task} from "../types.js" */
/** @import {Api} from "./api.js" */
/** @import {Place} from "./place.js" */
/** @import {Rival} from "./revisions.js" */
/** @import {Store} from "./store.js" */
import { unpack } from "../mask/runs.js";
import { placeOf } from "./place.js";
import { answered, isOwnStep, rivalIn } from "./revisions.js";
import { randomId } from "./store.js";

const WAITING = "answer/";
const REFUSED = "refused/";
const LARGEST_BATCH = 100;

export class Outbox {
  /** @type {string[]} The keys of the answers that failed by themselves at the last try. */
  #stuck = [];

  /** @param {Api} api @param {Store} store @param {() => void} onChange */
  constructor(api, store, onChange) {
    this.api = api;
    this.store = store;
    this.onChange = onChange;
  }

  /** Oldest first. @returns {Letter[]} */
  get waiting() {
    return this.store.entries(WAITING).map(([, letter]) => letter);
  }

  /** Those that go on waiting, while other tiles' answers pass them. @returns {[string, Letter][]} */
  get stuck() {
    return this.#stuck.map((key) => [key, this.store.get(key)]).filter(([, letter]) => letter);
  }

  /** @returns {Letter[]} */
  get refused() {
    return this.store.entries(REFUSED).map(([, letter]) => letter);
  }

  /** The newest waiting answer on a tile. @param {Place} place */
  waitingFor(place) {
    return this.waiting.findLast((letter) => placeOf(letter) === placeOf(place));
  }

  /** A task from the server, with the answers that are still on their way. @param {Task} task */
  withWaiting(task) {
    return this.waiting.filter((letter) => placeOf(letter) === placeOf(task)).reduce(answered, task);
  }

  /** @param {Place} place @returns {Letter | null} */
  refusedFor(place) {
    return this.store.get(REFUSED + placeOf(place));
  }

  /** @param {Place} place */
  forgetRefused(place) {
    this.discard(REFUSED + placeOf(place));
  }

  /** @param {string} key */
  discard(key) {
    this.store.remove(key);
    this.onChange();
  }

  /**
   * @param {Task} task @param {Record<string, any>} fields @param {string} [packed] @param {number[]} [lineage]
   * @returns {Task} With this answer in it.
   */
  add(task, fields, packed, lineage) {
    const { stage, tile, name, ticket, based_on } = task;
    const answer = { id: randomId(), tile, ...(fields.kind === stage && { based_on }), ...fields };
    const letter = { stage, tile, name, ticket, answer, packed, lineage };
    if (this.#supersedesRefused(letter)) this.store.remove(REFUSED + placeOf(letter));
    this.#enqueue(letter);
    this.onChange();
    return answered(task, letter);
  }

  retryRefused() {
    for (const letter of this.refused) if (!letter.rival) this.#sendAgain(letter);
  }

  /** Lets a refused vote take its rival's place. @param {Place} place */
  overrule(place) {
    const letter = this.refusedFor(place);
    if (letter?.rival)
      this.#sendAgain({ ...letter, answer: { ...letter.answer, based_on: letter.rival.based_on } });
  }

  /** @param {Letter} refused */
  #sendAgain({ refusal, rival, ...letter }) {
    if (this.waitingFor(letter)) return; // That one is newer, and must not be overtaken.
    this.store.remove(REFUSED + placeOf(letter));
    this.#enqueue(letter);
    this.onChange();
  }

  /** Sends everything, each tile's answers in order. Throws when the server cannot take it now. */
  async flush() {
    /** @type {Map<number, string>} The key of each tile's stuck answer. */
    const stuck = new Map();
    const due = () => this.store.entries(WAITING).filter(([, { tile }]) => !stuck.has(tile));
    for (let waiting; (waiting = due()).length;) {
      // A mask travels alone, to stay under the server's body limit.
      const firstMask = waiting.findIndex(([, letter]) => letter.packed);
      const count = Math.min(LARGEST_BATCH, firstMask < 0 ? Infinity : firstMask || 1);
      await this.#send(waiting.slice(0, count), stuck);
    }
    this.#stuck = [...stuck.values()];
  }

  /** @param {Letter} letter */
  #enqueue(letter) {
    // Counted, not timed: the order must survive a clock that is put back.
    const place = Number(this.store.entries(WAITING).at(-1)?.[0].split("/")[1] ?? 0) + 1;
    this.store.set(`${WAITING}${String(place).padStart(9, "0")}/${letter.answer.id}`, letter);
  }

  /** A skip or a flag does not take the place of a mask. @param {Letter} letter */
  #supersedesRefused(letter) {
    return Boolean(letter.packed) || !this.refusedFor(letter)?.packed;
  }

  /** @param {[string, Letter][]} batch @param {Map<number, string>} stuck */
  async #send(batch, stuck) {
    const answers = batch.map(([, { answer, ticket, packed }]) => ({
      ...answer,
      ticket,
      runs: packed && unpack(packed),
    }));
    let failure;
    try {
      await this.api.request("POST", "answers", { answers });
    } catch (error) {
      if (!error.final && !(await this.api.failsAlone(error))) throw error;
      failure = error;
    }
    if (failure && batch.length > 1) {
      // A batch fails whole; only the bad answer should.
      for (const one of batch) if (!stuck.has(one[1].tile)) await this.#send([one], stuck);
      return;
    }
    const [[firstKey, first]] = batch;
    if (failure && !failure.final) return void stuck.set(first.tile, firstKey);
    const rival = failure && rivalIn(failure.reply);
    if (isOwnStep(rival, first.lineage) && rival.version !== first.answer.draft_version)
      return this.store.set(firstKey, {
        ...first,
        answer: { ...first.answer, draft_version: rival.version },
      });
    for (const [key, letter] of batch) {
      this.store.remove(key);
      if (!this.#supersedesRefused(letter)) continue;
      if (failure) this.store.set(REFUSED + placeOf(letter), { ...letter, refusal: failure.message, rival });
      else if (letter.answer.kind === letter.stage) this.store.remove(REFUSED + placeOf(letter));
    }
    this.onChange();
  }
}
