/** What to look for: the classes, the lead's text and example tiles. */
/** @import {Shell} from "../screens/shell.js" */
import { definition } from "./controls.js";
import { maskFigure, openDialog } from "./dialogs.js";
import { h } from "./dom.js";

/** The parts fill themselves. @param {Shell} shell @param {AbortSignal} signal @returns {HTMLElement[]} */
export function guidelines(shell, signal) {
  const legend = h("div.legend", {}, ...shell.classes.map((each) => h("div.class", {}, ...definition(each))));
  const text = h("div.prose", {}, h("p.muted", {}, "Loading…"));
  const examples = h("div.examples");
  fill(shell, text, examples, signal);
  return [legend, text, examples];
}

/** @param {Shell} shell @param {HTMLElement} text @param {HTMLElement} examples @param {AbortSignal} signal */
async function fill(shell, text, examples, signal) {
  try {
    shell.guidelines = await shell.session.api.request("GET", "guidelines");
  } catch (error) {
    if (!shell.guidelines) return text.replaceChildren(h("p", {}, error.message));
  }
  text.replaceChildren(...shell.guidelines.text.split(/\n\s*\n/).map((paragraph) => h("p", {}, paragraph)));
  examples.append(
    ...shell.guidelines.examples.map((example) =>
      maskFigure(shell, example, [null, example.runs], example.caption, signal),
    ),
  );
}

/** @param {Shell} shell */
export function showGuidelines(shell) {
  const closed = new AbortController();
  const dialog = openDialog(
    shell.root,
    "Guidelines",
    ".guidelines",
    guidelines(shell, closed.signal),
    (name) => {
      if (name === "g") dialog.close();
    },
  );
  dialog.addEventListener("close", () => closed.abort());
}
