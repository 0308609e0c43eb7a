import type { Data } from "../../data/table.ts";
import { gaussian } from "../../families/index.ts";
import { fail } from "../../ir/diagnostics.ts";
import { type FamilyValues, scoresOf } from "../../ir/family.ts";
import { LIMITS } from "../../ir/limits.ts";
import { Random } from "../../math/random.ts";
import { indices } from "../../math/vectors.ts";
import { FamilyDraws } from "../family-draws.ts";
import type { Fitted } from "../fitted.ts";
import { PredictorSum } from "../predictor-sum.ts";
import { type Scale, transformTo, undoing } from "../scales.ts";
import { newRowsOf, type NewRowsOptions } from "./new-rows.ts";
import { predictiveQuantile } from "./predictive.ts";

/** The options of `predictDraws`. */
export interface DrawsOptions extends NewRowsOptions {
  /** Whether the draws are of a new observation, and not of its expected value. */
  new?: boolean;
  /** For the noise of new observations, if not the fit's own. */
  seed?: number;
  /** As for `predict`. */
  scale?: Scale;
}

export function predictDraws(all: Fitted, data: Data, options: DrawsOptions): Float64Array[] {
  const { frame, fitted, sizeOf } = newRowsOf(all, data, options);
  const { family, drawCount, record } = fitted;
  if (frame.rows * drawCount > LIMITS.numbers)
    fail("limit", "These rows have too many draws.", undefined, "Take fewer at a time.");
  const rows = indices(frame.rows);
  const predictors = new PredictorSum(fitted, [frame], rows);
  const parameters = new FamilyDraws(fitted);
  const transform = transformTo(fitted, options.scale);
  const undo = options.scale === "original" ? undoing(fitted) : undefined;
  const scores = record.design.levels && scoresOf(record.design.levels);
  const observed = (predictor: number, size: number, values: FamilyValues, { normal, uniform }: Random) => {
    if (family === gaussian) return predictor + Math.sqrt(values[0] / size) * normal();
    const predictive = { mixture: [{ values, weight: 1, shift: 0 }], predictorAt: () => predictor, size };
    return predictiveQuantile(
      family,
      predictive,
      (y) => (family.discrete && y < 0 ? 0 : family.cdf(y, predictor, size, values)),
      uniform(),
    );
  };
  return rows.map((row) => {
    const draws = new Float64Array(drawCount);
    const size = sizeOf(row);
    if (size === undefined || (fitted.combine(frame, row, predictors.row) ?? parameters.moveTo(frame, row)))
      return draws.fill(NaN);
    predictors.add(frame, row, 1, predictors.row.variance(fitted.covariances));
    predictors.flush(draws.fill(predictors.row.mean));
    if (!options.new) return transform?.apply(draws, frame, row, size) ? draws.fill(NaN) : draws;
    const { groups, errors } = fitted.leftOutOf(frame, row);
    // Different rows get independent noise, even from separate calls.
    const random = new Random(options.seed ?? record.seed, `new row ${row} ${predictors.row.mean}`);
    return draws.map((predictor, draw) => {
      const y = observed(predictor + Math.sqrt(groups + errors) * random.normal(), size, parameters.at(draw), random);
      return undo?.value(y) ?? scores?.[y] ?? y;
    });
  });
}
