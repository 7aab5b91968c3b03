/** A tile's picture from before the storm, and the label that says what is on screen in its place. */
/** @import {Tile} from "../types.js" */
/** @import {Images} from "./images.js" */
import { h } from "../ui/dom.js";

const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const DEFAULT_FLIGHT = "before";

export class BeforePicture {
  /** @type {ImageBitmap | null} */
  bitmap = null;
  label = h("div.before-label", { role: "status" });
  #loading = false;

  /** @param {Images} images @param {Tile} tile @param {() => void} onLoad */
  constructor(images, { before }, onLoad) {
    Object.assign(this, { images, before, onLoad });
    if (before) this.load();
    else this.#say("No picture from before the storm here");
  }

  /** Tries again, if it has failed. */
  async load() {
    if (!this.before || this.bitmap || this.#loading) return;
    const { image, date, flight } = this.before;
    this.#loading = true;
    this.#say("Loading the picture from before…");
    this.bitmap = await this.images.load(image).catch(() => null);
    this.#loading = false;
    if (!this.bitmap) return this.#say("The picture from before did not load");
    const undated = flight === DEFAULT_FLIGHT ? "undated" : `${flight}, undated`;
    this.#say(`Before the storm: ${date ? DATE.format(new Date(date)) : undated}`);
    this.onLoad();
  }

  /** @param {string} text */
  #say(text) {
    this.label.textContent = text;
    this.label.classList.toggle("lacking", !this.bitmap);
  }
}
