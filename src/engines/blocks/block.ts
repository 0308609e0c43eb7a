import { cholesky, JITTER, multiplyUpper, solveLower, solveUpper } from "../../math/cholesky.ts";
import { addMatrixProduct } from "../../math/products.ts";
import { LOG_TWO_PI } from "../../math/special.ts";
import { addProducts, addScaled, atLeast, copy, dot } from "../../math/vectors.ts";
import type { System } from "../statistics/system.ts";
import type { Columns } from "./columns.ts";
import { CrossProducts } from "./cross-products.ts";
import { Focus } from "./focus.ts";
import { placesOf, type State } from "./state.ts";

const EMPTY: Float64Array = new Float64Array(0);

/** What the steps need of a block. */
export type Block = { [Key in keyof DenseBlock]: DenseBlock[Key] };

export function logMarginalFrom(
  { rows, logWeights }: System,
  { noise }: State,
  { logDeterminant, quadratic }: ReturnType<Block["marginalTerms"]>,
): number {
  const value = -(rows * (LOG_TWO_PI + Math.log(noise)) - logWeights + logDeterminant + quadratic) / 2;
  return Number.isFinite(value) ? value : -Infinity;
}

/**
 * The linear coefficients and some curves as one conjugate Gaussian block, given all the other curves.
 *
 * The focus is integrated out by its own solvers. What is left is a small dense system in the linear columns, the
 * other members' dense views and the response, whose one Cholesky factor gives the marginal likelihood and the draw.
 * A draw is θ = μ + R z, for standard normal `deviates` z.
 */
export class DenseBlock {
  readonly focus: Focus;
  readonly others: number[];

  private readonly sums: CrossProducts;
  private scales = EMPTY;
  private factor = EMPTY;
  private whitened = EMPTY;
  private solution = EMPTY;
  private innovations = EMPTY;
  private deviates = EMPTY;
  private readonly gradients: Float64Array[];

  /** What the factor was last computed for, and what it gave. */
  private readonly factored: { variances: Float64Array; solvers: unknown[] };
  /** The variances that the block depends on. The focus's elimination depends on the first `ofFocus`. */
  private readonly places: number[];
  private readonly ofFocus: number;
  private readonly eliminated = { complement: EMPTY, logDeterminant: 0 };
  private readonly terms = { logDeterminant: 0, quadratic: 0, logMarginal: NaN };

  /** `focus` runs from the innermost term outwards. A block that `holdsNoise` gives its marginal likelihood less a term in σ². */
  constructor(
    private readonly system: System,
    readonly members: readonly number[],
    focus: readonly number[],
    readonly columns: Columns,
    readonly holdsNoise: boolean,
  ) {
    this.focus = new Focus(system, focus);
    this.others = members.filter((curve) => !focus.includes(curve));
    this.sums = new CrossProducts(system, focus, this.others, columns);
    this.gradients = focus.map(() => EMPTY);
    const [own, rest] = [focus, this.others].map((curves) => curves.flatMap((curve) => placesOf(system, curve)));
    [this.places, this.ofFocus] = [[0, ...own, ...rest], 1 + own.length];
    this.factored = {
      variances: new Float64Array(this.places.length).fill(NaN),
      solvers: members.map(() => undefined),
    };
  }

  /** Takes in the present values of what is outside the block. With `forLong`, they stay put while many shapes are tried. */
  condition(state: State, forLong = false): void {
    this.sums.condition(state, forLong);
  }

