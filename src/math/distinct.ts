import { sortOrder } from "./ranks.ts";
import { lastAtMostAfter } from "./statistics.ts";

export interface Distinct {
  /** In order. */
  values: Float64Array;
  /** Where each of the given values is among them. */
  ranks: Int32Array;
}

/** Up to this many distinct values are found by hashing, which takes one pass. */
const FEW = 8192;

function byHashing(given: Float64Array, limit: number): Distinct | undefined {
  const size = 2 ** Math.ceil(Math.log2(4 * Math.min(limit, given.length) + 4));
  const slots = new Int32Array(size).fill(-1);
  const found = new Float64Array(limit);
  const words = new Int32Array(given.buffer, given.byteOffset, 2 * given.length);
  let ranks = new Int32Array(Math.min(given.length, 8 * limit));
  let count = 0;
  for (let row = 0; row < given.length; row++) {
    const value = given[row];
    // Without its sign bit, −0 hashes as 0 does.
    let slot =
      (Math.imul(words[2 * row] ^ Math.imul(words[2 * row + 1] << 1, 0x85ebca6b), 0x9e3779b1) >>> 15) & (size - 1);
    while (slots[slot] >= 0 && found[slots[slot]] !== value) slot = (slot + 1) & (size - 1);
    if (slots[slot] < 0) {
      if (count === limit) return undefined;
      found[(slots[slot] = count++)] = value;
    }
    if (row === ranks.length) {
      const all = new Int32Array(given.length);
      all.set(ranks);
      ranks = all;
    }
    ranks[row] = slots[slot];
  }
  const values = found.slice(0, count).sort();
  const rankOf = Int32Array.from(found.subarray(0, count), (value) => lastAtMostAfter(values, value, 0));
  for (let row = 0; row < ranks.length; row++) ranks[row] = rankOf[ranks[row]];
  return { values, ranks };
}

/** The distinct values, or nothing as soon as there are seen to be more than `limit`. */
export function distinctUpTo(given: Float64Array, limit: number): Distinct | undefined {
  const few = byHashing(given, Math.min(limit, FEW));
  if (few || limit <= FEW) return few;
  const order = sortOrder(given);
  const values = new Float64Array(given.length);
  const ranks = new Int32Array(given.length);
  let count = 0;
  for (let i = 0; i < order.length; i++) {
    const value = given[order[i]];
    if (count === 0 || value !== values[count - 1]) values[count++] = value;
    ranks[order[i]] = count - 1;
  }
  return count > limit ? undefined : { values: values.slice(0, count), ranks };
}

const known = new WeakMap<Float64Array, Distinct>();

/** A column is sorted once, however many steps ask. It must not change afterwards. */
export function distinct(given: Float64Array): Distinct {
  return known.getOrInsertComputed(given, () => distinctUpTo(given, Infinity)!);
}
