import { distribution } from "../ir/distributions.ts";
import { defineFamily } from "../ir/family.ts";
import { betaCdf, logGamma, logOnePlus } from "../math/special.ts";
import { tabulated } from "../math/tabulated.ts";
import { poisson } from "./poisson.ts";

/** Past this shape, the terms of the density cancel to rounding error. */
const MOST_SHAPE = 1e11;

const logConstant = tabulated((y, shape) =>
  shape < MOST_SHAPE ? logGamma(y + shape) - logGamma(shape) - logGamma(y + 1) - y * Math.log(shape) : -Infinity,
);

/** The variance is mean + mean² / shape. */
export const negativeBinomial = defineFamily({
  ...poisson,
  name: "negative_binomial",
  parameters: [{ name: "shape", isSpread: true, default: () => distribution("lognormal", Math.log(10), 2.5) }],
  logKernel: (y, logMean, _size, values) => y * logMean - (y + values[0]) * logOnePlus(Math.exp(logMean) / values[0]),
  logConstant: (y, _size, values) => logConstant(y, values[0]),
  score: (y, logMean, _size, values) => (y - Math.exp(logMean)) / (1 + Math.exp(logMean) / values[0]),
  information: (y, logMean, _size, values) =>
    ((1 + y / values[0]) * Math.exp(logMean)) / (1 + Math.exp(logMean) / values[0]) ** 2,
  variance: (logMean, _size, values) => Math.exp(logMean) * (1 + Math.exp(logMean) / values[0]),
  cdf: (y, logMean, _size, values) => betaCdf(1 / (1 + Math.exp(logMean) / values[0]), values[0], y + 1),
});
