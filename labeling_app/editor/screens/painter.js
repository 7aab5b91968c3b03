/** Painting one tile: joins the view, the chosen tool and the draft. Annotators and correcting leads both use it. */
/** @import {OpenDraft} from "../sync/open_draft.js" */
/** @import {Offer} from "../sync/grids.js" */
/** @import {Tool} from "../tools/tool.js" */
/** @import {Point, Task} from "../types.js" */
/** @import {Shell} from "./shell.js" */
import { Painting } from "../mask/painting.js";
import { decode, pack, unpack } from "../mask/runs.js";
import { Stopwatch } from "../sync/clock.js";
import { isOvertaken } from "../sync/revisions.js";
import { TOOLS } from "../tools/catalogue.js";
import { Gestures } from "../view/gestures.js";
import { readColours } from "../view/images.js";
import { TileView } from "../view/tile_view.js";
import { toolForTile } from "./tool_choice.js";

/** What a person is given to work on, as against their own work. @param {Task} task */
const givenWith = (task) => (task.stage === "correction" ? task.answer : task.prelabel?.runs) ?? task.blank;

export class Painter {
  /** @type {Task | null} */
  task = null;
  /** @type {Painting | null} */
  painting = null;
  /** @type {OpenDraft | null} */
  draft = null;
  /** @type {Tool | null} */
  tool = null;
  /** The tile's grid for smart click, or why it has none. @type {Offer | null} */
  offer = null;
  /** What the tool is doing. */
  saying = "";
  /** Called when anything that the controls show has changed. */
  onChange = () => {};
  /** @type {(task: Task) => void} */
  onGiveWay = () => {};
  #toolName = "";
  #panning = false;
  /** Whether the tile held ahead was fetched before this tab was last left. */
  #doubtsNext = false;
  /** @type {Point | null} */
  #pointer = null;
  /** @type {Stopwatch | null} */
  #stopwatch = null;
  /** @type {Uint8ClampedArray | null} */
  #colours = null;
  /** @type {string | null} */
  #packedPrelabel = null;
  /** What the tile came with: its answer, else its pre-label, else nothing. */
  #packedStart = "";

