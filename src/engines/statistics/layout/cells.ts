// Cuts a curve's inputs into cells, and finds those that have rows.
import { type CurveProblem, type CurveRows, ownInputs } from "../../../ir/problem.ts";
import type { Range } from "../../../ir/ranges.ts";
import { evenlySpaced, lastAtMost, quantileOfSorted, sampleOf, sortedDistinct } from "../../../math/statistics.ts";
import { applies } from "../sites.ts";

export type ScaledRows = CurveRows & Pick<CurveProblem, "scales">;

const SAMPLE_PER_CELL = 40;
export const NO_CUTS: Float64Array = new Float64Array(0);

/** A table serves this many cells, and a map or a search the vast grid that a far-out input makes. */
const TABLE = 65536;

/** A cell's middle along one input, and half its width. */
export type Bounds = Record<"middle" | "half", number>;

/** Even cells along one input, each cut again at any of `cuts` that lie in it. */
export class CellAxis {
  readonly last: number;
  readonly min: number;
  /** For each of the first even cells, how many cuts lie before it. */
  private readonly cutsBefore: Int32Array;
  readonly density: number;

  constructor(
    private readonly range: Range,
    readonly cells: number,
    readonly cuts: Float64Array,
  ) {
    this.density = cells / (range.max - range.min);
    [this.min, this.last] = [range.min, cells - 1 + cuts.length];
    const cellsOfCuts = cuts.map((cut) => this.#evenCellOf(cut));
    this.cutsBefore = new Int32Array(cuts.length > 0 ? Math.min(TABLE, cells) + 1 : 0).map(
      (_, cell) => lastAtMost(cellsOfCuts, cell - 1) + 1,
    );
  }

  #evenCellOf(x: number): number {
    return Math.min(this.cells - 1, Math.floor((x - this.min) * this.density));
  }

  cellOf(x: number): number {
    const even = this.#evenCellOf(x);
    const cuts = this.cuts;
    const cutsBefore = this.cutsBefore;
    if (cuts.length === 0) return even;
    return (
      even + 1 + (even < TABLE ? lastAtMost(cuts, x, cutsBefore[even], cutsBefore[even + 1]) : lastAtMost(cuts, x))
    );
  }

  /** The cell that holds `x`. */
  around(x: number): Bounds {
    const even = this.#evenCellOf(x);
    const cut = lastAtMost(this.cuts, x);
    const from = Math.max(this.range.min + even / this.density, this.cuts[cut] ?? -Infinity);
    const to = Math.min(this.range.min + (even + 1) / this.density, this.cuts[cut + 1] ?? Infinity);
    return { middle: (from + to) / 2, half: (to - from) / 2 };
  }
}

export interface Cells {
  /** Cells are numbered in order along the last input, which keeps a short-range kernel's functions in short spans. A row that the curve does not apply to has any one. */
  ofRow: Int32Array;
  /** For each input, each cell's. */
  bounds: Bounds[][];
}

/** `wanted` is how many cells to lay across each input's spread. */
export function cellAxes(
  { scales }: Pick<CurveProblem, "scales">,
  wanted: readonly number[],
  cuts: Float64Array,
): CellAxis[] {
  return scales.map((scale, i) => {
    const cells = Math.ceil((wanted[i] * (scale.max - scale.min)) / scale.occupied);
    // A cell's number must be exact in a double.
    return new CellAxis(scale, Math.max(1, Math.min(cells, 2 ** Math.floor(48 / wanted.length))), cuts);
  });
}

/** It gives nothing once more than `most` cells have rows. */
export function occupiedCells(
  curve: ScaledRows,
  wanted: readonly number[],
  cuts: Float64Array,
  most: number,
): Cells | undefined {
  const axes = cellAxes(curve, wanted, cuts);
  const [along, across] = axes;
  const [xs, zs] = curve.inputs;
  const ofRow = new Int32Array(xs.length);
  const found: Record<"key" | "row" | "cell", number>[] = [];
  const table = new Int32Array(Math.min(TABLE, (along.last + 1) * (across ? across.last + 1 : 1))).fill(-1);
  const beyondTable = new Map<number, number>();
  for (let row = 0; row < xs.length; row++) {
    if (!applies(curve, row)) continue;
    const key = along.cellOf(xs[row]) + (across ? across.cellOf(zs[row]) * (along.last + 1) : 0);
    let cell = key < TABLE ? table[key] : (beyondTable.get(key) ?? -1);
    if (cell < 0) {
      cell = found.length;
      if (found.push({ key, row, cell }) > most) return undefined;
      if (key < TABLE) table[key] = cell;
      else beyondTable.set(key, cell);
    }
    ofRow[row] = cell;
  }
  const places = new Int32Array(found.length);
  found.sort((a, b) => a.key - b.key).forEach(({ cell }, place) => (places[cell] = place));
  for (let row = 0; row < xs.length; row++) ofRow[row] = places[ofRow[row]];
  return { ofRow, bounds: axes.map((axis, i) => found.map(({ row }) => axis.around(curve.inputs[i][row]))) };
}

/** A form may have its detail wherever the inputs crowd, so no cell keeps much more than its share of the distinct ones. */
export function cutsInCrowds(curve: ScaledRows, cells: number): Float64Array {
  const sorted = sortedDistinct(sampleOf(ownInputs(curve)[0], SAMPLE_PER_CELL * cells));
  const quantiles = Float64Array.from(evenlySpaced(0, 1, cells + 1), (share) => quantileOfSorted(sorted, share));
  const isCrowded = (i: number) => quantiles[i + 1] - quantiles[i - 1] < curve.scales[0].occupied / cells;
  return quantiles.filter((_, i) => isCrowded(i));
}
