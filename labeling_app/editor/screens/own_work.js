/** One's own answers of this round, to look over and reopen. */
/** @import {Workplace} from "./workplace.js" */
import { button } from "../ui/controls.js";
import { counted, h } from "../ui/dom.js";

const FILTERS = {
  All: { key: "a", keeps: () => true },
  Masks: { key: "m", keeps: ({ stage }) => stage === "mask" },
  Debris: { key: "y", keeps: ({ stage, positive }) => stage === "vote" && positive },
  "No debris": { key: "n", keeps: ({ stage, positive }) => stage === "vote" && !positive },
};
const PAGE = 48;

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
    await saver.sendNow();
    try {
      this.#items = (await api.request("GET", "history")).items;
      this.#summary.textContent = this.#items.length
        ? `${counted(this.#items.length, "answer")}, newest first. Click one to change it; you can until the round ends.`
        : "What you classify and paint in this round will be listed here.";
    } catch (error) {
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
  }

  #card({ tile, name, stage, image, positive }) {
    const verdicts = stage === "mask" ? ["Empty mask", "Mask"] : ["No debris", "Debris"];
    const onclick = () => this.shell.reopen(stage, tile);
    return h(
      "button.card",
      {
        type: "button",
        onclick,
        title: name,
        "data-tile": tile,
        "data-stage": stage,
        "data-positive": positive,
      },
      h("img", { loading: "lazy", src: this.shell.session.api.base + image, alt: name }),
      h("span.verdict", {}, verdicts[Number(positive)]),
    );
  }
}
