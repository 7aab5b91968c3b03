/**
 * What a lead has done at the desk since the page was opened, whatever its kind, to take back last first.
 *
 * @typedef {object} Action
 * @property {string} report As it was said when it was done.
 * @property {number} [tile] To show afterwards.
 * @property {number} [step]
 * @property {() => string | Promise<string>} takeBack Gives what to say.
 */
/** @import {Api} from "../sync/api.js" */
import { counted } from "../ui/dom.js";

export class Undoing {
  /** @type {Action[]} */
  #actions = [];

  /** @param {Api} api @param {() => void} onChange */
  constructor(api, onChange) {
    this.api = api;
    this.onChange = onChange;
  }

  /** @returns {Action | undefined} */
  get last() {
    return this.#actions.at(-1);
  }

  /** One that the server has recorded. @param {number} step @param {string} report @param {number} tile */
  addStep(step, report, tile) {
    const takeBack = async () => {
      const { kept, already } = await this.api.request("POST", `lead/steps/${step}/undo`, {});
      if (already) return `That had been undone already, so nothing changed: ${report}`;
      return `Undone: ${report}${kept ? ` What was done since on ${counted(kept, "tile")} stays.` : ""}`;
    };
    this.#add({ report, tile, step, takeBack });
  }

  /** One that only this page knows. @param {string} report @param {() => void} reverse @param {number} [tile] */
  addLocal(report, reverse, tile) {
    const takeBack = () => {
      reverse();
      return `Undone: ${report}`;
    };
    this.#add({ report, tile, takeBack });
  }

  /** If the server can't be reached, the action stays for another try. @returns {Promise<string>} What to say. */
  async undoLast() {
    const action = this.last;
    const said = await Promise.resolve(action.takeBack()).catch((error) => {
      if (!error.final) throw error;
      return error.message;
    });
    this.#actions = this.#actions.filter((other) => other !== action);
    this.onChange();
    return said;
  }

  /** @param {Action} action */
  #add(action) {
    this.#actions.push(action);
    this.onChange();
  }
}
