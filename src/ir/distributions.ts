import { LOG_TWO_PI, logGamma, normalCdf } from "../math/special.ts";
import { printNumber } from "./print.ts";
import { POSITIVE, type Range } from "./ranges.ts";

interface Form {
  parameters: string[];
  /** Parameters that may be zero or negative. */
  signed?: string[];
  /** A typical value, where searches start. */
  typical(a: number, b: number, range: Range): number;
  /** The log density of a quantity in a range. Only a normal and a beta suit any range but the positive numbers. */
  logDensity(a: number, b: number, range: Range): (x: number) => number;
}

function halfT(df: number, scale: number): (x: number) => number {
  const constant = Math.LN2 + logGamma((df + 1) / 2) - logGamma(df / 2) - Math.log(Math.sqrt(df * Math.PI) * scale);
  return (x) => constant - ((df + 1) / 2) * Math.log(1 + (x * x) / (scale * scale * df));
}

function truncatedNormal(mean: number, sd: number, { min, max }: Range): (x: number) => number {
  const constant = -LOG_TWO_PI / 2 - Math.log(sd * (normalCdf((mean - min) / sd) - normalCdf((mean - max) / sd)));
  return (x) => constant - ((x - mean) / sd) ** 2 / 2;
}

function gamma(shape: number, rate: number): (x: number) => number {
  const constant = shape * Math.log(rate) - logGamma(shape);
  return (x) => constant + (shape - 1) * Math.log(x) - rate * x;
}

/** A beta distribution is stretched over a range with two ends. */
const widthOf = (min: number, max: number) => (max < Infinity ? max - min : 1);

export type DistributionName =
  | "normal"
  | "inv_gamma"
  | "gamma"
  | "exponential"
  | "lognormal"
  | "half_normal"
  | "half_t"
  | "half_cauchy"
  | "beta"
  | "uniform";

export const DISTRIBUTIONS: Record<DistributionName, Form> = {
  normal: {
    parameters: ["mean", "sd"],
    signed: ["mean"],
    typical(mean, sd, { min, max }) {
      if (max < Infinity) return Math.min(max - (max - min) / 100, Math.max(min + (max - min) / 100, mean));
      return min === -Infinity ? mean : (mean + Math.hypot(mean, 2 * sd)) / 2;
    },
    logDensity: truncatedNormal,
  },
  inv_gamma: {
    parameters: ["shape", "scale"],
    typical: (shape, scale) => scale / shape,
    logDensity(shape, scale) {
      const constant = shape * Math.log(scale) - logGamma(shape);
      return (x) => constant - (shape + 1) * Math.log(x) - scale / x;
    },
  },
  gamma: { parameters: ["shape", "rate"], typical: (shape, rate) => shape / rate, logDensity: gamma },
  exponential: { parameters: ["rate"], typical: (rate) => 1 / rate, logDensity: (rate) => gamma(1, rate) },
  lognormal: {
    parameters: ["mu", "sigma"],
    signed: ["mu"],
    typical: (mu) => Math.exp(mu),
    logDensity(mu, sigma) {
      const constant = -LOG_TWO_PI / 2 - Math.log(sigma);
      return (x) => constant - Math.log(x) - ((Math.log(x) - mu) / sigma) ** 2 / 2;
    },
  },
  half_normal: { parameters: ["sd"], typical: (sd) => sd, logDensity: (sd, _, range) => truncatedNormal(0, sd, range) },
  half_t: { parameters: ["df", "scale"], typical: (_, scale) => scale, logDensity: halfT },
  half_cauchy: { parameters: ["scale"], typical: (scale) => scale, logDensity: (scale) => halfT(1, scale) },
  beta: {
    parameters: ["a", "b"],
    typical: (a, b, { min, max }) => min + (widthOf(min, max) * a) / (a + b),
    logDensity(a, b, { min, max }) {
      const width = widthOf(min, max);
      const constant = logGamma(a + b) - logGamma(a) - logGamma(b) - (a + b - 1) * Math.log(width);
      return (x) => constant + (a - 1) * Math.log(x - min) + (b - 1) * Math.log(min + width - x);
    },
  },
  uniform: {
    parameters: ["a", "b"],
    signed: ["a", "b"],
    typical: (a, b) => (a + b) / 2,
    logDensity: (a, b) => () => -Math.log(b - a),
  },
};

/** A prior on one number, as `distribution` makes it. */
export interface Distribution {
  name: DistributionName;
  args: number[];
}

/** A distribution of the model language, with its arguments in the language's order. */
export function distribution(name: DistributionName, ...args: number[]): Distribution {
  return { name, args };
}

/** Where a distribution's values lie, for a parameter in a range. */
export function supportOf({ name, args }: Distribution, range = POSITIVE): Range {
  if (name === "uniform") return { min: args[0], max: args[1] };
  return name === "beta" ? { min: range.min, max: range.min + widthOf(range.min, range.max) } : range;
}

export function typicalOf({ name, args }: Distribution, range = POSITIVE): number {
  return DISTRIBUTIONS[name].typical(args[0], args[1], range);
}

export function isDistributionName(name: string): name is DistributionName {
  return Object.hasOwn(DISTRIBUTIONS, name);
}

export function printDistribution({ name, args }: Distribution): string {
  return `${name}(${args.map((value) => printNumber(value)).join(", ")})`;
}
