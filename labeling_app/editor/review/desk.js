/** The lead's desk: a queue of tiles, one of them on screen, and the decisions about them. */
/** @import {Shell} from "../screens/shell.js" */
/** @import {Review} from "./types.js" */
import { encode } from "../mask/runs.js";
import { confirmFirst } from "../ui/dialogs.js";
import { counted, h } from "../ui/dom.js";
import { deskCommands } from "./commands.js";
import { CorrectionScreen } from "./correction.js";
import { facts } from "./facts.js";
import { Filters } from "./filters.js";
import { Panes } from "./panes.js";
import { QueueList } from "./queue_list.js";
import { RegionEdit } from "./region_edit.js";
import { DECISIONS, ORDERS, REPORTS } from "./words.js";

const PAGE = 100;
const MOST_LISTED = 2000;
const DOUBLE_PRESS_MS = 300;

export class Desk {
  /** @type {Review | null} */
  review = null;
  /** @type {RegionEdit | null} */
  edit = null;
  #listed = PAGE;
  #working = 0;
  #shownAt = 0;
  /** Counts requests for a tile, so that only the last is shown. */
  #opening = 0;
  /** @type {Map<string, RegionEdit>} Regions changed but not yet accepted, by tile and basis. */
  #edits = new Map();
  /** @type {{step: number, tile: number}[]} Each action since the page was opened, and a tile of it. */
  #undoable = [];
  #waiting = h("div.waiting");
  #facts = h("div.scrolling");
  #buttons = h("footer");

