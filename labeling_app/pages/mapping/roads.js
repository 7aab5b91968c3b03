// The roads' stretches, each in the colour of its finding.

const PIXELS_A_MILLIMETRE = 3.3;

class Roads {
  constructor(root) {
    this.button = root.querySelector("[data-do=roads]");
    this.isWanted = true;
    this.show(null);
  }

  /**
   * @param {{origin: number[], lines: Object<string, number[][][]>}|null} data metres from the origin, by finding
   * @param {{name: string, colour: string, millimetres: number}[]} looks the worst finding first
   */
  show(data, looks) {
    this.button.hidden = !data;
    this.origin = data?.origin;
    this.findings = (data ? looks : []).map((look) => {
      const path = new Path2D();
      for (const [first, ...rest] of data.lines[look.name]) {
        path.moveTo(...first);
        for (const point of rest) path.lineTo(...point);
      }
      return { ...look, path };
    });
  }

  toggle() {
    this.button.setAttribute("aria-pressed", (this.isWanted = !this.isWanted));
  }

  /** @returns {Legend} */
  get legend() {
    const entries = this.isWanted ? this.findings : [];
    return { title: entries.length ? "Roads:" : "", entries };
  }

  draw(context, camera) {
    if (!this.origin || !this.isWanted) return;
    const { scale } = camera;
    context.save();
    context.transform(scale, 0, 0, -scale, ...camera.toScreen(...this.origin));
    context.lineJoin = "round";
    for (const { colour, millimetres, path } of [...this.findings].reverse()) {
      const pixels = millimetres * PIXELS_A_MILLIMETRE;
      Object.assign(context, { strokeStyle: "#fff", lineWidth: (1.5 * pixels) / scale }).stroke(path);
      Object.assign(context, { strokeStyle: colour, lineWidth: pixels / scale }).stroke(path);
    }
    context.restore();
  }
}
