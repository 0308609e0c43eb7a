import type { Frame } from "../../compile/design/frame.ts";
import type { Work } from "../../engines/work.ts";
import { Combination } from "../combination.ts";
import { FamilyDraws } from "../family-draws.ts";
import type { Fitted } from "../fitted.ts";
import { sigmaPoints } from "../predict/mixture.ts";
import { type HeldOut, heldOut } from "./pareto.ts";

/** From this many rows, one that the posterior hardly moves is scored from a few points, and not from the draws. */
export const MANY_ROWS = 5000;
/** A row is such if its log density spans less than this over those points. */
const SLIGHT = 1;
/** Rows × draws for the others. Past it, fewer draws are used, which many rows can afford since no one of them matters much. */
const MOST_WORK = 2e8;
const FEWEST_DRAWS = 400;
const ROWS_PER_YIELD = 2000;

/** 1/E[1/p] by the three-point Gauss–Hermite rule in the predictor, and sigma points in the family's parameters. */
function byQuadrature({ family }: Fitted, parameters: FamilyDraws) {
  const points = sigmaPoints(parameters, () => 0);
  return (y: number, size: number, mean: number, variance: number): HeldOut | undefined => {
    let least = Infinity;
    let most = -Infinity;
    let total = 0;
    let first = NaN;
    for (const { values, weight } of points) {
      const constant = family.logConstant(y, size, values);
      for (let node = -1; node <= 1; node++) {
        const logDensity = family.logKernel(y, mean + node * Math.sqrt(3 * variance), size, values) + constant;
        if (Number.isNaN(first)) first = logDensity;
        least = Math.min(least, logDensity);
        most = Math.max(most, logDensity);
        total += weight * (node === 0 ? 2 / 3 : 1 / 6) * Math.exp(first - logDensity);
      }
    }
    return most - least < SLIGHT ? { logDensity: first - Math.log(total), k: 0 } : undefined;
  };
}

/** Each row's held-out density, by importance sampling from the fit's own draws. */
export function* heldOutFromDraws(
  fitted: Fitted,
  frame: Frame,
  response: Float64Array,
  sizes: Float64Array | undefined,
): Work<HeldOut[]> {
  const { family, covariances } = fitted;
  const combination = new Combination();
  const parameters = new FamilyDraws(fitted);
  const results = [] as HeldOut[];
  const left = [] as number[];
  // Those points leave out how the parameters move with the predictor, as an ordered response's cuts do.
  const isPlain = parameters.predicted.length === 0 && !family.cuts && !family.mean;
  const quickly = frame.rows >= MANY_ROWS && isPlain ? byQuadrature(fitted, parameters) : undefined;
  for (let row = 0; row < frame.rows; row++) {
    if (quickly) fitted.combine(frame, row, combination);
    const found = quickly?.(response[row], sizes?.[row] ?? 1, combination.mean, combination.variance(covariances));
    results.push(found!);
    if (!found) left.push(row);
    if (row % ROWS_PER_YIELD === 0) yield;
  }
  const draws = new Float64Array(
    Math.min(fitted.drawCount, Math.max(FEWEST_DRAWS, Math.floor(MOST_WORK / left.length))),
  );
  for (const row of left) {
    fitted.combine(frame, row, combination);
    combination.writeDraws(draws, fitted.noise());
    parameters.moveTo(frame, row);
    const y = response[row];
    const size = sizes?.[row] ?? 1;
    const shared = family.parameters.length === 0 ? family.logConstant(y, size, []) : undefined;
    for (let draw = 0; draw < draws.length; draw++) {
      const values = parameters.at(draw);
      draws[draw] = family.logKernel(y, draws[draw], size, values) + (shared ?? family.logConstant(y, size, values));
    }
    yield void (results[row] = heldOut(draws));
  }
  return results;
}
