/**
 * The frame around a screen: header, notices, keys and the activity clock.
 *
 * @typedef {object} Screen
 * @property {HTMLElement} element Its `data-state` is "loading", "ready" or "idle".
 * @property {Record<string, Command[]>} commands By their heading on the key sheet.
 * @property {() => void} enter
 * @property {() => void} leave
 * @property {() => void} [poll] Called every few seconds while the person is at work.
 * @property {() => Notice[]} [notices]
 */
/** @import {MountData, Stage} from "../types.js" */
/** @import {Command} from "../ui/keys.js" */
/** @import {Notice} from "../ui/notices.js" */
import { ActivityClock } from "../sync/clock.js";
import { Session } from "../sync/session.js";
import { button } from "../ui/controls.js";
import { showGuidelines, showKeys } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { listenForKeys } from "../ui/keys.js";
import { Notices } from "../ui/notices.js";
import { Settings } from "../ui/settings.js";

const POLL_MS = 5000;

export class Shell {
  /** @type {Screen | null} */
  screen = null;
  /** @type {Command[]} */
  navigation = [];
  /** Set where own work can be reopened. @type {((stage: Stage, tile: number) => void) | null} */
  reopen = null;
  /** As last fetched, for reading offline. */
  guidelines = null;
  clock = new ActivityClock();
  heading = h("div.heading");
  #body = h("div.body");

  /** @param {HTMLElement} root @param {MountData} data @param {AbortSignal} signal Ends the editor. */
  constructor(root, data, signal) {
    this.root = root;
    this.signal = signal;
    this.classes = data.classes;
    this.session = Session.for(data);
    this.settings = new Settings(this.session.preferences);
    this.notices = new Notices(this);

    const help = [
      { label: "Guidelines", keys: ["g"], run: () => showGuidelines(this) },
      { label: "Keys", keys: ["?"], run: () => showKeys(root, groups()) },
    ];
    const groups = () => ({ ...this.screen?.commands, "Go to": [...this.navigation, ...help] });
    const helpButtons = help.map((command) => button(command, ".quiet"));
    root.append(
      h("header.top", {}, this.heading, this.notices.status, ...helpButtons),
      this.#body,
      this.notices.element,
    );
    listenForKeys(root, () => Object.values(groups()).flat(), signal);
    this.#watchActivity();
    signal.addEventListener("abort", () => this.screen?.leave());
    addEventListener("pagehide", () => this.screen?.leave(), { signal });
    addEventListener("pageshow", (event) => event.persisted && this.screen?.enter(), { signal });
  }

  /** @param {Screen} screen */
  show(screen) {
    this.screen?.leave();
    this.screen = screen;
    this.#body.replaceChildren(screen.element);
    screen.enter();
    this.notices.update();
  }

  #watchActivity() {
    const { signal, clock } = this;
    for (const type of ["pointerdown", "pointermove", "keydown", "wheel"]) {
      addEventListener(type, () => clock.input(), { capture: true, passive: true, signal });
    }
    addEventListener("blur", () => clock.pause(), { signal });
    document.addEventListener("visibilitychange", () => clock.pause(), { signal });
    // Claims block other people, so none is made or renewed for someone who has left.
    const timer = setInterval(() => document.hidden || clock.away || this.screen?.poll?.(), POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }
}
