// Four Chebyshev points along each input of a cell, through which a smooth curve is interpolated.
import type { Geometry, Sites } from "../sites.ts";
import { type Bounds, NO_CUTS, occupiedCells, type ScaledRows } from "./cells.ts";

export const MOST_SITES = 8192;
/** Chebyshev points on (−1, 1). */
const INNER = Math.sin(Math.PI / 8);
const OUTER = Math.cos(Math.PI / 8);
const NODES = [-OUTER, -INNER, INNER, OUTER];
const AT_OUTER = 1 / (2 * OUTER * (OUTER ** 2 - INNER ** 2));
const AT_INNER = 1 / (2 * INNER * (OUTER ** 2 - INNER ** 2));

/** The weights of a cell's four sites in the cubic through them, at `t` in (−1, 1). */
function cubicWeights(t: number, weights: Float64Array, start: number): void {
  const outer = (t * t - INNER * INNER) * AT_OUTER;
  const inner = (OUTER * OUTER - t * t) * AT_INNER;
  weights[start] = outer * (OUTER - t);
  weights[start + 1] = inner * (INNER - t);
  weights[start + 2] = inner * (INNER + t);
  weights[start + 3] = outer * (OUTER + t);
}

/** Each cell's cubic in powers of t, from its even and odd parts at the two distances. */
export function powersOf(values: Float64Array): Float64Array {
  const powers = new Float64Array(values.length);
  for (let at = 0; at < values.length; at += 4) {
    for (let power = 0; power < 2; power++) {
      const outer = (values[at + 3] + (power ? -values[at] : values[at])) / (power ? 2 * OUTER : 2);
      const inner = (values[at + 2] + (power ? -values[at + 1] : values[at + 1])) / (power ? 2 * INNER : 2);
      powers[at + power + 2] = (outer - inner) / (OUTER * OUTER - INNER * INNER);
      powers[at + power] = inner - powers[at + power + 2] * INNER * INNER;
    }
  }
  return powers;
}

/** Turns the weights of two inputs, held in the first eight places, into their sixteen products. */
function tensorWeights(weights: Float64Array, start: number): void {
  const a = weights[start];
  const b = weights[start + 1];
  const c = weights[start + 2];
  const d = weights[start + 3];
  for (let i = 0; i < 4; i++) {
    const across = weights[start + 4 + i];
    weights[start + i] = a * across;
    weights[start + 4 + i] = b * across;
    weights[start + 8 + i] = c * across;
    weights[start + 12 + i] = d * across;
  }
}

/** The weights of a cell's sites at its `middleOf`. */
export function middleWeights(width: number, input: number): Float64Array {
  const weights = new Float64Array(16);
  for (const i of [0, 1]) cubicWeights(i === input ? 0 : INNER, weights, 4 * i);
  if (width === 16) tensorWeights(weights, 0);
  return weights;
}

/** The sites of some cells, which have `bounds` along each input. */
export function cubicGeometry(bounds: readonly Bounds[][]): Geometry {
  const { length } = bounds;
  const width = 4 ** bounds.length;
  const position = (cell: number, i: number, t: number) => bounds[i][cell].middle + t * bounds[i][cell].half;
  const count = bounds[0].length * width;
  return {
    count,
    width,
    coordinates: bounds.map((_, i) =>
      new Float64Array(count).map((_site, site) =>
        position(Math.floor(site / width), i, NODES[(site >> (2 * (length - 1 - i))) & 3]),
      ),
    ),
    middleOf: (cell, input) => bounds.map((_, i) => position(cell, i, i === input ? 0 : INNER)),
  };
}

/** The cells and cuts to try once some have given too many sites. */
export function coarser(wanted: readonly number[], cuts: Float64Array): [number[], Float64Array] {
  return [wanted.map((cells) => cells * 0.7 ** (1 / wanted.length)), cuts.filter((_, i) => i % 3 > 0)];
}

export function cubicSites(curve: ScaledRows, wanted: readonly number[], cuts = NO_CUTS): Sites {
  const { length } = wanted;
  const width = 4 ** wanted.length;
  const found = occupiedCells(curve, wanted, cuts, MOST_SITES / width);
  if (!found) return { ...cubicSites(curve, ...coarser(wanted, cuts)), isFull: true };
  const { ofRow, bounds } = found;
  const middles = bounds.map((own) => Float64Array.from(own, ({ middle }) => middle));
  const inverses = bounds.map((own) => Float64Array.from(own, ({ half }) => (half > 0 ? 1 / half : 0)));
  return {
    ...cubicGeometry(bounds),
    adder:
      length > 1
        ? undefined
        : (values) => {
            const [xs] = curve.inputs;
            const [middle] = middles;
            const [inverse] = inverses;
            const powers = powersOf(values);
            return (from, to, rows) => {
              for (let row = from; row < to; row++) {
                const cell = ofRow[row];
                const t = (xs[row] - middle[cell]) * inverse[cell];
                rows[row - from] +=
                  powers[4 * cell] + t * (powers[4 * cell + 1] + t * (powers[4 * cell + 2] + t * powers[4 * cell + 3]));
              }
            };
          },
    locate(from, to, { first, weights }) {
      for (let i = 0; i < length; i++) {
        const values = curve.inputs[i];
        const middle = middles[i];
        const inverse = inverses[i];
        for (let row = from, at = 4 * i; row < to; row++, at += width) {
          const cell = ofRow[row];
          first[row - from] = cell * width;
          cubicWeights((values[row] - middle[cell]) * inverse[cell], weights, at);
        }
      }
      if (length > 1) for (let row = from; row < to; row++) tensorWeights(weights, (row - from) * width);
    },
  };
}
