/** Keeps sending the outbox and the drafts until the server has them. Fires "change" as that goes on. */
/** @import {Trouble} from "../types.js" */
/** @import {Api} from "./api.js" */
/** @import {Store} from "./store.js" */
import { ApiError } from "./api.js";
import { Drafts } from "./drafts.js";
import { Outbox } from "./outbox.js";

const DRAFT_DELAY_MS = 600;
const FIRST_RETRY_MS = 400;
const LAST_RETRY_MS = 5000;
const SWEEP_MS = 15_000; // For what a closed tab has left.

export class Saver extends EventTarget {
  #timer = 0;
  #due = Infinity;
  /** @type {Promise<void> | null} */
  #sending = null;
  #retryMs = 0;

  /** @param {Api} api @param {Store} store */
  constructor(api, store) {
    super();
    this.api = api;
    this.store = store;
    this.outbox = new Outbox(api, store, () => this.changed());
    this.drafts = new Drafts(api, store, this.outbox, () => this.changed());
    api.addEventListener("change", () => this.changed());
  }

  /** @returns {"saved" | "saving" | "blocked" | Trouble} */
  get state() {
    if (this.api.trouble) return this.api.trouble;
    if (this.outbox.stuck.length) return "blocked";
    if (this.outbox.waiting.length || this.drafts.waiting.length) return "saving";
    return this.outbox.refused.length || this.drafts.blocked.length ? "blocked" : "saved";
  }

  changed() {
    if (!this.#sending) this.#plan();
    this.dispatchEvent(new Event("change"));
  }

  /** Tries at once. Resolves when the try is over, however it went. */
  sendNow() {
    return (this.#sending ??= this.#send().finally(() => {
      this.#sending = null;
      this.changed();
    }));
  }

  /** As `sendNow`, and also what came too late for a try that was under way. */
  async sendAll() {
    await this.#sending;
    await this.sendNow();
  }

  /** Offers the server all that it has refused once more. */
  tryAgain() {
    this.outbox.retryRefused();
    this.drafts.retryRefused();
  }

  async #send() {
    clearTimeout(this.#timer);
    this.#due = Infinity;
    let failed = true;
    try {
      await this.outbox.flush();
      await this.drafts.flush();
      if (this.api.trouble) await this.api.check();
      failed = Boolean(this.api.trouble) || this.outbox.stuck.length > 0;
    } catch (error) {
      if (!(error instanceof ApiError)) reportError(error);
    }
    this.#retryMs = failed ? Math.min(LAST_RETRY_MS, this.#retryMs * 2 || FIRST_RETRY_MS) : 0;
  }

  #plan() {
    let delay = SWEEP_MS;
    if (this.#retryMs || this.api.trouble) delay = this.#retryMs || FIRST_RETRY_MS;
    else if (this.outbox.waiting.length) delay = 0;
    else if (this.drafts.waiting.length) delay = DRAFT_DELAY_MS;
    delay = Math.max(delay, this.api.pausedUntil - performance.now());
    if (performance.now() + delay >= this.#due) return;
    this.#due = performance.now() + delay;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sendNow(), delay);
  }
}
