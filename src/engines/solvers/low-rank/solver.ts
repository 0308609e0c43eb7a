import { LIMITS } from "../../../ir/limits.ts";
import type { BasisStructure, KernelStructure } from "../../../ir/prior.ts";
import { eigensystemOf } from "../../../math/eigen.ts";
import { LogProduct } from "../../../math/log-product.ts";
import { extent, sum } from "../../../math/statistics.ts";
import type { TridiagonalForm } from "../../../math/tridiagonal.ts";
import { copy, dot } from "../../../math/vectors.ts";
import type { Basis } from "../../statistics/basis.ts";
import { middleWeights } from "../../statistics/layout/cubic.ts";
import type { System } from "../../statistics/system.ts";
import { type DenseView, MOST_OMITTED, plainView, type Solver, type SolverMaker } from "../solver.ts";
import { featuresOf } from "./features.ts";
import { refuseInvalid, type Series, type SeriesMaker } from "./series.ts";

/** A basis or kernel prior, cut to the rank that the data can see, and solved in tridiagonal form. */
class LowRankSolver implements Solver {
  readonly unpenalised = 0;
  readonly errorPower = 8;
  readonly storage = { expansions: () => this.series.expansions() };
  basis!: Basis;
  coefficientCount = -1;
  innovationCount = 0;
  factorSize = 0;
  omitted = 0;
  rank = 0;
  private ranks: number[] = [];
  private reduce!: () => TridiagonalForm;
  private reduced?: TridiagonalForm;
  private view?: DenseView;
  private diagonal?: Solver;
  private errors: number[] = [];

  constructor(
    private readonly system: System,
    private readonly curve: number,
    readonly shape: readonly number[],
    private readonly series: Series,
    tolerance: number,
    readonly eigenbasis?: Solver["eigenbasis"],
  ) {
    this.sharpen(Math.min(tolerance, MOST_OMITTED * series.extend(Infinity).omitted));
  }

  sharpen(tolerance: number): boolean {
    ({ omitted: this.omitted, ranks: this.ranks } = this.series.extend(tolerance));
    const size = sum(this.ranks);
    if (size === this.coefficientCount) return false;
    ({ basis: this.basis, reduce: this.reduce } = this.series.cut());
    if (!this.basis.means.every(Number.isFinite)) refuseInvalid(this.system, this.curve);
    [, this.rank] = extent(this.ranks);
    this.coefficientCount = this.innovationCount = size;
    this.factorSize = 2 * size + 1;
    this.reduced = this.view = this.diagonal = undefined;
    this.errors = [];
    return true;
  }

  get #tridiagonal(): TridiagonalForm {
    return (this.reduced ??= this.reduce());
  }

  interpolationError(input: number): number {
    const { sites, weights } = this.system.sums[this.curve];
    if (!sites.middleOf || input in this.errors) return this.errors[input] ?? 0;
    const problem = this.system.curves[this.curve];
    const structure = problem.structure as BasisStructure | KernelStructure;
    const hyper = problem.nameShape(this.shape);
    const featuresAt = featuresOf(structure, hyper, this.series.expansions()[0]);
    const middle = middleWeights(sites.width, input);
    let error = 0;
    for (let first = 0; first < sites.count; first += sites.width) {
      const missed = featuresAt(sites.middleOf(first / sites.width, input));
      this.basis.columns!.forEach((column, i) => (missed[i] -= dot(column, first, middle, 0, sites.width)));
      const weight = weights.subarray(first, first + sites.width).reduce((a, b) => a + b);
      // Across a cell, the mean square of a Chebyshev error is half its peak.
      error += (weight * dot(missed, 0, missed, 0, missed.length)) / 2;
    }
    return (this.errors[input] = error);
  }

  prepare(products: Float64Array, start: number): void {
    this.#tridiagonal.rotate(products, start);
  }

  /** L D Lᵀ of I + cT, kept as √(c / D) and then L's subdiagonal. */
  factor(amplitudes: Float64Array, noise: number, factor: Float64Array): number {
    const { diagonal, offDiagonal, size } = this.#tridiagonal;
    const ratio = amplitudes[0] / noise;
    // A basis that is cut short could mimic finer detail with an amplitude so vast that rounding decides the fit.
    const penalty = this.rank >= LIMITS.rank ? (1e-13 * ratio * diagonal[0]) ** 2 : 0;
    const determinant = new LogProduct();
    let inverse = 0;
    for (let i = 0; i < size; i++) {
      const coupling = ratio * offDiagonal[i];
      const multiplier = coupling * inverse;
      const pivot = 1 + ratio * diagonal[i] - multiplier * coupling;
      inverse = 1 / pivot;
      factor[i] = Math.sqrt(ratio * inverse);
      factor[size + i] = multiplier;
      determinant.multiply(pivot);
    }
    factor[2 * size] = 0;
    return penalty + determinant.value;
  }

  whiten(factor: Float64Array, products: Float64Array, start: number, whitened: Float64Array, to: number): void {
    const size = this.innovationCount;
    for (let i = 0, solved = 0; i < size; i++) {
      solved = products[start + i] - factor[size + i] * solved;
      whitened[to + i] = factor[i] * solved;
    }
  }

  colour(factor: Float64Array, innovations: Float64Array, start: number, coefficients: Float64Array): void {
    const size = this.innovationCount;
    for (let i = size - 1, solved = 0; i >= 0; i--) {
      solved = factor[i] * innovations[start + i] - factor[size + i + 1] * solved;
      coefficients[i] = solved;
    }
    this.#tridiagonal.rotateBack(coefficients, 0);
  }

  uncolour(
    factor: Float64Array,
    coefficients: Float64Array,
    innovations: Float64Array,
    start: number,
    normal: () => number,
  ): void {
    const size = this.innovationCount;
    copy(innovations, start, coefficients, 0, size);
    this.#tridiagonal.rotate(innovations, start);
    for (let i = 0, at = start; i < size; i++, at++) {
      const next = i + 1 < size ? factor[size + i + 1] * innovations[at + 1] : 0;
      innovations[at] = factor[i] > 0 ? (innovations[at] + next) / factor[i] : normal();
    }
  }

  labelsOfInnovations(): Int32Array {
    return Int32Array.from(this.ranks.flatMap((rank, label) => Array.from({ length: rank }, () => label)));
  }

  diagonalised(): Solver {
    return (this.diagonal ??= this.#diagonalise());
  }

  #diagonalise(): Solver {
    const { system, curve, basis, omitted, ranks, rank: size } = this;
    const { values, vectors } = eigensystemOf(this.#tridiagonal);
    const form = { size, diagonal: values, offDiagonal: new Float64Array(size), rotate() {}, rotateBack() {} };
    const series = {
      extend: () => ({ omitted, ranks }),
      cut: () => ({ basis: basis.combined(vectors), reduce: () => form }),
      expansions: this.storage.expansions,
    };
    return new LowRankSolver(system, curve, this.shape, series, Infinity, { values, vectors, of: this });
  }

  dense(): DenseView {
    return (this.view ??= plainView(this.system, this.basis));
  }
}

export function lowRankSolvers(system: System, curve: number, seriesAt: SeriesMaker): SolverMaker {
  return (shape, tolerance) =>
    new LowRankSolver(system, curve, shape, seriesAt(system.curves[curve].nameShape(shape)), tolerance);
}
