/** Every tool, in the order of the tool bar. Adding one is one class and one row here. */
import { Brush, Eraser, SmartBrush } from "./brushes.js";
import { Fill, Region, Wand } from "./floods.js";
import { Lasso, Polygon } from "./outlines.js";
import { Scribbles } from "./scribbles.js";
import { Superpixels } from "./superpixels.js";
import { Tool } from "./tool.js";

/** @type {Record<string, {make: typeof Tool, name: string, key: string, options: string[], hint: string}>} */
export const TOOLS = {
  brush: {
    make: Brush,
    name: "Brush",
    key: "b",
    options: ["size"],
    hint: "Drag to paint, right-drag to erase. Shift-click draws a straight line.",
  },
  eraser: { make: Eraser, name: "Eraser", key: "e", options: ["size"], hint: "Drag to erase." },
  polygon: {
    make: Polygon,
    name: "Polygon",
    key: "p",
    options: [],
    hint: "Click the corners. Enter, a double click or the first corner closes it; Esc drops it.",
  },
  lasso: {
    make: Lasso,
    name: "Lasso",
    key: "l",
    options: [],
    hint: "Drag around an area. Right-drag empties it.",
  },
  fill: {
    make: Fill,
    name: "Fill",
    key: "f",
    options: [],
    hint: "Click inside an outline that you have drawn.",
  },
  region: {
    make: Region,
    name: "Change region",
    key: "r",
    options: [],
    hint: "Click a painted region to give all of it the chosen class. Right-click empties it.",
  },
  wand: {
    make: Wand,
    name: "Magic wand",
    key: "w",
    options: ["tolerance", "margin"],
    hint: "Click a piece; drag sideways for more or less. Shift-click takes its colour everywhere.",
  },
  smart: {
    make: SmartBrush,
    name: "Smart brush",
    key: "s",
    options: ["unlike", "reach", "tolerance", "margin"],
    hint: "Press on a piece and sweep to take its colour. Or press on the ground, and take all else.",
  },
  superpixels: {
    make: Superpixels,
    name: "Superpixels",
    key: "x",
    options: ["coarseness", "margin"],
    hint: "Click or drag over patches. Right-drag empties them.",
  },
  scribbles: {
    make: Scribbles,
    name: "Scribble to mask",
    key: "c",
    options: [],
    hint: "Scribble on debris, and right-drag on what is not. The rest is filled in; scribble on its mistakes. Enter keeps it.",
  },
  pan: {
    make: Tool,
    name: "Pan",
    key: "h",
    options: [],
    hint: "Drag to move the tile. With any tool, hold Space.",
  },
};
