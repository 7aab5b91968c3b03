/**
 * What a write is based on. The server refuses one that would replace work which its author has not seen.
 *
 * @typedef {object} Rival What the server holds instead.
 * @property {"draft" | "answer" | "vote"} kind A changed vote stands against a mask.
 * @property {string | null} packed
 * @property {Seen | null} based_on With `version`, what a write must name to overrule it.
 * @property {number} version Of the draft.
 */
/** @import {Seen, Task} from "../types.js" */
/** @import {DraftRecord} from "./drafts.js" */
/** @import {Letter} from "./outbox.js" */
import { fingerprint, pack, unpack } from "../mask/runs.js";

const LONGEST_LINE = 20;

/** @param {any} reply A refusal. @returns {Rival | undefined} */
export function rivalIn({ rival }) {
  if (!rival) return undefined;
  const { runs, ...rest } = rival;
  return { ...rest, packed: runs ? pack(runs) : null };
}

/** Whether it is only a step of our own, whose reply never came. @param {Rival} [rival] @param {number[]} [lineage] */
export function isOwnStep(rival, lineage = []) {
  return rival?.kind === "draft" && lineage.includes(fingerprint(rival.packed));
}

/** The task as it stands once the letter has arrived. @param {Task} task @param {Letter} letter @returns {Task} */
export function answered(task, { answer, packed }) {
  if (["flag", "unflag"].includes(answer.kind)) return { ...task, flagged: answer.kind === "flag" };
  if (answer.kind !== task.stage) return task;
  const seen = answer.based_on ?? task.based_on;
  const based_on = seen && { ...seen, revisions: [...seen.revisions, answer.id].slice(-LONGEST_LINE) };
  if (!packed) return { ...task, based_on, positive: answer.positive };
  const draft_version = answer.draft_version ?? task.draft_version;
  return { ...task, based_on, answer: unpack(packed), draft: null, draft_version, comment: null };
}

/** Whether the server's task holds work that the draft does not know. @param {DraftRecord} record @param {Task} task */
export function isOvertaken({ based_on: seen, version }, task) {
  const newest = task.based_on?.revisions.at(-1);
  if (seen && newest && !seen.revisions.includes(newest)) return true;
  return task.draft_version > version && Boolean(task.draft || !seen);
}
