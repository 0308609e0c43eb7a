import { cholesky, JITTER, solveLower, solveUpper } from "../../math/cholesky.ts";
import { LogProduct } from "../../math/log-product.ts";
import { Tridiagonal } from "../../math/tridiagonal.ts";
import { addProducts, concatenate, dot, indices, timesSymmetric, transposed, vectorAt } from "../../math/vectors.ts";
import type { System } from "../statistics/system.ts";
import { type Block, logMarginalFrom } from "./block.ts";
import { AllColumns } from "./columns.ts";
import { Focus } from "./focus.ts";
import type { State } from "./state.ts";

/**
 * Many linear coefficients, given all the curves. In θ = V u the posterior precision is I at a typical noise σ₀², of which
 * the data's part T is tridiagonal. At any other it is I + (σ₀²/σ² − 1) T, whose Cholesky factor C is bidiagonal.
 */
export class WideBlock implements Block {
  readonly members = [];
  readonly others = [];
  readonly focus: Focus;
  readonly columns: AllColumns;
  readonly holdsNoise = false;
  private readonly typicalNoise: number;
  private readonly form: Tridiagonal;
  /** V by columns and by rows, and its inverse by rows. */
  private readonly vectors: Record<"columns" | "rows" | "inverse", Float64Array>;
  private readonly logDeterminant: number;
  /** The pulls on u of the prior and of the data at σ² = 1; C's two diagonals; C⁻¹ times the whole pull; and room. */
  private readonly own: Record<"ofPrior" | "ofData" | "diagonal" | "below" | "scores" | "spare", Float64Array>;

  constructor(private readonly system: System) {
    const { count, gram, prior } = (this.columns = new AllColumns(system, []));
    const stride = count + 1;
    this.focus = new Focus(system, []);
    const noise = (this.typicalNoise = system.noise ? system.totalSquares / system.rows + system.noiseFloor : 1);
    const whole = gram.map((value, at) => (at % (stride + 1) === 0 ? 1 + JITTER : 1) * (value / noise) + prior[at]);
    const factor = whole.slice();
    this.logDeterminant = cholesky(factor, count, stride) - system.linear.logDeterminant;
    const unit = (i: number) => new Float64Array(count).with(i, 1);
    const unwhitened = (vector: Float64Array) => (solveUpper(factor, count, vector, stride), vector);
    const whitened = indices(count).map((i) =>
      timesSymmetric(gram, stride, unwhitened(unit(i)), count).map((value) => value / noise),
    );
    for (const row of whitened) solveLower(factor, count, row, stride);
    const form = (this.form = new Tridiagonal(concatenate(whitened), count));
    const columns = indices(count).map(unit);
    for (const column of columns) unwhitened((form.rotateBack(column, 0), column));
    const inverse = concatenate(columns.map((column) => timesSymmetric(whole, stride, column, count)));
    this.vectors = { columns: concatenate(columns), rows: transposed(concatenate(columns), count), inverse };
    const [ofPrior, ofData, diagonal, below, scores, spare] = indices(6).map(() => new Float64Array(count));
    this.own = { ofPrior, ofData, diagonal, below, scores, spare };
    this.#multiply("columns", vectorAt(prior, count, stride), ofPrior);
    this.#multiply("columns", vectorAt(gram, count, stride), ofData);
  }

  #multiply(by: keyof typeof this.vectors, vector: Float64Array, product: Float64Array): void {
    const { count } = this.columns;
    addProducts(product.fill(0, 0, count), 0, this.vectors[by], count, vector, 0, count);
  }

  /** vector ← C⁻¹ vector */
  #solve(vector: Float64Array): void {
    const { diagonal, below } = this.own;
    for (let i = 0, solved = 0; i < diagonal.length; i++)
      vector[i] = solved = (vector[i] - below[i] * solved) / diagonal[i];
  }

  /** Sets C and the scores, and returns the log determinant of C Cᵀ. */
  #factor({ noise }: State): number {
    const { ofPrior, ofData, diagonal, below, scores } = this.own;
    const form = this.form;
    const gain = this.typicalNoise / noise - 1;
    const determinant = new LogProduct();
    for (let i = 0; i < diagonal.length; i++) {
      below[i] = i > 0 ? (gain * form.offDiagonal[i]) / diagonal[i - 1] : 0;
      diagonal[i] = Math.sqrt(1 + gain * form.diagonal[i] - below[i] * below[i]);
      determinant.multiply(diagonal[i]);
      scores[i] = ofData[i] / noise + ofPrior[i];
    }
    this.#solve(scores);
    return 2 * determinant.value;
  }

  condition(state: State): void {
    const { columns } = this;
    if (columns.isFixed) return;
    columns.condition(state, false);
    this.#multiply("columns", vectorAt(columns.gram, columns.count, columns.count + 1), this.own.ofData);
  }

  marginalTerms(state: State): { logDeterminant: number; quadratic: number } {
    const { count, gram, prior } = this.columns;
    const { rows, noiseFloor } = this.system;
    const { scores } = this.own;
    const logDeterminant = this.logDeterminant + this.#factor(state);
    const left = gram[gram.length - 1] / state.noise + prior[prior.length - 1] - dot(scores, 0, scores, 0, count);
    return { logDeterminant, quadratic: Math.abs(left) + (rows * noiseFloor) / state.noise };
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
    this.place(state, this.own.spare.map(normal));
  }

  place(state: State, deviates: Float64Array): void {
    const { diagonal, below, scores, spare } = this.own;
    this.#factor(state);
    for (let i = spare.length - 1, carried = 0; i >= 0; i--)
      carried = below[i] * (spare[i] = (scores[i] + deviates[i] - carried) / diagonal[i]);
    this.#multiply("rows", spare, state.linear);
  }

  standardise(state: State, deviates: Float64Array): void {
    const { diagonal, below, scores, spare } = this.own;
    this.#factor(state);
    this.#multiply("inverse", state.linear, spare);
    for (let i = 0; i < spare.length; i++)
      deviates[i] = diagonal[i] * spare[i] + (i + 1 < spare.length ? below[i + 1] * spare[i + 1] : 0) - scores[i];
  }

  pullBack(state: State, linear: Float64Array, _: unknown, gradient: Float64Array): void {
    this.#factor(state);
    this.#multiply("columns", linear, gradient);
    this.#solve(gradient);
  }
}
