/** Keys and buttons for looking at a tile. */
/** @import {Shell} from "../screens/shell.js" */
/** @import {TileView} from "../view/tile_view.js" */
/** @import {Command} from "./keys.js" */
import { button, iconButton, pressedWhen, slider } from "./controls.js";
import { h } from "./dom.js";

const ZOOM_STEP = Math.SQRT2;
const PAN_STEP = 80;
const ARROWS = { left: [1, 0], right: [-1, 0], up: [0, 1], down: [0, -1] };

/**
 * @param {TileView} view @param {Shell} shell
 * @returns {{commands: Command[], zoomBar: HTMLElement, neighboursButton: Element, adjustButton: Element[]}}
 */
export function viewControls(view, { settings, before }) {
  settings.watch((values) => view.setLook(values));
  before.watch((held) => view.setLook({ before: held }));
  const move = (label, keys, change) => ({ label, keys, repeats: true, run: () => view.move(change) });
  const step = (label, key, name, by) => ({
    label,
    keys: [key],
    repeats: true,
    run: () => settings.step(name, by),
  });
  const zoomIn = move("Zoom in", ["+", "="], (viewport) => viewport.zoom(ZOOM_STEP));
  const zoomOut = move("Zoom out", ["-"], (viewport) => viewport.zoom(1 / ZOOM_STEP));
  const fit = move("Fit the tile", ["z"], (viewport) => viewport.fit());
  const pans = Object.entries(ARROWS).map(([way, [x, y]]) =>
    move(`Pan ${way}`, [`arrow${way}`], (viewport) => viewport.pan(x * PAN_STEP, y * PAN_STEP)),
  );
  const neighbours = { label: "Neighbouring tiles", keys: ["m"], run: () => settings.toggle("neighbours") };
  const reset = {
    label: "Image as taken",
    keys: ["i"],
    run: () => settings.set({ brightness: 1, contrast: 1 }),
  };
  const adjustments = [
    step("Brighter", "shift+arrowup", "brightness", 1),
    step("Darker", "shift+arrowdown", "brightness", -1),
    step("More contrast", "shift+arrowright", "contrast", 1),
    step("Less contrast", "shift+arrowleft", "contrast", -1),
  ];

  const sliders = [slider(settings, "brightness"), slider(settings, "contrast")];
  const popover = h("div.popover", { hidden: true }, ...sliders, button(reset, ".quiet"));
  const adjust = iconButton(
    { label: "Brightness and contrast", keys: [], run: () => (popover.hidden = !popover.hidden) },
    "sun",
  );
  view.element.addEventListener("pointerdown", () => (popover.hidden = true));
  return {
    commands: [before.command, zoomIn, zoomOut, fit, ...pans, neighbours, ...adjustments, reset],
    zoomBar: h(
      "div.bar",
      {},
      before.button(),
      iconButton(zoomOut, "minus"),
      iconButton(zoomIn, "plus"),
      iconButton(fit, "fit"),
    ),
    neighboursButton: pressedWhen(
      settings,
      iconButton(neighbours, "neighbours"),
      () => settings.values.neighbours,
    ),
    adjustButton: [
      pressedWhen(settings, adjust, () => settings.values.brightness !== 1 || settings.values.contrast !== 1),
      popover,
    ],
  };
}
