/** A person's choices of screen, tool and view, remembered in this browser. */
/** @import {Store} from "../sync/store.js" */
import { DEFAULT_LOOK } from "../view/tile_view.js";

const DIAMETERS = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 100, 128, 160, 200];
const FACTORS = [0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.35, 1.5, 1.75, 2, 2.5, 3];
const pixels = (/** @type {number} */ value) => `${value} px`;
const percent = (/** @type {number} */ value) => `${Math.round(value * 100)}%`;

export const RANGES = {
  size: { label: "Size", steps: DIAMETERS, show: pixels },
  reach: { label: "Size", steps: DIAMETERS, show: pixels },
  tolerance: {
    label: "Tolerance",
    steps: [2, 4, 6, 8, 10, 13, 16, 20, 24, 28, 34, 40, 50, 60, 80],
    show: String,
  },
  margin: { label: "Margin", steps: [0, 1, 2, 3, 4, 5, 6, 8], show: pixels },
  coarseness: {
    label: "Patches",
    steps: [1, 2, 3],
    show: (level) => ["fine", "medium", "coarse"][level - 1],
  },
  opacity: { label: "Opacity", steps: [0.05, 0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 1], show: percent },
  brightness: { label: "Brightness", steps: FACTORS, show: percent },
  contrast: { label: "Contrast", steps: FACTORS, show: percent },
};

const DEFAULTS = {
  ...DEFAULT_LOOK,
  screen: "classify",
  /** Whether they have been past a newcomer's guidelines. */
  welcomed: false,
  tool: "click",
  /** Whether the brush is chosen only because a tile lacked what smart click needs. */
  standsIn: false,
  value: 1,
  protect: false,
  size: 16,
  reach: 64,
  tolerance: 24,
  margin: 0,
  unlike: false,
  coarseness: 2,
  /** The tile width that the brush sizes were chosen for. */
  sizedFor: 1024,
};

export class Settings {
  /** @type {((values: typeof DEFAULTS) => void)[]} */
  #watchers = [];

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    // A hidden mask is not remembered: after a reload it would look like lost work.
    /** @type {typeof DEFAULTS} */
    this.values = { ...DEFAULTS, ...store.get("settings"), overlay: true };
  }

  /** Calls `watcher` now and after each change. @param {(values: typeof DEFAULTS) => void} watcher */
  watch(watcher) {
    this.#watchers.push(watcher);
    watcher(this.values);
  }

  /** @param {Partial<typeof DEFAULTS>} changes */
  set(changes) {
    Object.assign(this.values, changes);
    this.store.set("settings", this.values);
    for (const watcher of this.#watchers) watcher(this.values);
  }

  /** @param {string} name */
  toggle(name) {
    this.set({ [name]: !this.values[name] });
  }

  /** @param {keyof typeof RANGES} name */
  stepOf(name) {
    return RANGES[name].steps.findLastIndex((step) => step <= this.values[name]);
  }

  /** @param {keyof typeof RANGES} name @param {number} by */
  step(name, by) {
    this.set({ [name]: RANGES[name].steps[this.stepOf(name) + by] ?? this.values[name] });
  }

  /** Keeps the brushes the same size on screen when tiles are much coarser or finer. @param {number} width */
  sizeBrushesFor(width) {
    const { size, reach, sizedFor } = this.values;
    if (Math.abs(Math.log2(width / sizedFor)) < 0.9) return;
    const scaled = (/** @type {number} */ diameter) =>
      DIAMETERS.find((step) => step >= (diameter * width) / sizedFor) ?? DIAMETERS.at(-1);
    this.set({ size: scaled(size), reach: scaled(reach), sizedFor: width });
  }
}
