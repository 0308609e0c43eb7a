// Draws as whole multiples of a step, less what the numbers before them predict, in as few bytes as each needs.
import { cholesky, JITTER, solveUpper } from "./cholesky.ts";
import { dot, indices, vectorAt } from "./vectors.ts";

/** Each quantity has a step, and its slopes on as many quantities before it as every other has. */
export interface Coding {
  steps: Float64Array;
  slopes: Float64Array;
}

export interface Packed extends Coding {
  codes: Uint8Array;
}

/** One draw's numbers, which follow the last draw's: the first of its quantities, and where each in turn is among them. */
export interface Row {
  first: number;
  places: ArrayLike<number>;
}

type Numbers = Float32Array | Float64Array;

/** A step is this share of a quantity's sd given all the others, so rounding adds 1/300 of that variance. */
const STEP = 0.2;
/** Slopes are fitted to about this many draws. */
const FITTED_DRAWS = 200;

/** Sets each number to its prediction plus the steps that `stepsAt` gives. */
function fill(
  { steps, slopes }: Coding,
  rows: readonly Row[],
  values: Numbers,
  stepsAt: (at: number, predicted: number, step: number) => number,
): void {
  const depth = slopes.length / steps.length;
  let start = 0;
  for (const { first, places } of rows) {
    for (let i = 0; i < places.length; i++) {
      let predicted = 0;
      for (let back = Math.min(i, depth); back > 0; back--)
        predicted += slopes[(first + i + 1) * depth - back] * values[start + places[i - back]];
      const at = start + places[i];
      const step = steps[first + i];
      values[at] = predicted + step * stepsAt(at, predicted, step);
    }
    start += places.length;
  }
}

/** It rounds `values` to what `unpack` will give. A code is a zigzag integer, seven bits to a byte. */
export function pack(coding: Coding, rows: readonly Row[], values: Numbers): Packed {
  // No whole double needs more than eight bytes.
  const codes = new Uint8Array(8 * values.length);
  let length = 0;
  fill(coding, rows, values, (at, predicted, step) => {
    const count = Math.floor((values[at] - predicted) / step + 0.5) || 0;
    // The sign is a coin toss, so a branch on it would be slow.
    let rest = Math.abs(2 * count + 0.5) - 0.5;
    for (; rest >= 128; rest = Math.floor(rest / 128)) codes[length++] = 128 + (rest % 128);
    codes[length++] = rest;
    return count;
  });
  return { ...coding, codes: codes.slice(0, length) };
}

/** It throws if the codes do not fit the rows. */
export function unpack<Values extends Numbers>(
  packed: Packed,
  rows: readonly Row[],
  type: new (length: number) => Values,
): Values {
  const { codes } = packed;
  const size = rows.reduce((total, { places }) => total + places.length, 0);
  if (!(size <= codes.length)) throw new RangeError("Too few codes");
  const values = new type(size);
  let read = 0;
  fill(packed, rows, values, () => {
    let whole = 0;
    let scale = 1;
    for (; codes[read] >= 128; scale *= 128) whole += scale * (codes[read++] - 128);
    whole += scale * codes[read++];
    return whole % 2 === 1 ? -(whole + 1) / 2 : whole / 2;
  });
  if (read !== codes.length || !values.every(Number.isFinite)) throw new RangeError("Wrong codes");
  return values;
}

/** For quantities with these precisions given all the others. */
export function plainCoding(precisions: Float64Array): Coding {
  return { steps: precisions.map((precision) => STEP / Math.sqrt(precision)), slopes: new Float64Array(0) };
}

/**
 * For quantities in a chain, each regressed on the `depth` before it. Those regressions give each a precision given its
 * neighbours on both sides, which is added to its own among `precisions`.
 */
export function chainCoding(
  values: Numbers,
  places: ArrayLike<number>,
  depth: number,
  precisions: Float64Array,
): Coding {
  const width = places.length;
  const size = depth + 1;
  const stride = Math.ceil(values.length / width / FITTED_DRAWS);
  const count = Math.floor(values.length / width / stride);
  // The first quantities are regressed on zeros.
  const columns = new Float64Array((depth + width) * count);
  for (let i = 0; i < width; i++)
    for (let draw = 0; draw < count; draw++)
      columns[(depth + i) * count + draw] = values[draw * stride * width + places[i]];
  const products = indices(depth + width).map((i) =>
    indices(size).map((back) => (back > i ? 0 : dot(columns, i * count, columns, (i - back) * count, count) / count)),
  );
  const slopes = new Float64Array(width * depth);
  const total = precisions.slice();
  const factor = new Float64Array(size * size);
  for (let i = 0; i < width; i++) {
    for (let a = 0; a < size; a++)
      for (let b = 0; b <= a; b++)
        factor[a * size + b] = a > b ? products[i + a][a - b] : (1 + JITTER) * products[i + a][0] || 1;
    cholesky(factor, size);
    const own = vectorAt(factor, depth, size);
    const left = factor[size * size - 1] ** 2;
    solveUpper(factor, depth, own, size);
    slopes.set(own.subarray(0, depth), i * depth);
    for (let back = 0; back <= Math.min(i, depth); back++)
      total[i - back] += (back === 0 ? 1 : own[depth - back] ** 2) / left;
  }
  return { ...plainCoding(total), slopes };
}
