/** What is known of the tile on screen, in words. */
/** @import {Review} from "./types.js" */
import { click } from "../ui/device.js";
import { counted, h } from "../ui/dom.js";
import { DECISIONS, KINDS, NO_CHECKS, percent, standing } from "./words.js";

/** @param {Review} review @param {number} regions @returns {HTMLElement[]} */
export function facts(review, regions) {
  const { name, event, round, split, kinds, votes, flags, decisions, disputed_of_debris: disputed } = review;
  const saying = (positive) => votes.filter((vote) => vote.positive === positive).map((vote) => vote.name);
  const [yes, no] = [saying(true), saying(false)];
  return [
    h(
      "div",
      {},
      h("h3", {}, name),
      h("small.muted", {}, `${standing(review)} · ${event} · round ${round} · ${split}`),
    ),
    kinds.length > 0 && h("div.tags", {}, ...kinds.map((kind) => h("span", {}, KINDS[kind]))),
    regions > 0 &&
      h(
        "p",
        {},
        `${percent(disputed)} of its debris is disputed, in ${counted(regions, "region")}. ${click()} one to keep or drop it.`,
      ),
    yes.length > 0 &&
      no.length > 0 &&
      h("p.muted", {}, `Voted debris: ${yes.join(", ")}. Voted none: ${no.join(", ")}.`),
    !yes.length && no.length > 0 && h("p.muted", {}, `${counted(no.length, "vote")} for no debris.`),
    review.no_checks && h("p.comment", {}, `Nobody in the team can get this tile as a check. ${NO_CHECKS}`),
    ...flags.map((flag) => h("p.comment", {}, `${flag.name} flagged it (${flag.reason}). ${flag.note}`)),
    ...decisions.toReversed().map(decisionLine),
  ].filter(Boolean);
}

/** @param {Review["decisions"][number]} decision */
function decisionLine({ kind, by, at, revisions, comment, undone_by }) {
  const when = new Date(at * 1000).toLocaleString(undefined, { dateStyle: "short", timeStyle: "short" });
  const grounds = revisions.length ? `, on revisions ${revisions.join(", ")}` : "";
  return h(
    "p.decision",
    {},
    h(undone_by ? "s" : "span", {}, DECISIONS[kind] + (comment && `: ${comment}`)),
    h("small.muted", {}, `${by}, ${when}${grounds}${undone_by ? `. Undone by ${undone_by}` : ""}`),
  );
}
