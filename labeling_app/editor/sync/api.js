/** The server's routes. Fires "change" when `trouble` or `progress` does. */
/** @import {Progress, Stage, Task} from "../types.js" */

const TIMEOUT_MS = 30_000;
const SLOWEST_BYTES_PER_MS = 20;
const SIGN_IN_CODES = ["signed_out", "wrong_user"];

export class ApiError extends Error {
  /**
   * @param {{error: string, message: string}} reply
   * @param {boolean} final True when sending the same again cannot help.
   */
  constructor(reply, final) {
    super(reply.message);
    this.reply = reply;
    this.final = final;
  }
}

/** @param {Response | null} response @param {any} reply */
function toError(response, reply) {
  if (SIGN_IN_CODES.includes(reply?.error)) return new ApiError(reply, false);
  const status = response?.status ?? 0;
  // A 404 or 403 in other words than ours comes from a proxy or a hotel's Wi-Fi, and will pass.
  if (reply?.error && status >= 400 && status < 500 && status !== 429) return new ApiError(reply, true);
  if (status === 413)
    return new ApiError({ error: "refused", message: "It is too large for a proxy on the way." }, true);
  return new ApiError({ error: "offline", message: "The server cannot be reached just now." }, false);
}

/** Replies can overtake each other. @param {Progress} one @param {Progress | null} other */
function isOlder(one, other) {
  return one.round === other?.round && one.votes + one.masks < other.votes + other.masks;
}

export class Api extends EventTarget {
  /** Why the last request failed for now. @type {"offline" | "signed_out" | "wrong_user" | null} */
  trouble = null;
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
    if (trouble !== this.trouble || reply?.progress) {
      this.trouble = trouble;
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

  /** @param {Stage} stage @param {number} tile @returns {Promise<Task>} */
  task(stage, tile) {
    return this.request("GET", `tasks/${tile}?stage=${stage}`);
  }
}
