// From a row's linear predictor to its expected response and the range of a new observation.
import { invertCdf, normalQuantile, studentQuantile } from "../../math/special.ts";
import { mean, quantileInPlace, variance } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { type Combination, Covariances } from "../combination.ts";
import type { Fitted } from "../fitted.ts";
import { estimateFrom } from "../estimate.ts";
import type { Transform, Undoing } from "../scales.ts";
import { mixtureOf, predictiveCdf, quantilesByScore } from "./predictive.ts";

export const PREDICTED = ["mean", "sd", "lower", "upper", "new_lower", "new_upper"] as const;

/** Writes one row of the `PREDICTED` columns. `size` is its trials or weight, and `leftOut` the variances that only a new observation has. */
export type RowWriter = (
  combination: Combination,
  size: number,
  row: number,
  leftOut: ReturnType<Fitted["leftOutOf"]>,
) => void;

export interface Wanted {
  columns: Float64Array[];
  level: number;
  fromDraws: boolean;
  transform?: Transform;
  undo?: Undoing;
}

/** Half an interval, in sds, for a Student t whose degrees of freedom follow from how well σ² is known. */
function halfWidth(noise: Float64Array, level: number): number {
  const df = Math.min(1e6, 4 + (2 * mean(noise) ** 2) / variance(noise));
  return studentQuantile((1 + level) / 2, df) * Math.sqrt((df - 2) / df);
}

export function gaussianWriter(fitted: Fitted, { columns, level, fromDraws, transform, undo }: Wanted): RowWriter {
  const [means, sds, lowers, uppers, newLowers, newUppers] = columns;
  const [{ values: noise }] = fitted.record.posterior.parameters;
  const half = fitted.residualDf ? studentQuantile((1 + level) / 2, fitted.residualDf) : halfWidth(noise, level);
  const [meanNoise, summarise, covariances] = [mean(noise), fitted.summariser(level), new Covariances()];
  const draws = new Float64Array(fitted.drawCount);
  return (combination, weight, row, { groups, errors }) => {
    const spread = combination.variance(covariances);
    const centre = (means[row] = combination.mean);
    sds[row] = Math.sqrt(spread);
    lowers[row] = centre - half * sds[row];
    uppers[row] = centre + half * sds[row];
    if (fromDraws)
      ({ lower: lowers[row], upper: uppers[row] } = summarise(combination.writeDraws(draws, fitted.noise())));
    const newHalf = half * Math.sqrt(spread + groups + errors + meanNoise / weight);
    newLowers[row] = centre - newHalf;
    newUppers[row] = centre + newHalf;
    if (!undo || !transform) return;
    combination.writeDraws(draws, fitted.noise());
    for (let draw = 0; draw < draws.length; draw++) draws[draw] = transform(draws[draw], draw, weight, errors);
    ({ mean: means[row], sd: sds[row], lower: lowers[row], upper: uppers[row] } = estimateFrom(draws, level));
    for (const ends of [newLowers, newUppers]) ends[row] = undo.value(ends[row]);
  };
}

/** Without the draws, a row's expected response is averaged over this many equally likely predictors. */
const STRATA = 24;

export function familyWriter(fitted: Fitted, { columns, level, fromDraws, transform }: Wanted): RowWriter {
  const { family } = fitted;
  const mixture = mixtureOf(fitted);
  const middles = indices(STRATA).map((i) => normalQuantile((i + 0.5) / STRATA));
  const scores = middles.map((score) => score / Math.sqrt(variance(middles)));
  const [draws, covariances] = [new Float64Array(fromDraws ? fitted.drawCount : STRATA), new Covariances()];
  const tails = [(1 - level) / 2, (1 + level) / 2];
  const half = normalQuantile(tails[1]);
  const toMean = family.link.inverse ?? ((predictor: number) => predictor);

  return (combination, size, row, { groups, errors }) => {
    const sd = Math.sqrt(combination.variance(covariances));
    if (fromDraws) combination.writeDraws(draws, fitted.noise());
    else draws.set(scores.map((score) => combination.mean + sd * score));
    const newSd = Math.sqrt(sd * sd + groups + errors);
    const predictorAt =
      fromDraws && groups + errors === 0
        ? quantilesByScore(draws)
        : (score: number) => combination.mean + newSd * score;
    const ends = tails.map((tail, i) =>
      fromDraws ? quantileInPlace(draws, tail) : combination.mean + (2 * i - 1) * half * sd,
    );
    const trials = family.size === "trials" ? size : 1;
    const shown = transform ? (predictor: number) => trials * toMean(predictor) : (predictor: number) => predictor;
    for (let i = 0; i < draws.length; i++) draws[i] = shown(draws[i]);

    const cdf = predictiveCdf(family, mixture, predictorAt, size);
    const news = tails.map((tail, i) => {
      const [centre, far] = [predictorAt(0), predictorAt((2 * i - 1) * half)].map(
        (predictor) => trials * toMean(predictor),
      );
      const noise = family.variance(predictorAt(0), size, mixture[0].values);
      const spread = Math.sqrt(noise + ((far - centre) / half) ** 2);
      const guess = centre + (2 * i - 1) * half * spread;
      if (!family.discrete) return invertCdf(cdf, tail, guess, spread / 4, 1e-4 * spread);
      // From whole ends a power of two apart, halving stays on whole numbers.
      return invertCdf(
        cdf,
        tail,
        Math.max(0, Math.round(guess)),
        2 ** Math.max(0, Math.floor(Math.log2(spread / 8))),
        Math.max(1, 1e-9 * centre),
      );
    });
    const expected = mean(draws);
    [expected, Math.sqrt(variance(draws, expected)), ...ends.map(shown), ...news].forEach(
      (value, column) => (columns[column][row] = value),
    );
  };
}
