import { Matrix, SingularValueDecomposition } from "ml-matrix";
import type { Method } from "../../ir/smoothing.ts";
import { addCombination, dot } from "../../math/vectors.ts";
import type { Work } from "../work.ts";
import { type Backfit, backfit, centred, squaredNorm } from "./backfit.ts";
import type { Smoother } from "./smoother.ts";

const products = (a: readonly Float64Array[], b: readonly Float64Array[]) =>
  a.map((left) => b.map((right) => dot(left, 0, right, 0, left.length)));

/** With more rows than this, a search counts each column as one degree of freedom. */
const MANY_ROWS = 50_000;

/** What the estimator makes of one response. */
export interface Estimates {
  coefficients: number[];
  residual: Float64Array;
  /** For each curve, the response less the linear terms and the other curves, and the mean of its smooth. */
  partials: Float64Array[];
  levels: number[];
}

/**
 * The partially linear estimator at fixed bandwidths. With A the map from a column to its fitted curves,
 * β = (Tᵀ(I − A)Z)⁻¹ Tᵀ(I − A)y, where T is Z for GJS and (I − A)Z for Speckman. Backfitting converges to the first,
 * so it is solved for directly, which a nearly collinear Z cannot stall.
 */
export class Estimator {
  converged: boolean;
  readonly fitted: Estimates;
  private readonly tests: readonly Float64Array[];
  private readonly inverse: number[][];
  /** Whether the curves leave too little of the columns to estimate β. */
  readonly singular: boolean;

  /** `all` is the fit to each of the `columns`, which are centred and of length 1, and last to the response. */
  private constructor(
    readonly smoothers: readonly Smoother[],
    columns: readonly Float64Array[],
    private readonly all: Backfit,
    method: Method,
  ) {
    const left = all.residuals.slice(0, -1);
    this.converged = all.converged;
    // Several curves are fitted centred, so a constant in what they leave says nothing.
    this.tests = method !== "speckman" ? columns : smoothers.length > 1 ? left.map(centred) : left;
    const system =
      columns.length > 0 ? new SingularValueDecomposition(new Matrix(products(this.tests, left))) : undefined;
    this.singular = system?.diagonal.some((value) => !(value > 1e-12)) ?? false;
    this.inverse = system && !this.singular ? system.inverse().to2DArray() : [];
    this.fitted = this.#estimatesFrom(all, columns.length);
  }

  static *at(
    smoothers: readonly Smoother[],
    columns: readonly Float64Array[],
    response: Float64Array,
    method: Method,
  ): Work<Estimator> {
    return new Estimator(smoothers, columns, yield* backfit(smoothers, [...columns, response]), method);
  }

  bySpeckman(columns: readonly Float64Array[]): Estimator {
    return new Estimator(this.smoothers, columns, this.all, "speckman");
  }

  #estimatesFrom(fit: Backfit, index: number): Estimates {
    const { all } = this;
    const scores = products(this.tests, [fit.residuals[index]]);
    const coefficients = this.inverse.map((row) => row.reduce((total, entry, i) => total + entry * scores[i][0], 0));
    const net = (own: Float64Array, ofColumns: Float64Array[]) => {
      const result = own.slice();
      addCombination(
        result,
        ofColumns.slice(0, coefficients.length),
        coefficients.map((coefficient) => -coefficient),
      );
      return result;
    };
    let partials: Float64Array[] | undefined;
    return {
      coefficients,
      residual: net(fit.residuals[index], all.residuals),
      get partials() {
        return (partials ??= fit.partials.map((own, j) => net(own[index], all.partials[j])));
      },
      levels: fit.levels.map((levels, j) =>
        coefficients.reduce((level, coefficient, i) => level - coefficient * all.levels[j][i], levels[index]),
      ),
    };
  }

  /** The estimates for other responses. */
  *estimatesFor(responses: readonly Float64Array[]): Work<Estimates[]> {
    const fit = yield* backfit(this.smoothers, responses);
    return responses.map((_, index) => this.#estimatesFrom(fit, index));
  }

  /** Columns that span every direction in which a response moves β. */
  *directions(): Work<Float64Array[]> {
    return (yield* backfit(this.smoothers, this.tests, true)).residuals;
  }

  /** The trace of the hat matrix. With several curves, their part is taken as the sum of their own. */
  *degreesOfFreedom(roughly = false): Work<number> {
    const ofCurves = this.smoothers.reduce((total, { trace }) => total + trace - 1, 1);
    if (roughly || this.smoothers.length > 1 || this.inverse.length === 0) return ofCurves + this.inverse.length;
    const twice = products(this.tests, (yield* backfit(this.smoothers, this.all.residuals.slice(0, -1))).residuals);
    return this.inverse.reduce(
      (total, row, i) => row.reduce((inner, entry, j) => inner + entry * twice[j][i], total),
      ofCurves,
    );
  }

  *score(): Work<number> {
    const { residual } = this.fitted;
    return this.singular ? Infinity : gcvScore(residual, yield* this.degreesOfFreedom(residual.length > MANY_ROWS));
  }
}

/** A fit that nearly interpolates is ruled out, since its score is then a ratio of two near zeros. */
const MOST_SHARE = 0.9;

export function gcvScore(residual: Float64Array, trace: number): number {
  const share = trace / residual.length;
  return share < MOST_SHARE ? squaredNorm(residual) / residual.length / (1 - share) ** 2 : Infinity;
}
