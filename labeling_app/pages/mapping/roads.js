// The roads' stretches, each in the colour of its state.

const ROAD_PIXELS = { blocked: 4, narrowed: 3, other: 1.5 };

class Roads {
  constructor(root) {
    this.button = root.querySelector("[data-do=roads]");
    this.isWanted = true;
    this.show(null);
  }

  /**
   * @param {{origin: number[], lines: Object<string, number[][][]>}|null} data metres from the origin, by state
   * @param {{name: string, colour: string}[]} colours the worst state first
   */
  show(data, colours) {
    this.button.hidden = !data;
    this.origin = data?.origin;
    this.states = (data ? colours : []).map((state) => {
      const path = new Path2D();
      for (const [first, ...rest] of data.lines[state.name]) {
        path.moveTo(...first);
        for (const point of rest) path.lineTo(...point);
      }
      return { ...state, path };
    });
  }

  toggle() {
    this.button.setAttribute("aria-pressed", (this.isWanted = !this.isWanted));
  }

  /** @returns {Legend} */
  get legend() {
    const entries = this.isWanted ? this.states : [];
    return { title: entries.length ? "Roads:" : "", entries };
  }

  draw(context, camera) {
    if (!this.origin || !this.isWanted) return;
    const { scale } = camera;
    context.save();
    context.transform(scale, 0, 0, -scale, ...camera.toScreen(...this.origin));
    context.lineJoin = "round";
    for (const { name, colour, path } of [...this.states].reverse()) {
      const pixels = ROAD_PIXELS[name] ?? ROAD_PIXELS.other;
      Object.assign(context, { strokeStyle: "#fff", lineWidth: (1.5 * pixels) / scale }).stroke(path);
      Object.assign(context, { strokeStyle: colour, lineWidth: pixels / scale }).stroke(path);
    }
    context.restore();
  }
}
