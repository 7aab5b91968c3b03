/** Shows a tile, its neighbours and a mask on three stacked canvases, each redrawn only when it must be. */
/** @import {Box, DebrisClass, Tile} from "../types.js" */
/** @import {Images} from "./images.js" */
import { h } from "../ui/dom.js";
import { BeforePicture } from "./before_picture.js";
import { maskStyle, rasterise } from "./mask_raster.js";
import { Viewport, scaleBar } from "./viewport.js";

export const DEFAULT_LOOK = {
  overlay: true,
  outline: false,
  opacity: 0.35,
  brightness: 1,
  contrast: 1,
  neighbours: true,
  before: false,
};
const NEIGHBOUR_ALPHA = 0.4;
const SCALE_BAR_ROOM = 120;

export class TileView {
  viewport = new Viewport();
  /** Draws on top of everything, in CSS pixels. @type {(context: CanvasRenderingContext2D) => void} */
  decorate = () => {};
  #look = DEFAULT_LOOK;
  /** @type {Tile | null} */
  #tile = null;
  /** @type {ImageBitmap | null} */
  #bitmap = null;
  /** @type {BeforePicture | null} */
  #before = null;
  /** @type {Map<string, ImageBitmap>} The neighbours' pictures that have loaded, by address. */
  #around = new Map();
  /** @type {Uint8Array | null} */
  #values = null;
  /** @type {Int32Array | null} */
  #segments = null;
  /** @type {ImageData | null} */
  #maskImage = null;
  /** @type {Box | null} In tile pixels. */
  #changedPixels = null;
  #stale = { image: false, mask: false };
  #frame = 0;
  #ratio = 1;
  #layers = { image: h("canvas"), mask: h("canvas"), marks: h("canvas") };
  #scaleBar = h("div.scale-bar", { hidden: true });

