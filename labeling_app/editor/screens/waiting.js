/** What a queue's screen says while it has no tile. */
/** @import {Stage} from "../types.js" */
/** @import {Command} from "../ui/keys.js" */
/** @import {Workplace} from "./workplace.js" */
import { button } from "../ui/controls.js";
import { counted, h } from "../ui/dom.js";

export const LEFT_OUT =
  "A lead has left your work out of the consensus for now, so you get no tiles. Ask them why.";

export class Waiting {
  element = h("div.waiting");
  #explained = "";

  /** @param {Workplace} workplace @param {Stage} stage @param {Command} back */
  constructor(workplace, stage, back) {
    this.workplace = workplace;
    this.voting = stage === "vote";
    this.back = back;
  }

  /** @param {"loading" | "ready" | "idle"} state @param {boolean} mayGoBack */
  explain(state, mayGoBack) {
    const { trouble, progress } = this.workplace.shell.session.api;
    const elsewhere = (this.voting ? progress?.to_paint : progress?.to_vote) ?? 0;
    const facts =
      state === "ready" ? state : [state, trouble, elsewhere, mayGoBack, progress?.left_out].join();
    if (facts === this.#explained) return;
    this.#explained = facts;
    if (state === "ready") return this.element.replaceChildren();
    if (state === "loading" && !trouble)
      return this.element.replaceChildren(h("p.muted.late", {}, "Loading…"));

    const [here, there] = this.voting ? ["classify", "paint"] : ["paint", "classify"];
    let [title, text] = [`Nothing to ${here} right now`, "New tiles appear here by themselves."];
    if (trouble)
      [title, text] = [
        "No more tiles until the server is back",
        "Your answers are kept, and are sent by themselves.",
      ];
    if (progress?.left_out) [title, text] = ["No tiles for you", LEFT_OUT];
    const goThere = button(
      this.workplace.goTo[there],
      ".primary",
      `${counted(elsewhere, "tile")} to ${there}`,
    );
    this.element.replaceChildren(
      h("h2", {}, title),
      h("p.muted", {}, text),
      h("div.row", {}, mayGoBack && button(this.back), !trouble && elsewhere > 0 && goThere),
    );
  }
}
