/** What a painter is told, or asked, when the server will not take the tile on screen. */
/** @import {Notice} from "../ui/notices.js" */
/** @import {Painter} from "./painter.js" */
import { EMPTY, decode, unpack } from "../mask/runs.js";

/** @param {Painter} painter @returns {Notice[]} */
export function draftNotices(painter) {
  if (!painter.task) return [];
  const { obstacle, refusal } = painter.draft;
  if (obstacle?.rival)
    return [
      { text: obstacle.message, actions: obstacle.rival.packed ? merges(painter) : goOnOrNot(painter) },
    ];
  if (obstacle) return [{ text: `This draft is kept only in this browser. ${obstacle.message}` }];
  return refusal ? [{ text: `This mask was not stored, and is a draft again. ${refusal}` }] : [];
}

/** @param {Painter} painter */
function goOnOrNot(painter) {
  return { "Go on here": () => painter.draft.overrule(), "Leave it": () => painter.giveWay() };
}

/** Whatever is chosen, the other version passes through the undo history. @param {Painter} painter */
function merges(painter) {
  const settle = (/** @type {(mine: number, theirs: number) => number} */ choose) => () => {
    const mine = painter.painting.values.slice();
    const theirs = decode(unpack(painter.draft.obstacle.rival.packed), new Uint8Array(mine.length));
    painter.replace(theirs);
    painter.replace(mine.map((value, index) => choose(value, theirs[index])));
    painter.draft.overrule();
  };
  return {
    "Combine both": settle((mine, theirs) => (mine === EMPTY ? theirs : mine)),
    "Keep this one": settle((mine) => mine),
    "Take the other": settle((mine, theirs) => theirs),
  };
}