  /**
   * @param {Shell} shell
   * @param {(task: Task, fields: Record<string, any>, packed: string, lineage: number[]) => void} onSubmit
   */
  constructor(shell, onSubmit) {
    this.shell = shell;
    this.onSubmit = onSubmit;
    const { session, classes, settings, before, signal } = shell;
    this.view = new TileView(session.images, classes, signal);
    const onlyLooks = () => this.#panning || before.held;
    this.view.decorate = (context) => this.tool?.draw(context, onlyLooks() ? null : this.#pointer);
    this.gestures = new Gestures(this.view, {
      draws: () => Boolean(this.tool) && !onlyLooks() && this.#toolName !== "pan",
      press: (point, modifiers) => {
        if (!settings.values.overlay) settings.set({ overlay: true }); // Nobody means to paint unseen.
        this.tool.press(point, modifiers);
      },
      drag: (point) => this.tool.drag(point),
      release: () => this.#act(() => this.tool.release()),
      abandon: () => this.#act(() => this.tool.abandon()),
      hover: (point) => {
        this.#pointer = point;
        this.view.redecorate();
      },
    });
    before.watch((held) => held && this.gestures.endStroke());
    settings.watch(() => this.#followSettings());
    const cameBack = () => {
      this.#doubtsNext = true;
      this.#lookForRival();
    };
    addEventListener("focus", cameBack, { signal });
    session.grids.addEventListener("change", () => this.#followGrid(), { signal });
  }

  /** Whether the mask is the model's, unchanged. */
  get showsPrelabel() {
    return Boolean(this.task) && this.painting.packed === this.#packedPrelabel;
  }

  /** @returns {"draft" | "changes" | false} */
  get unsubmitted() {
    if (!this.task || this.painting.packed === this.#packedStart) return false;
    return this.task.answer ? "changes" : "draft";
  }

  /** @param {boolean} panning */
  set panning(panning) {
    this.#panning = panning;
    this.view.element.classList.toggle("drawing", !panning && this.#toolName !== "pan");
    this.view.redecorate();
  }

  /** @param {Task} task With its bitmap. */
  open(task) {
    this.close();
    const { session, settings, clock } = this.shell;
    const draft = session.drafts.open(task);
    const painting = new Painting(task, task.blank, unpack(draft.record.packed), givenWith(task));
    const left = session.tab.get("painting");
    if (left?.image === task.image) painting.resume(left.step);
    const stopwatch = new Stopwatch(clock, draft.record.seconds);
    painting.onPixels = (box) => this.view.pixelsChanged(box);
    painting.onStep = () => {
      draft.save(painting.packed, stopwatch.seconds);
      this.shell.presses.seen();
      this.onChange();
    };
    const packed = (runs) => new Painting(task, task.blank, runs, runs).packed;
    this.#packedPrelabel = task.prelabel ? packed(task.prelabel.runs) : null;
    this.#packedStart = task.answer ? packed(task.answer) : (this.#packedPrelabel ?? pack(task.blank));
    this.#stopwatch = stopwatch;
    Object.assign(this, { task, draft, painting, offer: session.grids.offerFor(task) });
    this.view.show(task, task.bitmap, painting.values);
    settings.set({ overlay: true, ...toolForTile(this) });
    settings.sizeBrushesFor(task.width);
    if (this.#doubtsNext || task.reopened) this.#lookForRival();
    this.#doubtsNext = false;
  }

  close() {
    if (!this.task) return;
    this.#putToolDown();
    this.draft.close();
    this.task = this.#colours = null;
  }

  /** For when the screen is left, or the page closed: a stroke under way is kept. */
  suspend() {
    this.gestures.endStroke();
    this.tool?.finish();
    this.#stopwatch?.stop();
    if (!this.task) return;
    this.shell.session.tab.set("painting", { image: this.task.image, step: this.painting.history.current });
  }

  resume() {
    this.#stopwatch?.start();
  }

  submit() {
    if (!this.task) return;
    this.gestures.endStroke();
    if (this.tool.busy) return this.shell.notices.toast("The mask is still being completed.");
    this.tool.finish();
    if (this.draft.obstacle?.rival) return this.shell.notices.toast("First choose which version to keep.");
    if (!this.shell.presses.mayAnswer) return;
    const { task, draft } = this;
    this.close();
    draft.discard(); // The answer takes its room in storage, within this same turn.
    this.shell.session.drafts.answered(task);
    const { based_on, version, lineage } = draft.record;
    const fields = { kind: task.stage, seconds: this.#stopwatch.seconds, based_on, draft_version: version };
    this.onSubmit(task, fields, this.painting.packed, lineage);
  }

  /** Enter completes a half-drawn shape if there is one, and submits otherwise. */
  confirm() {
    this.#edit(() => (!this.tool.busy && this.tool.finish()) || this.submit());
  }

  cancel() {
    if (this.task) this.#act(() => this.gestures.abandonStroke() || this.tool.cancel());
  }

  undo() {
    this.#edit(() => this.tool.undo() || this.painting.undo());
  }

  redo() {
    this.#edit(() => {
      if (this.painting.history.canRedo) this.tool.cancel();
      this.painting.redo();
    });
  }

  /** Takes another mask, in one step that can be undone. @param {Uint8Array} values @param {Uint8Array} [given] */
  replace(values, given) {
    this.#edit(() => {
      this.tool.cancel();
      this.painting.replace(values, given);
    });
  }

  clear() {
    if (this.task) this.replace(this.painting.blank, this.painting.blank);
  }

  /** Back to what the tile came with, also after a reload has ended the undo history. */
  startOver() {
    if (!this.task) return;
    const decoded = (runs) => decode(runs, new Uint8Array(this.painting.values.length));
    this.replace(decoded(unpack(this.#packedStart)), decoded(givenWith(this.task)));
  }

  /** Drops the strokes that the server has not taken, and leaves the tile. */
  giveWay() {
    const { task, draft } = this;
    this.close();
    draft.discard();
    this.onGiveWay(task);
  }

  /** Coming back from another tab: saving brings out any conflict before more is painted. */
  async #lookForRival() {
    const { task, draft } = this;
    if (!task) return;
    const now = await this.shell.session.api.task(task.stage, task.tile).catch(() => null);
    if (draft.closed || !now || !isOvertaken(draft.record, now)) return;
    draft.save(this.painting.packed, this.#stopwatch.seconds);
  }

  /** @param {() => void} change */
  #edit(change) {
    if (!this.task) return;
    this.gestures.endStroke();
    this.#act(change);
  }

  /** @param {() => void} change */
  #act(change) {
    change();
    this.view.redecorate();
    this.onChange();
  }

  #putToolDown() {
    this.gestures.endStroke();
    this.tool?.leave();
    this.tool = null;
    this.saying = "";
  }

  /** A grid that comes late takes the brush from nobody who has begun with it. */
  #followGrid() {
    if (!this.task || this.offer.grid) return;
    this.offer = this.shell.session.grids.offerFor(this.task);
    const { canUndo, canRedo } = this.painting.history;
    if (this.offer.grid && !canUndo && !canRedo && !this.gestures.isDrawing)
      this.shell.settings.set(toolForTile(this));
    this.onChange();
  }

  #followSettings() {
    const { settings, session, classes } = this.shell;
    const { task } = this;
    if (!task) return;
    if (this.tool && this.#toolName === settings.values.tool)
      return this.#act(() => this.tool.settingsChanged());
    this.#putToolDown();
    this.#toolName = settings.values.tool;
    this.tool = new TOOLS[this.#toolName].make({
      painting: this.painting,
      grid: this.offer.grid,
      viewport: this.view.viewport,
      settings: settings.values,
      colours: () => (this.#colours ??= readColours(task.bitmap)),
      ask: (method, route, content) => session.api.request(method, `tiles/${task.tile}/${route}`, content),
      showSegments: (segments) => this.view.setSegments(segments),
      say: (text) => this.#act(() => (this.saying = text)),
      colourOf: (value) => `rgb(${classes.find((each) => each.value === value)?.colour ?? [255, 255, 255]})`,
    });
    this.panning = this.#panning;
    this.onChange();
  }
}
