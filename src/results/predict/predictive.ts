// The distribution of a new observation: the family's, mixed over the predictor and the family's own parameters.
import type { Family } from "../../ir/family.ts";
import { normalCdf } from "../../math/special.ts";
import { mean, quantileInPlace, select, sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { Fitted } from "../fitted.ts";

/** Values of the family's parameters, with weights that sum to one. */
export type Mixture = { values: number[]; weight: number }[];

/** The three-point Gauss–Hermite rule, as normal scores and weights. */
const HERMITE = [
  [-Math.sqrt(3), 1 / 6],
  [0, 2 / 3],
  [Math.sqrt(3), 1 / 6],
];
/** The second parameter is read from the draws whose first is within this many quantiles. */
const NEIGHBOURS = 0.03;

/** That rule in each parameter's normal scores, the second's given the first. */
export function mixtureOf({ family, record }: Fitted): Mixture {
  const [first, second] = family.parameters.map((_, i) => record.posterior.parameters[i].values);
  const over = (draws: Float64Array, rule = HERMITE) =>
    (draws.length > 1 ? rule : [[0, 1]]).map(([score, weight]) => ({ share: normalCdf(score), weight }));
  const quantile = (draws: Float64Array, share: number) => quantileInPlace(draws.slice(), share);
  if (!first) return [{ values: [], weight: 1 }];
  return over(first).flatMap(({ share, weight }) => {
    const value = quantile(first, share);
    if (!second) return { values: [value], weight };
    const [low, high] = [share - NEIGHBOURS, share + NEIGHBOURS].map((end) => quantile(first, end));
    const beside =
      second.length === first.length ? second.filter((_, i) => first[i] >= low && first[i] <= high) : second;
    const near = beside.length > 0 ? beside : second;
    return over(near, [
      [-1, 0.5],
      [1, 0.5],
    ]).map((inner) => ({ values: [value, quantile(near, inner.share)], weight: weight * inner.weight }));
  });
}

/** The predictor's normal scores are integrated out to here, which leaves under 10⁻⁵. */
const REACH = 4.5;
const MOST_STEPS = 2048;
/** A predictor whose sd is under this share of the noise's needs only the three-point rule. */
const NARROW = 0.3;
/** The probability that a run of nodes may misplace by being taken together. */
const TOLERANCE = 1e-7;

/** The predictor's sd in units of the noise's, where that is greatest. */
function sharpness(family: Family, values: number[], predictorAt: (score: number) => number, size: number): number {
  const toMean = family.link.inverse ?? ((predictor: number) => predictor);
  const ratios = [-2, -1, 0, 1, 2].map((score) => {
    const predictor = predictorAt(score);
    const expected = (family.size === "trials" ? size : 1) * toMean(predictor);
    const sd = (predictorAt(score + 1) - predictorAt(score - 1)) / 2;
    return sd * Math.sqrt(family.information(expected, predictor, size, values)) || 0;
  });
  return Math.max(...ratios, family.discrete ? (predictorAt(1) - predictorAt(-1)) / 2 : 0);
}

/**
 * The distribution function of a new observation, whose predictor has `predictorAt` as its quantile at each normal
 * score. The trapezium rule is exact to many digits once its step is as fine as the noise.
 */
export function predictiveCdf(
  family: Family,
  mixture: Mixture,
  predictorAt: (score: number) => number,
  size: number,
): (y: number) => number {
  const ratio = sharpness(family, mixture[0].values, predictorAt, size);
  const steps = Math.min(MOST_STEPS, Math.ceil(REACH * Math.max(1, ratio)));
  const rule =
    ratio < NARROW
      ? HERMITE
      : indices(2 * steps + 1)
          .map((i) => REACH * (i / steps - 1))
          .map((score) => [score, Math.exp(-(score ** 2) / 2)]);
  const predictors = rule.map(([score]) => predictorAt(score));
  const total = sum(rule.map(([, weight]) => weight));
  let reached = 0;
  const upTo = [0, ...rule.map(([, weight]) => (reached += weight / total))];
  const last = rule.length - 1;

  return (y) => {
    if (family.discrete && y < 0) return 0;
    const at = (node: number) =>
      mixture.reduce((cdf, { values, weight }) => cdf + weight * family.cdf(y, predictors[node], size, values), 0);
    // The distribution function falls with the predictor, so the values at two nodes bound those between.
    const between = (from: number, high: number, to: number, low: number): number => {
      const mass = upTo[to] - upTo[from + 1];
      if (!(mass * (high - low) > TOLERANCE)) return mass * mean([high, low]);
      const middle = (from + to) >> 1;
      const value = at(middle);
      return (
        between(from, high, middle, value) + value * (upTo[middle + 1] - upTo[middle]) + between(middle, value, to, low)
      );
    };
    const [high, low] = [at(0), at(last)];
    return high * upTo[1] + between(0, high, last, low) + low * (1 - upTo[last]);
  };
}

const SCORES = [0, 1, 2, 2.6, 3.2];

/** The quantile of some draws at any normal score. It is straight between a few that are read, and past the last. It reorders them. */
export function quantilesByScore(draws: Float64Array): (score: number) => number {
  // A quantile further out than this many draws from the end would be mostly chance.
  const scores = SCORES.filter((score) => score < 2 || normalCdf(-score) * draws.length >= 10);
  const last = draws.length - 1;
  const [below, above] = [-1, 1].map((sign) => {
    // Each selection leaves the draws beyond it together, so the next looks only among those.
    let [from, to] = [0, last];
    return scores.map((score) => {
      const rank = Math.round(last * normalCdf(sign * score));
      select(draws.subarray(from, to + 1), rank - from);
      [from, to] = sign < 0 ? [from, rank] : [rank, to];
      return draws[rank];
    });
  });
  return (score) => {
    const [values, size] = [score < 0 ? below : above, Math.abs(score)];
    const next = scores.findIndex((known) => known > size);
    const [from, to] = next < 0 ? [Math.max(0, scores.length - 3), scores.length - 1] : [next - 1, next];
    return values[from] + ((size - scores[from]) * (values[to] - values[from])) / (scores[to] - scores[from]);
  };
}
