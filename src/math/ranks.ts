import { normalQuantile } from "./special.ts";
import { mean } from "./statistics.ts";

/** The positions of the values from least to greatest, by a radix sort of their bits. */
export function sortOrder(values: Float64Array): Uint32Array {
  const centre = mean(values);
  const singles = new Float32Array(values.length);
  const keys = new Uint32Array(singles.buffer);
  let order = new Uint32Array(keys.length);
  let spare = new Uint32Array(keys.length);
  for (let i = 0; i < keys.length; i++) {
    singles[i] = values[i] - centre;
    keys[i] ^= (keys[i] >> 31) | 0x80000000;
    order[i] = i;
  }
  const starts = new Uint32Array(2049);
  for (let shift = 0; shift < 32; shift += 11) {
    starts.fill(0);
    for (let i = 0; i < keys.length; i++) starts[((keys[i] >>> shift) & 2047) + 1]++;
    for (let i = 1; i < 2048; i++) starts[i] += starts[i - 1];
    for (let i = 0; i < keys.length; i++) spare[starts[(keys[order[i]] >>> shift) & 2047]++] = order[i];
    [order, spare] = [spare, order];
  }
  // Values that single precision could not tell apart are put right here.
  for (let i = 1; i < order.length; i++) {
    if (values[order[i]] >= values[order[i - 1]]) continue;
    let from = i - 1;
    let to = i + 1;
    while (from > 0 && keys[order[from - 1]] === keys[order[i]]) from--;
    while (to < order.length && keys[order[to]] === keys[order[i]]) to++;
    order.subarray(from, to).sort((a, b) => values[a] - values[b]);
    i = to - 1;
  }
  return order;
}

/** The same by the first of some keys, with ties broken by the later ones. */
export function orderBy(keys: readonly Float64Array[]): Uint32Array {
  // The sort is stable, so the last key goes first.
  return keys
    .slice(0, -1)
    .reduceRight(
      (order, key) => sortOrder(Float64Array.from(order, (row) => key[row])).map((place) => order[place]),
      sortOrder(keys[keys.length - 1]),
    );
}

/** The order of the values' distances from `centre`, from their own order. */
export function foldedOrder(values: Float64Array, order: Uint32Array, centre: number): Uint32Array {
  const folded = new Uint32Array(order.length);
  for (let low = 0, high = order.length - 1; low <= high;)
    folded[high - low] = centre - values[order[low]] > values[order[high]] - centre ? order[low++] : order[high--];
  return folded;
}

/** The scores for the last few lengths, since a fit asks for its draws' and its rows' in turn. */
const known = new Map<number, Float64Array>();

/** Each value's normal score. Ties share their mean rank. */
export function normalScores(values: Float64Array): Float64Array {
  return scoresInOrder(values, sortOrder(values));
}

/** The same, where the order is known. */
export function scoresInOrder(values: Float64Array, order: Uint32Array): Float64Array {
  const { length } = values;
  const score = (rank: number) => normalQuantile((rank + 5 / 8) / (length + 1 / 4));
  if (known.size > 4) known.clear();
  if (!known.has(length))
    known.set(
      length,
      new Float64Array(length).map((_, rank) => score(rank)),
    );
  const scoresByRank = known.get(length)!;
  const scores = new Float64Array(length);
  for (let first = 0, last = 0; first < length; first = ++last) {
    while (last + 1 < length && values[order[last + 1]] === values[order[first]]) last++;
    const shared = last === first ? scoresByRank[first] : score((first + last) / 2);
    for (let i = first; i <= last; i++) scores[order[i]] = shared;
  }
  return scores;
}