  /** @param {Images} images @param {DebrisClass[]} classes @param {AbortSignal} signal Ends the view. */
  constructor(images, classes, signal) {
    this.images = images;
    this.classes = classes;
    this.element = h("div.tile-view", {}, ...Object.values(this.#layers), this.#scaleBar);
    const observer = new ResizeObserver(() => this.#resize());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
    this.#watchPixelRatio(signal);
  }

  /** @param {Tile} tile @param {ImageBitmap} bitmap @param {Uint8Array | null} [values] */
  show(tile, bitmap, values = null) {
    this.#tile = tile;
    this.#values = values;
    this.#segments = null;
    this.#bitmap = bitmap;
    this.#before?.label.remove();
    const loaded = () => this.#look.before && this.#redraw({ image: true, mask: true });
    this.#before = new BeforePicture(this.images, tile, loaded);
    this.element.append(this.#before.label);
    this.#around = new Map();
    this.#loadAround();
    this.move((viewport) => viewport.fit(tile));
  }

  /** @param {Partial<typeof DEFAULT_LOOK>} changes */
  setLook(changes) {
    const was = this.#look;
    const look = (this.#look = { ...was, ...changes });
    const flips = look.before !== was.before;
    if (flips && this.#tile) this.#loadAround();
    if (flips && look.before) this.#before?.load();
    const plain = look.brightness === 1 && look.contrast === 1;
    this.#layers.image.style.filter = plain
      ? ""
      : `brightness(${look.brightness}) contrast(${look.contrast})`;
    this.#layers.mask.hidden = !look.overlay;
    this.#redraw({
      image: flips || look.neighbours !== was.neighbours,
      mask: flips || look.opacity !== was.opacity || look.outline !== was.outline,
    });
  }

  /** @param {Int32Array | null} segments A label for each pixel; their borders are drawn as guides. */
  setSegments(segments) {
    this.#segments = segments;
    this.#redraw({ mask: true });
  }

  /** @param {(viewport: Viewport) => void} change */
  move(change) {
    change(this.viewport);
    this.#redraw({ image: true, mask: true });
  }

  /** @param {Box} box Where the mask's values have changed. */
  pixelsChanged(box) {
    const before = this.#changedPixels ?? box;
    this.#changedPixels = {
      left: Math.min(before.left, box.left),
      top: Math.min(before.top, box.top),
      right: Math.max(before.right, box.right),
      bottom: Math.max(before.bottom, box.bottom),
    };
    this.redecorate();
  }

  redecorate() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  /** The picture from before the storm, if that is to be drawn. */
  get #earlier() {
    return this.#look.before ? this.#before.bitmap : null;
  }

  /** Their pictures from before are fetched only when asked for: most tiles are answered without. */
  #loadAround() {
    const around = this.#around;
    for (const { image, before } of this.#tile.neighbours ?? []) {
      for (const address of [image, this.#look.before && before]) {
        if (!address || around.has(address)) continue;
        this.images.load(address).then(
          (bitmap) => {
            around.set(address, bitmap);
            if (around === this.#around) this.#redraw({ image: true });
          },
          () => {}, // The tile can be labelled without its surroundings.
        );
      }
    }
  }

  #redraw({ image = false, mask = false }) {
    this.#stale.image ||= image;
    this.#stale.mask ||= mask;
    this.redecorate();
  }

  /** A window moved to another monitor changes ratio without changing size. @param {AbortSignal} signal */
  #watchPixelRatio(signal) {
    const changed = () => {
      this.#resize();
      this.#watchPixelRatio(signal);
    };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", changed, {
      once: true,
      signal,
    });
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height) return;
    this.#ratio = devicePixelRatio;
    for (const canvas of Object.values(this.#layers)) {
      canvas.width = Math.ceil(width * this.#ratio);
      canvas.height = Math.ceil(height * this.#ratio);
      canvas.style.width = `${canvas.width / this.#ratio}px`;
      canvas.style.height = `${canvas.height / this.#ratio}px`;
    }
    this.#maskImage = new ImageData(this.#layers.mask.width, this.#layers.mask.height);
    this.move((viewport) => viewport.resize({ width, height }));
    this.#draw(); // Resizing has emptied the canvases; a frame later would flicker.
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    if (!this.#tile || !this.#maskImage) return;
    const { offset, scale } = this.viewport;
    const place = { x: offset.x * this.#ratio, y: offset.y * this.#ratio, scale: scale * this.#ratio };
    if (this.#stale.image) this.#drawImage(place);
    if (this.#values && (this.#stale.mask || this.#changedPixels)) this.#drawMask(place);
    this.#stale = { image: false, mask: false };
    this.#changedPixels = null;
    const context = this.#layers.marks.getContext("2d");
    context.reset();
    context.scale(this.#ratio, this.#ratio);
    this.decorate(context);
  }

  #drawImage({ x, y, scale }) {
    const context = this.#layers.image.getContext("2d");
    const [width, height] = [this.#tile.width * scale, this.#tile.height * scale];
    context.reset();
    const neighbours = (this.#look.neighbours ? (this.#tile.neighbours ?? []) : []).map(
      ({ dx, dy, image, before }) => ({ dx, dy, bitmap: this.#around.get(this.#earlier ? before : image) }),
    );
    for (const { dx, dy, bitmap } of [{ dx: 0, dy: 0, bitmap: this.#earlier ?? this.#bitmap }, ...neighbours]) {
      if (!bitmap) continue;
      context.imageSmoothingEnabled = width < bitmap.width;
      context.globalAlpha = dx || dy ? NEIGHBOUR_ALPHA : 1;
      context.drawImage(bitmap, x + dx * width, y + dy * height, width, height);
    }
    context.globalAlpha = 1;
    context.strokeStyle = "#fff9";
    context.strokeRect(
      Math.round(x) - 0.5,
      Math.round(y) - 0.5,
      Math.round(width) + 1,
      Math.round(height) + 1,
    );

    const meters = this.#tile.meters_per_pixel;
    this.#scaleBar.hidden = !meters;
    if (!meters) return;
    const { label, length } = scaleBar(meters / this.viewport.scale, SCALE_BAR_ROOM);
    this.#scaleBar.textContent = label;
    this.#scaleBar.style.width = `${length}px`;
  }

  #drawMask(place) {
    const { width, height, data } = this.#maskImage;
    const look = this.#earlier ? { ...this.#look, outline: true } : this.#look; // To show what lay under it.
    const style = maskStyle(this.classes, look, this.#ratio);
    let box = { left: 0, top: 0, right: width, bottom: height };
    if (!this.#stale.mask) {
      const { left, top, right, bottom } = this.#changedPixels;
      box = {
        left: Math.max(0, Math.floor(left * place.scale + place.x) - style.line),
        top: Math.max(0, Math.floor(top * place.scale + place.y) - style.line),
        right: Math.min(width, Math.ceil(right * place.scale + place.x) + style.line),
        bottom: Math.min(height, Math.ceil(bottom * place.scale + place.y) + style.line),
      };
      if (box.left >= box.right || box.top >= box.bottom) return;
    }
    const mask = { ...this.viewport.tile, values: this.#values, segments: this.#segments };
    rasterise({ width, height, pixels: new Uint32Array(data.buffer) }, box, mask, place, style);
    const context = this.#layers.mask.getContext("2d");
    context.putImageData(
      this.#maskImage,
      0,
      0,
      box.left,
      box.top,
      box.right - box.left,
      box.bottom - box.top,
    );
  }
}
