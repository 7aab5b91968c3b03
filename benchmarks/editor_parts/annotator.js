// A scripted annotator who knows the true mask and works the editor's own tools, without the screen.
// An action is a click or one straight stroke. Whatever its kit, it weighs the same number of actions
// and makes the one that raises Dice on any debris most. Scribbles are placed without looking ahead.
import { Painting } from "/editor/mask/painting.js";
import { EMPTY, NO_DATA, decode } from "/editor/mask/runs.js";
import { sweep } from "/editor/mask/shapes.js";
import { TOOLS } from "/editor/tools/catalogue.js";
import { RANGES } from "/editor/ui/settings.js";
import { readColours } from "/editor/view/images.js";

const TARGET = 0.9;
const LONGEST_STROKE = 200;
const FIRST_TRIES = 200;
const REFINEMENTS = 200;
const MOST_ACTIONS = 1000;
const HOPELESS_LOSS = 2500; // Pixels made wrong, less those made right.
const HOPELESS = Symbol();
const FITTED_SCALE = 0.6;
const PLAIN = { erase: false, shift: false };

const isDebris = (value) => value !== EMPTY && value !== NO_DATA;
const dice = ({ both, painted, wanted }) => (2 * both) / (painted + wanted);

class Annotator {
  #seed = 1;
  #tools = new Map();
  #busy = false;
  /** The settings that last served each tool best. Half of the tries start from them. */
  habits = new Map();

