import { cholesky, solveUpper } from "../../math/cholesky.ts";
import { LOG_TWO_PI } from "../../math/special.ts";
import { addProducts, addScaled, atLeast, copy, dot, indices } from "../../math/vectors.ts";
import type { DenseView, Solver } from "../solvers/solver.ts";
import type { Basis } from "../statistics/basis.ts";
import type { State } from "./state.ts";
import { onDifferentRows, type System } from "../statistics/system.ts";

/** Added to the diagonal, as a share of it, so that rounding cannot make collinear columns indefinite. */
const JITTER = 1e-13;

const EMPTY: Float64Array = new Float64Array(0);

/** The curve whose own solver takes it out of a block: the only one, or the largest of those with a value per site. */
function chooseFocus({ problem, sums }: System, members: readonly number[]): number {
  if (members.length === 1) return members[0];
  const large = members.filter((curve) => ["markov", "labels"].includes(problem.curves[curve].structure.kind));
  return large.toSorted((a, b) => sums[b].sites.count - sums[a].sites.count)[0] ?? -1;
}

/**
 * The linear coefficients and some curves as one conjugate Gaussian block, given all the other curves.
 *
 * The focus is integrated out by its own solver. What is left is a small dense system in the linear columns, the
 * other members' dense views and the response, whose one Cholesky factor gives the marginal likelihood and the draw.
 */
export class Block {
  readonly focus: number;
  readonly others: number[];

  /** The dense system's size, the response included. */
  private size = 0;
  private readonly outside: number[];
  private readonly prior: Float64Array;
  private readonly views: DenseView[] = [];
  private focusBasis?: Basis;
  private readonly columnsByBasis = new WeakMap<Basis, Float64Array>();
  /** Products of the dense columns with each other, and with the focus's basis. */
  private gram = EMPTY;
  private columns = EMPTY;
  private conditioned = false;
  private readonly responseProducts: Float64Array;

  private scales = EMPTY;
  private factor = EMPTY;
  private focusFactor = EMPTY;
  private whitened = EMPTY;
  private solution = EMPTY;
  private spare = EMPTY;

  /** What the factor was last computed for. */
  private readonly solvers: Solver[] = [];
  private readonly amplitudes: Float64Array;
  private noise = NaN;
  private logDeterminant = 0;
  private quadratic = 0;
  private logLikelihood = NaN;

  /** `priorWeight` near 0 makes the linear terms' prior flat. */
  constructor(
    private readonly system: System,
    readonly members: readonly number[],
    priorWeight = 1,
  ) {
    this.focus = chooseFocus(system, members);
    this.others = members.filter((curve) => curve !== this.focus);
    this.outside = indices(system.sums.length).filter((curve) => !members.includes(curve));
    this.prior = system.linear.quadraticForm().map((value) => priorWeight * value);
    this.responseProducts = new Float64Array(system.linear.count + 1);
    this.amplitudes = new Float64Array(members.length);
    this.subtractOutside([]);
  }

  /** Takes in the present values of the curves outside the block. */
  condition(state: State): void {
    if (this.outside.length === 0) return;
    this.subtractOutside(this.outside, state);
    this.conditioned = false;
  }

  /** The response less some curves: its products with the linear columns, and with itself. */
  private subtractOutside(curves: readonly number[], state?: State): void {
    const { count } = this.system.linear;
    const products = this.responseProducts;
    copy(products, 0, this.system.gram, count * (count + 1), count + 1);
    if (!state) return;
    for (const curve of curves) {
      const { basis } = state.solvers[curve];
      const coefficients = state.curves[curve];
      for (let i = 0; i < count; i++) products[i] -= dot(basis.linear, i * basis.size, coefficients, 0, basis.size);
      // ‖y − Σf‖² = ‖y‖² − Σ f·(2(y − the curves before f) − f)
      const rest = (this.spare = atLeast(this.spare, basis.size));
      copy(rest, 0, basis.linear, count * basis.size, basis.size);
      for (const other of curves) {
        if (other < curve) basis.subtractProducts(state.solvers[other].basis, state.curves[other], rest, 0);
      }
      for (let i = 0; i < basis.size; i++) rest[i] *= 2;
      basis.subtractProducts(basis, coefficients, rest, 0);
      products[count] -= dot(rest, 0, coefficients, 0, basis.size);
    }
  }

