import { fail } from "../../../ir/diagnostics.ts";
import { LIMITS } from "../../../ir/limits.ts";
import type { Expansion } from "../../../ir/posterior.ts";
import type { BasisStructure, Hyperparameters, KernelStructure } from "../../../ir/prior.ts";
import { PivotedCholesky } from "../../../math/pivoted-cholesky.ts";
import { extent, mean } from "../../../math/statistics.ts";
import { Tridiagonal } from "../../../math/tridiagonal.ts";
import { LogProduct } from "../../../math/log-product.ts";
import { addScaled, copy, dot } from "../../../math/vectors.ts";
import { Basis } from "../../statistics/basis.ts";
import { ofColumns } from "../../statistics/functions.ts";
import { middleWeights, pointsOf } from "../../statistics/sites.ts";
import type { System } from "../../statistics/system.ts";
import { featuresAt } from "./features.ts";
import { type DenseView, MOST_OMITTED, plainView, type Solver, type SolverMaker } from "../solver.ts";

/** Columns that can be added to until they leave out little enough. */
interface Series {
  columns: Float64Array[];
  omitted: number;
  extend(tolerance: number): void;
  expansion(): Expansion;
  gram?(rank: number): Float64Array;
}

/** A basis or kernel prior, cut to the rank that the data can see, and solved in tridiagonal form. */
class LowRankSolver implements Solver {
  readonly isLowRank = true;
  readonly unpenalised = 0;
  readonly storage = { expansion: () => this.series.expansion() };
  basis!: Basis;
  coefficientCount = -1;
  innovationCount = 0;
  factorSize = 0;
  omitted = 0;
  private reduced?: Tridiagonal;
  private view!: DenseView;
  private errors: number[] = [];

  constructor(
    private readonly system: System,
    private readonly curve: number,
    readonly shape: readonly number[],
    private readonly series: Series,
    tolerance: number,
  ) {
    series.extend(Infinity);
    this.sharpen(Math.min(tolerance, MOST_OMITTED * series.omitted));
  }

  sharpen(tolerance: number): boolean {
    this.series.extend(tolerance);
    const { columns, omitted, gram } = this.series;
    this.omitted = omitted;
    const rank = columns.length;
    if (rank === this.coefficientCount) return false;
    const basis = (this.basis = new Basis(
      this.system,
      this.curve,
      ofColumns([...columns]),
      gram && (() => gram(rank)),
    ));
    if (!basis.means.every(Number.isFinite)) refuseInvalid(this.system, this.curve);
    this.coefficientCount = this.innovationCount = rank;
    this.factorSize = 2 * rank + 1;
    this.reduced = undefined;
    this.errors = [];
    this.view = plainView(basis);
    return true;
  }

  private get tridiagonal(): Tridiagonal {
    return (this.reduced ??= new Tridiagonal(this.basis.productsWith(this.basis), this.basis.size));
  }

  interpolationError(input: number): number {
    const { sites, weights } = this.system.sums[this.curve];
    if (!sites.middleOf || input in this.errors) return this.errors[input] ?? 0;
    const problem = this.system.curves[this.curve];
    const structure = problem.structure as BasisStructure | KernelStructure;
    const [hyper, expansion] = [problem.nameShape(this.shape), this.series.expansion()];
    const middle = middleWeights(sites.width, input);
    let error = 0;
    for (let first = 0; first < sites.count; first += sites.width) {
      const missed = featuresAt(structure, hyper, expansion, sites.middleOf(first / sites.width, input));
      this.series.columns.forEach((column, i) => (missed[i] -= dot(column, first, middle, 0, sites.width)));
      const weight = weights.subarray(first, first + sites.width).reduce((a, b) => a + b);
      // Across a cell, the mean square of a Chebyshev error is half its peak.
      error += (weight * dot(missed, 0, missed, 0, missed.length)) / 2;
    }
    return (this.errors[input] = error);
  }

  prepare(products: Float64Array, start: number): void {
    this.tridiagonal.rotate(products, start);
  }

  /** L D Lᵀ of I + cT, kept as √(c / D) and then L's subdiagonal. */
  factor(amplitudes: Float64Array, noise: number, factor: Float64Array): number {
    const { diagonal, offDiagonal, size } = this.tridiagonal;
    const ratio = amplitudes[0] / noise;
    // A basis that is cut short could mimic finer detail with an amplitude so vast that rounding decides the fit.
    const penalty = size >= LIMITS.rank ? (1e-13 * ratio * diagonal[0]) ** 2 : 0;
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
    this.tridiagonal.rotateBack(coefficients, 0);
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
    this.tridiagonal.rotate(innovations, start);
    for (let i = 0, at = start; i < size; i++, at++) {
      const next = i + 1 < size ? factor[size + i + 1] * innovations[at + 1] : 0;
      innovations[at] = factor[i] > 0 ? (innovations[at] + next) / factor[i] : normal();
    }
  }

