/** One tile several times over, with one zoom: side by side, or one at a time to flip between. */
/** @import {Shell} from "../screens/shell.js" */
/** @import {RegionEdit} from "./region_edit.js" */
/** @import {Review} from "./types.js" */
import { decode } from "../mask/runs.js";
import { keycap } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { Gestures } from "../view/gestures.js";
import { TileView } from "../view/tile_view.js";
import { Viewport } from "../view/viewport.js";

const MERGED = 1; // The place of the mask that would be stored.
const CLICK_SLOP = 5;
const REACH = 6;
const HIGHLIGHT = 0xc0ffff00; // Cyan, as little-endian RGBA: neither class looks like it.
// From amber for one dissenter in many, to deep red for half or more.
const HEAT = Array.from({ length: 100 }, (_, i) => {
  const heat = Math.min(1, i / 60);
  return { value: i + 1, colour: [255 - 55 * heat, 210 * (1 - heat), 40].map(Math.round) };
});

class LinkedView extends TileView {
  /** @type {LinkedView[]} */
  group = [];

  /** The group shares one viewport, so the others only redraw. */
  move(change) {
    for (const view of this.group) TileView.prototype.move.call(view, view === this ? change : () => {});
  }
}

export class Panes {
  element = h("div.panes.stage");
  /** Called for a click on a disputed region. @type {(region: number) => void} */
  onRegion = () => {};
  /** @type {LinkedView[]} */
  #views = [];
  viewport = new Viewport();
  #look = { opacity: 0.5, neighbours: true, overlay: true, outline: false, before: false };
  /** @type {RegionEdit | null} */
  #edit = null;
  #count = 0;
  /** @type {number | null} The pane shown alone. */
  #alone = null;
  #hovered = { region: 0, picture: null };

