/** The key sheet, and the questions that the editor asks. */
/** @import {Command} from "./keys.js" */
/** @import {Runs, Tile} from "../types.js" */
/** @import {Shell} from "../screens/shell.js" */
import { decode } from "../mask/runs.js";
import { TileView } from "../view/tile_view.js";
import { button, iconButton, keycap } from "./controls.js";
import { h } from "./dom.js";
import { keyName } from "./keys.js";

const LONGEST_NOTE = 1000;
const FLAG_REASONS = { cloud: "Cloud", blur: "Blur", other: "Something else" };

/**
 * @param {HTMLElement} root @param {string} title @param {string} style
 * @param {(Node | false)[]} content
 * @param {(name: string, event: KeyboardEvent) => void} [onKey]
 * @returns {HTMLDialogElement}
 */
export function openDialog(root, title, style, content, onKey) {
  const close = iconButton({ label: "Close", keys: ["escape"], run: () => dialog.close() }, "close");
  const body = h("div.content", { tabIndex: -1, autofocus: true }, ...content);
  const dialog = h(
    `dialog${style}`,
    { "aria-label": title },
    h("header", {}, h("h2", {}, title), close),
    body,
  );
  dialog.addEventListener("shortcut", ({ detail }) => detail.repeat || onKey?.(keyName(detail), detail));
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    root.focus({ preventScroll: true });
    root.dispatchEvent(new Event("dialog-closed"));
  });
  root.append(dialog);
  dialog.showModal();
  root.dispatchEvent(new Event("dialog-opened"));
  return dialog;
}

/**
 * A dialog that Enter sends, with a box of text and numbered choices.
 * @param {HTMLElement} root @param {string} title @param {string} style @param {Node[]} content
 * @param {{label: string, run: () => void}} send
 * @param {(place: number) => void} onDigit For a digit pressed outside the text; 1 is place 0.
 */
export function openForm(root, title, style, content, send, onDigit) {
  const footer = h("footer", {}, button({ ...send, keys: ["enter"] }, ".primary"));
  return openDialog(root, title, style, [...content, footer], (name, event) => {
    const target = event.composedPath()[0];
    const sends = name === "enter" && !event.isComposing && !target.matches("button");
    if (!sends && (target.matches("textarea") || !/^[1-9]$/.test(name))) return;
    event.preventDefault();
    if (sends) send.run();
    else onDigit(name - 1);
  });
}

/** @param {HTMLElement} root @param {Record<string, Command[]>} groups */
export function showKeys(root, groups) {
  const row = ({ label, keys }) => h("li", {}, h("span", {}, label), ...keys.slice(0, 2).map(keycap));
  const sections = Object.entries(groups)
    .filter(([, commands]) => commands.length)
    .map(([title, commands]) => h("section", {}, h("h3", {}, title), h("ul", {}, ...commands.map(row))));
  const pointer =
    "Wheel or pinch zooms. The middle button or two fingers pan. The right button or a pen's back end erases.";
  const content = [h("div.columns", {}, ...sections), h("p.muted", {}, pointer)];
  const dialog = openDialog(root, "Keys", ".keys", content, (name) => name === "?" && dialog.close());
}

/**
 * One tile under each of some masks, side by side.
 * @param {Shell} shell @param {Tile} tile @param {(Runs | null)[]} masks @param {string} caption @param {AbortSignal} signal
 */
export function maskFigure({ session, classes }, tile, masks, caption, signal) {
  const views = masks.map((runs) => {
    const view = new TileView(session.images, classes, signal);
    session.images.load(tile.image).then(
      (bitmap) => view.show(tile, bitmap, runs && decode(runs, new Uint8Array(tile.width * tile.height))),
      (error) => view.element.append(error.message),
    );
    return view.element;
  });
  return h("figure", {}, ...views, h("figcaption", {}, caption));
}

/**
 * Asks why a tile is unusable.
 * @param {HTMLElement} root @param {string} tileName @param {(flag: {reason: string, note: string}) => void} onFlag
 */
export function askForFlag(root, tileName, onFlag) {
  const radios = Object.keys(FLAG_REASONS).map((value, i) =>
    h("input", { type: "radio", name: "reason", value, checked: !i }),
  );
  const note = h("textarea", { maxLength: LONGEST_NOTE, rows: 3 });
  const send = () => {
    dialog.close();
    onFlag({ reason: radios.find((radio) => radio.checked).value, note: note.value.trim() });
  };
  const content = [
    h(
      "p.muted",
      {},
      `A lead decides whether to leave ${tileName} out. Until then, My work lets you take this back.`,
    ),
    h(
      "div.reasons",
      {},
      ...radios.map((radio, i) => h("label", {}, radio, FLAG_REASONS[radio.value], keycap(`${i + 1}`))),
    ),
    h("label.field", {}, "Note to the lead (optional)", note),
  ];
  const dialog = openForm(
    root,
    "Flag as unusable",
    ".flag",
    content,
    { label: "Flag tile", run: send },
    (place) => {
      if (radios[place]) radios[place].checked = true;
    },
  );
}

/** @param {HTMLElement} root @param {string} question @param {string} action @param {() => void} onConfirm */
export function confirmFirst(root, question, action, onConfirm) {
  const run = () => {
    dialog.close();
    onConfirm();
  };
  const cancel = button({ label: "Cancel", keys: ["escape"], run: () => dialog.close() });
  const footer = h("footer", {}, cancel, button({ label: action, keys: [], run }, ".primary"));
  const dialog = openDialog(root, action, ".confirm", [h("p", {}, question), footer]);
}
