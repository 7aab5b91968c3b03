// The Map page's viewer: its controls, and when it draws.

const CLOSE_LOOK_METERS = 110;
const STILL_MS = 150;
const HINTS = {
  looking: "Drag to move, scroll to zoom. Where it looks wrong, pick an area.",
  picking: "Drag over the tiles that should be labelled.",
};

async function fetchJson(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

class Viewer {
  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    this.camera = new Camera(this.canvas);
    this.showMarks = true;
    this.roads = new Roads(root);
    this.swipe = new Swipe(root, () => this.redraw());
    /** @type {{west: number, south: number, east: number, north: number}|null} in cells, ends included */
    this.area = null;
    this.setPicking(false);
    this.listen();
    new ResizeObserver(() => this.moved()).observe(this.canvas);
  }

  /** Streamlit calls again whenever the page's data changes. */
  async update({ data, setStateValue }) {
    const before = this.data;
    Object.assign(this, { data, report: (area) => setStateValue("area", area) });
    if (data.madeAt !== before?.madeAt || data.earlier?.madeAt !== before?.earlier?.madeAt) {
      const parts = await Promise.all([
        fetchJson(`${data.map}/overview`),
        data.earlier && fetchJson(`${data.earlier.map}/overview`),
        data.earlier && fetchJson(`${data.map}/offsets`),
        data.roadLooks && fetchJson(`${data.map}/roads`),
      ]).catch(() => null);
      if (!parts) return this.say("The map could not be fetched. Reload the page.");
      const [overview, earlier, offsets, lines] = parts;
      this.camera.whole = overview.bounds;
      if (!this.layers) this.camera.show(overview.bounds);
      this.layers = new Layers(data, overview, () => this.redraw());
      this.swipe.show(earlier && new Layers(data.earlier, earlier, () => this.redraw()), data.name, offsets);
      this.roads.show(lines, data.roadLooks);
    }
    if (before && data.focus && data.focus.asked !== before.focus?.asked) {
      this.lookAt(data.focus);
      this.canvas.scrollIntoView({ block: "center" });
    }
    this.moved();
  }

  say(text) {
    this.root.querySelector(".hint").textContent = text;
  }

  lookAt({ east, north }) {
    this.swipe.putAway();
    const half = CLOSE_LOOK_METERS / 2;
    this.camera.show([east - half, north - half, east + half, north + half]);
  }

  setPicking(picking) {
    this.picking = picking;
    this.root.classList.toggle("picking", picking);
    const button = this.root.querySelector("[data-do=pick]");
    button.setAttribute("aria-pressed", picking);
    button.textContent = this.area ? "Clear the area" : "Pick an area";
    this.say(picking ? HINTS.picking : HINTS.looking);
  }

  listen() {
    const { camera, canvas } = this;
    const actions = {
      in: () => camera.zoom(2),
      out: () => camera.zoom(0.5),
      fit: () => camera.show(camera.whole),
      marks: (button) => button.setAttribute("aria-pressed", (this.showMarks = !this.showMarks)),
      roads: () => this.roads.toggle(),
      swipe: () => this.swipe.toggle(),
      pick: () => {
        this.swipe.putAway();
        const had = this.area;
        this.area = null;
        if (had) this.report(null);
        this.setPicking(!had && !this.picking);
      },
    };
    for (const button of this.root.querySelectorAll("button")) {
      button.onclick = () => {
        actions[button.dataset.do](button);
        this.moved();
      };
    }
    const keys = {
      "+": actions.in,
      "=": actions.in,
      "-": actions.out,
      ArrowLeft: () => camera.pan(80, 0),
      ArrowRight: () => camera.pan(-80, 0),
      ArrowUp: () => camera.pan(0, 80),
      ArrowDown: () => camera.pan(0, -80),
    };
    canvas.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
      this.moved();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      camera.zoom(
        Math.exp(-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY) / 200, 0.5)),
        event.offsetX,
        event.offsetY,
      );
      this.moved();
    };
    canvas.onpointerdown = (event) =>
      event.isPrimary && event.button === 0 && this.layers && this.drag(event);
  }

  drag(down) {
    const { camera, canvas } = this;
    const start = camera.toGround(down.offsetX, down.offsetY);
    let last = down;
    const follow = (event) => {
      if (!event.isPrimary) return;
      if (this.picking) this.area = this.cellsBetween(start, camera.toGround(event.offsetX, event.offsetY));
      else camera.pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
      this.moved();
    };
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = follow;
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      if (this.picking) {
        this.report(this.area);
        this.setPicking(false);
      } else if (Math.hypot(last.clientX - down.clientX, last.clientY - down.clientY) < 4) {
        const pin = pinsOf(this.data.worst, camera).find(
          ({ x, y }) => Math.hypot(x - down.offsetX, y - down.offsetY) <= PIN_RADIUS,
        );
        if (pin) this.lookAt(pin.area);
      }
      this.moved();
    };
    follow(down);
  }

  cellsBetween(one, other) {
    const [[west, east], [south, north]] = [0, 1].map((axis) =>
      [one[axis], other[axis]].map((at) => Math.floor(at / this.data.tileMeters)).sort((a, b) => a - b),
    );
    return { west, south, east, north };
  }

  /** Pictures are fetched only once the view is still, not for every place that it passes. */
  moved() {
    clearTimeout(this.moving);
    this.moving = setTimeout(() => {
      this.moving = null;
      this.redraw();
    }, STILL_MS);
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.layers && this.canvas.clientWidth && this.draw());
  }

  draw() {
    const { camera, canvas, area } = this;
    [canvas.width, canvas.height] = camera.size.map((side) => Math.round(side * devicePixelRatio));
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const how = { showMarks: this.showMarks, mayFetch: !this.moving };
    const legend = this.layers.draw(context, camera, how);
    this.roads.draw(context, camera);
    const earlierLegend = this.swipe.draw(context, camera, how);
    if (area) drawArea(context, camera, area, this.data.tileMeters);
    drawPins(context, pinsOf(this.data.worst, camera));
    showScale(this.root.querySelector(".scale"), camera);
    // Each overview of a wide map has a scale of its own.
    const differ = earlierLegend && JSON.stringify(earlierLegend) !== JSON.stringify(legend);
    const legends = differ ? [onSide("Left", earlierLegend), onSide("Right", legend)] : [legend];
    showLegends(this.root.querySelector(".legend"), [...legends, this.swipe.legend, this.roads.legend]);
  }
}

export default function (component) {
  const root = component.parentElement.querySelector(".viewer");
  root.viewer ??= new Viewer(root);
  root.viewer.update(component);
}
