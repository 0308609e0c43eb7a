import type { JointNormal, Normal } from "../../ir/problem.ts";
import { solveLower } from "../../math/cholesky.ts";
import { type ConditionedColumns, orthonormalise, toConditioned, toWritten } from "../../math/regression.ts";
import { sum } from "../../math/statistics.ts";
import { addScaled, concatenate, dot, indices, transposed, vectorAt } from "../../math/vectors.ts";

/** A column that keeps less of its length than this, beside others, is determined by them. */
const DETERMINED = 1e-14;

export interface CoefficientPriors {
  joint: JointNormal;
  /** Each slope's own prior: the one written, or its margin under the default. */
  margins: Normal[];
}

const identity = (count: number) => indices(count).map((i) => new Float64Array(count).with(i, 1));

/** The sds of β, where U β is standard normal. `triangle` holds Uᵀ. */
function marginalSds(triangle: Float64Array, count: number): number[] {
  return identity(count).map((unit) => {
    solveLower(triangle, count, unit);
    return Math.sqrt(dot(unit, 0, unit, 0, count));
  });
}

/**
 * The prior on the conditioned coefficients θ, the intercept first. Slopes with none written get Zellner's g-prior: the
 * predictor's part along each orthonormal direction of their columns has sd `width`. It is the same prior for any
 * columns that span the same space, so it is weak in every direction that the data can see.
 */
export function jointPrior(
  columns: ConditionedColumns,
  written: readonly (Normal | undefined)[],
  width: number,
  intercept?: Normal & { atMeans: boolean },
): CoefficientPriors {
  const count = written.length;
  const { overlaps, aliased, sds, means } = columns;
  // Row j of each of these matrices gives βⱼ from θ, θⱼ from β, and the predictor's orthonormal coordinate j from θ.
  const slopes = identity(count);
  const thetas = identity(count);
  toWritten(slopes, overlaps);
  toConditioned(thetas, overlaps);
  const coordinates = indices(count).map((j) =>
    new Float64Array(count).map((_, k) => (aliased[j] ? 0 : columns.factor[k * columns.count + j])),
  );
  const combined = (vectors: Float64Array[], weights: Float64Array, scale = 1) => {
    const total = new Float64Array(count);
    weights.forEach((weight, i) => weight && addScaled(total, 0, vectors[i], 0, scale * weight, count));
    return total;
  };

  const defaults = indices(count).filter((j) => !written[j]);
  const byColumn = transposed(concatenate(coordinates.map((row) => combined(thetas, row))), count);
  const places = defaults.map((j) => vectorAt(byColumn, j, count));
  const directions = orthonormalise(places, DETERMINED);
  // The data say nothing of a column that the others determine, so it has a prior of its own.
  const alone = (j: number) => width / (sds[j] || Math.abs(means[j]) || 1);
  const triangle = new Float64Array(defaults.length ** 2);
  directions.forEach((direction, i) => {
    for (let k = i; k < defaults.length; k++)
      triangle[k * defaults.length + i] = direction
        ? dot(direction, 0, places[k], 0, count) / width
        : +(k === i) / alone(defaults[i]);
  });
  const defaultSds = marginalSds(triangle, defaults.length);

  const rows = indices(count).map((j) => {
    const own = written[j];
    const i = defaults.indexOf(j);
    const direction = directions[i];
    const { mean, sd } = own ?? { mean: 0, sd: 1 / triangle[i * (defaults.length + 1)] };
    const row = direction ? combined(coordinates, direction, 1 / width) : slopes[j].map((value) => value / sd);
    return { row: intercept ? Float64Array.of(0, ...row) : row, mean: mean / sd, sd };
  });
  if (intercept) {
    const { mean, sd, atMeans } = intercept;
    const fromMeans = combined(slopes, Float64Array.from(means.slice(0, count)), atMeans ? 0 : -1 / sd);
    rows.unshift({ row: Float64Array.of(1 / sd, ...fromMeans), mean: mean / sd, sd });
  }
  return {
    joint: {
      root: concatenate(rows.map(({ row }) => row)),
      means: Float64Array.from(rows, ({ mean }) => mean),
      // In β the root is triangular, and the map to θ has determinant 1.
      logDeterminant: -2 * sum(rows.map(({ sd }) => Math.log(sd))),
    },
    margins: written.map((own, j) => own ?? { mean: 0, sd: defaultSds[defaults.indexOf(j)] }),
  };
}