  /** Brings the cross-products up to date with the state's solvers, and says whether anything changed. */
  private assemble(state: State): boolean {
    let viewsChanged = this.size === 0;
    for (let i = 0; i < this.others.length; i++) {
      const view = state.solvers[this.others[i]].dense();
      viewsChanged ||= view !== this.views[i];
      this.views[i] = view;
    }
    const focus = this.focus >= 0 ? state.solvers[this.focus] : undefined;
    if (!viewsChanged && this.conditioned && focus?.basis === this.focusBasis) return false;
    if (viewsChanged) this.assembleGram();
    if (focus) this.assembleColumns(focus, viewsChanged);
    this.assembleResponse(state, focus);
    return (this.conditioned = true);
  }

  private assembleGram(): void {
    const { views, system } = this;
    const { count } = system.linear;
    const size = (this.size = views.reduce((total, { basis }) => total + basis.size, count + 1));
    const gram = (this.gram = atLeast(this.gram, size * size)).fill(0, 0, size * size);
    this.factor = atLeast(this.factor, size * size);
    this.scales = atLeast(this.scales, size);
    this.solution = atLeast(this.solution, size);
    for (let i = 0; i < count; i++) copy(gram, i * size, system.gram, i * (count + 1), i + 1);
    let row = count;
    for (const { basis } of views) {
      for (let i = 0; i < basis.size; i++) {
        for (let j = 0; j < count; j++) gram[(row + i) * size + j] = basis.linear[j * basis.size + i];
      }
      for (let k = 0, column = count; column <= row && k < views.length; column += views[k++].basis.size) {
        const other = views[k].basis;
        if (onDifferentRows(system.problem.curves[basis.curve], system.problem.curves[other.curve])) continue;
        const products = basis.productsWith(other);
        for (let i = 0; i < basis.size; i++)
          copy(gram, (row + i) * size + column, products, i * other.size, other.size);
      }
      row += basis.size;
    }
  }

  private assembleColumns(focus: Solver, viewsChanged: boolean): void {
    const { basis } = focus;
    const kept = this.columnsByBasis.get(basis);
    this.focusBasis = basis;
    this.columns = atLeast(kept ?? EMPTY, this.size * basis.size);
    if (kept && !viewsChanged) return;
    this.columnsByBasis.set(basis, this.columns);
    let end = this.system.linear.count * basis.size;
    this.columns.set(basis.linear.subarray(0, end));
    for (const view of this.views) {
      this.columns.set(view.basis.productsWith(basis), end);
      end += view.basis.size * basis.size;
    }
    this.columns.set(basis.linear.subarray(this.system.linear.count * basis.size), end);
    for (let i = 0; i < this.size; i++) focus.prepare(this.columns, i * basis.size);
  }

  private assembleResponse(state: State, focus: Solver | undefined): void {
    const { size, gram } = this;
    const { count } = this.system.linear;
    let at = (size - 1) * size;
    copy(gram, at, this.responseProducts, 0, count);
    at += count;
    for (const { basis } of this.views) {
      this.writeResponse(basis, state, gram, at);
      at += basis.size;
    }
    gram[at] = this.responseProducts[count];
    if (!focus || this.outside.length === 0) return;
    this.writeResponse(focus.basis, state, this.columns, (size - 1) * focus.basis.size);
    focus.prepare(this.columns, (size - 1) * focus.basis.size);
  }

  private writeResponse(basis: Basis, state: State, target: Float64Array, start: number): void {
    copy(target, start, basis.linear, this.system.linear.count * basis.size, basis.size);
    for (const curve of this.outside)
      basis.subtractProducts(state.solvers[curve].basis, state.curves[curve], target, start);
  }

  /** log p(y | hyperparameters, the curves outside). It also readies `draw`. */
  logMarginal(state: State): number {
    let changed = this.assemble(state) || state.noise !== this.noise;
    this.noise = state.noise;
    for (let i = 0; i < this.members.length; i++) {
      const curve = this.members[i];
      changed ||= state.solvers[curve] !== this.solvers[i] || state.amplitudes[curve] !== this.amplitudes[i];
      this.solvers[i] = state.solvers[curve];
      this.amplitudes[i] = state.amplitudes[curve];
    }
    if (!changed) return this.logLikelihood;

    const { system, size, factor } = this;
    this.logDeterminant = this.eliminateFocus(state);
    this.addPriors(state);
    this.logDeterminant += cholesky(factor, size - 1, size) - system.linear.logDeterminant;
    const last = (size - 1) * size;
    const rounding = (system.rows * system.noiseFloor) / state.noise;
    this.quadratic = Math.abs(factor[last + size - 1] - dot(factor, last, factor, last, size - 1)) + rounding;
    const constant = system.rows * (LOG_TWO_PI + Math.log(state.noise)) - system.logWeights;
    const value = -(constant + this.logDeterminant + this.quadratic) / 2;
    return (this.logLikelihood = Number.isFinite(value) ? value : -Infinity);
  }

