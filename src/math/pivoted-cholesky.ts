import { addScaled } from "./vectors.ts";

/** Below this share of the largest variance, what is left is rounding error. */
const ROUNDING = 2e-15;

/** column −= Σ earlier × its value at the pivot, four at a time to save passes over the column. */
function subtractOverlaps(column: Float64Array, earlier: Float64Array[], pivot: number): void {
  let k = 0;
  for (; k + 3 < earlier.length; k += 4) {
    const [a, b, c, d] = [earlier[k], earlier[k + 1], earlier[k + 2], earlier[k + 3]];
    const [p, q, r, s] = [a[pivot], b[pivot], c[pivot], d[pivot]];
    for (let i = 0; i < column.length; i++) column[i] -= p * a[i] + q * b[i] + (r * c[i] + s * d[i]);
  }
  for (; k < earlier.length; k++) addScaled(column, 0, earlier[k], 0, -earlier[k][pivot], column.length);
}

/**
 * Grows a factor F with F Fᵀ ≈ K one column at a time, always where most variance is left.
 * It asks for only those columns of K, so a rank-r factor of an m × m matrix costs m r².
 */
export class PivotedCholesky {
  readonly columns: Float64Array[] = [];
  readonly pivots: number[] = [];
  /** The weighted sum of the variance that the factor leaves out. */
  omitted = Infinity;
  private readonly floor: number;

  constructor(
    private readonly remaining: Float64Array,
    private readonly weights: Float64Array,
    private readonly columnAt: (pivot: number) => Float64Array,
  ) {
    this.floor = ROUNDING * remaining.reduce((a, b) => Math.max(a, b), 0);
  }

  extend(tolerance: number, mostColumns: number): void {
    const { remaining, weights, columns } = this;
    const size = remaining.length;
    for (;;) {
      let pivot = -1;
      let largest = this.floor;
      let omitted = 0;
      for (let i = 0; i < size; i++) {
        if (remaining[i] > this.floor) omitted += weights[i] * remaining[i];
        if (remaining[i] > largest) largest = remaining[(pivot = i)];
      }
      this.omitted = omitted;
      if (omitted <= tolerance || pivot < 0 || columns.length >= mostColumns) return;

      const column = this.columnAt(pivot);
      subtractOverlaps(
        column,
        columns.filter((earlier) => earlier[pivot] !== 0),
        pivot,
      );
      const root = Math.sqrt(largest);
      for (let i = 0; i < size; i++) {
        // Far tails would decay into denormal numbers, which are very slow to multiply.
        column[i] = Math.abs(column[i]) < 1e-30 * largest ? 0 : column[i] / root;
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
