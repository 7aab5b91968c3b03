/**
 * Everything that can be done is a command: its keys, its buttons and its line on the key sheet all come from one row.
 *
 * @typedef {object} Command
 * @property {string} label
 * @property {string[]} keys As `keyName` gives them; the first is the one shown on buttons.
 * @property {() => void} run
 * @property {() => void} [release] For a key that acts while held.
 * @property {boolean} [repeats] Whether holding the key runs it again.
 */

const KEY_LABELS = {
  " ": "Space",
  arrowleft: "←",
  arrowright: "→",
  arrowup: "↑",
  arrowdown: "↓",
  escape: "Esc",
  backspace: "⌫",
  delete: "Del",
  mod: /Mac/.test(navigator.platform) ? "⌘" : "Ctrl",
};
const STREAMLIT_KEYS = ["r", "c", "escape"];

/**
 * Such as "b", "?", "shift+p" or "mod+z". Caps Lock makes no difference, nor does the keyboard's alphabet.
 * @param {KeyboardEvent} event
 */
export function keyName(event) {
  const altGraph = event.getModifierState("AltGraph"); // Many layouts need it for brackets.
  const byPosition = /^Digit\d$/.test(event.code) && !event.shiftKey && !altGraph && !event.altKey;
  const foreign = /^Key[A-Z]$/.test(event.code) && /^[^\0-\x7f]$/.test(event.key);
  const key = (byPosition || foreign ? event.code.at(-1) : event.key).toLowerCase();
  const named = key.length > 1 || /[a-z]/.test(key);
  return [
    (event.ctrlKey || event.metaKey) && !altGraph && "mod",
    event.altKey && named && "alt",
    event.shiftKey && named && "shift",
    key,
  ]
    .filter(Boolean)
    .join("+");
}

/** @param {string} name */
export function keyLabel(name) {
  const parts = name
    .split(/\+(?=.)/)
    .map((part) => KEY_LABELS[part] ?? part[0].toUpperCase() + part.slice(1));
  return parts.join("+");
}

/**
 * Runs commands from the keyboard, ahead of Streamlit's own shortcuts.
 * @param {HTMLElement} root @param {() => Command[]} commands @param {AbortSignal} signal
 */
export function listenForKeys(root, commands, signal) {
  /** @type {Map<string, Command>} By physical key. */
  const held = new Map();
  const release = (/** @type {string} */ code) => {
    held.get(code)?.release();
    held.delete(code);
  };

  /** @param {KeyboardEvent} event */
  function pressed(event) {
    const target = event.composedPath()[0];
    const name = keyName(event);
    const dialog = [...root.querySelectorAll("dialog[open]")].at(-1);
    if (dialog) {
      event.stopPropagation(); // Streamlit cannot see into the editor, and would take a typed "r" for "rerun".
      dialog.dispatchEvent(new CustomEvent("shortcut", { detail: event }));
      return;
    }
    if (event.repeat && name === "enter" && target.matches?.("button")) event.preventDefault(); // One press, one click.
    if (belongsTo(target, name)) return;
    const command = commands().find(({ keys }) => keys.includes(name));
    if (command || STREAMLIT_KEYS.includes(name)) event.stopPropagation();
    if (!command) return;
    event.preventDefault();
    if (event.repeat && !command.repeats) return;
    if (command.release) held.set(event.code, command);
    command.run();
  }

  addEventListener("keydown", pressed, { capture: true, signal });
  addEventListener("keyup", (event) => release(event.code), { capture: true, signal });
  addEventListener("blur", () => [...held.keys()].forEach(release), { signal });

  // A clicked control gives the focus back, so that Enter and Space keep their meaning; a tabbed-to one keeps it.
  root.addEventListener("pointerup", (event) => {
    if (!event.target.closest("dialog")) root.focus({ preventScroll: true });
  });
}

/** Whether the focused control needs this key itself. @param {any} target @param {string} name */
function belongsTo(target, name) {
  if (!target.matches) return false;
  if (target.matches("[type=range]")) return name.startsWith("arrow");
  if (target.matches("button, a, summary, [type=checkbox], [type=radio]"))
    return name === "enter" || name === " ";
  return target.matches("input, textarea, select") || target.isContentEditable;
}
