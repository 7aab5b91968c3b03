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
 * @property {Seen | null} [based_on] The answers that it goes on from.
 * @property {boolean} [followsAnswer] In its place, in what an earlier version stored: begun after an answer of ours.
 * @property {number} at
 * @property {Obstacle} [obstacle]
 *
 * @typedef {object} Obstacle Why a draft is not being sent.
 * @property {string} message
 * @property {Rival} [rival]
 */
/** @import {Seen, Stage, Task} from "../types.js" */
/** @import {Api} from "./api.js" */
/** @import {Letter, Outbox} from "./outbox.js" */
/** @import {Place} from "./place.js" */
/** @import {Rival} from "./revisions.js" */
/** @import {Store} from "./store.js" */
import { pack, unpack } from "../mask/runs.js";
import { OpenDraft } from "./open_draft.js";
import { placeOf } from "./place.js";
import { isOvertaken, isOwnStep, rivalIn } from "./revisions.js";
import { randomId } from "./store.js";

const DRAFTS = "draft/";
const ABANDONED_AFTER_MS = 10_000;
const FAILS_ALONE = "The server, or a proxy on the way, fails on it.";

const folderOf = (/** @type {Place} */ place) => `${DRAFTS}${placeOf(place)}/`;

/** A refused mask, as a draft. @param {Letter} letter @param {Task} task */
function draftAgain({ packed, lineage = [], answer }, task) {
  const { seconds, draft_version: version = task.draft_version, based_on = task.based_on } = answer;
  return { packed, lineage, seconds, version, based_on };
}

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
    const refused = this.outbox.refusedFor(task);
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
      based_on: (task.draft ?? task).based_on,
      ...(sent?.version > task.draft_version && sent),
      ...(refused?.packed && draftAgain(refused, task)),
      ...(unsent && { based_on: undefined, ...unsent[1] }),
    };
    const key = folderOf(task) + randomId();
    const draft = new OpenDraft(this.store, key, record, this.onChange);
    draft.refusal = refused?.rival ? null : (refused?.refusal ?? null);
    for (const [ownKey, own] of this.#own)
      if (own.closed && !this.store.get(ownKey)) this.#own.delete(ownKey);
    this.#own.set(key, draft);
    if (unsent) this.store.remove(unsent[0]); // First, to make room for its successor.
    if (refused) this.outbox.forgetRefused(task);
    // Saving brings out any conflict, before more is painted.
    if (unsent || refused?.packed || isOvertaken(record, task)) draft.save(record.packed, record.seconds);
    if (refused?.rival) this.#block(key, refused.refusal, refused.rival);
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
    const { stage, tile, ticket, packed, seconds, version, based_on } = record;
    try {
      const content = { stage, ticket, runs: unpack(packed), seconds, version, based_on };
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
    const refusedId = this.outbox.refusedFor(sent)?.answer.id;
    if (sent.followsAnswer || sent.based_on?.revisions.includes(refusedId)) this.outbox.forgetRefused(sent);
    const now = this.store.get(key);
    if (!now) return;
    this.#sent.set(folderOf(sent), { ...sent, version, lineage: [] });
    if (now.packed === sent.packed) this.store.remove(key);
    else this.store.set(key, { ...now, version, followsAnswer: false });
  }

  /** @param {string} key @param {any} reply */
  async #refused(key, reply) {
    const record = this.store.get(key);
    if (!record) return;
    const rival = rivalIn(reply);
    const isOurs = isOwnStep(rival, record.lineage) || (rival?.kind === "answer" && record.followsAnswer);
    if (!isOurs || rival.version === record.version) return this.#block(key, reply.message, rival);
    this.store.set(key, { ...record, version: rival.version });
    await this.#send(key);
  }

  /** @param {string} key @param {string} message @param {Rival} [rival] */
  #block(key, message, rival) {
    this.store.set(key, { ...this.store.get(key), obstacle: { message, rival } });
    this.onChange();
  }
}
