/** Which pixels look like a chosen one. */

// A change of hue counts for more than one of brightness: a plank is one plank in sun and in shade.
const HUE_WEIGHT = 2;

/**
 * @param {Uint8ClampedArray} rgba @param {number} seed
 * @param {number} tolerance In grey levels of 255.
 * @returns {(index: number) => boolean}
 */
export function like(rgba, seed, tolerance) {
  const [red, green, blue] = rgba.subarray(seed * 4, seed * 4 + 3);
  return (index) => {
    const r = rgba[index * 4] - red;
    const g = rgba[index * 4 + 1] - green;
    const b = rgba[index * 4 + 2] - blue;
    const grey = (r + g + b) / 3;
    const squaredHue = (r * r + g * g + b * b) / 3 - grey * grey;
    return rgba[index * 4 + 3] > 0 && grey * grey + HUE_WEIGHT ** 2 * squaredHue <= tolerance * tolerance;
  };
}
