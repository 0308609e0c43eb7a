import { addCombination, addScaled, atLeast } from "./vectors.ts";

/** Below this share of the largest variance, what is left is rounding error. */
const ROUNDING = 2e-15;

/** How fast the omitted variance falls is judged over this many columns, and taken as at least `SLOWEST_FALL` for each. */
const RECENT = 8;
const SLOWEST_FALL = 0.01;

/** A column is 0 outside its span. Work on one that is under this share of its length keeps to that. */
export const SHORT_SPAN = 0.7;

export type Span = readonly [from: number, to: number];

let overlaps: Float64Array = new Float64Array(0);

/** Zeroes both ends of a column as far as they are negligible, and gives what is left. */
function trim(column: Float64Array, pivot: number, negligible: number): Span {
  let from = 0;
  let to = column.length;
  while (from < pivot && Math.abs(column[from]) < negligible) column[from++] = 0;
  while (to - 1 > pivot && Math.abs(column[to - 1]) < negligible) column[--to] = 0;
  return [from, to];
}

/**
 * Grows a factor F with F Fᵀ ≈ K one column at a time, always where most variance is left.
 * It asks for only those columns of K, so a rank-r factor of an m × m matrix costs m r². With a
 * short-range kernel on sorted points the columns have short spans, and it costs far less.
 */
export class PivotedCholesky {
  readonly columns: Float64Array[] = [];
  readonly pivots: number[] = [];
  readonly spans: Span[] = [];
  /** The weighted sum of the variance that the factor leaves out. */
  omitted = Infinity;
  private readonly omittedAt: number[] = [];
  private readonly floor: number;

  constructor(
    private readonly remaining: Float64Array,
    private readonly weights: Float64Array,
    private readonly columnAt: (pivot: number) => Float64Array,
  ) {
    this.floor = ROUNDING * remaining.reduce((a, b) => Math.max(a, b), 0);
  }

  /** Roughly the most that is left out in any one direction, which is what the next column would take. */
  get largestOmitted(): number {
    const { omitted, omittedAt, columns } = this;
    const fall = (omittedAt[columns.length - RECENT] - omitted) / RECENT;
    return fall < omitted ? Math.max(fall, SLOWEST_FALL * omitted) : omitted;
  }

  /** It stops once `measure` is within the tolerance. */
  extend(tolerance: number, mostColumns: number, measure: "omitted" | "largestOmitted" = "omitted"): void {
    const { remaining, weights, columns, spans } = this;
    const size = remaining.length;
    for (;;) {
      let pivot = -1;
      let largest = this.floor;
      let omitted = 0;
      for (let i = 0; i < size; i++) {
        if (remaining[i] > this.floor) omitted += weights[i] * remaining[i];
        if (remaining[i] > largest) largest = remaining[(pivot = i)];
      }
      this.omitted = this.omittedAt[columns.length] = omitted;
      if (this[measure] <= tolerance || pivot < 0 || columns.length >= mostColumns) return;

      const column = this.columnAt(pivot);
      const long: Float64Array[] = [];
      overlaps = atLeast(overlaps, 2 * columns.length);
      for (let i = 0; i < columns.length; i++) {
        const overlap = -columns[i][pivot];
        if (overlap === 0) continue;
        const [from, to] = spans[i];
        if (to - from < SHORT_SPAN * size) addScaled(column, from, columns[i], from, overlap, to - from);
        else overlaps[long.push(columns[i]) - 1] = overlap;
      }
      addCombination(column, long, overlaps);
      spans.push(trim(column, pivot, this.floor / 10));
      const root = Math.sqrt(largest);
      const tiny = 1e-30 * largest;
      const inverse = 1 / root;
      for (let i = 0; i < size; i++) {
        // Far tails would decay into denormal numbers, which are very slow to multiply.
        column[i] = Math.abs(column[i]) < tiny ? 0 : column[i] * inverse;
        remaining[i] -= column[i] * column[i];
      }
      column[pivot] = root;
      remaining[pivot] = 0;
      columns.push(column);
      this.pivots.push(pivot);
    }
  }

  /** The Cholesky factor of K at the pivots. */
  triangle(): Float64Array {
    const rank = this.pivots.length;
    const factor = new Float64Array(rank * rank);
    this.pivots.forEach((pivot, i) => {
      for (let j = 0; j <= i; j++) factor[i * rank + j] = this.columns[j][pivot];
    });
    return factor;
  }
}
