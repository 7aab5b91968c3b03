/** What the desk calls things. */
/** @import {QueueItem} from "./types.js" */

export const SHELVES = {
  waiting: "Held or flagged",
  stuck: "Nobody left to answer",
  unfinished: "Unfinished",
  complete: "Complete without a lead",
  settled: "Settled",
  gold: "Gold",
  excluded: "Excluded",
  all: "All begun",
};

export const KINDS = {
  split_vote: "Split vote",
  lone_region: "One person's lone region",
  low_or_high: "Low against high",
  flagged: "Flagged",
  blank_differs: "Blank painter disagrees",
  model_differs: "Model confidently disagrees",
  reopened: "Revised after a decision",
};

export const DECISIONS = {
  consensus: "Accepted the consensus",
  majority: "Took the majority",
  "one-mask": "Took one person's mask",
  regions: "Kept or dropped regions",
  painted: "Painted the final mask",
  keep: "Kept the earlier decision",
  imported: "Imported as final",
  exclude: "Excluded",
  finish: "Finished with the answers so far",
  "send-back": "Sent back",
  opinion: "Asked for one more opinion",
};

/** The actions that can be given for many tiles at once. */
export const ORDERS = {
  consensus: "Accept the consensus",
  majority: "Take the majority",
  keep: "Keep the earlier decision",
  opinion: "One more opinion",
  exclude: "Exclude",
  finish: "Finish as it is",
  "dismiss-flags": "Dismiss the flag",
  gold: "Mark as gold",
  undo: "Undo its decision",
};

export const REPORTS = {
  ...DECISIONS,
  undo: "Undid the decision",
  "dismiss-flags": "Dismissed the flag",
  gold: "Marked as gold",
  "not-gold": "No longer gold",
};

export const NO_CHECKS =
  "Checks and practice go only to annotators who have not met a tile, such as newcomers.";

/** @param {number} share */
export const percent = (share) =>
  `${share > 0 && share < 0.1 ? (100 * share).toFixed(1) : Math.round(100 * share)}%`;

/** @param {QueueItem} item */
export function standing({ state, settled, gold, awaits_opinion }) {
  if (awaits_opinion) return "Awaits an opinion";
  if (settled) return gold ? "Gold" : "Settled";
  return state[0].toUpperCase() + state.slice(1);
}
