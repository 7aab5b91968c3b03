/** The save state, and whatever about it needs a person's attention. */
/** @import {Shell} from "../screens/shell.js" */
/** @import {Letter} from "../sync/outbox.js" */
import { button } from "./controls.js";
import { confirmFirst } from "./dialogs.js";
import { counted, h, setText } from "./dom.js";

const STATES = {
  saved: "Saved",
  saving: "Saving…",
  blocked: "Not saved",
  offline: "Offline",
  too_many: "Waiting",
  unavailable: "Not saving",
  signed_out: "Signed out",
  wrong_user: "Signed out",
};
const UNSUBMITTED = { draft: "Draft saved", changes: "Changes not submitted" };
const STORAGE_FULL =
  "This browser's storage is full, so new work is safe only once it shows as saved. Keep this tab open until then.";
const TOAST_MS = 4000;

/** @typedef {{text: string, actions?: Record<string, () => void>}} Notice */

/** @param {Letter} letter */
function nameOf({ answer: { kind, positive } }) {
  if (kind === "vote") return `vote of ${positive ? "debris" : "no debris"}`;
  return kind === "unflag" ? "taking back of the flag" : kind;
}

export class Notices {
  status = h("span.status", { role: "status" });
  #list = h("div.list");
  #toast = h("div.toast", { role: "status", hidden: true });
  element = h("div.notices", {}, this.#list, this.#toast);
  #shown = "";
  #toastTimer = 0;

  /** @param {Shell} shell */
  constructor(shell) {
    this.shell = shell;
    shell.session.saver.addEventListener("change", () => this.update(), { signal: shell.signal });
  }

  /** @param {string} text */
  toast(text) {
    this.#toast.textContent = text;
    this.#toast.hidden = false;
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => (this.#toast.hidden = true), TOAST_MS + 40 * text.length);
  }

  update() {
    const { saver, api, outbox, drafts, store } = this.shell.session;
    const { state } = saver;
    const unsent = api.trouble && !store.full ? outbox.waiting.length + drafts.waiting.length : 0;
    const unsubmitted = (state === "saved" && this.shell.screen?.unsubmitted) || "";
    Object.assign(this.status.dataset, { state, unsubmitted });
    const words = UNSUBMITTED[unsubmitted] ?? STATES[state];
    setText(this.status, words + (unsent ? `, ${counted(unsent, "change")} kept here` : ""));

    const notices = [...this.#general(), ...this.#leftOver(), ...(this.shell.screen?.notices?.() ?? [])];
    const shown = JSON.stringify(notices.map(({ text }) => text));
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.shell.presses.moved();
    this.#list.replaceChildren(
      ...notices.map(({ text, actions = {} }) => {
        const buttons = Object.entries(actions).map(([label, run]) => button({ label, keys: [], run }));
        return h("div.notice", { role: "alert" }, h("span", {}, text), ...buttons);
      }),
    );
  }

  /** @returns {Generator<Notice>} */
  *#general() {
    const { api, store } = this.shell.session;
    if (api.trouble === "unavailable")
      yield { text: `${api.troubleText} Tell a lead. Your work is kept in this browser meanwhile.` };
    if (store.full) yield { text: STORAGE_FULL };
  }

  /** Work on other tiles that the server has not taken, one at a time. @returns {Generator<Notice>} */
  *#leftOver() {
    const { outbox, drafts, saver } = this.shell.session;
    const stuck = outbox.stuck.map(([key, letter]) => ({
      work: letter,
      text:
        `The server, or a proxy on the way, fails on your ${nameOf(letter)} for ${letter.name}. ` +
        "It is kept, and tried again. If this lasts, tell a lead.",
      discard: () => outbox.discard(key),
      isRetried: true,
    }));
    const letters = outbox.refused.map((letter) => ({
      work: letter,
      text: `Your ${nameOf(letter)} for ${letter.name} was not stored. ${letter.refusal}`,
      discard: () => outbox.forgetRefused(letter),
      rival: letter.rival,
    }));
    const strokes = drafts.blocked
      .filter(({ open }) => !open)
      .map((draft) => ({
        work: draft,
        text: `Strokes on ${draft.name} are kept only in this browser. ${draft.obstacle.message}`,
        discard: () => drafts.discard(draft.key),
        rival: draft.obstacle.rival,
      }));
    const [first, ...others] = [...letters, ...strokes, ...stuck];
    if (!first) return;
    const { work, text, discard, rival, isRetried } = first;
    const { root, reopen } = this.shell;
    const mayReopen = reopen && !isRetried && work.stage !== "correction";
    const warning = `This unsaved work on ${work.name} will be gone.`;
    const actions = {
      ...(mayReopen && { Reopen: () => reopen(work.stage, work.tile) }),
      ...(!isRetried && !rival && { "Try again": () => saver.tryAgain() }),
      ...(rival && work.stage === "vote"
        ? { "Keep this one": () => outbox.overrule(work), "Take the other": discard }
        : { Discard: () => confirmFirst(root, warning, "Discard it", discard) }),
    };
    yield { text: others.length ? `${text} (${others.length} more)` : text, actions };
  }
}
