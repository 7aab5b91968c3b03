/** While one key or button is held, the screen shows the ground before the storm, and takes no work. */
/** @import {Presses} from "./presses.js" */
import { button, iconButton } from "./controls.js";

const PRESSING_KEYS = [" ", "Enter"];

export class Before {
  /** @type {Set<string | number>} What holds it: the key, a focused button, or pointers by their ids. */
  #holders = new Set();
  /** @type {((held: boolean) => void)[]} */
  #watchers = [];
  command = {
    label: "Hold: before the storm",
    keys: ["\\", "shift+b"],
    run: () => this.#set("key", true),
    release: () => this.#set("key", false),
  };

  /** @param {HTMLElement} root @param {Presses} presses @param {AbortSignal} signal */
  constructor(root, presses, signal) {
    this.watch((held) => {
      root.classList.toggle("shows-before", held);
      presses.pause(held);
    });
    // On the window, as the button may have been replaced under the finger.
    const listen = (type, listener) => addEventListener(type, listener, { capture: true, signal });
    for (const type of ["pointerup", "pointercancel"])
      listen(type, ({ pointerId }) => this.#set(pointerId, false));
    listen("keyup", ({ key }) => PRESSING_KEYS.includes(key) && this.#set("button", false));
    addEventListener("blur", () => this.#holders.forEach((holder) => this.#set(holder, false)), { signal });
  }

  get held() {
    return this.#holders.size > 0;
  }

  /** Calls it now, and at every change. @param {(held: boolean) => void} watcher */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher(this.held);
  }

  /** @param {string} [text] In place of an icon. */
  button(text) {
    const idle = { ...this.command, run: () => {} };
    const element = text ? button(idle, ".quiet", text) : iconButton(idle, "before");
    element.classList.add("before");
    element.onpointerdown = ({ pointerId }) => this.#set(pointerId, true);
    element.onkeydown = ({ key }) => void (PRESSING_KEYS.includes(key) && this.#set("button", true));
    element.oncontextmenu = (event) => event.preventDefault(); // A long touch would open it.
    return element;
  }

  /** @param {string | number} holder @param {boolean} holds */
  #set(holder, holds) {
    const was = this.held;
    this.#holders[holds ? "add" : "delete"](holder);
    if (was !== this.held) for (const watcher of this.#watchers) watcher(this.held);
  }
}
