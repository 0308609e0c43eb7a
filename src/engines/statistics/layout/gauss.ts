// Two points in each cell of one input, with a line through them. They are the Gauss points of the cell's own rows, so
// the line's two Lagrange weights are orthogonal over those rows, and a Kalman filter can take each as one observation.
import type { Range } from "../../../ir/ranges.ts";
import { indices } from "../../../math/vectors.ts";
import { applies, type Sites } from "../sites.ts";
import { type Bounds, type Cells, NO_CUTS, occupiedCells, type ScaledRows } from "./cells.ts";

/** Rows whose sd is under this share of their cell's width lie at one point. */
const AT_ONE_POINT = 1e-6;

/** For each cell, its rows' weighted sums of 1, t, t² and t³, where t is the distance from its middle. */
function momentsOf(curve: ScaledRows, { ofRow, bounds: [bounds] }: Cells, weights?: Float64Array) {
  const [xs] = curve.inputs;
  const { multiplier } = curve;
  const moments = new Float64Array(4 * bounds.length);
  const middles = Float64Array.from(bounds, ({ middle }) => middle);
  for (let row = 0; row < xs.length; row++) {
    if (!applies(curve, row)) continue;
    const cell = ofRow[row];
    const t = xs[row] - middles[cell];
    const weight = (weights ? weights[row] : 1) * (multiplier ? multiplier[row] ** 2 : 1);
    moments[4 * cell] += weight;
    moments[4 * cell + 1] += weight * t;
    moments[4 * cell + 2] += weight * t * t;
    moments[4 * cell + 3] += weight * t * t * t;
  }
  return moments;
}

/** The roots of the quadratic that is orthogonal to 1 and t. */
function gaussPoints([total, ...sums]: Float64Array, { middle, half }: Bounds): number[] {
  const [mean, second, third] = sums.map((own) => own / total || 0);
  const variance = second - mean * mean;
  if (!(variance > (AT_ONE_POINT * half) ** 2)) return [middle + mean];
  const lean = (third - mean * (3 * second - 2 * mean * mean)) / (2 * variance);
  const reach = Math.sqrt(lean * lean + variance);
  return [lean - reach, lean + reach].map((offset) => middle + mean + offset);
}

/** The sites of cells with these moments. Each cell has the `first` of its two, and the inverse of their distance, or 0 if it has one. */
export function gaussGeometry(bounds: readonly Bounds[], moments: Float64Array, { min, max }: Range) {
  // The ends are sites too, so that the chain starts and stops where the data do.
  const points = [min];
  const firsts = new Int32Array(bounds.length);
  const inverses = new Float64Array(bounds.length);
  const add = (point: number) => (point > points[points.length - 1] ? points.push(point) : points.length) - 1;
  for (const cell of indices(bounds.length).sort((a, b) => bounds[a].middle - bounds[b].middle)) {
    const own = gaussPoints(moments.subarray(4 * cell, 4 * cell + 4), bounds[cell]);
    const hair = AT_ONE_POINT * bounds[cell].half;
    const [first, second = first] = own.map((point) =>
      add(point < min + hair ? min : point > max - hair ? max : point),
    );
    [firsts[cell], inverses[cell]] = [first, second > first ? 1 / (points[second] - points[first]) : 0];
  }
  add(max);
  const nodes = Float64Array.from(points);
  const chords = firsts.filter((_, cell) => inverses[cell] > 0);
  return { geometry: { count: nodes.length, width: 2, coordinates: [nodes], chords }, firsts, inverses };
}

function sitesUnder(curve: ScaledRows, cells: Cells, bends: Float64Array | undefined, weights?: Float64Array): Sites {
  const { geometry, firsts, inverses } = gaussGeometry(
    cells.bounds[0],
    momentsOf(curve, cells, weights),
    curve.scales[0],
  );
  const { ofRow } = cells;
  const [xs] = curve.inputs;
  const [nodes] = geometry.coordinates;
  return {
    ...geometry,
    bends,
    under: (others) => sitesUnder(curve, cells, bends, others),
    locate(from, to, { first, weights: shares }) {
      for (let row = from, at = 0; row < to; row++, at++) {
        const site = firsts[ofRow[row]];
        const isLast = Number(site === nodes.length - 1);
        first[at] = site - isLast;
        shares[2 * at + 1] = isLast + (xs[row] - nodes[site]) * inverses[ofRow[row]];
        shares[2 * at] = 1 - shares[2 * at + 1];
      }
    },
  };
}

export function gaussSites(curve: ScaledRows, cells: number, bends?: Float64Array): Sites {
  return sitesUnder(curve, occupiedCells(curve, [cells], NO_CUTS, Infinity)!, bends);
}
