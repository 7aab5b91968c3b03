/** Decoded tile images, the most recently used of them kept. */

const KEPT = 36; // 150 MB at 1024 px.
const TIMEOUT_MS = 60_000;

export class Images {
  /** @type {Map<string, Promise<ImageBitmap>>} */
  #kept = new Map();

  /** @param {string} base */
  constructor(base) {
    this.base = base;
  }

  /** @param {string} path Relative to the base. */
  load(path) {
    const loading = this.#kept.get(path) ?? this.#fetch(path);
    this.#kept.delete(path);
    this.#kept.set(path, loading);
    if (this.#kept.size > KEPT) this.#kept.delete(this.#kept.keys().next().value);
    return loading;
  }

  /** @param {string} path */
  async #fetch(path) {
    try {
      const response = await fetch(this.base + path, { signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (!response.ok) throw new Error(`The tile's image did not load (HTTP ${response.status}).`);
      return await createImageBitmap(await response.blob());
    } catch (error) {
      this.#kept.delete(path);
      throw error;
    }
  }
}

/** The image's colours, for tools that follow them. @param {ImageBitmap} bitmap */
export function readColours(bitmap) {
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", {
    willReadFrequently: true,
  });
  context.drawImage(bitmap, 0, 0);
  return context.getImageData(0, 0, bitmap.width, bitmap.height).data;
}
