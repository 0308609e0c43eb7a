// From a row's linear predictor to its expected response and the range of a new observation.
import type { Family } from "../ir/family.ts";
import { invertCdf, normalQuantile, studentQuantile } from "../math/special.ts";
import { mean, quantileInPlace, variance } from "../math/statistics.ts";
import { indices } from "../math/vectors.ts";
import { type Combination, Covariances } from "./combination.ts";
import type { Fitted } from "./fitted.ts";

export const PREDICTED = ["mean", "sd", "lower", "upper", "new_lower", "new_upper"] as const;

/** Writes one row of the `PREDICTED` columns. `size` is its trials or weight. */
export type RowWriter = (combination: Combination, size: number, row: number) => void;

export interface Request {
  columns: Float64Array[];
  level: number;
  fromDraws: boolean;
  transform?: (predictor: number) => number;
}

/** Half an interval, in sds, for a Student t whose degrees of freedom follow from how well σ² is known. */
function halfWidth(noise: Float64Array, level: number): number {
  const df = Math.min(1e6, 4 + (2 * mean(noise) ** 2) / variance(noise));
  return studentQuantile((1 + level) / 2, df) * Math.sqrt((df - 2) / df);
}

export function gaussianWriter(fitted: Fitted, { columns, level, fromDraws }: Request): RowWriter {
  const [means, sds, lowers, uppers, newLowers, newUppers] = columns;
  const [{ values: noise }] = fitted.record.posterior.parameters;
  const half = fitted.residualDf ? studentQuantile((1 + level) / 2, fitted.residualDf) : halfWidth(noise, level);
  const [meanNoise, summarise, covariances] = [mean(noise), fitted.summariser(level), new Covariances()];
  const draws = new Float64Array(fitted.drawCount);
  return (combination, weight, row) => {
    const spread = combination.variance(covariances);
    const centre = (means[row] = combination.mean);
    sds[row] = Math.sqrt(spread);
    lowers[row] = centre - half * sds[row];
    uppers[row] = centre + half * sds[row];
    if (fromDraws)
      ({ lower: lowers[row], upper: uppers[row] } = summarise(combination.writeDraws(draws, fitted.noise())));
    const newHalf = half * Math.sqrt(spread + meanNoise / weight);
    newLowers[row] = centre - newHalf;
    newUppers[row] = centre + newHalf;
  };
}

/** A new observation's distribution is the family's, mixed over this many equally likely predictors. */
const STRATA = 24;

/** Equally likely scores of a normal predictor, each with values of the family's parameters. */
interface Strata {
  scores: number[];
  values: number[][];
}

export function strataOf(fitted: Fitted): Strata {
  const middles = indices(STRATA).map((i) => (i + 0.5) / STRATA);
  const scores = middles.map(normalQuantile);
  // Draws that span the first parameter's range, in an order that does not follow the predictor's.
  const first = fitted.family.parameters.length > 0 ? fitted.record.posterior.parameters[0].values : Float64Array.of(0);
  const sorted = first.toSorted();
  const drawFor = (i: number) =>
    first.length > 1
      ? first.indexOf(sorted[Math.floor(middles[(7 * i) % STRATA] * first.length)])
      : Math.floor(middles[i] * fitted.drawCount);
  return {
    scores: scores.map((score) => score / Math.sqrt(variance(scores))),
    values: middles.map((_, i) => fitted.familyParameters(drawFor(i))),
  };
}

/** The distribution function of a new observation whose predictor has this mean and sd. */
export function predictiveCdf(
  family: Family,
  { scores, values }: Strata,
  centre: number,
  sd: number,
  size: number,
): (y: number) => number {
  return (y) =>
    family.discrete && y < 0 ? 0 : mean(scores.map((score, i) => family.cdf(y, centre + sd * score, size, values[i])));
}

export function familyWriter(fitted: Fitted, { columns, level, fromDraws, transform }: Request): RowWriter {
  const { family } = fitted;
  const strata = strataOf(fitted);
  const { scores, values } = strata;
  const [draws, covariances] = [new Float64Array(fromDraws ? fitted.drawCount : STRATA), new Covariances()];
  const tails = [(1 - level) / 2, (1 + level) / 2];
  const half = normalQuantile(tails[1]);
  const toMean = fitted.toResponse() ?? ((predictor: number) => predictor);

  return (combination, size, row) => {
    const sd = Math.sqrt(combination.variance(covariances));
    if (fromDraws) combination.writeDraws(draws, fitted.noise());
    else draws.set(scores.map((score) => combination.mean + sd * score));
    const ends = tails.map((tail, i) =>
      fromDraws ? quantileInPlace(draws, tail) : combination.mean + (2 * i - 1) * half * sd,
    );
    const trials = family.size === "trials" ? size : 1;
    const shown = transform ? (predictor: number) => trials * transform(predictor) : (predictor: number) => predictor;
    for (let i = 0; i < draws.length; i++) draws[i] = shown(draws[i]);

    const centre = trials * toMean(combination.mean);
    const spread = Math.sqrt(
      family.variance(combination.mean, size, values[0]) + (trials * toMean(combination.mean + sd) - centre) ** 2,
    );
    const cdf = predictiveCdf(family, strata, combination.mean, sd, size);
    const news = tails.map((tail, i) => {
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
