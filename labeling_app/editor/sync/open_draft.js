/** The draft of the tile on screen. */
/** @import {DraftRecord, Obstacle} from "./drafts.js" */
/** @import {Store} from "./store.js" */
import { fingerprint } from "../mask/runs.js";

export class OpenDraft {
  closed = false;
  /** Why the server refused this mask when it was last submitted. @type {string | null} */
  refusal = null;

  /** @param {Store} store @param {string} key @param {DraftRecord} record @param {() => void} onChange */
  constructor(store, key, { obstacle, ...record }, onChange) {
    this.store = store;
    this.key = key;
    this.record = record;
    this.onChange = onChange;
  }

  /** @returns {Obstacle | undefined} */
  get obstacle() {
    return this.store.get(this.key)?.obstacle;
  }

  /** @param {string} packed @param {number} seconds */
  save(packed, seconds) {
    const { obstacle } = this;
    const lineage = [...this.record.lineage, fingerprint(packed)];
    this.record = { ...this.record, packed, seconds, lineage, at: Date.now() };
    // A refused draft gets another try when it changes; a rival has to be answered.
    this.store.set(this.key, obstacle?.rival ? { ...this.record, obstacle } : this.record);
    this.onChange();
  }

  /** @param {string} packed What the server now holds. @param {number} version */
  acknowledge(packed, version) {
    const { lineage } = this.record;
    const later = lineage.slice(lineage.indexOf(fingerprint(packed)) + 1);
    this.record = { ...this.record, version, lineage: later, followsAnswer: false };
  }

  /** Lets this draft take the rival's place on the server. */
  overrule() {
    const { version, based_on } = this.obstacle?.rival ?? this.record;
    this.record = { ...this.record, version, based_on, followsAnswer: false };
    this.store.set(this.key, this.record);
    this.onChange();
  }

  /** What is unsent is still sent. */
  close() {
    this.closed = true;
    this.onChange();
  }

  discard() {
    this.store.remove(this.key);
    this.close();
  }
}
