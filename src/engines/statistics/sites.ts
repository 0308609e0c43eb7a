import { count, fail } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { Point } from "../../ir/prior.ts";
import { type CurveProblem, type CurveRows, ownInputs } from "../../ir/problem.ts";
import type { Range } from "../../ir/ranges.ts";
import { distinctUpTo } from "../../math/distinct.ts";
import { orderBy } from "../../math/ranks.ts";
import { evenlySpaced, lastAtMost, quantileOfSorted, sampleOf, sortedDistinct } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";

/** For each row: the first of the `width` consecutive sites that give its value, and their weights. */
export interface Stencil {
  first: Int32Array;
  weights: Float64Array;
}

/** For a term that is independent from label to label, the label of each site. */
export interface Labels {
  count: number;
  ofSite: Int32Array;
  /** Where sites are in order of label: where each one's start, and then their end. */
  starts?: number[];
}

/**
 * The points at which an engine holds a curve: the distinct inputs or, when those are many, four points in each
 * occupied cell of a grid, from which rows are interpolated. Every later cost depends on sites, not rows.
 */
export interface Sites {
  count: number;
  width: number;
  coordinates: Float64Array[];
  labels?: Labels;
  /** Writes the stencil of rows `from` up to `to`, starting at its index 0. */
  locate(from: number, to: number, stencil: Stencil): void;
  /** A point halfway across a cell along one input, where interpolation in that input is at its worst. */
  middleOf?(cell: number, input: number): Point;
  /** Whether the grid is coarser than was asked, since it may have no more sites. */
  isFull?: boolean;
}

const MOST_SITES = 8192;
const SAMPLE_PER_CELL = 40;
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

