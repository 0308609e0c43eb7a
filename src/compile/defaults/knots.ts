import { evenlySpaced, extent, lastAtMost, sortedDistinct } from "../../math/statistics.ts";
import { inputScale } from "./scales.ts";

/** A constrained curve has this many pieces for each cube root of its rows, within these bounds. */
const PIECES_PER_ROOT = 4;
const FEWEST = 16;
const MOST = 64;
const QUANTILES = 400;

/** Knots that are evenly spaced in the mean of an input's rank and its distance, so that both crowds and tails have some. */
export function knotsFor(values: Float64Array, rows: number): number[] {
  const [min, max] = extent(values);
  const { quantile } = inputScale(values, { min, max });
  const inputs = evenlySpaced(0, 1, QUANTILES + 1).map(quantile);
  const along = Float64Array.from(inputs, (x, i) => (i / QUANTILES + (x - min) / (max - min)) / 2);
  const pieces = Math.max(FEWEST, Math.min(MOST, Math.round(PIECES_PER_ROOT * Math.cbrt(rows))));
  const knots = Float64Array.from(evenlySpaced(0, 1, pieces + 1), (share) => {
    const i = lastAtMost(along, share);
    return i === QUANTILES
      ? max
      : inputs[i] + ((share - along[i]) / (along[i + 1] - along[i])) * (inputs[i + 1] - inputs[i]);
  });
  return [...sortedDistinct(knots)];
}
