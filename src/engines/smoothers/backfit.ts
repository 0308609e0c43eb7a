import { mean } from "../../math/statistics.ts";
import { dot } from "../../math/vectors.ts";
import type { Work } from "../work.ts";
import type { Smoother } from "./smoother.ts";

const TOLERANCE = 1e-11;
const MOST_SWEEPS = 3000;
const FEWEST_SWEEPS = 30;
/** Multiplications, which cap the sweeps on large data. */
const MOST_WORK = 1e10;

export function centred(column: Float64Array): Float64Array {
  const centre = mean(column);
  return column.map((value) => value - centre);
}

export function minus(a: Float64Array, b: Float64Array): Float64Array {
  const difference = new Float64Array(a.length);
  for (let row = 0; row < a.length; row++) difference[row] = a[row] - b[row];
  return difference;
}

export const squaredNorm = (column: Float64Array) => dot(column, 0, column, 0, column.length);

export interface Backfit {
  /** For each column, what the curves leave of it. */
  residuals: Float64Array[];
  /** For each curve and column, the column less the other curves. */
  partials: Float64Array[][];
  /** For each curve and column, the mean of the smoothed partial, which centring takes out. */
  levels: number[][];
  converged: boolean;
}

/**
 * Fits the curves alone to each column, by smoothing partial residuals in turn until nothing moves. With one curve that
 * is a single pass. `transposed` gives the transpose of the same linear map, for columns that are centred.
 */
export function* backfit(
  smoothers: readonly Smoother[],
  columns: readonly Float64Array[],
  transposed = false,
): Work<Backfit> {
  const several = smoothers.length > 1;
  const curves = smoothers.map(() => columns.map(({ length }) => new Float64Array(several ? length : 0)));
  const result: Backfit = { residuals: [...columns], partials: [], levels: [], converged: !several };
  const work = smoothers.reduce(
    (total, { work: own, ties }) => total + (own + 10 * ties.siteOfRow.length) * columns.length,
    0,
  );
  const sweeps = several ? Math.max(FEWEST_SWEEPS, Math.min(MOST_SWEEPS, MOST_WORK / work)) : 1;
  const sizes = several ? columns.map((column) => squaredNorm(column) || 1) : [];

  for (let sweep = 0; sweep < sweeps; sweep++) {
    let change = 0;
    for (const [j, smoother] of smoothers.entries()) {
      const partials = result.residuals.map((residual, i) =>
        several ? residual.map((value, row) => value + curves[j][i][row]) : residual,
      );
      const smoothed = transposed
        ? smoother.applyTransposed(several ? partials.map(centred) : partials)
        : smoother.apply(partials);
      result.partials[j] = partials;
      result.levels[j] = smoothed.map(mean);
      const fitted = several && !transposed ? smoothed.map(centred) : smoothed;
      if (several)
        change = Math.max(change, ...fitted.map((values, i) => squaredNorm(minus(values, curves[j][i])) / sizes[i]));
      curves[j] = fitted as (typeof curves)[number];
      result.residuals = partials.map((partial, i) => minus(partial, fitted[i]));
      yield;
    }
    result.converged = change < TOLERANCE ** 2;
    // A change far larger than the data means that the sweeps diverge.
    if (result.converged || change > 100) break;
  }
  if (several && !transposed) {
    const level = (i: number) => mean(result.levels.map((levels) => levels[i]));
    result.residuals = result.residuals.map((residual, i) => {
      const constant = level(i);
      return residual.map((value) => value - constant);
    });
  }
  return result;
}
