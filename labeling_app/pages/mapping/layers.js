// The map's pictures, from coarse to sharp: the overview, its blocks, and the project's own tiles.

const MOST_BLOCKS = 48;
const MOST_TILES = 80;
const KEPT_PICTURES = 250;
const SHARP_MARKS_FROM_PIXELS = 600;
const TILES_FROM_PIXELS_A_METRE = 1.5;
const NO_IMAGERY = "#e2e5e9";

class Layers {
  /** @param {() => void} onLoad called whenever there is more to draw */
  constructor(data, overview, onLoad) {
    Object.assign(this, { data, overview, onLoad });
    /** @type {Map<string, HTMLImageElement>} the least recently drawn first */
    this.pictures = new Map();
  }

  /** @returns {HTMLImageElement|null} null until it has arrived, and for ground that has no such picture */
  picture(address, mayFetch) {
    let image = this.pictures.get(address);
    if (!image) {
      if (!mayFetch) return null;
      image = Object.assign(new Image(), { onload: this.onLoad, src: address });
    }
    this.pictures.delete(address);
    this.pictures.set(address, image);
    if (this.pictures.size > KEPT_PICTURES) this.pictures.delete(this.pictures.keys().next().value);
    return image.complete && image.naturalWidth ? image : null;
  }

  /** @returns {Legend} of the marks that were drawn: a wide map's overview has others than its blocks */
  draw(context, camera, { showMarks, mayFetch }) {
    const { data, overview } = this;
    const paint = (image, bounds) => image && context.drawImage(image, ...camera.rectangle(bounds));
    const mark = (image, bounds) => {
      // Classes keep their edges when enlarged, but thin ones would flicker if shrunk that way.
      context.imageSmoothingEnabled = image?.naturalWidth > camera.rectangle(bounds)[2];
      if (showMarks) paint(image, bounds);
      context.imageSmoothingEnabled = true;
    };
    paint(this.picture(overview.imagery, true), overview.bounds);
    mark(this.picture(overview.marks, true), overview.bounds);

    const blockPixels = data.blockMeters * camera.scale;
    const isClose =
      camera.scale > 1.2 * camera.scaleFor(camera.whole) || camera.scale > TILES_FROM_PIXELS_A_METRE;
    const blocks = isClose && camera.squares(data.blockMeters, MOST_BLOCKS);
    const side = overview.square_side;
    if (!blocks) return { title: side ? `Cover of each ${side} m square:` : "", entries: overview.legend };
    // A page keeps a picture by its address even when told not to, and would show the map before this one.
    const made = `?made=${encodeURIComponent(data.madeAt)}`;
    const tiles =
      (camera.scale > TILES_FROM_PIXELS_A_METRE && camera.squares(data.tileMeters, MOST_TILES)) || [];
    for (const { place, bounds } of blocks) {
      const imagery = this.picture(`${data.map}/imagery/${place}${made}`, mayFetch);
      const wantsSharp = blockPixels > SHARP_MARKS_FROM_PIXELS;
      const marks =
        this.picture(`${data.map}/marks/${place}${made}`, mayFetch && wantsSharp) ??
        this.picture(`${data.map}/marks/${place}${made}&coarse`, mayFetch && !wantsSharp);
      if (!imagery || !marks) continue;
      context.save();
      context.beginPath();
      context.rect(...camera.rectangle(bounds));
      context.clip();
      context.fillStyle = NO_IMAGERY;
      context.fill();
      paint(imagery, bounds);
      for (const tile of tiles)
        paint(this.picture(`${data.tiles}/${tile.place}${made}`, mayFetch), tile.bounds);
      mark(marks, bounds);
      context.restore();
    }
    return { title: "", entries: data.legend };
  }
}
