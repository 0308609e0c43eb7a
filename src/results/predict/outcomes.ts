// From a row's linear predictor to its expected response and the quantiles of a new observation.
import type { Frame } from "../../compile/design/frame.ts";
import { gaussian } from "../../families/index.ts";
import { predictedParameters } from "../../ir/design.ts";
import { scoresOf } from "../../ir/family.ts";
import { normalQuantile, studentQuantile } from "../../math/special.ts";
import { mean, variance } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { Combination } from "../combination.ts";
import { estimateFrom } from "../estimate.ts";
import { FamilyDraws } from "../family-draws.ts";
import type { Fault, Fitted } from "../fitted.ts";
import { type Scale, transformTo, undoing } from "../scales.ts";
import { predictiveMaker } from "./mixture.ts";
import { predictiveCdf, predictiveQuantile } from "./predictive.ts";

export const PREDICTED = ["mean", "sd", "lower", "upper", "new_lower", "new_upper"] as const;

export interface Wanted {
  level: number;
  scale?: Scale;
  intervals?: "moments" | "draws";
  quantiles: readonly number[];
}

/** Writes a row of the columns, given its trials or weight, or says why it cannot. */
type RowWriter = (row: number, size: number) => Fault | undefined;

interface Task extends Wanted {
  frame: Frame;
  /** The first four of `PREDICTED`. */
  expected: Float64Array[];
  /** A column for each of a new observation's quantiles, and for each ordered level's probability. */
  news: { probability: number; column: Float64Array }[];
  chances: Float64Array[];
  /** For each parameter that has a predictor, columns for its mean and its interval. */
  parameters: Float64Array[][];
}

/** A quantile, in sds, of a Student t whose degrees of freedom follow from how well σ² is known. */
function scoreOf(fitted: Fitted, noise: Float64Array, probability: number): number {
  if (fitted.residualDf) return studentQuantile(probability, fitted.residualDf);
  const df = Math.min(1e6, 4 + (2 * mean(noise) ** 2) / variance(noise));
  return studentQuantile(probability, df) * Math.sqrt((df - 2) / df);
}

function gaussianWriter(fitted: Fitted, { frame, expected, news, level, scale }: Task): RowWriter {
  const [means, sds, lowers, uppers] = expected;
  const [{ values: noise }] = fitted.record.posterior.parameters;
  const half = scoreOf(fitted, noise, (1 + level) / 2);
  const scores = news.map(({ probability }) => scoreOf(fitted, noise, probability));
  const meanNoise = mean(noise);
  const { covariances } = fitted;
  const combination = new Combination();
  const draws = new Float64Array(fitted.drawCount);
  const transform = transformTo(fitted, scale);
  const undo = scale === "original" ? undoing(fitted) : undefined;
  const hasLeftOut = frame.curves.some(({ isLeftOut }) => isLeftOut);
  return (row, weight) => {
    const fault = fitted.combine(frame, row, combination);
    if (fault) return fault;
    const spread = combination.variance(covariances);
    const centre = (means[row] = combination.mean);
    sds[row] = Math.sqrt(spread);
    lowers[row] = centre - half * sds[row];
    uppers[row] = centre + half * sds[row];
    const leftOut = hasLeftOut ? fitted.leftOutOf(frame, row) : undefined;
    const newSd = Math.sqrt(spread + (leftOut ? leftOut.groups + leftOut.errors : 0) + meanNoise / weight);
    for (let i = 0; i < news.length; i++) news[i].column[row] = centre + scores[i] * newSd;
    if (!undo) return undefined;
    transform!.apply(combination.writeDraws(draws, fitted.noise()), frame, row, weight);
    ({ mean: means[row], sd: sds[row], lower: lowers[row], upper: uppers[row] } = estimateFrom(draws, level));
    for (const { column } of news) column[row] = undo.value(column[row]);
    return undefined;
  };
}

/** Without the draws, a row's expected response is averaged over this many equally likely predictors. */
const STRATA = 24;