  constructor(session, job, colours) {
    this.job = job;
    this.truth = decode(job.truth, new Uint8Array(job.width * job.height));
    this.painting = new Painting(job, job.blank, job.blank);
    this.counted = new Uint32Array(this.truth.length);
    this.trial = 0;
    this.bench = {
      painting: this.painting,
      viewport: { scale: FITTED_SCALE },
      settings: { protect: false },
      colours: () => colours,
      ask: (method, route, content) => session.api.request(method, `tiles/${job.tile}/${route}`, content),
      showSegments() {},
      say: (text) => (this.#busy = text.endsWith("…")),
    };
  }

  random() {
    this.#seed = (this.#seed * 48271) % 2147483647;
    return this.#seed / 2147483647;
  }

  pick(list) {
    return list[Math.floor(this.random() * list.length)];
  }

  async settled() {
    while (this.#busy) await new Promise((resolve) => setTimeout(resolve, 10));
  }

  async takeUpTools() {
    for (const name of [...this.job.tools, "scribbles"]) {
      for (const coarseness of name === "superpixels" ? RANGES.coarseness.steps : [0]) {
        this.bench.settings.coarseness = coarseness;
        this.#tools.set(name + coarseness, new TOOLS[name].make(this.bench));
        await this.settled();
      }
    }
  }

  survey() {
    const { values } = this.painting;
    this.score = { both: 0, painted: 0, wanted: 0 };
    this.wrong = [];
    for (let i = 0; i < values.length; i++) {
      const painted = isDebris(values[i]);
      const wanted = isDebris(this.truth[i]);
      this.score.painted += painted;
      this.score.wanted += wanted;
      this.score.both += painted && wanted;
      if (painted !== wanted) this.wrong.push(i);
    }
    return dice(this.score);
  }

  perform({ tool: name, from, to, settings }) {
    Object.assign(this.bench.settings, settings);
    const tool = this.#tools.get(name + (name === "superpixels" ? settings.coarseness : 0));
    tool.press(from, PLAIN);
    if (name !== "wand") tool.drag(to);
    tool.release();
  }

  /** The Dice that an action would leave. The tool paints on a tally in place of the mask. */
  weigh(action) {
    // Widening a flood of half the tile is slow, and only makes it worse.
    if (action.settings.margin && !this.weigh({ ...action, settings: { ...action.settings, margin: 0 } }))
      return 0;
    const { painting, truth, counted } = this;
    const { values, width, height, blank } = painting;
    const score = { ...this.score };
    const trial = ++this.trial;
    let loss = 0;
    const paint = (shape, value) =>
      shape((i) => {
        if (counted[i] === trial || values[i] === NO_DATA) return;
        counted[i] = trial;
        const change = isDebris(value) - isDebris(values[i]);
        score.painted += change;
        if (isDebris(truth[i])) score.both += change;
        loss += isDebris(truth[i]) ? -change : change;
        if (loss > HOPELESS_LOSS) throw HOPELESS;
      });
    this.bench.painting = { values, width, height, blank, paint, commit() {}, revert() {} };
    try {
      this.perform(action);
      return dice(score);
    } catch (error) {
      if (error !== HOPELESS) throw error;
      return 0;
    } finally {
      this.bench.painting = painting;
    }
  }

  near({ x, y }, distance) {
    const angle = this.random() * 2 * Math.PI;
    const within = (value, side) => Math.max(0, Math.min(side - 0.5, value));
    return {
      x: within(x + distance * Math.cos(angle), this.job.width),
      y: within(y + distance * Math.sin(angle), this.job.height),
    };
  }

  aMistake() {
    const index = this.pick(this.wrong);
    const point = { x: (index % this.job.width) + 0.5, y: Math.floor(index / this.job.width) + 0.5 };
    return { point, value: this.truth[index] };
  }

  invent() {
    const { point, value } = this.aMistake();
    const tool = this.pick(this.job.tools);
    const settings = { value, unlike: this.random() < 0.7 };
    for (const name of TOOLS[tool].options)
      if (name in RANGES) settings[name] = this.pick(RANGES[name].steps.slice(name === "reach" ? -8 : 0));
    if (this.random() < 0.5) Object.assign(settings, this.habits.get(tool), { value });
    const from = tool === "smart" && settings.unlike ? this.near(point, 30) : point;
    return { tool, from, to: this.near(from, this.random() * LONGEST_STROKE), settings };
  }

  vary(action) {
    const varied = { ...action, settings: { ...action.settings } };
    const part = this.pick(["from", "to", ...TOOLS[action.tool].options.filter((name) => name in RANGES)]);
    if (part in RANGES) {
      const { steps } = RANGES[part];
      varied.settings[part] =
        steps[steps.indexOf(action.settings[part]) + this.pick([-2, -1, 1, 2])] ?? action.settings[part];
    } else varied[part] = this.near(action[part], this.random() ** 2 * 80);
    return Math.hypot(varied.to.x - varied.from.x, varied.to.y - varied.from.y) <= LONGEST_STROKE
      ? varied
      : this.vary(action);
  }

  /** Tries actions at random, then refines the best for each tool, and at last the best of all. */
  choose() {
    const best = new Map();
    const consider = (action) => {
      const result = this.weigh(action);
      if (!(best.get(action.tool)?.result >= result)) best.set(action.tool, { action, result });
    };
    const leader = () => [...best.values()].reduce((a, b) => (b.result > a.result ? b : a));
    for (let i = 0; i < FIRST_TRIES; i++) consider(this.invent());
    for (let i = 0; i < REFINEMENTS; i++) {
      consider(this.vary((i < REFINEMENTS / 2 ? this.pick([...best.values()]) : leader()).action));
    }
    for (const [tool, { action }] of best) this.habits.set(tool, action.settings);
    return leader().action;
  }

  /** The stroke within one true class that crosses the most mistakes; the second is on background, as the tool asks. */
  chooseScribble(onBackground) {
    const { painting, truth } = this;
    let best = { crossed: -1 };
    for (let i = 0; i < FIRST_TRIES + REFINEMENTS; i++) {
      const mistake = this.aMistake();
      const from = onBackground ? this.near(mistake.point, 60) : mistake.point;
      const value = onBackground ? EMPTY : mistake.value;
      const to = this.near(from, this.random() * LONGEST_STROKE);
      let [crossed, strays, all] = [0, 0, 0];
      sweep(
        painting,
        from,
        to,
        7,
      )((index) => {
        all++;
        if (isDebris(truth[index]) !== isDebris(value)) strays++;
        else if (onBackground || isDebris(painting.values[index]) !== isDebris(value)) crossed++;
      });
      if (strays < 0.05 * all && crossed > best.crossed)
        best = { crossed, tool: "scribbles", from, to, settings: { value } };
    }
    return best.tool ? best : this.chooseScribble(onBackground);
  }
}

/** @returns {Promise<Record<string, number>>} Actions made, by tool. */
window.annotate = async (session, job) => {
  const annotator = new Annotator(session, job, readColours(await session.images.load(job.image)));
  await annotator.takeUpTools();
  const used = {};
  for (let made = 0; annotator.survey() < TARGET; made++) {
    if (made === MOST_ACTIONS) throw new Error(`Dice ${TARGET} was not reached on ${job.name}.`);
    const action = made < job.scribbles ? annotator.chooseScribble(made === 1) : annotator.choose();
    annotator.perform(action);
    await annotator.settled();
    used[action.tool] = (used[action.tool] ?? 0) + 1;
  }
  return used;
};
