// The distribution of a new observation: the family's, mixed over the predictor and the family's own parameters.
import { type Family, type FamilyValues, meanOf } from "../../ir/family.ts";
import { unbounding } from "../../ir/ranges.ts";
import { invertCdf, normalCdf, normalQuantile } from "../../math/special.ts";
import { mean, select, sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";

/** Values of the family's parameters, with weights that sum to one, and how far the predictor moves with each. */
export type Mixture = { values: FamilyValues; weight: number; shift: number }[];

/** All that a new observation depends on. */
export interface Predictive {
  mixture: Mixture;
  /** The predictor's quantile at a normal score, apart from the mixture's shifts. */
  predictorAt: (score: number) => number;
  /** The row's trials or weight. */
  size: number;
}

/** The three-point Gauss–Hermite rule, as normal scores and weights. */
export const HERMITE = [
  [-Math.sqrt(3), 1 / 6],
  [0, 2 / 3],
  [Math.sqrt(3), 1 / 6],
];

/** The predictor's normal scores are integrated out to here, which leaves under 10⁻⁵. */
const REACH = 4.5;
const MOST_STEPS = 2048;
/** A predictor whose sd is under this share of the noise's needs only the three-point rule. */
const NARROW = 0.3;
/** The probability that a run of nodes may misplace by being taken together. */
const TOLERANCE = 1e-7;

/** The predictor's sd in units of the noise's, where that is greatest. */
function sharpness(family: Family, { mixture: [{ values }], predictorAt, size }: Predictive): number {
  const information = family.positiveInformation ?? family.information;
  const ratios = [-2, -1, 0, 1, 2].map((score) => {
    const predictor = predictorAt(score);
    const sd = (predictorAt(score + 1) - predictorAt(score - 1)) / 2;
    const expected = family.cuts ? 0 : meanOf(family)(predictor, size, values);
    return sd * Math.sqrt(information(expected, predictor, size, values)) || 0;
  });
  return Math.max(...ratios, family.discrete ? (predictorAt(1) - predictorAt(-1)) / 2 : 0);
}

/** The trapezium rule over the predictor is exact to many digits once its step is as fine as the noise. */
export function predictiveCdf(family: Family, predictive: Predictive): (y: number) => number {
  const { mixture, predictorAt, size } = predictive;
  const ratio = sharpness(family, predictive);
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
      mixture.reduce(
        (cdf, { values, weight, shift }) => cdf + weight * family.cdf(y, predictors[node] + shift, size, values),
        0,
      );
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
    const high = at(0);
    const low = at(last);
    return high * upTo[1] + between(0, high, last, low) + low * (1 - upTo[last]);
  };
}

/** The least value at which the predictive `cdf` reaches a probability. */
export function predictiveQuantile(
  family: Family,
  { mixture: [{ values }], predictorAt, size }: Predictive,
  cdf: (y: number) => number,
  probability: number,
): number {
  if (family.cuts) return invertCdf(cdf, probability, 1, 1, 1);
  const { support } = family;
  const [centre, far] = [0, 1].map((score) => meanOf(family)(predictorAt(score), size, values));
  const spread = Math.sqrt(family.variance(predictorAt(0), size, values) + (far - centre) ** 2);
  const guess = centre + normalQuantile(probability) * spread;
  if (family.discrete) {
    // From whole ends a power of two apart, halving stays on whole numbers.
    const step = 2 ** Math.max(0, Math.floor(Math.log2(spread / 8)));
    return invertCdf(cdf, probability, Math.max(0, Math.round(guess)), step, Math.max(1, 1e-9 * centre));
  }
  if (!support) return invertCdf(cdf, probability, guess, spread / 4, 1e-4 * spread);
  if (cdf(support.min) >= probability) return support.min;
  // A quantile may lie orders of magnitude nearer an end than the mean does, so it is sought on a log or a logit.
  const map = unbounding(support);
  const at = map.coordinateOf(centre);
  const step = Math.min(1, spread / Math.exp(map.logSlope(at)));
  const found = invertCdf(
    (own) => cdf(map.valueAt(own)),
    probability,
    at + normalQuantile(probability) * step,
    step / 2,
    1e-4 * step,
  );
  return map.valueAt(found);
}

const SCORES = [0, 1, 2, 2.6, 3.2];

/** The quantile of some draws at any normal score. It is straight between a few that are read, and past the last. It reorders them. */
export function quantilesByScore(draws: Float64Array): (score: number) => number {
  // A quantile further out than this many draws from the end would be mostly chance.
  const scores = SCORES.filter((score) => score < 2 || normalCdf(-score) * draws.length >= 10);
  const last = draws.length - 1;
  const [below, above] = [-1, 1].map((sign) => {
    // Each selection leaves the draws beyond it together, so the next looks only among those.
    let from = 0;
    let to = last;
    return scores.map((score) => {
      const rank = Math.round(last * normalCdf(sign * score));
      select(draws.subarray(from, to + 1), rank - from);
      [from, to] = sign < 0 ? [from, rank] : [rank, to];
      return draws[rank];
    });
  });
  return (score) => {
    const values = score < 0 ? below : above;
    const size = Math.abs(score);
    const next = scores.findIndex((known) => known > size);
    const [from, to] = next < 0 ? [Math.max(0, scores.length - 3), scores.length - 1] : [next - 1, next];
    return values[from] + ((size - scores[from]) * (values[to] - values[from])) / (scores[to] - scores[from]);
  };
}