  /** The terms of −2 `logMarginal` that depend on the amplitudes, and how many coefficients are not the focus's. */
  marginalTerms(state: State): { logDeterminant: number; quadratic: number; denseCount: number } {
    this.logMarginal(state);
    return { logDeterminant: this.logDeterminant, quadratic: this.quadratic, denseCount: this.size - 1 };
  }

  /** Leaves the Schur complement in `factor`. */
  private eliminateFocus(state: State): number {
    const { size, factor, gram } = this;
    let length = 0;
    let logDeterminant = 0;
    if (this.focus >= 0) {
      const solver = state.solvers[this.focus];
      length = solver.innovationCount;
      this.focusFactor = atLeast(this.focusFactor, solver.factorSize);
      this.whitened = atLeast(this.whitened, size * length);
      logDeterminant = solver.factor(state.amplitudes[this.focus], state.noise, this.focusFactor);
      for (let i = 0; i < size; i++) {
        solver.whiten(this.focusFactor, this.columns, i * solver.basis.size, this.whitened, i * length);
      }
    }
    const { whitened } = this;
    for (let i = 0; i < size; i++) {
      copy(factor, i * size, gram, i * size, i + 1);
      if (length > 0) addProducts(factor, i * size, whitened, i + 1, whitened, i * length, length, -1);
      if (i < size - 1) factor[i * size + i] += JITTER * gram[i * size + i];
    }
    return logDeterminant;
  }

  /** Turns `factor` into a posterior precision. A curve's weights are in units of their prior sd, which may be 0. */
  private addPriors(state: State): void {
    const { size, factor, scales, prior } = this;
    const { count } = this.system.linear;
    let at = 0;
    while (at < count) scales[at++] = 1;
    for (let k = 0; k < this.views.length; k++) {
      const { basis, absolute } = this.views[k];
      const sd = Math.sqrt(state.amplitudes[this.others[k]]);
      for (let i = 0; i < basis.size; i++) scales[at++] = i < absolute ? 1 : sd;
    }
    scales[at] = 1;
    for (let i = 0; i < size; i++) {
      const scale = scales[i] / state.noise;
      const row = i * size;
      for (let j = 0; j <= i; j++) factor[row + j] *= scale * scales[j];
      if (i < count) for (let j = 0; j <= i; j++) factor[row + j] += prior[i * (count + 1) + j];
      else if (i < size - 1) factor[row + i] += 1;
    }
    addScaled(factor, (size - 1) * size, prior, count * (count + 1), 1, count);
    factor[size * size - 1] += prior[prior.length - 1];
  }

  /** Sets the block's coefficients to a draw, or without `normal` to their mean. `normal` gives standard normals. */
  draw(state: State, normal?: () => number): void {
    this.logMarginal(state);
    const { size, factor, solution } = this;
    const { count } = this.system.linear;
    for (let i = 0; i < size - 1; i++) solution[i] = factor[(size - 1) * size + i] + (normal ? normal() : 0);
    solveUpper(factor, size - 1, solution, size);
    for (let i = count; i < size - 1; i++) solution[i] *= this.scales[i];
    copy(state.linear, 0, solution, 0, count);
    for (let k = 0, at = count; k < this.views.length; at += this.views[k++].basis.size) {
      const curve = this.others[k];
      this.views[k].expand(solution, at, state.roomFor(curve), Math.sqrt(state.amplitudes[curve]), normal);
    }
    if (this.focus >= 0) this.drawFocus(state, solution, normal);
  }

  /** The same for the one curve of a block, with the linear coefficients left as they are. */
  drawGivenLinear(state: State, normal?: () => number): void {
    this.logMarginal(state);
    this.drawFocus(state, state.linear, normal);
  }

  private drawFocus(state: State, solution: Float64Array, normal?: () => number): void {
    const { size } = this;
    const solver = state.solvers[this.focus];
    const length = solver.innovationCount;
    const innovations = (this.spare = atLeast(this.spare, length));
    const sd = Math.sqrt(state.noise);
    const response = (size - 1) * length;
    for (let i = 0; i < length; i++) innovations[i] = this.whitened[response + i] + (normal ? sd * normal() : 0);
    for (let i = 0; i < size - 1; i++) addScaled(innovations, 0, this.whitened, i * length, -solution[i], length);
    solver.colour(this.focusFactor, innovations, state.roomFor(this.focus));
  }

  /** The focus's variance at its sites given the rest of the block, if its solver has that. */
  focusVariances(state: State): Float64Array | undefined {
    this.logMarginal(state);
    return state.solvers[this.focus]?.variances?.(this.focusFactor).map((variance) => variance * state.noise);
  }
}
