/** One's own work, to look over and reopen: this round's answers, and what was flagged, skipped or left unfinished. */
/** @import {Workplace} from "./workplace.js" */
import { button } from "../ui/controls.js";
import { click } from "../ui/device.js";
import { h } from "../ui/dom.js";

const isVote = ({ kind, stage }) => kind === "answer" && stage === "vote";
const FILTERS = {
  All: { key: "a", keeps: () => true },
  Masks: { key: "m", keeps: ({ kind, stage }) => kind === "answer" && stage === "mask" },
  Debris: { key: "y", keeps: (item) => isVote(item) && item.positive },
  "No debris": { key: "n", keeps: (item) => isVote(item) && !item.positive },
  Flagged: { key: "u", keeps: ({ kind }) => kind === "flag" },
  Skipped: { key: "k", keeps: ({ kind }) => kind === "skip" },
  Unfinished: { key: "d", keeps: ({ has_draft }) => has_draft },
};
const SET_ASIDE = { flag: "Flagged", skip: "Skipped" };
const PAGE = 48;

function verdict({ kind, stage, positive, has_draft }) {
  if (kind in SET_ASIDE) return SET_ASIDE[kind] + (has_draft ? ", with strokes" : "");
  if (has_draft) return kind === "answer" ? "Changes not submitted" : "Not submitted";
  return (stage === "mask" ? ["Empty mask", "Mask"] : ["No debris", "Debris"])[Number(positive)];
}

export class OwnWorkScreen {
  #grid = h("div.cards");
  #summary = h("p.muted");
  #items = [];
  #filter = "All";
  #shown = PAGE;

  /** @param {Workplace} workplace */
  constructor(workplace) {
    this.shell = workplace.shell;
    const filters = Object.entries(FILTERS).map(([label, { key }]) => ({
      label,
      keys: [key],
      run: () => this.#show(label, PAGE),
    }));
    this.commands = { Show: filters };
    this.filterButtons = filters.map((command) => button(command, ".quiet"));
    this.more = button({
      label: "Show more",
      keys: [],
      run: () => this.#show(this.#filter, this.#shown + PAGE),
    });
    this.element = h(
      "section.screen",
      { "data-screen": "work" },
      h("div.row", {}, ...this.filterButtons, this.#summary),
      h("div.scrolling", {}, this.#grid, this.more),
    );
  }

  async enter() {
    const { api, saver } = this.shell.session;
    this.element.dataset.state = "loading";
    await saver.sendAll();
    try {
      this.#items = (await api.request("GET", "history")).items;
      this.#summary.textContent = this.#items.length
        ? `${click()} a tile to change it; you can until the round ends.`
        : "What you classify, paint, skip and flag in this round will be listed here.";
    } catch (error) {
      this.#items = [];
      this.#summary.textContent = error.message;
    }
    this.#show(this.#filter, PAGE);
    this.element.dataset.state = "ready";
  }

  leave() {}

  /** @param {string} filter @param {number} count */
  #show(filter, count) {
    [this.#filter, this.#shown] = [filter, count];
    Object.keys(FILTERS).forEach((label, i) =>
      this.filterButtons[i].setAttribute("aria-pressed", label === filter),
    );
    const items = this.#items.filter(FILTERS[filter].keeps);
    this.#grid.replaceChildren(...items.slice(0, count).map((item) => this.#card(item)));
    this.more.hidden = items.length <= count;
    if (count > PAGE) this.shell.presses.moved();
  }

  #card(item) {
    const { tile, name, stage, kind, thumbnail, positive, has_draft } = item;
    return h(
      "button.card",
      {
        type: "button",
        onclick: () => this.shell.reopen(stage, tile),
        title: name,
        "data-tile": tile,
        "data-stage": stage,
        "data-kind": kind,
        "data-positive": Boolean(positive && !has_draft),
      },
      h("img", { loading: "lazy", src: this.shell.session.api.base + thumbnail, alt: name }),
      h("span.verdict", {}, verdict(item)),
    );
  }
}
