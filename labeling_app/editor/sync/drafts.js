/**
 * Unfinished masks. Every step is written to the browser at once, and stays there until the server has it.
 * Each opening of a tile writes under a key of its own, and the server counts versions, so two tabs or
 * computers find out about each other and neither is overwritten unasked.
 *
 * @typedef {object} DraftRecord
 * @property {Stage} stage
 * @property {number} tile
 * @property {string} name
 * @property {string | null} ticket
 * @property {string} packed
 * @property {number} seconds
 * @property {number} version The server's version that this one continues.
 * @property {number[]} lineage Fingerprints of the steps that may have reached the server unacknowledged.
 * @property {boolean} followsAnswer Begun while an answer of ours, which moves the version on, was on its way.
 * @property {number} at
 * @property {Obstacle} [obstacle]
 *
 * @typedef {object} Obstacle Why a draft is not being sent.
 * @property {string} message
 * @property {{packed: string | null, version: number}} [rival] What was saved elsewhere; null if it was submitted.
 */
/** @import {Stage, Task} from "../types.js" */
/** @import {Api} from "./api.js" */
/** @import {Outbox} from "./outbox.js" */
/** @import {Place} from "./place.js" */
/** @import {Store} from "./store.js" */
import { fingerprint, pack, unpack } from "../mask/runs.js";
import { OpenDraft } from "./open_draft.js";
import { placeOf } from "./place.js";
import { randomId } from "./store.js";

const DRAFTS = "draft/";
const ABANDONED_AFTER_MS = 10_000;
const FAILS_ALONE = "The server, or a proxy on the way, fails on it.";

const folderOf = (/** @type {Place} */ place) => `${DRAFTS}${placeOf(place)}/`;

export class Drafts {
  /** @type {Map<string, OpenDraft>} Those opened by this page, by key. */
  #own = new Map();
  /** @type {Map<string, DraftRecord>} The last sent for each tile: a task fetched before that is out of date. */
  #sent = new Map();
  #started = Date.now();

  /** @param {Api} api @param {Store} store @param {Outbox} outbox @param {() => void} onChange */
  constructor(api, store, outbox, onChange) {
    this.api = api;
    this.store = store;
    this.outbox = outbox;
    this.onChange = onChange;
  }

  /** This page's unsent drafts, and those that a closed page left. @returns {[string, DraftRecord][]} */
  get waiting() {
    // A time in the future is from before the clock was put back.
    const isLeft = (at) => at <= this.#started || Math.abs(Date.now() - at) > ABANDONED_AFTER_MS;
    return this.store
      .entries(DRAFTS)
      .filter(([key, { obstacle, at }]) => !obstacle && (this.#own.has(key) || isLeft(at)));
  }

  /** Drafts that need a person's decision. @returns {(DraftRecord & {key: string, open: boolean})[]} */
  get blocked() {
    return this.store
      .entries(DRAFTS)
      .filter(([, { obstacle }]) => obstacle)
      .map(([key, record]) => ({ ...record, key, open: this.#own.get(key)?.closed === false }));
  }

  /** @param {string} key */
  discard(key) {
    this.store.remove(key);
    this.onChange();
  }

  retryRefused() {
    for (const [key, { obstacle, ...record }] of this.store.entries(DRAFTS))
      if (obstacle && !obstacle.rival) this.store.set(key, record);
    this.onChange();
  }

  /** Picks up the newest work on a task, wherever it is. @param {Task} task */
  open(task) {
    const { stage, tile, name, ticket } = task;
    const unsent = this.store.entries(folderOf(task)).sort(([, a], [, b]) => b.at - a.at)[0];
    const waiting = this.outbox.waitingFor(task);
    const refused = this.outbox.refusedFor(task);
    const letter = [waiting, refused].find((found) => found?.packed);
    const sent = this.#sent.get(folderOf(task));
    const record = {
      stage,
      tile,
      name,
      ticket,
      packed: pack(task.draft?.runs ?? task.answer ?? task.prelabel?.runs ?? task.blank),
      seconds: task.draft?.seconds ?? 0,
      version: task.draft_version,
      lineage: [],
      ...(sent?.version > task.draft_version && sent),
      ...(letter && { packed: letter.packed }),
      ...(refused?.packed && { seconds: refused.answer.seconds }),
      followsAnswer: Boolean(waiting || task.answeredHere),
      ...unsent?.[1],
    };
    const key = folderOf(task) + randomId();
    const draft = new OpenDraft(this.store, key, record, this.onChange);
    draft.refusal = refused?.refusal ?? null;
    for (const [ownKey, own] of this.#own)
      if (own.closed && !this.store.get(ownKey)) this.#own.delete(ownKey);
    this.#own.set(key, draft);
    if (unsent) this.store.remove(unsent[0]); // First, to make room for its successor.
    if (refused) this.outbox.forgetRefused(task);
    if (unsent || refused?.packed) draft.save(record.packed, record.seconds);
    return draft;
  }

  /** Call when a task's mask has been submitted. @param {Task} task */
  answered(task) {
    this.#sent.delete(folderOf(task));
  }

  /** Throws when the server cannot take them now. */
  async flush() {
    for (const [key, record] of this.waiting) {
      // An answer deletes the server's draft, so it must get there before a later draft does.
      if (!this.outbox.waitingFor(record)) await this.#send(key);
    }
  }

  /** @param {string} key */
  async #send(key) {
    /** @type {DraftRecord | null} */
    const record = this.store.get(key);
    if (!record) return;
    const { stage, tile, ticket, packed, seconds, version } = record;
    try {
      const content = { stage, ticket, runs: unpack(packed), seconds, version };
      this.#acknowledge(key, record, (await this.api.request("PUT", `drafts/${tile}`, content)).version);
    } catch (error) {
      if (!error.final && !(await this.api.failsAlone(error))) throw error;
      await this.#refused(key, error.final ? error.reply : { message: FAILS_ALONE });
    }
    this.onChange();
  }

  /** @param {string} key @param {DraftRecord} sent @param {number} version */
  #acknowledge(key, sent, version) {
    this.#own.get(key)?.acknowledge(sent.packed, version);
    // This draft went on from that answer, which would take its place at the next opening.
    if (sent.followsAnswer) this.outbox.forgetRefused(sent);
    const now = this.store.get(key);
    if (!now) return;
    this.#sent.set(folderOf(sent), { ...sent, version, lineage: [] });
    if (now.packed === sent.packed) this.store.remove(key);
    else this.store.set(key, { ...now, version, followsAnswer: false });
  }

  /** @param {string} key @param {any} reply */
  async #refused(key, { message, rival }) {
    const record = this.store.get(key);
    if (!record) return;
    if (!rival) return this.store.set(key, { ...record, obstacle: { message } });
    const { kind, runs, version } = rival;
    const packed = kind === "draft" ? pack(runs) : null;
    // A server that counts fewer versions than we do was restored from a backup, and nobody submitted.
    const nothingLost = record.followsAnswer || version < record.version;
    const ours = packed ? record.lineage.includes(fingerprint(packed)) : nothingLost;
    if (!ours) return this.store.set(key, { ...record, obstacle: { message, rival: { packed, version } } });
    this.store.set(key, { ...record, version });
    await this.#send(key);
  }
}
