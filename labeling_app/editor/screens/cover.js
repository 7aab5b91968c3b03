/** Hides one person's work while they are not the one signed in on this browser. */
/** @import {MountData} from "../types.js" */
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";

const TITLES = { signed_out: "You are signed out", wrong_user: "Someone else has signed in on this browser" };

export class Cover {
  /** @type {HTMLDialogElement | null} A dialog, so that it lies over any other and takes all keys. */
  #dialog = null;

  /** @param {HTMLElement} root @param {MountData} data */
  constructor(root, { base, user }) {
    this.root = root;
    this.base = base;
    this.name = user.name;
  }

  /** @param {keyof typeof TITLES | null} why Null takes the cover away. */
  show(why) {
    this.#dialog?.remove();
    this.root.classList.toggle("covered", Boolean(why));
    if (!why) return this.root.focus({ preventScroll: true });
    const { name } = this;
    // In a new tab, so that this one keeps its undo history.
    const signIn = h("a.primary", { href: `${this.base}sign-in`, target: "_blank" }, `Sign in as ${name}`);
    const other = button({ label: "Go on as that person", keys: [], run: () => location.reload() });
    const content = h(
      "div.content",
      { tabIndex: -1, autofocus: true },
      h("p", {}, `The work of ${name} is hidden and kept. It comes back when ${name} signs in here again.`),
      h("p.muted", {}, "If you have no password, ask a lead for a new invite link."),
      h("footer", {}, why === "wrong_user" && other, signIn),
    );
    const properties = { "aria-label": TITLES[why], onclose: () => dialog.isConnected && dialog.showModal() };
    const dialog = h("dialog.cover", properties, h("header", {}, h("h2", {}, TITLES[why])), content);
    // Esc would close the dialogs under it too.
    dialog.addEventListener("shortcut", ({ detail }) => detail.key === "Escape" && detail.preventDefault());
    this.root.append((this.#dialog = dialog));
    dialog.showModal();
  }
}
