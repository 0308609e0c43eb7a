import type { LinearProblem } from "../../ir/problem.ts";
import { mean } from "../../math/statistics.ts";
import { dot } from "../../math/vectors.ts";

/**
 * The linear terms as the engine holds them. Columns are centred where there is an intercept, and coefficients are
 * measured from `origin`, a first guess, so that cross-products keep their digits.
 */
export class LinearTerms {
  readonly count: number;
  readonly means: Float64Array;
  readonly precision: Float64Array;
  readonly logDeterminant: number;
  private readonly priorMean: Float64Array;

  constructor(
    private readonly problem: LinearProblem,
    readonly origin: Float64Array = new Float64Array(problem.columns.length),
  ) {
    const { columns, priors, interceptAtMeans } = problem;
    const count = (this.count = columns.length);
    this.means = Float64Array.from(columns, (column) => (column && this.hasIntercept ? mean(column) : 0));
    this.priorMean = Float64Array.from(priors, (prior) => prior.mean);
    this.precision = new Float64Array(count * count);
    this.logDeterminant = priors.reduce((total, { sd }) => total - 2 * Math.log(sd), 0);
    priors.forEach(({ sd }, i) => (this.precision[i * count + i] = sd ** -2));
    if (!this.hasIntercept || interceptAtMeans) return;

    // A written prior is on the raw intercept, which is the centred one less each mean times its coefficient.
    this.priorMean[0] += dot(this.means, 0, this.priorMean, 0, count);
    const contrast = this.means.map((value, i) => (i === 0 ? 1 : -value) / priors[0].sd);
    for (let at = 1; at < count * count; at++) {
      this.precision[at] += contrast[Math.floor(at / count)] * contrast[at % count];
    }
  }

  get hasIntercept(): boolean {
    return this.count > 0 && this.problem.columns[0] === undefined;
  }

  /** The prior as a quadratic form in the coefficients and a last coordinate of −1, like the data's cross-products. */
  quadraticForm(): Float64Array {
    const { count, precision } = this;
    const centre = this.priorMean.map((value, i) => value - this.origin[i]);
    const form = new Float64Array((count + 1) ** 2);
    for (let i = 0; i < count; i++) {
      form.set(precision.subarray(i * count, (i + 1) * count), i * (count + 1));
      form[count * (count + 1) + i] = dot(precision, i * count, centre, 0, count);
    }
    form[form.length - 1] = dot(form, count * (count + 1), centre, 0, count);
    return form;
  }

  readColumn(index: number, from: number, to: number, target: Float64Array): void {
    const column = this.problem.columns[index];
    const centre = this.means[index];
    if (column) for (let row = from; row < to; row++) target[row - from] = column[row] - centre;
    else target.fill(1, 0, to - from);
  }

  /** rows += scale × the columns times `coefficients` */
  addTo(rows: Float64Array, from: number, to: number, coefficients: Float64Array, scale = 1): void {
    for (let i = 0; i < this.count; i++) {
      const column = this.problem.columns[i];
      const coefficient = scale * coefficients[i];
      const centre = this.means[i];
      if (coefficient === 0) continue;
      if (column) for (let row = from; row < to; row++) rows[row - from] += coefficient * (column[row] - centre);
      else for (let row = from; row < to; row++) rows[row - from] += coefficient;
    }
  }

  /** The coefficients of the columns as given. */
  toRaw(coefficients: Float64Array, raw: Float64Array): void {
    for (let i = 0; i < this.count; i++) raw[i] = coefficients[i] + this.origin[i];
    if (this.hasIntercept) raw[0] -= dot(this.means, 0, raw, 0, this.count);
  }
}
