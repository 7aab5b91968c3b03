// An earlier flight's map, shown to the left of an edge that the lead drags.

const SWIPE_KEYS = { ArrowLeft: -0.05, ArrowRight: 0.05, Home: -1, End: 1 };
const NOT_LINED_UP = { name: "Not lined up, so not compared", colour: "#1c243099" };

class Swipe {
  /** @param {() => void} onChange called whenever it must be drawn again */
  constructor(root, onChange) {
    this.handle = root.querySelector(".swipe");
    this.button = root.querySelector("[data-do=swipe]");
    this.isWanted = true;
    /** @type {Layers|null} */
    this.earlier = null;
    this.place(0.5);

    const { handle } = this;
    handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
    handle.onpointermove = (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const { left, width } = handle.parentElement.getBoundingClientRect();
      this.place((event.clientX - left) / width);
      onChange();
    };
    handle.onkeydown = (event) => {
      if (!SWIPE_KEYS[event.key]) return;
      event.preventDefault();
      this.place(this.share + SWIPE_KEYS[event.key]);
      onChange();
    };
  }

  get isOn() {
    return Boolean(this.earlier) && this.isWanted;
  }

  /** @param {{meters: number, areas: Object<string, number[]|null>}} offsets of the earlier flight, by place */
  show(earlier, laterName, offsets) {
    Object.assign(this, { earlier, offsets });
    this.notLinedUp = Object.entries(offsets?.areas ?? {})
      .filter(([, offset]) => !offset)
      .map(([place]) => place.split("/").map(Number));
    const [left, right] = this.handle.querySelectorAll("span");
    [left.textContent, right.textContent] = [earlier?.data.name, laterName];
    this.button.hidden = !earlier;
    this.handle.hidden = !this.isOn;
  }

  toggle() {
    this.button.setAttribute("aria-pressed", (this.isWanted = !this.isWanted));
    this.handle.hidden = !this.isOn;
  }

  /** For what concerns the later flight alone, such as one of its worst places, or picking its tiles. */
  putAway() {
    if (this.isOn) this.toggle();
  }

  place(share) {
    this.share = Math.min(Math.max(share, 0), 1);
    this.handle.style.left = `${100 * this.share}%`;
    this.handle.setAttribute("aria-valuenow", Math.round(100 * this.share));
  }

  /** A camera that lines the earlier flight up where the eye compares them: in the middle of the edge. */
  linedUp(camera) {
    const { meters, areas } = this.offsets;
    const middle = camera.toGround(this.share * camera.size[0], camera.size[1] / 2);
    const [east, north] = areas[middle.map((at) => Math.floor(at / meters)).join("/")] ?? [0, 0];
    return camera.movedBy(east, north);
  }

  /** @returns {Legend} */
  get legend() {
    return { title: "", entries: this.isOn && this.notLinedUp.length ? [NOT_LINED_UP] : [] };
  }

  /** Over the later flight, and its roads. @returns {Legend|null} */
  draw(context, camera, how) {
    if (!this.isOn) return null;
    context.save();
    context.beginPath();
    context.rect(0, 0, Math.round(this.share * camera.size[0]), camera.size[1]);
    context.clip();
    Object.assign(context, { fillStyle: NO_IMAGERY }).fill();
    const legend = this.earlier.draw(context, this.linedUp(camera), how);
    context.fillStyle = NOT_LINED_UP.colour;
    for (const [column, row] of this.notLinedUp) {
      const bounds = [column, row, column + 1, row + 1].map((at) => at * this.offsets.meters);
      context.fillRect(...camera.rectangle(bounds));
    }
    context.restore();
    return legend;
  }
}