  /** @param {Shell} shell @param {{choices: any, query: Record<string, string>}} data */
  constructor(shell, { choices, query }) {
    this.shell = shell;
    this.api = shell.session.api;
    this.filters = new Filters(choices, query, () => this.#filtersChanged());
    this.panes = new Panes(shell);
    this.panes.onEdit = () => this.#edited();
    this.list = new QueueList(this.api.base, {
      open: (tile) => this.open(tile),
      more: () => this.#work(() => this.#fetchList(Math.min(this.#listed + PAGE, MOST_LISTED))),
      ticked: () => this.#showButtons(),
    });
    ({ commands: this.commands, buttons: this.buttons } = deskCommands(this));
    const panel = h("aside.panel", {}, this.#facts, this.#buttons);
    const properties = { "data-screen": "review", "data-state": "loading" };
    this.element = h(
      "section.screen",
      properties,
      this.#waiting,
      this.list.element,
      this.panes.element,
      panel,
    );
    this.correction = new CorrectionScreen(shell, (stored) => this.#corrected(stored));
    shell.heading.append(this.filters.element);
    shell.show(this);
    this.#work(() => this.#refresh([]));
  }

  enter() {
    this.filters.element.hidden = false;
  }

  leave() {
    this.filters.element.hidden = true;
  }

  /** An empty desk fills by itself; a full one never changes under a lead's hands. */
  poll() {
    if (!this.review && !this.#working) this.#work(() => this.#refresh([]));
  }

  /** @param {number | undefined} tile */
  open(tile) {
    if (!tile) return;
    this.list.setCurrent(tile);
    this.#work(() => this.#show(tile));
  }

  /** The mask on screen. On a settled tile that is the final mask, which the consensus must not replace unseen. */
  accept() {
    if (this.list.ticked.size) this.order("consensus");
    else if (this.edit?.changed) this.orderHere("regions", { runs: encode(this.edit.values) });
    else if (this.review?.settled) this.shell.notices.toast("It is settled already. U undoes that.");
    else this.orderHere("consensus");
  }

  resetRegions() {
    if (!this.review) return;
    this.edit.reset();
    this.panes.edited();
  }

  /** For the ticked tiles, else the one on screen. @param {string} action */
  order(action) {
    const ticked = [...this.list.ticked.values()];
    if (!ticked.length) return this.orderHere(action);
    // A tick-all must not overwrite what leads have decided tile by tile.
    const open = ticked.filter(
      ({ settled, state }) => !(action in DECISIONS && (settled || state === "excluded")),
    );
    const spared = ticked.length - open.length;
    if (!open.length) return this.shell.notices.toast("The ticked tiles are decided already. U undoes that.");
    const question =
      `This applies to ${counted(open.length, "ticked tile")}, not only to the one on screen.` +
      (spared ? ` Left as they are, being settled or excluded: ${spared}.` : "");
    confirmFirst(this.shell.root, question, ORDERS[action], () => this.#work(() => this.#send(open, action)));
  }

  /** @param {string} action @param {object} [details] */
  orderHere(action, details) {
    // A key pressed twice must not settle the next tile unseen.
    if (this.#mayAct) this.#work(() => this.#send([this.review], action, details));
  }

  undoLast() {
    if (this.#working) return;
    if (!this.#undoable.length)
      return this.shell.notices.toast("You have decided nothing since this page was opened.");
    this.#work(async () => {
      const { step, tile } = this.#undoable.at(-1);
      await this.api.request("POST", `lead/steps/${step}/undo`, {});
      this.#undoable.pop();
      this.shell.notices.toast(`${REPORTS.undo}.`);
      await this.#refresh([], tile);
    });
  }

  /** In the full editor, from the regions as they are now unless an earlier correction is unfinished. */
  correct() {
    if (!this.review || this.#working) return;
    const { tile, basis, has_draft, draft_version: version } = this.review;
    this.#work(async () => {
      if (this.edit.changed && !has_draft) {
        await this.api.request("PUT", `drafts/${tile}`, {
          stage: "correction",
          runs: encode(this.edit.values),
          version,
        });
      }
      this.correction.open(tile, basis);
      this.shell.show(this.correction);
    });
  }

  get #mayAct() {
    return this.review && !this.#working && performance.now() - this.#shownAt > DOUBLE_PRESS_MS;
  }

  /** @param {() => Promise<unknown>} steps */
  async #work(steps) {
    this.#working++;
    this.element.setAttribute("aria-busy", "true");
    try {
      await steps();
    } catch (error) {
      this.shell.notices.toast(error.message);
      this.list.setCurrent(this.review?.tile);
    } finally {
      this.#working--;
      const rest = DOUBLE_PRESS_MS - (performance.now() - this.#shownAt);
      setTimeout(() => this.element.setAttribute("aria-busy", String(this.#working > 0)), rest + 10);
    }
  }

  /** @param {{tile: number, basis: string}[]} items @param {string} action @param {object} [details] */
  async #send(items, action, details) {
    const orders = items.map(({ tile, basis }) => ({ tile, basis, action, ...details }));
    const { done: decided, refused, step } = await this.api.request("POST", "lead/orders", { orders });
    const [reason] = Object.values(refused);
    const isDecision = action in DECISIONS && decided.length > 0;
    if (step) this.#undoable.push({ step, tile: decided[0] });
    this.shell.notices.toast(
      [
        decided.length > 0 &&
          `${REPORTS[action]}${items.length > 1 ? ` (${counted(decided.length, "tile")})` : ""}.`,
        reason && `${items.length > 1 ? `Not done for ${Object.keys(refused).length}. ` : ""}${reason}`,
      ]
        .filter(Boolean)
        .join(" "),
    );
    for (const { tile } of items) this.list.ticked.delete(tile);
    await (isDecision ? this.#refresh(this.#following()) : this.#refresh([], items[0].tile));
  }

  /** @param {boolean} stored */
  #corrected(stored) {
    this.shell.show(this);
    const { tile } = this.review;
    this.#work(async () => {
      if (!stored) return this.#refresh([], tile);
      this.shell.notices.toast(`${DECISIONS.painted}.`);
      const { step } = await this.api.request("GET", `lead/tiles/${tile}`);
      this.#undoable.push({ step, tile });
      await this.#refresh(this.#following());
    });
  }

  #filtersChanged() {
    this.shell.root.focus();
    this.#listed = PAGE;
    this.#work(() => this.#refresh([]));
  }

  /** The listed tiles after the one on screen. */
  #following() {
    const tiles = this.list.items.map(({ tile }) => tile);
    return tiles.slice(tiles.indexOf(this.review?.tile) + 1);
  }

  /** Lists anew. Shows `pinned`, else the first of `wanted` that is still listed, else the top one. */
  async #refresh(/** @type {number[]} */ wanted, /** @type {number} */ pinned = 0) {
    await this.#fetchList(this.#listed);
    const listed = this.list.items.map(({ tile }) => tile);
    const tile = pinned || (wanted.find((each) => listed.includes(each)) ?? listed[0]);
    if (tile) return this.#show(tile);
    this.review = this.edit = null;
    this.element.dataset.state = "idle";
    const [title, text] = this.filters.isDefault
      ? [
          "No tile is held or flagged",
          "Tiles come here when their painters disagree, or someone flags one as unusable.",
        ]
      : ["No tile matches", "Choose other tiles or fewer filters above."];
    this.#waiting.replaceChildren(h("h2", {}, title), h("p.muted", {}, text));
  }

  /** @param {number} count */
  async #fetchList(count) {
    const { request } = this.filters;
    const { items, total } = await this.api.request("POST", "lead/queue", { ...request, count });
    if (JSON.stringify(request) !== JSON.stringify(this.filters.request)) return;
    this.#listed = count;
    this.list.show(items, total);
  }

  /** @param {number} tile */
  async #show(tile) {
    const turn = ++this.#opening;
    const review = await this.api.request("GET", `lead/tiles/${tile}`);
    const bitmap = await this.shell.session.images.load(review.image);
    if (turn !== this.#opening) return;
    this.review = review;
    this.edit = this.#edits.get(this.#editKey) ?? new RegionEdit(review);
    Object.assign(this.element.dataset, { state: "ready", tile });
    this.#shownAt = performance.now();
    this.list.setCurrent(tile);
    this.panes.show(review, bitmap, this.edit);
    this.#facts.replaceChildren(...facts(review, this.edit.regionCount));
    this.#showButtons();
  }

  get #editKey() {
    return `${this.review.tile}/${this.review.basis}`;
  }

  #edited() {
    this.#edits.set(this.#editKey, this.edit);
    this.#showButtons();
  }

  #showButtons() {
    if (this.review) this.#buttons.replaceChildren(...this.buttons());
  }
}
