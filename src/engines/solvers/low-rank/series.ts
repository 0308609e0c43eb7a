// A basis or kernel prior as functions that can be added to until they leave out little enough.
import { fail } from "../../../ir/diagnostics.ts";
import { LIMITS } from "../../../ir/limits.ts";
import type { Expansion } from "../../../ir/posterior.ts";
import type { BasisStructure, Hyperparameters, KernelStructure, Point } from "../../../ir/prior.ts";
import { covariancesWith } from "../../../ir/structure.ts";
import { PivotedCholesky, type Span } from "../../../math/pivoted-cholesky.ts";
import { extent, mean, sum } from "../../../math/statistics.ts";
import { blockDiagonal, Tridiagonal, type TridiagonalForm } from "../../../math/tridiagonal.ts";
import { addColumnProducts, addScaled, dot, newVector } from "../../../math/vectors.ts";
import { Basis } from "../../statistics/basis.ts";
import { inRuns, ofColumns } from "../../statistics/functions.ts";
import { pointsOf } from "../../statistics/sites.ts";
import type { System } from "../../statistics/system.ts";

export interface Series {
  /** Returns the weighted variance that is still left out, and how many functions each label has, or the one curve. */
  extend(tolerance: number): { omitted: number; ranks: number[] };
  /** The functions so far, and the way to their cross-products in tridiagonal form. */
  cut(): { basis: Basis; reduce: () => TridiagonalForm };
  /** One for each of `ranks`. */
  expansions(): Expansion[];
}

export type SeriesMaker = (hyper: Hyperparameters) => Series;

/** Columns over one run of sites. */
interface PlainSeries {
  columns: Float64Array[];
  spans?: Span[];
  omitted: number;
  extend(tolerance: number): void;
  expansion(): Expansion;
  gram?(rank: number): Float64Array;
}

function overAllSites(system: System, curve: number, series: PlainSeries): Series {
  return {
    extend: (tolerance) => (series.extend(tolerance), { omitted: series.omitted, ranks: [series.columns.length] }),
    cut() {
      const { columns, spans, gram } = series;
      const rank = columns.length;
      const basis = new Basis(system, curve, ofColumns([...columns], spans), gram && (() => gram(rank)));
      return { basis, reduce: () => new Tridiagonal(basis.productsWith(basis), rank) };
    },
    expansions: () => [series.expansion()],
  };
}

export function refuseInvalid(system: System, curve: number): never {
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

function pivoted(
  kernel: KernelStructure,
  hyper: Hyperparameters,
  points: readonly Point[],
  weights: Float64Array,
  refuse: () => never,
): PlainSeries {
  const variances = newVector(points.length);
  for (let site = 0; site < points.length; site++)
    variances[site] = kernel.covariance(points[site], points[site], hyper);
  const [least, largest] = extent(variances);
  if (!(least >= 0 && sum(variances) >= 0)) refuse();
  const withSites = covariancesWith(kernel, points, hyper);
  const factor = new PivotedCholesky(variances, weights, (pivot) => {
    const column = newVector(points.length);
    withSites(points[pivot], column);
    return column;
  });
  const series: PlainSeries = {
    columns: factor.columns,
    spans: factor.spans,
    omitted: 0,
    extend(within) {
      factor.extend(KERNEL_MARGIN * within, LIMITS.rank, "largestOmitted");
      // The factor works in `variances`, and only an indefinite kernel leaves them well below zero.
      if (extent(variances)[0] < -1e-3 * largest) refuse();
      series.omitted = factor.omitted;
    },
    expansion: () => ({
      rank: factor.pivots.length,
      pivots: factor.pivots.map((pivot) => Array.from(points[pivot])),
      triangle: factor.triangle(),
    }),
  };
  return series;
}

export function kernelSeries(system: System, curve: number, kernel: KernelStructure): SeriesMaker {
  const { sites, weights } = system.sums[curve];
  const points = pointsOf(sites);
  const refuse = () => refuseInvalid(system, curve);
  return (hyper) => {
    if (!points.some((point) => kernel.covariance(point, point, hyper))) refuse();
    return overAllSites(system, curve, pivoted(kernel, hyper, points, weights, refuse));
  };
}

/** A series for each label, on its own sites, so none has more functions than those. The tolerance is each one's. */
export function seriesWithin(system: System, curve: number, kernel: KernelStructure): SeriesMaker {
  const { sites, weights } = system.sums[curve];
  const starts = sites.labels!.starts!;
  const points = pointsOf(sites);
  const refuse = () => refuseInvalid(system, curve);
  const runs = starts
    .slice(1)
    .map((end, i) => ({ points: points.slice(starts[i], end), weights: weights.subarray(starts[i], end) }));
  const reduce = (columns: readonly Float64Array[], run: number) => {
    const { length } = columns;
    const gram = new Float64Array(length * length);
    columns.forEach((column, i) => {
      const weighted = column.map((value, site) => value * runs[run].weights[site]);
      addColumnProducts(gram, i * length, columns, weighted, 0);
    });
    return new Tridiagonal(gram, length);
  };
  return (hyper) => {
    const parts = runs.map((run) => pivoted(kernel, hyper, run.points, run.weights, refuse));
    return {
      extend(tolerance) {
        for (const part of parts) part.extend(tolerance);
        return {
          omitted: sum(parts.map(({ omitted }) => omitted)) / parts.length,
          ranks: parts.map(({ columns }) => columns.length),
        };
      },
      cut() {
        const columns = parts.map((part) => [...part.columns]);
        return {
          basis: new Basis(system, curve, inRuns(columns, starts)),
          reduce: () => blockDiagonal(columns.map(reduce)),
        };
      },
      expansions: () => parts.map((part) => part.expansion()),
    };
  };
}

/** The size of an endless series's later functions is judged from this many of its first. */
const MEASURED_FUNCTIONS = 32;

export function basisSeries(system: System, curve: number, structure: BasisStructure): SeriesMaker {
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

  return (hyper) => {
    // A function that misses the rows still counts at the usual size, since it matters between them.
    const tails = new Float64Array(size + 1);
    for (let i = size - 1; i >= 0; i--) {
      tails[i] = tails[i + 1] + structure.variance(i, hyper) * Math.max(norms[i] ?? 0, usualNorm);
    }
    if (!(tails[0] >= 0)) refuseInvalid(system, curve);
    const series: PlainSeries = {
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
    return overAllSites(system, curve, series);
  };
}
