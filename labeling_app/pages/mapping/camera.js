// Between the ground (metres east and north) and the canvas (CSS pixels from its top left).

const MOST_PIXELS_A_METRE = 40;

class Camera {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.east = this.north = 0;
    this.scale = 1;
    /** @type {number[]} west, south, east and north of the whole map */
    this.whole = [0, 0, 1, 1];
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  scaleFor([west, south, east, north]) {
    const [width, height] = this.size;
    return Math.min(width / (east - west), height / (north - south));
  }

  show(bounds) {
    const [west, south, east, north] = bounds;
    [this.east, this.north, this.scale] = [(west + east) / 2, (south + north) / 2, this.scaleFor(bounds)];
  }

  /** @returns {Camera} another, so many metres away */
  movedBy(east, north) {
    const whole = this.whole.map((at, side) => at + (side % 2 ? north : east));
    return Object.assign(new Camera(), this, { east: this.east + east, north: this.north + north, whole });
  }

  toGround(x, y) {
    const [width, height] = this.size;
    return [this.east + (x - width / 2) / this.scale, this.north - (y - height / 2) / this.scale];
  }

  toScreen(east, north) {
    const [width, height] = this.size;
    return [width / 2 + (east - this.east) * this.scale, height / 2 - (north - this.north) * this.scale];
  }

  /** @returns {number[]} left, top, width and height in whole pixels, so that neighbours leave no seam */
  rectangle([west, south, east, north]) {
    const [left, top, right, bottom] = [...this.toScreen(west, north), ...this.toScreen(east, south)].map(
      Math.round,
    );
    return [left, top, right - left, bottom - top];
  }

  pan(right, down) {
    const [west, south, east, north] = this.whole;
    this.east = Math.min(Math.max(this.east - right / this.scale, west), east);
    this.north = Math.min(Math.max(this.north + down / this.scale, south), north);
  }

  /** The ground at (x, y) stays there. */
  zoom(factor, x = this.size[0] / 2, y = this.size[1] / 2) {
    const held = this.toGround(x, y);
    this.scale = Math.max(Math.min(this.scale * factor, MOST_PIXELS_A_METRE), this.scaleFor(this.whole) / 2);
    const [nowX, nowY] = this.toScreen(...held);
    this.pan(x - nowX, y - nowY);
  }

  /** @returns {{place: string, bounds: number[]}[]|null} a grid's squares in view, or null if over `most` */
  squares(meters, most) {
    const [west, north] = this.toGround(0, 0);
    const [east, south] = this.toGround(...this.size);
    const first = [Math.max(west, this.whole[0]), Math.max(south, this.whole[1])].map((at) =>
      Math.floor(at / meters),
    );
    const end = [Math.min(east, this.whole[2]), Math.min(north, this.whole[3])].map((at) =>
      Math.ceil(at / meters),
    );
    if ((end[0] - first[0]) * (end[1] - first[1]) > most) return null;
    const squares = [];
    for (let column = first[0]; column < end[0]; column++) {
      for (let row = first[1]; row < end[1]; row++) {
        squares.push({
          place: `${column}/${row}`,
          bounds: [column, row, column + 1, row + 1].map((at) => at * meters),
        });
      }
    }
    return squares;
  }
}
