/** The lead's desk: a queue of tiles, one of them on screen, and the decisions about them. */
/** @import {Shell} from "../screens/shell.js" */
/** @import {QueueItem, Review} from "./types.js" */
import { decode, encode } from "../mask/runs.js";
import { button } from "../ui/controls.js";
import { confirmFirst } from "../ui/dialogs.js";
import { counted, h } from "../ui/dom.js";
import { deskCommands } from "./commands.js";
import { CorrectionScreen } from "./correction.js";
import { facts } from "./facts.js";
import { Filters } from "./filters.js";
import { Panes } from "./panes.js";
import { QueueList } from "./queue_list.js";
import { RegionEdit } from "./region_edit.js";
import { askToSendBack } from "./send_back.js";
import { Undoing } from "./undoing.js";
import { DECISIONS, NO_CHECKS, ORDERS, REPORTS } from "./words.js";

const PAGE = 100;
const MOST_LISTED = 2000;

export class Desk {
  /** @type {Review | null} */
  review = null;
  /** @type {RegionEdit | null} */
  edit = null;
  #listed = PAGE;
  /** @type {Set<Promise<unknown>>} */
  #working = new Set();
  #isUndoing = false;
  /** Counts requests for a tile, so that only the last is shown. */
  #opening = 0;
  /** @type {Map<string, RegionEdit>} Regions changed but not yet accepted, by tile and basis. */
  #edits = new Map();
  #waiting = h("div.waiting");
  #facts = h("div.scrolling");
  #buttons = h("footer");

