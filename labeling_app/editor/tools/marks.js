/** Cursors and half-drawn shapes, cased in black so that they show on any ground. */
/** @import {Point} from "../types.js" */
/** @import {Viewport} from "../view/viewport.js" */
import { brushCentre } from "../mask/shapes.js";

/** @param {CanvasRenderingContext2D} context Holds the path. */
export function strokeCased(context, colour = "#fff", width = 1.25) {
  context.lineJoin = context.lineCap = "round";
  context.strokeStyle = "#000a";
  context.lineWidth = width + 2;
  context.stroke();
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

/** @param {CanvasRenderingContext2D} context @param {Viewport} viewport @param {Point[]} points */
export function trace(context, viewport, points) {
  context.beginPath();
  for (const point of [points[0], ...points]) {
    const { x, y } = viewport.toScreen(point);
    context.lineTo(x, y);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Viewport} viewport @param {Point} point @param {number} diameter */
export function drawBrush(context, viewport, point, diameter) {
  const { x, y } = viewport.toScreen(brushCentre(point, diameter));
  const radius = (diameter * viewport.scale) / 2;
  context.beginPath();
  if (diameter <= 3)
    context.rect(x - radius, y - radius, 2 * radius, 2 * radius); // These dabs are square.
  else context.arc(x, y, radius, 0, 2 * Math.PI);
  strokeCased(context);
}
