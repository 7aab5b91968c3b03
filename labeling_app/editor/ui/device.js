/** Words that fit what the person is holding. The style sheets go by the same query. */

const TOUCH = matchMedia("(pointer: coarse)");

/** @param {string} withMouse And keys. @param {string} withFinger */
export const forDevice = (withMouse, withFinger) => (TOUCH.matches ? withFinger : withMouse);

export const click = () => forDevice("Click", "Tap");