  /** What has changed since the last factor. */
  #whatMoved(state: State): "focus" | "others" | undefined {
    const { variances, solvers } = this.factored;
    let moved: "focus" | "others" | undefined;
    for (let i = 0; i < this.places.length; i++) {
      const variance = state.variances[this.places[i]];
      if (variances[i] !== variance) moved ??= i < this.ofFocus ? "focus" : "others";
      variances[i] = variance;
    }
    for (let i = 0; i < this.members.length; i++) {
      if (solvers[i] !== state.solvers[this.members[i]]) moved = "focus";
      solvers[i] = state.solvers[this.members[i]];
    }
    return moved;
  }

  /** log p(y | hyperparameters, the curves outside) */
  logMarginal(state: State): number {
    const reassembled = this.sums.assemble(state);
    const moved = this.#whatMoved(state);
    const { system, terms, eliminated } = this;
    if (!reassembled && !moved) return terms.logMarginal;

    const { size } = this.sums;
    const factor = (this.factor = atLeast(this.factor, size * size));
    this.scales = atLeast(this.scales, size);
    this.solution = atLeast(this.solution, size);
    if (reassembled || moved === "focus") this.#eliminateFocus(state);
    this.#addPriors(state);
    terms.logDeterminant = eliminated.logDeterminant + cholesky(factor, size - 1, size) - system.linear.logDeterminant;
    const last = (size - 1) * size;
    const rounding = (system.rows * system.noiseFloor) / state.noise;
    const left = factor[last + size - 1] - dot(factor, last, factor, last, size - 1);
    terms.quadratic = this.holdsNoise ? left : Math.abs(left) + rounding;
    return (terms.logMarginal = logMarginalFrom(system, state, terms));
  }

  /** The terms of −2 `logMarginal` that depend on the amplitudes. */
  marginalTerms(state: State): { logDeterminant: number; quadratic: number } {
    this.logMarginal(state);
    return { ...this.terms };
  }

  /** Leaves the Schur complement in `eliminated`. */
  #eliminateFocus(state: State): void {
    const { focus, eliminated } = this;
    const { size, gram, runs } = this.sums;
    const complement = (eliminated.complement = atLeast(eliminated.complement, size * size));
    eliminated.logDeterminant = focus.factor(state);
    const length = focus.innovationCount;
    const whitened = (this.whitened = atLeast(this.whitened, size * length));
    this.innovations = atLeast(this.innovations, length);
    for (let run = 0, to = 0; run < runs.length; run++) {
      const { products, first, count } = runs[run];
      for (let i = 0; i < count; i++, to += length) focus.whiten(products, first + i, whitened, to);
    }
    copy(complement, 0, gram, 0, size * size);
    if (length > 0) addMatrixProduct(complement, whitened, size, whitened, size, length, -1, true);
    for (let i = 0; i < size - 1; i++) complement[i * size + i] += JITTER * gram[i * size + i];
  }

  /** Sets `factor` to the posterior precision. A curve's weights are in units of their prior sd, which may be 0. */
  #addPriors(state: State): void {
    const { factor, scales } = this;
    const { complement } = this.eliminated;
    const { size, views } = this.sums;
    const { count, prior } = this.columns;
    let at = 0;
    while (at < count) scales[at++] = 1;
    for (let k = 0; k < views.length; k++) {
      const { basis, absolute } = views[k];
      const sd = Math.sqrt(state.amplitudes[this.others[k]][0]);
      for (let i = 0; i < basis.size; i++) scales[at++] = i < absolute ? 1 : sd;
    }
    scales[at] = 1;
    for (let i = 0; i < size; i++) {
      const scale = scales[i] / state.noise;
      const row = i * size;
      for (let j = 0; j <= i; j++) factor[row + j] = complement[row + j] * scale * scales[j];
      if (i < count) for (let j = 0; j <= i; j++) factor[row + j] += prior[i * (count + 1) + j];
      else if (i < size - 1) factor[row + i] += 1;
    }
    addScaled(factor, (size - 1) * size, prior, count * (count + 1), 1, count);
    factor[size * size - 1] += prior[prior.length - 1];
  }

  /** How many deviates there are for the linear columns, each view, each term of the focus, and each view's remainder. */
  layout(state: State): number[] {
    const views = this.others.map((curve) => state.solvers[curve].dense());
    return [
      this.columns.count,
      ...views.map(({ basis }) => basis.size),
      ...this.focus.curves.map((curve) => state.solvers[curve].innovationCount),
      ...views.map(({ remainderCount }) => remainderCount),
    ];
  }

  /** Their sum. */
  dimension(state: State): number {
    this.logMarginal(state);
    let count = this.sums.size - 1 + this.focus.innovationCount;
    for (const { remainderCount } of this.sums.views) count += remainderCount;
    return count;
  }

  /** Sets the block's coefficients to a draw, or without `normal` to their mean. `normal` gives standard normals. */
  draw(state: State, normal?: () => number): void {
    const count = this.dimension(state);
    const deviates = (this.deviates = atLeast(this.deviates, count));
    if (normal) for (let i = 0; i < count; i++) deviates[i] = normal();
    else deviates.fill(0, 0, count);
    this.#colour(state, deviates);
  }

  /** Sets them to μ + R z. */
  place(state: State, deviates: Float64Array): void {
    this.logMarginal(state);
    this.#colour(state, deviates);
  }

  #colour(state: State, deviates: Float64Array): void {
    const { factor, solution, innovations, whitened } = this;
    const { size, views } = this.sums;
    const { count } = this.columns;
    const dense = size - 1;
    const length = this.focus.innovationCount;
    for (let i = 0; i < dense; i++) solution[i] = factor[dense * size + i] + deviates[i];
    solveUpper(factor, dense, solution, size);
    for (let i = count; i < dense; i++) solution[i] *= this.scales[i];
    this.columns.place(state, solution);
    for (let k = 0, at = count, rest = dense + length; k < views.length; k++) {
      const view = views[k];
      const curve = this.others[k];
      const remainder = view.remainderCount > 0 ? deviates.subarray(rest, (rest += view.remainderCount)) : EMPTY;
      view.expand(solution, at, state.roomFor(curve), Math.sqrt(state.amplitudes[curve][0]), remainder);
      at += view.basis.size;
    }
    const sd = Math.sqrt(state.noise);
    for (let i = 0; i < length; i++) innovations[i] = whitened[dense * length + i] + sd * deviates[dense + i];
    for (let i = 0; i < dense; i++) addScaled(innovations, 0, whitened, i * length, -solution[i], length);
    this.focus.colour(innovations, state);
  }

  /** The inverse of `place`, except that a view's remainder, which the data cannot see, is drawn afresh. */
  standardise(state: State, deviates: Float64Array, normal: () => number): void {
    const dimension = this.dimension(state);
    const { factor, solution, innovations, whitened, scales } = this;
    const { size, views } = this.sums;
    const { count } = this.columns;
    const dense = size - 1;
    const length = this.focus.innovationCount;
    this.columns.read(state, solution);
    for (let k = 0, at = count; k < views.length; at += views[k++].basis.size)
      views[k].restrict(state.curves[this.others[k]], solution, at, normal);

    this.focus.uncolour(state, innovations, normal);
    for (let i = 0; i < dense; i++) addScaled(innovations, 0, whitened, i * length, solution[i], length);
    const sd = Math.sqrt(state.noise);
    for (let i = 0; i < length; i++) deviates[dense + i] = (innovations[i] - whitened[dense * length + i]) / sd;
    for (let i = dense + length; i < dimension; i++) deviates[i] = normal();

    for (let i = count; i < dense; i++) solution[i] = scales[i] > 0 ? solution[i] / scales[i] : normal();
    multiplyUpper(factor, dense, solution, size);
    for (let i = 0; i < dense; i++) deviates[i] = solution[i] - factor[dense * size + i];
  }

  /** Takes a function's gradient in the linear coefficients and in each curve's values at its sites to one in z. */
  pullBack(state: State, linear: Float64Array, atSites: readonly Float64Array[], gradient: Float64Array): void {
    gradient.fill(0, 0, this.dimension(state));
    const { focus, gradients, innovations, whitened, scales } = this;
    const { size, views } = this.sums;
    const dense = size - 1;
    const length = focus.innovationCount;
    this.columns.pullBack(linear, gradient);
    for (let k = 0, at = this.columns.count; k < views.length; at += views[k++].basis.size)
      views[k].basis.functions.project(gradient, at, atSites[this.others[k]], 0, 1);
    focus.curves.forEach((curve, depth) => {
      const solver = state.solvers[curve];
      gradients[depth] = atLeast(gradients[depth], solver.basis.size).fill(0);
      solver.basis.functions.project(gradients[depth], 0, atSites[curve], 0, 1);
      solver.prepare?.(gradients[depth], 0);
    });
    focus.whiten(gradients, 0, innovations, 0);
    addScaled(gradient, dense, innovations, 0, Math.sqrt(state.noise), length);
    addProducts(gradient, 0, whitened, dense, innovations, 0, length, -1);
    for (let i = 0; i < dense; i++) gradient[i] *= scales[i];
    solveLower(this.factor, dense, gradient, size);
  }
}
