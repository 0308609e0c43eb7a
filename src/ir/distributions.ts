import { LOG_TWO_PI, logGamma, normalCdf } from "../math/special.ts";
import { printNumber } from "./print.ts";

interface Form {
  parameters: string[];
  /** Parameters that may be zero or negative. */
  signed?: string[];
  /** A typical value, where searches start. */
  typical(a: number, b: number): number;
  /** The log density of a positive quantity. */
  logDensity(a: number, b: number): (x: number) => number;
}

function halfT(df: number, scale: number): (x: number) => number {
  const constant = Math.LN2 + logGamma((df + 1) / 2) - logGamma(df / 2) - Math.log(Math.sqrt(df * Math.PI) * scale);
  return (x) => constant - ((df + 1) / 2) * Math.log(1 + (x / scale) ** 2 / df);
}

function positiveNormal(mean: number, sd: number): (x: number) => number {
  const constant = -LOG_TWO_PI / 2 - Math.log(sd * normalCdf(mean / sd));
  return (x) => constant - ((x - mean) / sd) ** 2 / 2;
}

function gamma(shape: number, rate: number): (x: number) => number {
  const constant = shape * Math.log(rate) - logGamma(shape);
  return (x) => constant + (shape - 1) * Math.log(x) - rate * x;
}

const forms = {
  normal: {
    parameters: ["mean", "sd"],
    signed: ["mean"],
    typical: (mean, sd) => (mean + Math.hypot(mean, 2 * sd)) / 2,
    logDensity: positiveNormal,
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
  half_normal: { parameters: ["sd"], typical: (sd) => sd, logDensity: (sd) => positiveNormal(0, sd) },
  half_t: { parameters: ["df", "scale"], typical: (_, scale) => scale, logDensity: halfT },
  half_cauchy: { parameters: ["scale"], typical: (scale) => scale, logDensity: (scale) => halfT(1, scale) },
  uniform: {
    parameters: ["a", "b"],
    signed: ["a"],
    typical: (a, b) => (a + b) / 2,
    logDensity: (a, b) => () => -Math.log(b - a),
  },
} satisfies Record<string, Form>;

export type DistributionName = keyof typeof forms;
export const DISTRIBUTIONS: Record<DistributionName, Form> = forms;

export interface Distribution {
  name: DistributionName;
  args: number[];
}

/** A distribution of the model language, with its arguments in the language's order. */
export function distribution(name: DistributionName, ...args: number[]): Distribution {
  return { name, args };
}

export function isDistributionName(name: string): name is DistributionName {
  return Object.hasOwn(DISTRIBUTIONS, name);
}

export function printDistribution({ name, args }: Distribution): string {
  return `${name}(${args.map((value) => printNumber(value)).join(", ")})`;
}
