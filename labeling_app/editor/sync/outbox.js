/**
 * Answers on their way to the server. Each has a key of its own, so tabs never overwrite one another's,
 * and an id by which the server stores it once however often it is sent.
 *
 * @typedef {object} Letter
 * @property {Stage} stage
 * @property {number} tile
 * @property {string} name
 * @property {Record<string, any>} answer As the server takes it, less its runs.
 * @property {string} [packed] The mask.
 * @property {string} [refusal] The server's reason, once it has refused the answer.
 */
/** @import {Stage, Task} from "../types.js" */
/** @import {Api} from "./api.js" */
/** @import {Store} from "./store.js" */
import { unpack } from "../mask/runs.js";
import { randomId } from "./store.js";

const WAITING = "answer/";
const REFUSED = "refused/";
const LARGEST_BATCH = 100;

export class Outbox {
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

  /** @returns {Letter[]} */
  get refused() {
    return this.store.entries(REFUSED).map(([, letter]) => letter);
  }

  /** The newest waiting answer on a tile. @param {{stage: Stage, tile: number}} task */
  waitingFor({ stage, tile }) {
    return this.waiting.findLast((letter) => letter.stage === stage && letter.tile === tile);
  }

  /** @param {{stage: Stage, tile: number}} task @returns {Letter | null} */
  refusedFor({ stage, tile }) {
    return this.store.get(`${REFUSED}${stage}/${tile}`);
  }

  /** @param {{stage: Stage, tile: number}} task */
  forgetRefused({ stage, tile }) {
    this.store.remove(`${REFUSED}${stage}/${tile}`);
    this.onChange();
  }

  /** @param {Task} task @param {Record<string, any>} fields @param {string} [packed] */
  add({ stage, tile, name }, fields, packed) {
    const id = randomId();
    // Counted, not timed: the order must survive a clock that is put back.
    const place = Number(this.store.entries(WAITING).at(-1)?.[0].split("/")[1] ?? 0) + 1;
    const key = `${WAITING}${String(place).padStart(9, "0")}/${id}`;
    this.store.set(key, { stage, tile, name, answer: { id, tile, ...fields }, packed });
    this.forgetRefused({ stage, tile });
  }

  /** Sends everything, in order. Throws when the server cannot take it now. */
  async flush() {
    for (let waiting; (waiting = this.store.entries(WAITING)).length;) {
      // A mask travels alone, to stay under the server's body limit.
      const firstMask = waiting.findIndex(([, letter]) => letter.packed);
      await this.#send(waiting.slice(0, Math.min(LARGEST_BATCH, firstMask < 0 ? Infinity : firstMask || 1)));
    }
  }

  /** @param {[string, Letter][]} batch */
  async #send(batch) {
    const answers = batch.map(([, { answer, packed }]) =>
      packed ? { ...answer, runs: unpack(packed) } : answer,
    );
    let refusal;
    try {
      await this.api.request("POST", "answers", { answers });
    } catch (error) {
      if (!error.final) throw error;
      refusal = error.message;
    }
    if (refusal && batch.length > 1) {
      for (const one of batch) await this.#send([one]); // A batch is refused whole; only the bad answer should be.
      return;
    }
    for (const [key, letter] of batch) {
      this.store.remove(key);
      if (refusal) this.store.set(`${REFUSED}${letter.stage}/${letter.tile}`, { ...letter, refusal });
      else if (letter.answer.kind === letter.stage) this.forgetRefused(letter);
    }
    this.onChange();
  }
}
