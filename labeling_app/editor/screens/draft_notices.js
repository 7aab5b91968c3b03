/** What a painter is told, or asked, when the server will not take the tile on screen. */
/** @import {Notice} from "../ui/notices.js" */
/** @import {Painter} from "./painter.js" */
import { EMPTY, decode, unpack } from "../mask/runs.js";

/** @param {Painter} painter @returns {Notice[]} */
export function draftNotices(painter) {
  if (!painter.task) return [];
  const { obstacle, refusal } = painter.draft;
  if (obstacle?.rival)
    return [obstacle.rival.packed === null ? submittedElsewhere(painter) : paintedElsewhere(painter)];
  if (obstacle) return [{ text: `This draft is kept only in this browser. ${obstacle.message}` }];
  return refusal ? [{ text: `This mask was not stored, and is a draft again. ${refusal}` }] : [];
}

/** @param {Painter} painter @returns {Notice} */
function submittedElsewhere(painter) {
  return {
    text: "This tile was submitted from another tab or computer. Submitting here would replace that mask.",
    actions: { "Go on here": () => painter.draft.overrule(), "Leave it": () => painter.giveWay() },
  };
}

/** Whatever is chosen, the other version passes through the undo history. @param {Painter} painter @returns {Notice} */
function paintedElsewhere(painter) {
  const settle = (/** @type {(mine: number, theirs: number) => number} */ choose) => () => {
    const mine = painter.painting.values.slice();
    const theirs = decode(unpack(painter.draft.obstacle.rival.packed), new Uint8Array(mine.length));
    painter.replace(theirs);
    painter.replace(mine.map((value, index) => choose(value, theirs[index])));
    painter.draft.overrule();
  };
  return {
    text: "This tile was also painted in another tab or on another computer.",
    actions: {
      "Combine both": settle((mine, theirs) => (mine === EMPTY ? theirs : mine)),
      "Keep this one": settle((mine) => mine),
      "Take the other": settle((mine, theirs) => theirs),
    },
  };
}
