/** The server's routes. Fires "change" when `trouble`, `lockedOut` or `progress` does. */
/** @import {Progress, Stage, Task, Trouble} from "../types.js" */

const TIMEOUT_MS = 30_000;
const SLOWEST_BYTES_PER_MS = 20;
const LONGEST_WAIT_SECONDS = 60;
const LOCKED_OUT = ["signed_out", "wrong_user"];
const PASSING_CODES = [...LOCKED_OUT, "unavailable"];

export class ApiError extends Error {
  /**
   * @param {{error: string, message: string}} reply
   * @param {boolean} final True when sending the same again cannot help.
   * @param {boolean} [unexplained] Something did answer, but with no reason that we know.
   */
  constructor(reply, final, unexplained = false) {
    super(reply.message);
    this.reply = reply;
    this.final = final;
    this.unexplained = unexplained;
  }
}

/** @param {Response | null} response @param {any} reply */
function toError(response, reply) {
  if (PASSING_CODES.includes(reply?.error)) return new ApiError(reply, false);
  const status = response?.status ?? 0;
  if (status === 429)
    return new ApiError({ error: "too_many", message: "The server asks for a short pause." }, false);
  // A 404 or 403 in other words than ours comes from a proxy or a hotel's Wi-Fi, and will pass.
  if (reply?.error === "refused") return new ApiError(reply, true);
  if (status === 413)
    return new ApiError({ error: "refused", message: "It is too large for a proxy on the way." }, true);
  const offline = { error: "offline", message: "The server cannot be reached just now." };
  return new ApiError(offline, false, Boolean(response));
}

/** @param {Progress} one @param {Progress | null} other */
function isOlder(one, other) {
  return one.round === other?.round && one.votes + one.masks < other.votes + other.masks;
}

export class Api extends EventTarget {
  /** Why the last request failed for now. @type {Trouble | null} */
  trouble = null;
  /** The same, in words. */
  troubleText = "";
  /** The server's Retry-After, as a `performance.now()`. */
  pausedUntil = 0;
  /** @type {Progress | null} */
  progress = null;
  /** Unlike `trouble`, it lasts until a request gets through. @type {"signed_out" | "wrong_user" | null} */
  lockedOut = null;
  /** Replies can overtake each other, so requests are numbered. */
  #asked = 0;
  #newestAnswered = 0;
  #askedBeforeProgress = 0;

  /** @param {string} base @param {number} user */
  constructor(base, user) {
    super();
    this.base = base;
    this.user = user;
  }

  /** @param {string} method @param {string} path @param {object} [content] @returns {Promise<any>} */
  async request(method, path, content) {
    const body = content && JSON.stringify(content);
    const number = ++this.#asked;
    const response = await fetch(`${this.base}api/${path}`, {
      method,
      body,
      headers: { "X-Debrislab-User": String(this.user), ...(body && { "Content-Type": "application/json" }) },
      signal: AbortSignal.timeout(TIMEOUT_MS + Math.round((body?.length ?? 0) / SLOWEST_BYTES_PER_MS)),
    }).catch(() => null);
    const reply = await response?.json().catch(() => null);
    const error = response?.ok && reply ? null : toError(response, reply);
    const trouble = error && !error.final ? error.reply.error : null;
    if (response?.status === 429) {
      const seconds = Math.min(Number(response.headers.get("Retry-After")) || 0, LONGEST_WAIT_SECONDS);
      this.pausedUntil = performance.now() + 1000 * seconds;
    }
    const { lockedOut } = this;
    if (number > this.#newestAnswered && (!error || LOCKED_OUT.includes(trouble))) {
      this.#newestAnswered = number;
      this.lockedOut = trouble;
    }
    if (reply?.progress && (number > this.#askedBeforeProgress || !isOlder(reply.progress, this.progress))) {
      this.#askedBeforeProgress = this.#asked;
      this.progress = reply.progress;
    }
    const before = this.trouble;
    // A server that can't write still reads, so it takes a write to tell that such trouble is over.
    if (trouble || method !== "GET" || LOCKED_OUT.includes(before)) {
      this.trouble = trouble;
      this.troubleText = trouble ? error.message : "";
    }
    if (before !== this.trouble || lockedOut !== this.lockedOut || reply?.progress)
      this.dispatchEvent(new Event("change"));
    if (error) throw error;
    return reply;
  }

  /**
   * @param {Stage} stage @param {number} count @param {number[]} have
   * @returns {Promise<{tasks: Task[], unwanted: number[]}>} New tasks, and which of `have` to let go of.
   */
  claim(stage, count, have) {
    return this.request("POST", "claims", { stage, count, have });
  }

  /** Whether the server is there, by a request that changes nothing. */
  check() {
    return this.claim("vote", 0, []).then(
      () => true,
      () => false,
    );
  }

  /** Finds out whether this person is the one signed in. @param {"sign-in" | "progress"} [route] */
  checkIn(route = "sign-in") {
    if (performance.now() > this.pausedUntil) this.request("GET", route).catch(() => {});
  }

  /** Whether it was this one request that failed, as when a firewall dislikes a note. @param {ApiError} error */
  async failsAlone(error) {
    return error.unexplained && (await this.check());
  }

  /** @param {Stage} stage @param {number} tile @returns {Promise<Task>} */
  task(stage, tile) {
    return this.request("GET", `tasks/${tile}?stage=${stage}`);
  }
}
