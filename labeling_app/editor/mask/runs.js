/** Masks as runs, for the wire, and as packed strings, for browser storage and undo. */
/** @import {Runs} from "../types.js" */

export const EMPTY = 0;
export const NO_DATA = 255;

// One character a run. The codes lie above those that JSON escapes and below the surrogates.
const FIRST_CODE = 0x100;
const LONGEST_RUN = 0x2000;
const PACKED_VALUES = [0, 1, 2, NO_DATA];

/** @param {ArrayLike<number>} values @returns {Runs} */
export function encode(values) {
  const runs = [];
  for (let start = 0, end = 0; start < values.length; start = end) {
    const value = values[start];
    while (end < values.length && values[end] === value) end++;
    runs.push(value, end - start);
  }
  return runs;
}

/**
 * @template {Uint8Array | Int32Array} T
 * @param {Runs} runs @param {T} values Filled in place. @returns {T}
 */
export function decode(runs, values) {
  let start = 0;
  for (let i = 0; i < runs.length; i += 2) {
    values.fill(runs[i], start, start + runs[i + 1]);
    start += runs[i + 1];
  }
  if (start !== values.length) throw new Error(`The mask has ${start} pixels, the tile ${values.length}.`);
  return values;
}

/** @param {Runs} runs Of classes. @returns {string} */
export function pack(runs) {
  const codes = [];
  for (let i = 0; i < runs.length; i += 2) {
    const first = FIRST_CODE + PACKED_VALUES.indexOf(runs[i]) * LONGEST_RUN;
    for (let left = runs[i + 1]; left > 0; left -= LONGEST_RUN) {
      codes.push(first + Math.min(left, LONGEST_RUN) - 1);
    }
  }
  return new TextDecoder("utf-16le").decode(Uint16Array.from(codes));
}

/** @param {string} packed @returns {Runs} */
export function unpack(packed) {
  const runs = [];
  for (let i = 0; i < packed.length; i++) {
    const code = packed.charCodeAt(i) - FIRST_CODE;
    const value = PACKED_VALUES[Math.floor(code / LONGEST_RUN)];
    const length = (code % LONGEST_RUN) + 1;
    if (runs[runs.length - 2] === value) runs[runs.length - 1] += length;
    else runs.push(value, length);
  }
  return runs;
}

/** FNV-1a, by which a browser knows its own drafts again. @param {string} packed */
export function fingerprint(packed) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < packed.length; i++) hash = Math.imul(hash ^ packed.charCodeAt(i), 0x01000193);
  return hash;
}
