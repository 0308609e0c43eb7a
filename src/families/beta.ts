import { distribution } from "../ir/distributions.ts";
import { defineFamily } from "../ir/family.ts";
import { LINKS } from "../ir/links.ts";
import { betaCdf, logGamma, logistic } from "../math/special.ts";
import { lastOf } from "../math/tabulated.ts";

const logGammaOfPrecision = lastOf(logGamma);

/** The first two derivatives of log Γ by central differences, to about ten digits and six. */
const digamma = (x: number) => (logGamma(1.00001 * x) - logGamma(0.99999 * x)) / (0.00002 * x);
const trigamma = (x: number) => (logGamma(1.001 * x) - 2 * logGamma(x) + logGamma(0.999 * x)) / (0.001 * x) ** 2;

function score(y: number, logit: number, precision: number): number {
  const mean = logistic(logit);
  const rest = logistic(-logit);
  return precision * mean * rest * (LINKS.logit.of(y) - digamma(mean * precision) + digamma(rest * precision));
}

function expectedInformation(logit: number, precision: number): number {
  const mean = logistic(logit);
  const rest = logistic(-logit);
  return (precision * mean * rest) ** 2 * (trigamma(mean * precision) + trigamma(rest * precision));
}

/** Its two shapes are mean × precision and (1 − mean) × precision. */
export const beta = defineFamily({
  name: "beta",
  link: "logit",
  discrete: false,
  support: { min: 0, max: 1 },
  parameters: [{ name: "precision", isSpread: true, default: () => distribution("lognormal", Math.log(20), 3) }],
  start: LINKS.logit.of,
  logKernel(y, logit, _size, values) {
    const odds = Math.exp(logit);
    const rest = values[0] / (1 + odds);
    return odds * rest * Math.log(y / (1 - y)) - logGamma(odds * rest) - logGamma(rest);
  },
  logConstant: (y, _size, values) => logGammaOfPrecision(values[0]) + (values[0] - 1) * Math.log(1 - y) - Math.log(y),
  score: (y, logit, _size, values) => score(y, logit, values[0]),
  information: (y, logit, _size, values) =>
    expectedInformation(logit, values[0]) + Math.tanh(logit / 2) * score(y, logit, values[0]),
  positiveInformation: (_y, logit, _size, values) => expectedInformation(logit, values[0]),
  variance: (logit, _size, values) => (logistic(logit) * logistic(-logit)) / (1 + values[0]),
  cdf: (y, logit, _size, values) => betaCdf(y, logistic(logit) * values[0], logistic(-logit) * values[0]),
});