  /** @param {Shell} shell */
  constructor(shell) {
    this.shell = shell;
    shell.before.watch((held) => this.setLook("before", held));
    const observer = new ResizeObserver(() => this.#arrange());
    observer.observe(this.element);
    shell.signal.addEventListener("abort", () => observer.disconnect());
  }

  /** @param {Review} review @param {ImageBitmap} bitmap @param {RegionEdit} edit */
  show(review, bitmap, edit) {
    const mask = (runs) => decode(runs, new Uint8Array(review.width * review.height));
    const painter = ({ name, had_prelabel, runs }, place) => ({
      title: [
        place < 9 && keycap(`${place + 1}`),
        h("span", {}, name),
        had_prelabel && h("i", {}, "had the pre-label"),
      ],
      values: mask(runs),
    });
    const layers = [
      { title: ["Image"], values: new Uint8Array(edit.values.length) },
      { title: [review.final ? "Final mask" : "Consensus"], values: edit.values },
      review.masks.length > 1 && {
        title: ["Disagreement"],
        values: mask(review.dispute.heat),
        classes: HEAT,
      },
      ...review.masks.map(painter),
      review.earlier && { title: ["Earlier decision"], values: mask(review.earlier) },
      review.kinds.includes("model_differs") && { title: ["Model"], values: mask(review.model) },
    ].filter(Boolean);

    this.#edit = edit;
    this.#count = layers.length;
    this.#hovered = { region: 0, picture: null };
    while (this.#views.length < layers.length) this.#addPane();
    layers.forEach(({ title, values, classes = this.shell.classes }, place) => {
      const view = this.#views[place];
      view.classes = classes;
      view.element.nextSibling.replaceChildren(...title.filter(Boolean));
      view.show(review, bitmap, values);
    });
    if (this.#alone >= this.#count) this.#alone = MERGED;
    this.#arrange();
  }

  /** @param {number} by */
  flip(by) {
    this.#alone = this.#alone === null ? MERGED : (this.#alone + by + this.#count) % this.#count;
    this.#arrange();
  }

  sideBySide() {
    this.#alone = null;
    this.#arrange();
  }

  /** @param {(viewport: Viewport) => void} change */
  move(change) {
    this.#views[0]?.move(change);
  }

  /** @param {"overlay" | "outline" | "before"} name @param {boolean} [on] */
  setLook(name, on = !this.#look[name]) {
    this.#look[name] = on;
    for (const view of this.#views) view.setLook(this.#look);
  }

  edited() {
    this.#views[MERGED].pixelsChanged({
      left: 0,
      top: 0,
      right: this.#edit.width,
      bottom: this.#edit.height,
    });
  }

  #addPane() {
    const { session, classes, signal } = this.shell;
    const view = new LinkedView(session.images, classes, signal);
    Object.assign(view, {
      viewport: this.viewport,
      group: this.#views,
      decorate: (context) => this.#highlight(context),
    });
    view.setLook(this.#look);
    new Gestures(view);
    let pressed = null;
    view.element.addEventListener("pointerdown", ({ clientX, clientY }) => (pressed = { clientX, clientY }));
    view.element.addEventListener("pointermove", (event) => this.#hover(this.#regionUnder(view, event)));
    view.element.addEventListener("pointerleave", () => this.#hover(0));
    view.element.addEventListener("click", (event) => {
      const region = this.#regionUnder(view, event);
      if (
        !region ||
        Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) > CLICK_SLOP
      )
        return;
      this.onRegion(region);
    });
    this.#views.push(view);
    this.element.append(h("div.pane.stage", {}, view.element, h("span.chip")));
  }

  /** @param {TileView} view @param {MouseEvent} event */
  #regionUnder(view, { clientX, clientY }) {
    const { left, top } = view.element.getBoundingClientRect();
    const point = this.viewport.toTile({ x: clientX - left, y: clientY - top });
    return this.#edit.regionNear(point, REACH / this.viewport.scale);
  }

  /** @param {number} region */
  #hover(region) {
    if (region === this.#hovered.region) return;
    let picture = null;
    if (region) {
      const image = new ImageData(this.#edit.width, this.#edit.height);
      const pixels = new Uint32Array(image.data.buffer);
      const inside = new Set(this.#edit.pixelsOf(region));
      const steps = [-1, 1, -image.width, image.width];
      // Its rim only, so that the effect of a click shows.
      for (const pixel of inside)
        if (steps.some((step) => !inside.has(pixel + step))) pixels[pixel] = HIGHLIGHT;
      picture = new OffscreenCanvas(image.width, image.height);
      picture.getContext("2d").putImageData(image, 0, 0);
    }
    this.#hovered = { region, picture };
    this.element.classList.toggle("on-region", Boolean(region));
    for (const view of this.#views) view.redecorate();
  }

  /** @param {CanvasRenderingContext2D} context */
  #highlight(context) {
    const { picture } = this.#hovered;
    if (!picture) return;
    const { offset, scale } = this.viewport;
    context.imageSmoothingEnabled = scale < 1;
    // The glow keeps the rim in sight when pixels are smaller than the screen's. Safari has no `filter` here.
    Object.assign(context, { shadowColor: "cyan", shadowBlur: 2 });
    context.drawImage(picture, offset.x, offset.y, picture.width * scale, picture.height * scale);
    context.shadowBlur = 0;
  }

  /** In as many columns as make the tiles largest. */
  #arrange() {
    const shown = this.#alone === null ? this.#count : 1;
    const { clientWidth: width, clientHeight: height } = this.element;
    const side = (columns) => Math.min(width / columns, height / Math.ceil(shown / columns));
    const options = Array.from({ length: shown }, (_, i) => i + 1);
    const columns = options.reduce((best, option) => (side(option) > side(best) ? option : best), 1);
    this.element.style.setProperty("--columns", columns);
    [...this.element.children].forEach((pane, place) => {
      pane.hidden = place >= this.#count || (this.#alone !== null && place !== this.#alone);
    });
  }
}