  /** @param {Shell} shell @param {{choices: any, query: Record<string, string>}} data */
  constructor(shell, { choices, query }) {
    this.shell = shell;
    this.api = shell.session.api;
    this.filters = new Filters(choices, query, () => this.#filtersChanged());
    this.panes = new Panes(shell);
    this.panes.onRegion = (region) => this.#toggleRegion(region);
    this.list = new QueueList(this.api.base, {
      open: (tile) => this.open(tile),
      more: () => this.#work(() => this.#fetchList(Math.min(this.#listed + PAGE, MOST_LISTED))),
      ticked: (before) => this.#ticked(before),
    });
    const { commands, buttons, undoLast } = deskCommands(this);
    Object.assign(this, { commands, buttons });
    const undoButton = Object.assign(button(undoLast, ".quiet.undo-last", "Undo"), { disabled: true });
    this.undoing = new Undoing(this.api, () => {
      const { last } = this.undoing;
      Object.assign(undoButton, { disabled: !last, title: last ? `Undo: ${last.report}` : "" });
    });
    this.filters.element.append(undoButton);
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
    if (!this.review && !this.#working.size) this.#work(() => this.#refresh([]));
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
    else if (this.review?.settled)
      this.shell.notices.toast("It is settled already. Undo its decision first.");
    else this.orderHere("consensus");
  }

  resetRegions() {
    if (this.edit?.changed) this.#editRegions("Put the regions back", () => this.edit.reset());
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
    if (!open.length)
      return this.shell.notices.toast("The ticked tiles are decided already. Undo their decisions first.");
    const question =
      `This applies to ${counted(open.length, "ticked tile")}, not only to the one on screen.` +
      (spared ? ` Left as they are, being settled or excluded: ${spared}.` : "");
    confirmFirst(this.shell.root, question, ORDERS[action], () => this.#work(() => this.#send(open, action)));
  }

  /** @param {string} action @param {object} [details] */
  orderHere(action, details) {
    if (this.#mayAct) this.#work(() => this.#send([this.review], action, details));
  }

  sendBack() {
    const { review } = this;
    if (this.#mayAct && review.masks.length)
      askToSendBack(this.shell.root, review, (details) =>
        this.#work(() => this.#send([review], "send-back", details)),
      );
  }

  /** An action that is still on its way is waited for, as that is the one meant. */
  async undoLast() {
    if (this.#isUndoing) return;
    this.#isUndoing = true;
    await Promise.all(this.#working);
    await this.#work(async () => {
      const { last } = this.undoing;
      if (!last) return this.shell.notices.toast("You have done nothing to undo since this page was opened.");
      this.shell.notices.toast(await this.undoing.undoLast());
      if (last.step || (last.tile && last.tile !== this.review?.tile)) await this.#refresh([], last.tile);
      else if (this.review) this.#showEdits();
    });
    this.#isUndoing = false;
  }

  /** In the full editor, from the regions as they are now unless an earlier correction is unfinished. */
  correct() {
    if (!this.#mayAct) return;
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
    return this.review && !this.#working.size && this.shell.presses.mayAnswer;
  }

  /** @param {() => Promise<unknown>} steps */
  async #work(steps) {
    const work = steps().catch((error) => {
      this.shell.notices.toast(error.message);
      this.list.setCurrent(this.review?.tile);
    });
    this.#working.add(work);
    this.element.setAttribute("aria-busy", true);
    await work;
    this.#working.delete(work);
    this.element.setAttribute("aria-busy", this.#working.size > 0);
  }

  /** @param {QueueItem[]} items @param {string} action @param {object} [details] */
  async #send(items, action, details) {
    const orders = items.map(({ tile, basis }) => ({ tile, basis, action, ...details }));
    const { done, refused, step, no_checks } = await this.api.request("POST", "lead/orders", { orders });
    const [reason] = Object.values(refused);
    const many = items.length > 1;
    const report = `${REPORTS[action]} (${many ? counted(done.length, "tile") : items[0].name}).`;
    if (step) this.undoing.addStep(step, report, done[0]);
    const sentences = [
      step ? report : done.length > 0 && "That changes nothing.",
      no_checks &&
        `Nobody in the team can get ${many ? `${no_checks} of them` : "it"} as a check. ${NO_CHECKS}`,
      reason && `${many ? `Not done for ${Object.keys(refused).length}. ` : ""}${reason}`,
    ];
    this.shell.notices.toast(sentences.filter(Boolean).join(" "));
    for (const { tile } of items) this.list.ticked.delete(tile);
    const movesOn = action in DECISIONS && done.length > 0;
    await (movesOn ? this.#refresh(this.#following()) : this.#refresh([], items[0].tile));
  }

  /** @param {boolean} stored */
  #corrected(stored) {
    this.shell.show(this);
    const { tile, name } = this.review;
    this.#work(async () => {
      if (!stored) return this.#refresh([], tile);
      this.shell.notices.toast(`${DECISIONS.painted}.`);
      const { step } = await this.api.request("GET", `lead/tiles/${tile}`);
      if (step) this.undoing.addStep(step, `${DECISIONS.painted} (${name}).`, tile);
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
    this.list.setCurrent(tile);
    this.panes.show(review, bitmap, this.edit);
    this.#facts.replaceChildren(...facts(review, this.edit.regionCount));
    this.#showButtons();
    this.shell.presses.replaced();
  }

  get #editKey() {
    return `${this.review.tile}/${this.review.basis}`;
  }

  /** @param {number} region */
  #toggleRegion(region) {
    if (this.#working.size) return; // The next tile is about to take this one's place.
    this.#editRegions(`${this.edit.isKept(region) ? "Dropped" : "Kept"} a region`, () =>
      this.edit.toggle(region),
    );
  }

  /** @param {string} what @param {() => void} change */
  #editRegions(what, change) {
    const { edit, review } = this;
    const before = encode(edit.values);
    this.undoing.addLocal(`${what} (${review.name}).`, () => decode(before, edit.values), review.tile);
    change();
    this.#edits.set(this.#editKey, edit);
    this.#showEdits();
  }

  #showEdits() {
    this.panes.edited();
    this.#showButtons();
  }

  /** @param {Map<number, QueueItem>} before */
  #ticked(before) {
    const more = this.list.ticked.size - before.size;
    if (!more) return;
    const report = `${more > 0 ? "Ticked" : "Unticked"} ${counted(Math.abs(more), "tile")}.`;
    this.undoing.addLocal(report, () => this.list.setTicks(before));
    this.#showButtons();
    this.shell.presses.moved();
  }

  #showButtons() {
    if (this.review) this.#buttons.replaceChildren(...this.buttons());
  }
}