function familyWriter(
  fitted: Fitted,
  { frame, expected, news, chances, parameters, level, scale, intervals }: Task,
): RowWriter {
  const { family, record } = fitted;
  const values = new FamilyDraws(fitted);
  const predictiveOf = predictiveMaker(fitted, values);
  const transform = transformTo(fitted, scale);
  const undo = scale === "original" ? undoing(fitted) : undefined;
  // Strata of the predictor serve only where the mean depends on nothing else.
  const fromDraws = intervals !== "moments" || family.mean !== undefined || values.predicted.length > 0;
  const middles = indices(STRATA).map((i) => normalQuantile((i + 0.5) / STRATA));
  const strata = Float64Array.from(middles, (score) => score / Math.sqrt(variance(middles)));
  const half = normalQuantile((1 + level) / 2);
  const combination = new Combination();
  const { covariances } = fitted;
  const all = new Float64Array(fitted.drawCount);
  const scores = record.design.levels && scoresOf(record.design.levels);

  return (row, size) => {
    const fault = fitted.combine(frame, row, combination) ?? values.moveTo(frame, row);
    if (fault) return fault;
    const centre = combination.mean;
    const spread = combination.variance(covariances);
    const draws = fromDraws ? combination.writeDraws(all, fitted.noise()) : undefined;
    const predictive = predictiveOf(frame, row, size, { mean: centre, variance: spread, draws });
    const cdf = predictiveCdf(family, predictive);
    for (const { probability, column } of news) {
      const quantile = predictiveQuantile(family, predictive, cdf, probability);
      column[row] = undo?.value(quantile) ?? scores?.[quantile] ?? quantile;
    }
    chances.forEach((column, y) => (column[row] = cdf(y) - cdf(y - 1)));
    values.predicted.forEach((parameter, i) => {
      const own = estimateFrom(values.asNamed(parameter), level);
      [own.mean, own.lower, own.upper].forEach((value, column) => (parameters[i][column][row] = value));
    });

    const shown = (own: Float64Array) => (transform?.apply(own, frame, row, size), own);
    const atScores = (own: Float64Array) => shown(own.map((score) => centre + Math.sqrt(spread) * score));
    const byMoments = () => {
      const middle = atScores(strata);
      const [lower, upper] = atScores(Float64Array.of(-half, half));
      return { mean: mean(middle), sd: Math.sqrt(variance(middle)), lower, upper };
    };
    const estimate = draws ? estimateFrom(shown(draws), level) : byMoments();
    [estimate.mean, estimate.sd, estimate.lower, estimate.upper].forEach((value, i) => (expected[i][row] = value));
    return undefined;
  };
}

/** A prediction's columns for the rows of a frame, which hold NaN until a row is written. */
export function outcomesOf(fitted: Fitted, frame: Frame, wanted: Wanted) {
  const { design, posterior } = fitted.record;
  const { level, quantiles } = wanted;
  const predicted = predictedParameters(design).map((i) => fitted.family.parameters[i]);
  const names = [
    ...PREDICTED,
    ...quantiles.map((probability) => `q${probability}`),
    ...predicted.flatMap(({ name, root = name }) => [root, `${root}_lower`, `${root}_upper`]),
    ...(design.levels ?? []).map(({ label }) => `p[${label}]`),
  ];
  const columns = names.map(() => new Float64Array(frame.rows).fill(NaN));
  const rest = [...columns];
  const expected = rest.splice(0, PREDICTED.indexOf("new_lower"));
  const news = [(1 - level) / 2, (1 + level) / 2, ...quantiles].map((probability) => ({
    probability,
    column: rest.shift()!,
  }));
  const parameters = predicted.map(() => rest.splice(0, 3));
  // A constraint skews the posterior.
  const { intervals = design.curves.some(({ constrained }) => constrained) ? "draws" : "moments" } = wanted;
  const isNormal =
    fitted.family === gaussian && predicted.length === 0 && (intervals === "moments" || posterior.smoothing);
  const writer = isNormal ? gaussianWriter : familyWriter;
  return {
    columns: Object.fromEntries(names.map((name, i) => [name, columns[i]])),
    write: writer(fitted, { ...wanted, frame, expected, news, parameters, chances: rest }),
  };
}
