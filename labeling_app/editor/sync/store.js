/** One person's records in the browser's storage. What does not fit is held in memory, and `full` says so. */

const FORMAT = "debrislab.1";

/** 32 hex digits. `crypto.randomUUID` is withheld over plain HTTP. */
export function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}

export class Store {
  /** Whether the latest record failed to be written. */
  full = false;
  /** @type {Map<string, string>} */
  #unwritten = new Map();

  /** @param {Storage} storage @param {string} owner Keeps projects, and people who share a browser, apart. */
  constructor(storage, owner) {
    this.storage = storage;
    this.prefix = `${FORMAT}/${owner}/`;
  }

  /** Whether closing the page would lose something. */
  get volatile() {
    return this.#unwritten.size > 0;
  }

  /** @param {string} key @returns {any} Null when there is none. */
  get(key) {
    return JSON.parse(this.#unwritten.get(key) ?? this.storage.getItem(this.prefix + key));
  }

  /** @param {string} key @param {unknown} record */
  set(key, record) {
    const text = JSON.stringify(record);
    try {
      this.storage.setItem(this.prefix + key, text);
      this.#unwritten.delete(key);
      this.full = this.volatile;
    } catch {
      this.#unwritten.set(key, text);
      this.full = true;
    }
  }

  /** @param {string} key */
  remove(key) {
    this.#unwritten.delete(key);
    this.storage.removeItem(this.prefix + key);
  }

  /** The records whose keys begin with `start`, in key order. @param {string} start @returns {[string, any][]} */
  entries(start) {
    const written = Object.keys(this.storage).filter((key) => key.startsWith(this.prefix));
    const keys = new Set([...written.map((key) => key.slice(this.prefix.length)), ...this.#unwritten.keys()]);
    return [...keys]
      .filter((key) => key.startsWith(start))
      .sort()
      .map((key) => [key, this.get(key)])
      .filter(([, record]) => record); // Another tab may just have sent it.
  }
}
