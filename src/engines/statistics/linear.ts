import type { LinearProblem } from "../../ir/problem.ts";
import { lastAtMost, sum } from "../../math/statistics.ts";
import { addProducts, dot, transposed } from "../../math/vectors.ts";

/** A column is read only where it is not 0 if that is in at most this share of the rows, as for most levels of a factor. */
const SPARSE = 0.25;

const nonzeros = new WeakMap<Float64Array, Int32Array | false>();

function rowsIfSparse(column: Float64Array): Int32Array | false {
  const rows: number[] = [];
  for (let row = 0; row < column.length; row++)
    if (column[row] !== 0 && rows.push(row) > SPARSE * column.length) return false;
  return Int32Array.from(rows);
}

/** The linear terms. Coefficients are measured from `origin`, a first guess, so that cross-products keep their digits. */
export class LinearTerms {
  readonly count: number;
  readonly origin: Float64Array;
  readonly logDeterminant: number;
  /** The prior's root by columns, and the lower triangle of its precision with room for one more row. */
  private readonly root: Float64Array;
  private readonly precision: Float64Array;
  private readonly sparse: (Int32Array | false | undefined)[];

  constructor(private readonly problem: LinearProblem) {
    const count = (this.count = problem.columns.length);
    this.origin = new Float64Array(count);
    this.sparse = problem.columns.map(
      (column) => column && nonzeros.getOrInsertComputed(column, () => rowsIfSparse(column)),
    );
    this.logDeterminant = problem.prior.logDeterminant;
    const root = (this.root = transposed(problem.prior.root, count));
    this.precision = new Float64Array((count + 1) ** 2);
    for (let i = 0; i < count; i++) addProducts(this.precision, i * (count + 1), root, i + 1, root, i * count, count);
  }

  get hasIntercept(): boolean {
    return this.count > 0 && this.problem.columns[0] === undefined;
  }

  /** The prior as a quadratic form in the coefficients and a last coordinate of −1, like the data's cross-products. */
  quadraticForm(): Float64Array {
    const { count } = this;
    const misses = this.problem.prior.means.slice();
    addProducts(misses, 0, this.problem.prior.root, count, this.origin, 0, count, -1);
    const form = this.precision.slice();
    addProducts(form, count * (count + 1), this.root, count, misses, 0, count);
    form[form.length - 1] = dot(misses, 0, misses, 0, count);
    return form;
  }

  /** The log prior density of some coefficients, less a constant. */
  logPrior(coefficients: Float64Array): number {
    const { root, means } = this.problem.prior;
    const misses = means.slice();
    for (const part of [this.origin, coefficients]) addProducts(misses, 0, root, this.count, part, 0, this.count, -1);
    return -dot(misses, 0, misses, 0, this.count) / 2;
  }

  readColumn(index: number, from: number, to: number, target: Float64Array): void {
    const column = this.problem.columns[index];
    const centre = this.problem.centres[index];
    if (column) for (let row = from; row < to; row++) target[row - from] = column[row] - centre;
    else target.fill(1, 0, to - from);
  }

  /** Each column's product with `rows`. */
  project(rows: Float64Array, products: Float64Array): void {
    const total = sum(rows);
    this.problem.columns.forEach((column, i) => {
      const sparse = this.sparse[i];
      let product = column && !sparse ? dot(column, 0, rows, 0, rows.length) : 0;
      if (sparse) for (let at = 0; at < sparse.length; at++) product += column![sparse[at]] * rows[sparse[at]];
      products[i] = column ? product - this.problem.centres[i] * total : total;
    });
  }

  /** rows += scale × the columns times `coefficients` */
  addTo(rows: Float64Array, from: number, to: number, coefficients: Float64Array, scale = 1): void {
    let level = 0;
    for (let i = 0; i < this.count; i++) {
      const sparse = this.sparse[i];
      const column = this.problem.columns[i];
      const coefficient = scale * coefficients[i];
      const centre = this.problem.centres[i];
      if (coefficient === 0) continue;
      if (!column) level += coefficient;
      else if (sparse) {
        level -= coefficient * centre;
        for (let at = from && lastAtMost(sparse, from - 1) + 1; at < sparse.length && sparse[at] < to; at++)
          rows[sparse[at] - from] += coefficient * column[sparse[at]];
      } else for (let row = from; row < to; row++) rows[row - from] += coefficient * (column[row] - centre);
    }
    if (level !== 0) for (let at = 0; at < to - from; at++) rows[at] += level;
  }
}