/** Turns the weights of two inputs, held in the first eight places, into their sixteen products. */
function tensorWeights(weights: Float64Array, start: number): void {
  const [a, b, c, d] = [weights[start], weights[start + 1], weights[start + 2], weights[start + 3]];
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

function applies({ only }: CurveRows, row: number): boolean {
  return !only || only.codes[row] === only.level;
}

function sitesAt(coordinates: Float64Array[], siteOfRow: Int32Array): Sites {
  return {
    count: coordinates[0].length,
    width: 1,
    coordinates,
    locate(from, to, { first, weights }) {
      first.set(siteOfRow.subarray(from, to));
      weights.fill(1, 0, to - from);
    },
  };
}

/** A site at every distinct input, unless there are more than `limit`. */
function exactSites(curve: CurveRows, limit: number): Sites | undefined {
  const [input] = curve.inputs;
  if (curve.inputs.length === 1) {
    const found = distinctUpTo(ownInputs(curve)[0], limit);
    let own = 0;
    return (
      found &&
      sitesAt(
        [found.values],
        curve.only
          ? new Int32Array(input.length).map((_, row) => (applies(curve, row) ? found.ranks[own++] : 0))
          : found.ranks,
      )
    );
  }
  const siteOfRow = new Int32Array(input.length);
  const known = new Map<string, number>();
  const firstRows: number[] = [];
  for (let row = 0; row < input.length; row++) {
    if (!applies(curve, row)) continue;
    const key = curve.inputs.map((values) => values[row]).join();
    if (!known.has(key)) known.set(key, firstRows.push(row) - 1);
    if (known.size > limit) return undefined;
    siteOfRow[row] = known.get(key)!;
  }
  return sitesAt(
    curve.inputs.map((values) => Float64Array.from(firstRows, (row) => values[row])),
    siteOfRow,
  );
}

/** A site at each distinct input of each label, in order of label and then of the first input. */
function sitesWithin({ inputs }: CurveRows, within: Float64Array): Sites {
  const order = orderBy([within, ...inputs]);
  const siteOfRow = new Int32Array(order.length);
  const [firstRows, starts]: number[][] = [[], []];
  order.forEach((row, i) => {
    const previous = order[i - 1];
    if (within[row] !== within[previous]) starts.push(firstRows.length);
    if (within[row] !== within[previous] || inputs.some((input) => input[row] !== input[previous])) firstRows.push(row);
    siteOfRow[row] = firstRows.length - 1;
  });
  const atSites = (values: Float64Array) => Float64Array.from(firstRows, (row) => values[row]);
  const labels = {
    count: starts.length,
    ofSite: Int32Array.from(atSites(within)),
    starts: [...starts, firstRows.length],
  };
  return { ...sitesAt(inputs.map(atSites), siteOfRow), labels };
}

/** A site for each label or, where its effects multiply several columns, for each row. */
function labelSites({ inputs: [codes], columns, context }: CurveProblem): Sites {
  const count = context.inputs[0].max + 1;
  const [own, ofRow] = [Int32Array.from(indices(columns ? codes.length : count)), Int32Array.from(codes)];
  return columns
    ? { ...sitesAt([codes], own), labels: { count, ofSite: ofRow } }
    : { ...sitesAt([Float64Array.from(own)], ofRow), labels: { count, ofSite: own } };
}

type ScaledRows = CurveRows & Pick<CurveProblem, "scales">;

/** Even cells along one input, each cut again at any of `cuts` that lie in it. */
class CellAxis {
  readonly last: number;
  private readonly density: number;

  constructor(
    private readonly range: Range,
    private readonly cells: number,
    private readonly cuts: Float64Array,
  ) {
    this.density = cells / (range.max - range.min);
    this.last = cells - 1 + cuts.length;
  }

  private evenCellOf(x: number): number {
    return Math.min(this.cells - 1, Math.floor((x - this.range.min) * this.density));
  }

  cellOf(x: number): number {
    return this.evenCellOf(x) + (this.cuts.length > 0 ? lastAtMost(this.cuts, x) + 1 : 0);
  }

  /** The cell that holds `x`. */
  around(x: number): { middle: number; half: number } {
    const [even, cut] = [this.evenCellOf(x), lastAtMost(this.cuts, x)];
    const from = Math.max(this.range.min + even / this.density, this.cuts[cut] ?? -Infinity);
    const to = Math.min(this.range.min + (even + 1) / this.density, this.cuts[cut + 1] ?? Infinity);
    return { middle: (from + to) / 2, half: (to - from) / 2 };
  }
}

const NO_CUTS: Float64Array = new Float64Array(0);

function gridSites(curve: ScaledRows, wanted: readonly number[], cuts = NO_CUTS): Sites {
  const axes = curve.scales.map((scale, i) => {
    const cells = Math.ceil((wanted[i] * (scale.max - scale.min)) / scale.occupied);
    // A cell's number must be exact in a double.
    return new CellAxis(scale, Math.max(1, Math.min(cells, 2 ** Math.floor(48 / wanted.length))), cuts);
  });
  const width = 4 ** axes.length;
  const rows = curve.inputs[0].length;
  const cellOfRow = new Int32Array(rows);
  const firstRows: number[] = [];
  // A table serves the usual grid, and a map the vast one that a far-out input makes.
  const table = new Int32Array(65536).fill(-1);
  const beyondTable = new Map<number, number>();
  const [[along, across], [xs, zs]] = [axes, curve.inputs];
  for (let row = 0; row < rows; row++) {
    if (!applies(curve, row)) continue;
    const key = along.cellOf(xs[row]) + (across ? across.cellOf(zs[row]) * (along.last + 1) : 0);
    let cell = key < table.length ? table[key] : (beyondTable.get(key) ?? -1);
    if (cell < 0) {
      cell = firstRows.push(row) - 1;
      if (firstRows.length * width > MOST_SITES)
        return {
          ...gridSites(
            curve,
            wanted.map((cells) => cells * 0.7 ** (1 / axes.length)),
            cuts.filter((_, i) => i % 3 > 0),
          ),
          isFull: true,
        };
      if (key < table.length) table[key] = cell;
      else beyondTable.set(key, cell);
    }
    cellOfRow[row] = cell;
  }

  const cells = axes.map((axis, i) => firstRows.map((row) => axis.around(curve.inputs[i][row])));
  const position = (cell: number, i: number, t: number) => cells[i][cell].middle + t * cells[i][cell].half;
  const middles = cells.map((own) => Float64Array.from(own, ({ middle }) => middle));
  const inverses = cells.map((own) => Float64Array.from(own, ({ half }) => (half > 0 ? 1 / half : 0)));
  const siteCount = firstRows.length * width;
  return {
    count: siteCount,
    width,
    coordinates: axes.map((_, i) =>
      Float64Array.from({ length: siteCount }, (_site, site) =>
        position(Math.floor(site / width), i, NODES[(site >> (2 * (axes.length - 1 - i))) & 3]),
      ),
    ),
    middleOf: (cell, input) => axes.map((_, i) => position(cell, i, i === input ? 0 : INNER)),
    locate(from, to, { first, weights }) {
      for (let row = from; row < to; row++) first[row - from] = cellOfRow[row] * width;
      curve.inputs.forEach((values, i) => {
        const [middle, inverse] = [middles[i], inverses[i]];
        for (let row = from; row < to; row++) {
          const cell = cellOfRow[row];
          cubicWeights((values[row] - middle[cell]) * inverse[cell], weights, (row - from) * width + 4 * i);
        }
      });
      if (across) for (let row = from; row < to; row++) tensorWeights(weights, (row - from) * width);
    },
  };
}

/** A form may have its detail wherever the inputs crowd, so no cell keeps much more than its share of the distinct ones. */
function cutsInCrowds(curve: ScaledRows, cells: number): Float64Array {
  const sorted = sortedDistinct(sampleOf(ownInputs(curve)[0], SAMPLE_PER_CELL * cells));
  const quantiles = Float64Array.from(evenlySpaced(0, 1, cells + 1), (share) => quantileOfSorted(sorted, share));
  const isCrowded = (i: number) => quantiles[i + 1] - quantiles[i - 1] < curve.scales[0].occupied / cells;
  return quantiles.filter((_, i) => isCrowded(i));
}

function sitesFor(curve: ScaledRows & Pick<CurveProblem, "forms">, cells: readonly number[]): Sites {
  const exact = exactSites(
    curve,
    Math.ceil(Math.min(MOST_SITES, cells.length === 1 ? 6 * cells[0] : 20 * cells[0] * cells[1])),
  );
  if (exact) return exact;
  const grid = gridSites(curve, cells, curve.forms && cells.length === 1 ? cutsInCrowds(curve, cells[0]) : NO_CUTS);
  return exactSites(curve, grid.count) ?? grid;
}

/** `cells` is how many to lay across each input's spread, less any voids in it. */
export function chooseSites(curve: CurveProblem, cells: readonly number[]): Sites {
  const { inputs, structure } = curve;
  if (structure.kind === "labels") return labelSites(curve);
  if (curve.constrained) {
    // A cubic is exact between a quadratic spline's knots.
    const grid = gridSites(curve, [0], Float64Array.from(curve.constrained.knots.slice(1, -1)));
    return exactSites(curve, grid.count) ?? grid;
  }
  if (curve.within) {
    const [sites, limit] = [
      sitesWithin(curve, curve.within),
      structure.kind === "markov" ? LIMITS.markovSites : LIMITS.withinSites,
    ];
    const message = `${curve.label} may have ${count(limit, "distinct input")} over all its labels, under this prior.`;
    return sites.count <= limit ? sites : fail("limit", message, undefined, "Round its input, or use a Matérn prior.");
  }
  if (structure.kind === "markov" || inputs.length > 2) {
    const limit = inputs.length > 2 ? LIMITS.scatteredSites : LIMITS.markovSites;
    const message = `${curve.label} may have ${count(limit, "distinct input")} under this prior.`;
    return (
      exactSites(curve, limit) ??
      fail("limit", message, undefined, "Round its inputs, or use gp(se) in one or two of them.")
    );
  }
  return sitesFor(curve, cells);
}

/** Points and weights whose weighted sum of a curve is its mean over some rows. */
export function quadratureOver(rows: ScaledRows, cells: number): { points: Point[]; weights: Float64Array } {
  const { length } = rows.inputs[0];
  const sites =
    rows.inputs.length > 2
      ? exactSites(rows, Infinity)!
      : sitesFor(
          rows,
          rows.inputs.map(() => cells ** (1 / rows.inputs.length)),
        );
  const weights = new Float64Array(sites.count);
  const stencil = locateRows(rows, sites, 0, length, newStencil(length, sites.width));
  const { first, weights: shares } = stencil;
  for (let row = 0, at = 0; row < length; row++)
    for (let site = first[row]; site < first[row] + sites.width; site++) weights[site] += shares[at++] / length;
  return { points: pointsOf(sites), weights };
}

export function newStencil(rows: number, width: number): Stencil {
  return { first: new Int32Array(rows), weights: new Float64Array(rows * width) };
}

/** Zeroes the rows that belong to another level's curve. */
export function maskRows(curve: CurveRows, width: number, from: number, to: number, { weights }: Stencil): void {
  if (!curve.only) return;
  for (let row = from; row < to; row++) {
    if (!applies(curve, row)) weights.fill(0, (row - from) * width, (row - from + 1) * width);
  }
}

export function multiplyRows({ multiplier }: CurveRows, width: number, from: number, to: number, stencil: Stencil) {
  if (!multiplier) return;
  for (let i = 0; i < (to - from) * width; i++) stencil.weights[i] *= multiplier[from + Math.floor(i / width)];
}

/** What each row takes from the sites, its level and multiplier included. */
export function locateRows(curve: CurveRows, sites: Sites, from: number, to: number, stencil: Stencil): Stencil {
  sites.locate(from, to, stencil);
  maskRows(curve, sites.width, from, to, stencil);
  multiplyRows(curve, sites.width, from, to, stencil);
  return stencil;
}

export function pointsOf({ coordinates }: Sites): Point[] {
  return Array.from({ length: coordinates[0].length }, (_, site) => coordinates.map((values) => values[site]));
}
