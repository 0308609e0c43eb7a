// How a curve's rows are grouped in SQL, and the sites that those groups give it.
import { type Bounds, type CellAxis } from "../engines/statistics/layout/cells.ts";
import { cubicGeometry, powersOf } from "../engines/statistics/layout/cubic.ts";
import { gaussGeometry } from "../engines/statistics/layout/gauss.ts";
import type { Geometry } from "../engines/statistics/sites.ts";
import { combinationsOf } from "../compile/design/factors.ts";
import type { Range } from "../ir/ranges.ts";
import { indices } from "../math/vectors.ts";
import { literal } from "./dialects.ts";
import type { Monomial } from "./moments.ts";
import type { Key, Relation } from "./relation.ts";

/** The rows of one curve that share some keys. `sum` gives that of a monomial: plain, or weighted as the curve's squares are. */
export interface Cell {
  keys: number[];
  sum(monomial: Monomial, isWeighted?: boolean): number;
}

/** A site that a cell's rows take, with its weight on each of the layout's `powers`. */
export type Share = { site: number; weights: number[] };

export interface CellLayout {
  keys: Key[];
  powers: Monomial[];
  /** Weighted sums that it needs, besides the products of its powers. */
  more?: Monomial[];
  /** The sites of some cells, and those that each takes. */
  lay(cells: readonly Cell[]): { geometry: Geometry; shares: Share[][] };
}

/** A site at each distinct input. */
export function exactLayout(inputs: readonly string[]): CellLayout {
  return {
    keys: inputs.map((alias) => ({ alias })),
    powers: [[]],
    lay(cells) {
      const coordinates = inputs.map((_, i) => Float64Array.from(cells, ({ keys }) => keys[i]));
      return {
        geometry: { count: cells.length, width: 1, coordinates },
        shares: cells.map((_, site) => [{ site, weights: [1] }]),
      };
    },
  };
}

/** A site for each label, whose index is its cell's one key. */
export const LABELS: CellLayout = {
  keys: [],
  powers: [[]],
  lay(cells) {
    const { geometry, shares } = exactLayout(["label"]).lay(cells);
    return {
      geometry: { ...geometry, labels: { count: cells.length, ofSite: Int32Array.from(cells.keys()) } },
      shares,
    };
  },
};

/** The greatest of some sorted cuts that is at most `x`, by a binary search, or else `lowest`. */
function lastCut(x: string, cuts: Float64Array, lowest: number): string {
  if (cuts.length === 0) return literal(lowest);
  const [middle, cut] = [cuts.length >> 1, cuts[cuts.length >> 1]];
  const [below, above] = [lastCut(x, cuts.subarray(0, middle), lowest), lastCut(x, cuts.subarray(middle + 1), cut)];
  return `CASE WHEN ${x} < ${literal(cut)} THEN ${below} ELSE ${above} END`;
}

/** Outweighs three roundings, so that the greatest input falls in the last cell. A `least` would add a sixth to each query. */
const JUST_UNDER_ONE = 1 - 2 * Number.EPSILON;

/** A cell's key is its left edge, and its rows' values are powers of their distance from that. */
function edgesOf(relation: Relation, x: string, { min, density, cuts }: CellAxis) {
  const index = `floor((${x} - ${literal(min)}) * ${literal(density * JUST_UNDER_ONE)})`;
  const even = `${literal(min)} + ${index} / ${literal(density)}`;
  const edge = relation.define(cuts.length > 0 ? `greatest(${even}, ${lastCut(x, cuts, min)})` : even);
  const distance = relation.define(`${x} - ${edge}`);
  return { key: { alias: edge }, power: (power: number): Monomial => indices(power).map(() => distance) };
}

/** Row p gives the powers of (a + b u) as polynomials in u. */
function expanded(a: number, b: number): number[][] {
  return [
    [1, 0, 0, 0],
    [a, b, 0, 0],
    [a * a, 2 * a * b, b * b, 0],
    [a ** 3, 3 * a * a * b, 3 * a * b * b, b ** 3],
  ];
}

/** Each of a cell's four Lagrange polynomials, in powers of the distance from `edge`. */
function lagrangePolynomials(edge: number, { middle, half }: Bounds): number[][] {
  const inverse = half > 0 ? 1 / half : 0;
  const powers = expanded((edge - middle) * inverse, inverse);
  return indices(4).map((site) => {
    const own = powersOf(new Float64Array(4).with(site, 1));
    return indices(4).map((power) => own.reduce((total, weight, p) => total + weight * powers[p][power], 0));
  });
}

export function cubicLayout(relation: Relation, inputs: readonly string[], axes: readonly CellAxis[]): CellLayout {
  const edges = inputs.map((x, i) => edgesOf(relation, x, axes[i]));
  // The last input changes fastest among a cell's sites.
  const orders = combinationsOf(inputs.map(() => indices(4))).map((own) => own.reverse());
  return {
    keys: edges.map(({ key }) => key),
    powers: orders.map((order) => order.flatMap((power, i) => edges[i].power(power))),
    lay(cells) {
      // An edge may round into the cell before it, and the rows' mean cannot.
      const bounds = axes.map((axis, i) =>
        cells.map((cell) => axis.around(cell.keys[i] + cell.sum(edges[i].power(1)) / cell.sum([]))),
      );
      const shares = cells.map(({ keys }, cell) => {
        const polynomials = bounds.map((own, i) => lagrangePolynomials(keys[i], own[cell]));
        return orders.map((sites, at) => ({
          site: cell * orders.length + at,
          weights: orders.map((powers) => polynomials.reduce((all, own, i) => all * own[sites[i]][powers[i]], 1)),
        }));
      });
      return { geometry: cubicGeometry(bounds), shares };
    },
  };
}

export function gaussLayout(relation: Relation, x: string, axis: CellAxis, range: Range): CellLayout {
  const { key, power } = edgesOf(relation, x, axis);
  return {
    keys: [key],
    powers: [power(0), power(1)],
    more: [power(3)],
    lay(cells) {
      const bounds = cells.map(({ keys: [edge] }) => ({ middle: edge, half: 0.5 / axis.density }));
      const moments = Float64Array.from(cells.flatMap((cell) => indices(4).map((p) => cell.sum(power(p), true))));
      const { geometry, firsts, inverses } = gaussGeometry(bounds, moments, range);
      const shares = bounds.map(({ middle: edge }, cell) => {
        const [site, slope] = [firsts[cell], inverses[cell]];
        const start = (edge - geometry.coordinates[0][site]) * slope;
        return [
          { site, weights: [1 - start, -slope] },
          ...(slope > 0 ? [{ site: site + 1, weights: [start, slope] }] : []),
        ];
      });
      return { geometry, shares };
    },
  };
}
