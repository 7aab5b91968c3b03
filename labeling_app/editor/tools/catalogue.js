/** Every tool, in the order of the tool bar. Adding one is one class and one row here. */
import { Brush, Eraser, SmartBrush } from "./brushes.js";
import { Fill, Region, Wand } from "./floods.js";
import { Lasso, Polygon } from "./outlines.js";
import { Scribbles } from "./scribbles.js";
import { SmartClick } from "./smart_click.js";
import { Superpixels } from "./superpixels.js";
import { Tool } from "./tool.js";

/** @type {Record<string, {make: typeof Tool, name: string, key: string, options: string[], hint: string, touchHint: string}>} */
export const TOOLS = {
  click: {
    make: SmartClick,
    name: "Smart click",
    key: "j",
    options: [],
    hint: "Click on debris, and similar ground follows. Right-click what is not debris. Then click on the mistakes.",
    touchHint:
      "Tap on debris, and similar ground follows. Then tap on the mistakes, with the right class chosen.",
  },
  brush: {
    make: Brush,
    name: "Brush",
    key: "b",
    options: ["size"],
    hint: "Drag to paint, right-drag to erase. Shift-click draws a straight line.",
    touchHint: "One finger paints. Two fingers move and zoom the tile.",
  },
  eraser: {
    make: Eraser,
    name: "Eraser",
    key: "e",
    options: ["size"],
    hint: "Drag to erase.",
    touchHint: "Drag to erase.",
  },
  polygon: {
    make: Polygon,
    name: "Polygon",
    key: "p",
    options: [],
    hint: "Click the corners. Enter, a double click or the first corner closes it; Esc drops it.",
    touchHint: "Tap the corners, then Finish.",
  },
  lasso: {
    make: Lasso,
    name: "Lasso",
    key: "l",
    options: [],
    hint: "Drag around an area. Right-drag empties it.",
    touchHint: "Drag around an area.",
  },
  fill: {
    make: Fill,
    name: "Fill",
    key: "f",
    options: [],
    hint: "Click inside an outline that you have drawn.",
    touchHint: "Tap inside an outline that you have drawn.",
  },
  region: {
    make: Region,
    name: "Change region",
    key: "r",
    options: [],
    hint: "Click a painted region to give all of it the chosen class. Right-click empties it.",
    touchHint: "Tap a painted region to give all of it the chosen class.",
  },
  wand: {
    make: Wand,
    name: "Magic wand",
    key: "w",
    options: ["tolerance", "margin"],
    hint: "Click a piece; drag sideways for more or less. Shift-click takes its colour everywhere.",
    touchHint: "Tap a piece; drag sideways for more or less.",
  },
  smart: {
    make: SmartBrush,
    name: "Smart brush",
    key: "s",
    options: ["unlike", "reach", "tolerance", "margin"],
    hint: "Press on a piece and sweep to take its colour. Or press on the ground, and take all else.",
    touchHint: "Touch a piece and sweep to take its colour. Or touch the ground, and take all else.",
  },
  superpixels: {
    make: Superpixels,
    name: "Superpixels",
    key: "x",
    options: ["coarseness", "margin"],
    hint: "Click or drag over patches. Right-drag empties them.",
    touchHint: "Tap or drag over patches.",
  },
  scribbles: {
    make: Scribbles,
    name: "Scribble to mask",
    key: "c",
    options: [],
    hint: "Scribble on debris, and right-drag on what is not. The rest is filled in; scribble on its mistakes. Enter keeps it.",
    touchHint:
      "Scribble on debris, then with No debris on what is not. The rest is filled in; scribble on its mistakes.",
  },
  pan: {
    make: Tool,
    name: "Pan",
    key: "h",
    options: [],
    hint: "Drag to move the tile. With any tool, hold Space.",
    touchHint: "Drag to move the tile. With any tool, use two fingers.",
  },
};
