/** Line icons on a 24 px grid. */

const PATHS = {
  click: "M10 10l4 11 2-5 5-2zM10 3v3M3 10h3M5 5l2 2M15 5l-2 2M5 15l2-2",
  brush: "M20 4l-9.5 7.5 2 2zM9 13.5c-2 0-3 1.3-3 3 0 1.3-1 2.2-2.5 2.5 3.5 2 8 .5 7.5-3.5z",
  eraser: "M9 19l-5-5L14 4l7 7-8 8zM9 9l7 7M13 19h7",
  polygon: "M6 8l9-4 5 9-7 7-9-4zM6 8h.01M15 4h.01M20 13h.01M13 20h.01M4 16h.01",
  lasso:
    "M8 15c-3-1-4.5-3-4.5-5 0-3.3 3.8-6 8.5-6s8.5 2.7 8.5 6-3.8 6-8.5 6c-1 0-2-.1-2.5-.3M8 13.5a1.8 1.8 0 100 3.6 1.8 1.8 0 000-3.6M8 17c0 2-1 3-3 3.5",
  fill: "M8 3l9 9-7 7-7-7 7-7M3.5 12.5h13M20 15c1 1.6 1.6 2.5 1.6 3.4a1.6 1.6 0 01-3.2 0c0-.9.6-1.8 1.6-3.4z",
  region: "M10 18c-4 1-7-2-6-6 .5-2 1.5-2.5 2-4.5C7 4 11 3 14 4.5c2.5 1 5 2 4.5 6M12 12l3.5 9 1.5-4 4-1.5z",
  wand: "M4 20L15 9M13 7l4 4M17 2.5v2.5M21.5 7H19M20.5 3.5l-1.5 1.5M10.5 3.5l1 1.5M20.5 13.5l-1.5-1",
  smart:
    "M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17M12 7.5l1.2 3.3 3.3 1.2-3.3 1.2-1.2 3.3-1.2-3.3L7.5 12l3.3-1.2z",
  superpixels: "M4 4h16v16H4zM4 11l6-1 1-6M10 10l4 4 6-3M14 14l-2 6M4 17l3-6.5",
  scribbles: "M3 15c4-7 8-11 9.5-9.5S6 15 8.5 17.5s7-8 9-6-3 6-1.5 7.5c1 1 3-.5 5-2.5",
  pan: "M12 3v18M3 12h18M9.5 5.5L12 3l2.5 2.5M9.5 18.5L12 21l2.5-2.5M5.5 9.5L3 12l2.5 2.5M18.5 9.5L21 12l-2.5 2.5",
  undo: "M8 5L4 9l4 4M4 9h10a5.5 5.5 0 010 11h-4",
  redo: "M16 5l4 4-4 4M20 9H10a5.5 5.5 0 000 11h4",
  restart: "M4.5 4.5v4.5h4.5M4.7 9A8 8 0 114 13",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  eye: "M2.5 12C5 7.5 8 5.5 12 5.5s7 2 9.5 6.5c-2.5 4.5-5.5 6.5-9.5 6.5S5 16.5 2.5 12M12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5",
  outline: "M5 8c2-5 8-3 11-2s5 6 2 10-6 3-10 2-4.5-6-3-10z",
  neighbours: "M8 8h8v8H8zM8 3v2M16 3v2M8 19v2M16 19v2M3 8h2M3 16h2M19 8h2M19 16h2",
  before: "M3.5 5v4.5H8M3.8 9.5A8.5 8.5 0 113.6 13M12 7.5V12l3 2",
  sun: "M12 8a4 4 0 100 8 4 4 0 000-8M12 2.5v2M12 19.5v2M2.5 12h2M19.5 12h2M5.3 5.3l1.4 1.4M17.3 17.3l1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4",
  clear: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  enlarge: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13M15.3 15.3L20 20M10.5 8v5M8 10.5h5",
  close: "M6 6l12 12M18 6L6 18",
};
const SVG = "http://www.w3.org/2000/svg";

/** @param {string} name */
export function icon(name) {
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", PATHS[name]);
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}
