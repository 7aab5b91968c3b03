/**
 * @typedef {object} QueueItem
 * @property {number} tile
 * @property {string} name
 * @property {string} basis Names the answers and the decision as they were when this was fetched.
 * @property {string} thumbnail
 * @property {string} state
 * @property {boolean} settled
 * @property {boolean} gold
 * @property {boolean} awaits_opinion
 * @property {string[]} kinds
 * @property {number | null} disputed_of_tile
 * @property {number | null} disputed_of_debris
 *
 * @typedef {QueueItem & Tile & ReviewParts} Review
 * @typedef {object} ReviewParts
 * @property {{name: string, positive: boolean}[]} votes
 * @property {{user: number, name: string, had_prelabel: boolean, runs: Runs}[]} masks
 * @property {Runs} consensus
 * @property {Runs | null} final A lead's mask, if the tile is settled.
 * @property {Runs | null} earlier A lead's mask, if a revision has reopened the tile.
 * @property {Runs | null} model
 * @property {{heat: Runs, regions: Runs, kept: Runs, dropped: Runs} | null} dispute
 * @property {{name: string, reason: string, note: string}[]} flags
 * @property {{kind: string, by: string, at: number, revisions: number[], comment: string, undone_by: string | null}[]} decisions
 * @property {boolean} no_checks It is gold, and nobody in the team can get it as a check.
 * @property {boolean} has_draft
 * @property {number} draft_version
 */
/** @import {Runs, Tile} from "../types.js" */
export {};
