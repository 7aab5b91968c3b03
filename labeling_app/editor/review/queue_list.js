/** The tiles to review, most disputed first, with ticks for settling many at once. */
/** @import {QueueItem} from "./types.js" */
import { button } from "../ui/controls.js";
import { counted, h } from "../ui/dom.js";
import { KINDS, percent, standing } from "./words.js";

export class QueueList {
  /** @type {QueueItem[]} */
  items = [];
  /** @type {Map<number, QueueItem>} As they were when ticked: one that has changed since is then refused. */
  ticked = new Map();
  #rows = h("div.scrolling");
  #title = h("span");
  #all = h("input", { type: "checkbox", "aria-label": "Tick all listed", onchange: () => this.tickAll() });
  element = h("nav.queue", {}, h("label.row", {}, this.#all, this.#title), this.#rows);
  #current = 0;

  /** @param {string} base @param {{open: (tile: number) => void, more: () => void, ticked: (before: Map<number, QueueItem>) => void}} on */
  constructor(base, on) {
    this.base = base;
    this.on = on;
  }

  /** @param {QueueItem[]} items @param {number} total */
  show(items, total) {
    this.items = items;
    this.#title.textContent =
      total > items.length ? `${items.length} of ${counted(total, "tile")}` : counted(total, "tile");
    const more =
      total > items.length ? [button({ label: "List more", keys: [], run: this.on.more }, ".quiet")] : [];
    this.#rows.replaceChildren(...items.map((item) => this.#row(item)), ...more);
    this.setTicks(this.ticked);
  }

  /** @param {number} tile */
  setCurrent(tile) {
    this.#current = tile;
    this.#mark();
    this.#rows.querySelector(".current")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** The tile `by` places from the current one. @param {number} by */
  beside(by) {
    return this.items[this.items.findIndex(({ tile }) => tile === this.#current) + by]?.tile;
  }

  /** @param {number} tile */
  tick(tile) {
    const item = this.items.find((listed) => listed.tile === tile);
    if (!item) return;
    const ticked = new Map(this.ticked);
    if (!ticked.delete(tile)) ticked.set(tile, item);
    this.#change(ticked);
  }

  /** @param {boolean} [on] */
  tickAll(on = this.ticked.size < this.items.length) {
    this.#change(new Map(on ? this.items.map((item) => [item.tile, item]) : []));
  }

  /** Only listed tiles can be ticked. @param {Map<number, QueueItem>} ticked */
  setTicks(ticked) {
    this.ticked = new Map([...ticked].filter(([tile]) => this.items.some((item) => item.tile === tile)));
    this.#mark();
  }

  /** @param {Map<number, QueueItem>} ticked */
  #change(ticked) {
    const before = this.ticked;
    this.setTicks(ticked);
    this.on.ticked(before);
  }

  /** @param {QueueItem} item */
  #row(item) {
    const { tile, name, thumbnail, kinds, disputed_of_tile: disputed } = item;
    const headline =
      disputed && item.state === "held" && !item.awaits_opinion
        ? `${percent(disputed)} disputed`
        : standing(item);
    const text = h(
      "span.text",
      {},
      h("b", {}, headline),
      h("small", {}, kinds.map((kind) => KINDS[kind]).join(", ")),
    );
    const picture = h("img", { src: this.base + thumbnail, loading: "lazy", alt: "" });
    return h(
      "div.item",
      { "data-item": tile },
      h("input", { type: "checkbox", "aria-label": `Tick ${name}`, onchange: () => this.tick(tile) }),
      h("button.quiet", { type: "button", title: name, onclick: () => this.on.open(tile) }, picture, text),
    );
  }

  #mark() {
    for (const row of this.#rows.querySelectorAll(".item")) {
      row.classList.toggle("current", Number(row.dataset.item) === this.#current);
      row.firstChild.checked = this.ticked.has(Number(row.dataset.item));
    }
    this.#all.checked = this.ticked.size > 0 && this.ticked.size === this.items.length;
  }
}
