/** Buttons and sliders. */
/** @import {Command} from "./keys.js" */
/** @import {DebrisClass} from "../types.js" */
/** @import {Settings} from "./settings.js" */
import { h, setText } from "./dom.js";
import { icon } from "./icons.js";
import { keyLabel } from "./keys.js";
import { RANGES } from "./settings.js";

/** @param {string} name */
export const keycap = (name) => h("kbd", { "aria-hidden": "true" }, keyLabel(name));

/** A button that shows its key. @param {Command} command @param {string} [style] Such as ".primary". */
export function button({ label, keys, run }, style = "", text = label) {
  return h(
    `button${style}`,
    { type: "button", onclick: () => run() },
    h("span", {}, text),
    keys[0] && keycap(keys[0]),
  );
}

/** @param {Command} command @param {string} name */
export function iconButton({ label, keys, run }, name) {
  const properties = { type: "button", onclick: () => run(), "aria-label": label };
  return h("button.icon", properties, icon(name), h("span.tip", {}, label, keys[0] && keycap(keys[0])));
}

/** Makes `element` show whether it is on. @param {Settings} settings @param {Element} element @param {() => boolean} on */
export function pressedWhen(settings, element, on) {
  settings.watch(() => element.setAttribute("aria-pressed", String(on())));
  return element;
}

/** @param {Settings} settings @param {keyof typeof RANGES} name */
export function slider(settings, name) {
  const { label, steps, show } = RANGES[name];
  const oninput = () => settings.set({ [name]: steps[input.valueAsNumber] });
  const input = h("input", { type: "range", min: 0, max: steps.length - 1, oninput, "aria-label": label });
  const shown = h("span.value");
  settings.watch((values) => {
    input.value = settings.stepOf(name);
    input.setAttribute("aria-valuetext", show(values[name]));
    setText(shown, show(values[name]));
  });
  return h("div.slider", {}, h("span", {}, label), input, shown);
}

/** @param {DebrisClass} debrisClass */
export function swatch({ key, colour }) {
  return h("span.swatch", { "data-class": key, style: `--colour: rgb(${colour.join(" ")})` });
}

/** A class with its definition. @param {DebrisClass} debrisClass */
export function definition(debrisClass) {
  const text = h("span.text", {}, h("b", {}, debrisClass.name), h("small", {}, debrisClass.definition));
  return [swatch(debrisClass), text];
}
