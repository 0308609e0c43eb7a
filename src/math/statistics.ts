/** The loops below see only one kind of array, which keeps them fast on millions of rows. */
function typed(values: ArrayLike<number>): Float64Array {
  return values instanceof Float64Array ? values : new Float64Array(values);
}

export function sum(given: ArrayLike<number>): number {
  const values = typed(given);
  let even = 0;
  let odd = 0;
  for (let i = 1; i < values.length; i += 2) {
    even += values[i - 1];
    odd += values[i];
  }
  return even + odd + (values.length % 2 ? values[values.length - 1] : 0);
}

export function mean(values: ArrayLike<number>): number {
  return sum(values) / values.length;
}

/** The mean squared distance from `centre`. */
export function variance(given: ArrayLike<number>, centre = mean(given)): number {
  const values = typed(given);
  let total = 0;
  for (let i = 0; i < values.length; i++) total += (values[i] - centre) ** 2;
  return total / values.length;
}

export function extent(given: ArrayLike<number>): [number, number] {
  const values = typed(given);
  let least = Infinity;
  let most = -Infinity;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return [least, most];
}

export function logSumExp(values: ArrayLike<number>): number {
  const [, largest] = extent(values);
  let total = 0;
  for (let i = 0; i < values.length; i++) total += Math.exp(values[i] - largest);
  return largest + Math.log(total);
}

/** Moves the values under `pivot` to the front of a stretch, and gives where they end. It has no branch to mispredict. */
function partition(values: Float64Array, from: number, to: number, pivot: number, withEqual: boolean): number {
  let end = from;
  for (let i = from; i < to; i++) {
    const value = values[i];
    values[i] = values[end];
    values[end] = value;
    end += withEqual ? +!(value > pivot) : +(value < pivot);
  }
  return end;
}

const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** Quickselect: reorders `values` until position `rank` holds what a sort would put there. */
export function select(values: Float64Array, rank: number): void {
  for (let from = 0, to = values.length, turn = 1; to - from > 1; turn++) {
    // Pivots are taken at multiples of the golden ratio, which no order that data come in can follow.
    const pivot = values[from + Math.floor(((turn * GOLDEN) % 1) * (to - from))];
    const end = partition(values, from, to, pivot, false);
    if (rank < end) to = end;
    else if (end > from) from = end;
    // The pivot is the least, so its ties are passed over together.
    else if (rank < (from = partition(values, from, to, pivot, true))) return;
  }
}

/** R's default (type 7) quantile, in linear time. It reorders `values`. */
export function quantileInPlace(values: Float64Array, probability: number): number {
  const position = probability * (values.length - 1);
  const above = Math.ceil(position);
  select(values, above);
  if (above === position) return values[above];
  let below = -Infinity;
  for (let i = 0; i < above; i++) if (values[i] > below) below = values[i];
  return values[above] - (above - position) * (values[above] - below);
}

export function quantileOfSorted(sorted: Float64Array, probability: number): number {
  const position = probability * (sorted.length - 1);
  const above = Math.ceil(position);
  return sorted[above] - (above - position) * (sorted[above] - sorted[Math.floor(position)]);
}

/** The last position whose value is at most `value`, or -1. */
export function lastAtMost(sorted: ArrayLike<number>, value: number, low = 0, high = sorted.length): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The same as `lastAtMost`, and quick when the answer is a little after `hint`. */
export function lastAtMostAfter(sorted: Float64Array, value: number, hint: number): number {
  if (!(hint >= 0 && hint < sorted.length && sorted[hint] <= value)) return lastAtMost(sorted, value);
  let step = 1;
  while (hint + step < sorted.length && sorted[hint + step] <= value) step *= 2;
  return lastAtMost(sorted, value, hint + (step >> 1), Math.min(sorted.length, hint + step));
}

export function sortedDistinct(values: Float64Array): Float64Array {
  const sorted = values.toSorted();
  let count = 0;
  for (let i = 0; i < sorted.length; i++) if (i === 0 || sorted[i] !== sorted[count - 1]) sorted[count++] = sorted[i];
  return sorted.slice(0, count);
}

/** A copy of the values or, of more than `most`, a sample that no cycle in their order can bias. */
export function sampleOf(values: Float64Array, most: number): Float64Array {
  if (values.length <= most) return values.slice();
  return new Float64Array(most).map((_, i) => values[Math.floor(((i * GOLDEN) % 1) * values.length)]);
}

export function evenlySpaced(from: number, to: number, count: number): number[] {
  return Array.from({ length: count }, (_, i) => (i === count - 1 ? to : from + ((to - from) * i) / (count - 1)));
}
