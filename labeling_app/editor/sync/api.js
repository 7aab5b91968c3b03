/** The server's routes. Fires "change" when `trouble` or `progress` does. */
/** @import {Progress, Stage, Task, Trouble} from "../types.js" */

const TIMEOUT_MS = 30_000;
const SLOWEST_BYTES_PER_MS = 20;
const LONGEST_WAIT_SECONDS = 60;
const PASSING_CODES = ["signed_out", "wrong_user", "unavailable"];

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

/** Replies can overtake each other. @param {Progress} one @param {Progress | null} other */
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

  /** @param {string} base @param {number} user */
  constructor(base, user) {
    super();
    this.base = base;
    this.user = user;
  }

  /** @param {string} method @param {string} path @param {object} [content] @returns {Promise<any>} */
  async request(method, path, content) {
    const body = content && JSON.stringify(content);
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
    if (trouble !== this.trouble || reply?.progress) {
      this.trouble = trouble;
      this.troubleText = trouble ? error.message : "";
      if (reply?.progress && !isOlder(reply.progress, this.progress)) this.progress = reply.progress;
      this.dispatchEvent(new Event("change"));
    }
    if (error) throw error;
    return reply;
  }

  /** @param {Stage} stage @param {number} count @param {number[]} have @returns {Promise<Task[]>} */
  async claim(stage, count, have) {
    return (await this.request("POST", "claims", { stage, count, have })).tasks;
  }

  /** Whether the server is there, by a request that changes nothing. */
  check() {
    return this.claim("vote", 0, []).then(
      () => true,
      () => false,
    );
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
