/** Feedback on a newcomer's practice tiles. */
/** @import {Task} from "../types.js" */
/** @import {Shell} from "./shell.js" */
import { EMPTY, NO_DATA, decode } from "../mask/runs.js";
import { button } from "../ui/controls.js";
import { maskFigure, openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";

export const PRACTICE_NOTICE = "Practice: this answer doesn't count, and you will see a lead's afterwards.";

const isDebris = (/** @type {number} */ value) => value !== EMPTY && value !== NO_DATA;

/** @param {Task} task */
function verdict({ stage, width, height, practice, positive, answer }) {
  const truth = decode(practice, new Uint8Array(width * height));
  if (stage === "vote") {
    const hasDebris = truth.some(isDebris);
    const fact = hasDebris ? "has debris, marked on the right" : "has no debris";
    return `${positive === hasDebris ? "Right" : "Not quite"}: this tile ${fact}.`;
  }
  let [theirs, mine, shared] = [0, 0, 0];
  decode(answer, new Uint8Array(width * height)).forEach((value, pixel) => {
    theirs += isDebris(truth[pixel]);
    mine += isDebris(value);
    shared += isDebris(value) && isDebris(truth[pixel]);
  });
  const percent = (part, whole) => `${Math.round((100 * part) / Math.max(whole, 1))}%`;
  return (
    `Yours is on the left, the lead's on the right. You found ${percent(shared, theirs)} of the debris, ` +
    `and ${percent(mine - shared, mine)} of what you marked is none.`
  );
}

/** @param {Shell} shell @param {Task[]} answered Ordinary tiles among them are passed over. */
export function showPracticeFeedback(shell, answered) {
  const practised = answered.filter(({ practice }) => practice);
  if (!practised.length) return;
  const closed = new AbortController();
  const figures = practised.map((task) =>
    maskFigure(shell, task, [task.answer ?? null, task.practice], verdict(task), closed.signal),
  );
  const goOn = button({ label: "Go on", keys: ["enter"], run: () => dialog.close() }, ".primary");
  const content = [h("div.examples", {}, ...figures), h("footer", {}, goOn)];
  const dialog = openDialog(
    shell.root,
    "Practice",
    ".guidelines",
    content,
    (name) => name === "enter" && shell.presses.mayAnswer && dialog.close(),
  );
  dialog.addEventListener("close", () => closed.abort());
}