  dense(): DenseView {
    return this.view;
  }
}

function refuseInvalid(system: System, curve: number): never {
  const { label } = system.curves[curve];
  fail(
    "prior",
    `The prior of ${label} is not a valid covariance on these data.`,
    undefined,
    "Test it with checkPrior.",
  );
}

/** Beyond the data a kernel's mean moves with the square root of the variance left out, so no one direction may have more than this share of it. */
const KERNEL_MARGIN = 0.01;

export function kernelSolvers(system: System, curve: number, kernel: KernelStructure): SolverMaker {
  const { sites, weights } = system.sums[curve];
  const points = pointsOf(sites);
  const atSites = (value: (site: number) => number) => {
    const values = new Float64Array(sites.count);
    for (let site = 0; site < sites.count; site++) values[site] = value(site);
    return values;
  };
  return (shape, tolerance) => {
    const hyper = system.curves[curve].nameShape(shape);
    const variances = atSites((site) => kernel.covariance(points[site], points[site], hyper));
    if (!variances.every((value) => value >= 0) || !variances.some(Boolean)) refuseInvalid(system, curve);
    const [, largest] = extent(variances);
    const factor = new PivotedCholesky(variances, weights, (pivot) =>
      atSites((site) => kernel.covariance(points[pivot], points[site], hyper)),
    );
    const series: Series = {
      columns: factor.columns,
      omitted: 0,
      extend(within) {
        factor.extend(KERNEL_MARGIN * within, LIMITS.rank, "largestOmitted");
        // The factor works in `variances`, and only an indefinite kernel leaves them well below zero.
        if (extent(variances)[0] < -1e-3 * largest) refuseInvalid(system, curve);
        series.omitted = factor.omitted;
      },
      expansion: () => ({
        rank: factor.pivots.length,
        pivots: factor.pivots.map((pivot) => Array.from(points[pivot])),
        triangle: factor.triangle(),
      }),
    };
    return new LowRankSolver(system, curve, shape, series, tolerance);
  };
}

/** The size of an endless series's later functions is judged from this many of its first. */
const MEASURED_FUNCTIONS = 32;

export function basisSolvers(system: System, curve: number, structure: BasisStructure): SolverMaker {
  const { sites, weights } = system.sums[curve];
  const points = pointsOf(sites);
  const functions: Float64Array[] = [];
  const functionAt = (index: number) =>
    (functions[index] ??= Float64Array.from(points, (x) => structure.evaluate(x, index)));
  const endless = structure.size === Infinity;
  const size = endless ? 2 * LIMITS.rank : structure.size;
  const norms = Array.from({ length: endless ? MEASURED_FUNCTIONS : size }, (_, index) =>
    functionAt(index).reduce((total, value, site) => total + weights[site] * value * value, 0),
  );
  const usualNorm = mean(norms);

  // The functions are the same at every shape, so their products are worked out once.
  const products: Float64Array[] = [];
  const productsOf = (index: number) => {
    const weighted = system.carry(curve, functionAt(index), curve, new Float64Array(sites.count));
    return new Float64Array(index + 1).map((_, other) => dot(weighted, 0, functionAt(other), 0, sites.count));
  };

  const seriesAt = (hyper: Hyperparameters): Series => {
    // A function that misses the rows still counts at the usual size, since it matters between them.
    const tails = new Float64Array(size + 1);
    for (let i = size - 1; i >= 0; i--) {
      tails[i] = tails[i + 1] + structure.variance(i, hyper) * Math.max(norms[i] ?? 0, usualNorm);
    }
    if (!(tails[0] >= 0)) refuseInvalid(system, curve);
    const series: Series = {
      columns: [],
      omitted: 0,
      extend(tolerance) {
        const { columns } = series;
        while (tails[columns.length] > tolerance && columns.length < Math.min(size, LIMITS.rank)) {
          const sd = Math.sqrt(structure.variance(columns.length, hyper));
          const column = new Float64Array(sites.count);
          addScaled(column, 0, functionAt(columns.length), 0, sd, sites.count);
          columns.push(column);
        }
        series.omitted = tails[columns.length];
      },
      gram(rank) {
        const gram = new Float64Array(rank * rank);
        const sds = new Float64Array(rank).map((_, i) => Math.sqrt(structure.variance(i, hyper)));
        for (let i = 0; i < rank; i++) {
          const row = (products[i] ??= productsOf(i));
          for (let j = 0; j <= i; j++) gram[i * rank + j] = gram[j * rank + i] = sds[i] * sds[j] * row[j];
        }
        return gram;
      },
      expansion: () => ({ rank: series.columns.length, pivots: [], triangle: new Float64Array(0) }),
    };
    return series;
  };
  return (shape, tolerance) =>
    new LowRankSolver(system, curve, shape, seriesAt(system.curves[curve].nameShape(shape)), tolerance);
}
