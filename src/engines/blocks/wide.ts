import { EigenvalueDecomposition, Matrix } from "ml-matrix";
import { cholesky, JITTER, solveLower, solveUpper } from "../../math/cholesky.ts";
import { LogProduct } from "../../math/log-product.ts";
import { addProducts, concatenate, indices, timesSymmetric, transposed, vectorAt } from "../../math/vectors.ts";
import type { System } from "../statistics/system.ts";
import { type Block, logMarginalFrom } from "./block.ts";
import { AllColumns } from "./columns.ts";
import { Focus } from "./focus.ts";
import type { State } from "./state.ts";

/**
 * Many linear coefficients, given all the curves. In θ = V u, the data's products VᵀGV and the prior's precision VᵀPV
 * are both diagonal, so no σ² needs a factor of its own.
 */
export class WideBlock implements Block {
  readonly members = [];
  readonly others = [];
  readonly focus: Focus;
  readonly columns: AllColumns;
  readonly holdsNoise = false;
  /** V by columns and by rows, and its inverse by rows. */
  private readonly vectors: Record<"columns" | "rows" | "inverse", Float64Array>;
  private readonly logDeterminant: number;
  /** The diagonals, and the pulls on u, of the data at σ² = 1 and of the prior. */
  private readonly data: Record<"diagonal" | "pulls", Float64Array>;
  private readonly prior: typeof this.data;
  private readonly spare: Float64Array;

  constructor(private readonly system: System) {
    const { count, gram, prior } = (this.columns = new AllColumns(system, []));
    const stride = count + 1;
    this.focus = new Focus(system, []);
    const noise =
      system.noise?.step === "fixed"
        ? system.noise.value
        : system.noise
          ? system.totalSquares / system.rows + system.noiseFloor
          : 1;
    const whole = gram.map((value, at) => (at % (stride + 1) === 0 ? 1 + JITTER : 1) * (value / noise) + prior[at]);
    const factor = whole.slice();
    this.logDeterminant = cholesky(factor, count, stride) - system.linear.logDeterminant;
    const times = (form: Float64Array, vector: Float64Array) => timesSymmetric(form, stride, vector, count);
    const unwhitened = (vector: Float64Array) => (solveUpper(factor, count, vector, stride), vector);
    let columns = indices(count).map((i) => unwhitened(new Float64Array(count).with(i, 1)));
    let shares = columns.map(() => 0);
    // While σ² cannot move, only the sum of the two need be diagonal.
    if (system.noise && system.noise.step !== "fixed") {
      const whitened = columns.map((column) => times(gram, column).map((value) => value / noise));
      for (const row of whitened) solveLower(factor, count, row, stride);
      const { eigenvectorMatrix, realEigenvalues } = new EigenvalueDecomposition(new Matrix(whitened), {
        assumeSymmetric: true,
      });
      columns = indices(count).map((i) => unwhitened(Float64Array.from(eigenvectorMatrix.getColumn(i))));
      shares = realEigenvalues.map((share) => Math.max(0, Math.min(1, share)));
    }
    const inverse = concatenate(columns.map((column) => times(whole, column)));
    this.vectors = { columns: concatenate(columns), rows: transposed(concatenate(columns), count), inverse };
    const zeros = () => new Float64Array(count);
    this.data = { diagonal: Float64Array.from(shares, (share) => share * noise), pulls: zeros() };
    this.prior = { diagonal: Float64Array.from(shares, (share) => 1 - share), pulls: zeros() };
    this.spare = zeros();
    this.multiply("columns", vectorAt(prior, count, stride), this.prior.pulls);
    this.multiply("columns", vectorAt(gram, count, stride), this.data.pulls);
  }

  private multiply(by: keyof typeof this.vectors, vector: Float64Array, product: Float64Array): void {
    const { count } = this.columns;
    addProducts(product.fill(0, 0, count), 0, this.vectors[by], count, vector, 0, count);
  }

  private precisionOf(i: number, { noise }: State): number {
    return this.data.diagonal[i] / noise + this.prior.diagonal[i];
  }

  /** The mean of uᵢ in its sds. */
  private scoreOf(i: number, state: State): number {
    return (this.data.pulls[i] / state.noise + this.prior.pulls[i]) / Math.sqrt(this.precisionOf(i, state));
  }

  condition(state: State): void {
    const { columns } = this;
    columns.condition(state, false);
    this.multiply("columns", vectorAt(columns.gram, columns.count, columns.count + 1), this.data.pulls);
  }

  marginalTerms(state: State): { logDeterminant: number; quadratic: number } {
    const [{ count, gram, prior }, { rows, noiseFloor }, determinant] = [this.columns, this.system, new LogProduct()];
    let left = gram[gram.length - 1] / state.noise + prior[prior.length - 1];
    for (let i = 0; i < count; i++) {
      determinant.multiply(this.precisionOf(i, state));
      left -= this.scoreOf(i, state) ** 2;
    }
    return {
      logDeterminant: this.logDeterminant + determinant.value,
      quadratic: Math.abs(left) + (rows * noiseFloor) / state.noise,
    };
  }

  logMarginal(state: State): number {
    return logMarginalFrom(this.system, state, this.marginalTerms(state));
  }

  layout(): number[] {
    return [this.columns.count];
  }

  dimension(): number {
    return this.columns.count;
  }

  draw(state: State, normal = () => 0): void {
    this.place(state, this.spare.map(normal));
  }

  place(state: State, deviates: Float64Array): void {
    const { spare } = this;
    for (let i = 0; i < spare.length; i++)
      spare[i] = (this.scoreOf(i, state) + deviates[i]) / Math.sqrt(this.precisionOf(i, state));
    this.multiply("rows", spare, state.linear);
  }

  standardise(state: State, deviates: Float64Array): void {
    this.multiply("inverse", state.linear, deviates);
    for (let i = 0; i < this.columns.count; i++)
      deviates[i] = deviates[i] * Math.sqrt(this.precisionOf(i, state)) - this.scoreOf(i, state);
  }

  pullBack(state: State, linear: Float64Array, _: unknown, gradient: Float64Array): void {
    this.multiply("columns", linear, gradient);
    for (let i = 0; i < this.columns.count; i++) gradient[i] /= Math.sqrt(this.precisionOf(i, state));
  }
}
