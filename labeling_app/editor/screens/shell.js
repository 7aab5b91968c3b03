/**
 * The frame around a screen: header, notices, keys, who is signed in, and the activity clock.
 *
 * @typedef {object} Screen
 * @property {HTMLElement} element Its `data-state` is "loading", "ready" or "idle".
 * @property {Record<string, Command[]>} commands By their heading on the key sheet.
 * @property {() => void} enter
 * @property {() => void} leave
 * @property {() => void} [poll] Called every few seconds while the person is at work.
 * @property {() => Notice[]} [notices]
 * @property {number} [lookMs] How long it takes to see what is new on it, if that is longer than for one picture.
 * @property {"draft" | "changes" | false} [unsubmitted] What it shows that does not count yet.
 */
/** @import {MountData, Stage} from "../types.js" */
/** @import {Command} from "../ui/keys.js" */
/** @import {Notice} from "../ui/notices.js" */
import { ActivityClock } from "../sync/clock.js";
import { Session } from "../sync/session.js";
import { Before } from "../ui/before.js";
import { button } from "../ui/controls.js";
import { showKeys } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { showGuidelines } from "../ui/guidelines.js";
import { listenForKeys } from "../ui/keys.js";
import { Notices } from "../ui/notices.js";
import { Presses } from "../ui/presses.js";
import { Settings } from "../ui/settings.js";
import { Cover } from "./cover.js";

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
  #lockedOut = null;

  /** @param {HTMLElement} root @param {MountData} data @param {AbortSignal} signal Ends the editor. */
  constructor(root, data, signal) {
    this.root = root;
    this.signal = signal;
    this.classes = data.classes;
    this.session = Session.for(data);
    this.settings = new Settings(this.session.preferences);
    this.presses = new Presses(root, () => this.screen?.lookMs, signal);
    this.before = new Before(root, this.presses, signal);
    this.notices = new Notices(this);

    const help = [
      { label: "Guidelines", keys: ["g"], run: () => showGuidelines(this) },
      { label: "Keys", keys: ["?"], run: () => showKeys(root, groups()) },
    ];
    const groups = () => ({ ...this.screen?.commands, "Go to": [...this.navigation, ...help] });
    const helpButtons = [button(help[0], ".quiet"), button(help[1], ".quiet.for-keys")];
    const { base, user } = data;
    const who = h(
      "span.who",
      {},
      h("b", { title: `Signed in as ${user.name}` }, user.name),
      h("a", { href: `${base}sign-out`, title: "Hand this computer over" }, "Sign out"),
    );
    root.append(
      h("header.top", {}, this.heading, this.notices.status, ...helpButtons, who),
      this.#body,
      this.notices.element,
    );
    const commands = () =>
      this.before.held ? (this.screen.commands.View ?? []) : Object.values(groups()).flat();
    listenForKeys(root, commands, signal);
    this.#watchActivity();
    this.#watchSignIn(new Cover(root, data));
    signal.addEventListener("abort", () => this.screen?.leave());
    addEventListener("pagehide", () => this.screen?.leave(), { signal });
    addEventListener("pageshow", (event) => event.persisted && this.#enter(), { signal });
  }

  /** @param {Screen} screen */
  show(screen) {
    this.screen?.leave();
    this.screen = screen;
    this.#body.replaceChildren(screen.element);
    this.#enter();
  }

  #enter() {
    if (this.#lockedOut) return;
    this.screen?.enter();
    this.presses.replaced();
    this.notices.update();
  }

  /** @param {Cover} cover */
  #watchSignIn(cover) {
    const { session, signal } = this;
    const follow = () => {
      if (session.api.lockedOut === this.#lockedOut) return;
      this.#lockedOut = session.api.lockedOut;
      cover.show(this.#lockedOut);
      if (this.#lockedOut) this.screen?.leave();
      else this.#enter();
    };
    session.api.addEventListener("change", follow, { signal });
    for (const type of ["focus", "visibilitychange"])
      addEventListener(type, () => session.api.checkIn(), { signal });
    session.announce();
    if (session.api.lockedOut) session.api.checkIn();
    follow();
  }

  #poll() {
    // Claims block other people, so none is made or renewed for someone who has left.
    const atWork = !document.hidden && !this.clock.away && !this.#lockedOut;
    this.session.api.checkIn(atWork && this.reopen ? "progress" : undefined);
    if (atWork) this.screen?.poll?.();
  }

  #watchActivity() {
    const { signal, clock } = this;
    for (const type of ["pointerdown", "pointermove", "keydown", "wheel"]) {
      addEventListener(type, () => clock.input(), { capture: true, passive: true, signal });
    }
    addEventListener("blur", () => clock.pause(), { signal });
    document.addEventListener("visibilitychange", () => clock.pause(), { signal });
    const timer = setInterval(() => this.#poll(), POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }
}
