/** Smart click needs the tile's grid. Without one the brush stands in, and the choice is remembered. */
/** @import {Painter} from "./painter.js" */

/** @param {Painter} painter @param {string} tool */
export function chooseTool(painter, tool) {
  const { settings, notices } = painter.shell;
  const lack = tool === "click" && painter.task && painter.offer.lack;
  if (lack) notices.toast(lack);
  settings.set({ tool: lack ? "brush" : tool, standsIn: Boolean(lack) });
}

/** The settings to begin a tile with. @param {Painter} painter */
export function toolForTile({ shell: { settings }, offer }) {
  const { tool, standsIn } = settings.values;
  if (tool !== "click" && !(tool === "brush" && standsIn)) return {};
  return { tool: offer.grid ? "click" : "brush", standsIn: !offer.grid };
}
