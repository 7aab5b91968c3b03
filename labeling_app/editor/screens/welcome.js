/** The guidelines, before a newcomer's first tile. No tile is claimed, or timed, while they read. */
/** @import {Shell} from "./shell.js" */
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { guidelines } from "../ui/guidelines.js";

export class WelcomeScreen {
  #content = h("div.reading");
  /** @type {AbortController | null} */
  #shown = null;

  /** @param {Shell} shell @param {() => void} onStart */
  constructor(shell, onStart) {
    this.shell = shell;
    const start = { label: "Start labeling", keys: ["enter"], run: onStart };
    this.commands = { Welcome: [start] };
    this.element = h(
      "section.screen",
      { "data-screen": "welcome", "data-state": "ready" },
      h("div.scrolling", {}, this.#content),
      h(
        "div.row",
        {},
        h("p.muted", {}, "Guidelines, at the top, shows this again."),
        button(start, ".primary"),
      ),
    );
  }

  enter() {
    this.#shown = new AbortController();
    const title = h("h2", {}, "Before your first tile: what to look for");
    this.#content.replaceChildren(title, ...guidelines(this.shell, this.#shown.signal));
  }

  leave() {
    this.#shown?.abort();
  }
}
