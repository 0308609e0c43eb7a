import { distribution } from "../ir/distributions.ts";
import { defineFamily } from "../ir/family.ts";
import { POSITIVE } from "../ir/ranges.ts";
import { gammaCdf, logGamma } from "../math/special.ts";
import { lastOf } from "../math/tabulated.ts";

const normaliser = lastOf((shape) => shape * Math.log(shape) - logGamma(shape));

/** The variance is mean² / (shape × weight). */
export const gamma = defineFamily({
  name: "gamma",
  link: "log",
  discrete: false,
  support: POSITIVE,
  size: "weights",
  parameters: [{ name: "shape", isSpread: true, default: () => distribution("lognormal", Math.log(5), 3) }],
  refuses: (y) => (y > 0 ? undefined : y === 0 ? "above 0 (tweedie allows zeros)" : "above 0"),
  start: (y) => Math.log(y),
  logKernel: (y, logMean, weight, values) => -weight * values[0] * (logMean + y * Math.exp(-logMean)),
  logConstant: (y, weight, values) => normaliser(weight * values[0]) + (weight * values[0] - 1) * Math.log(y),
  score: (y, logMean, weight, values) => weight * values[0] * (y * Math.exp(-logMean) - 1),
  information: (y, logMean, weight, values) => weight * values[0] * y * Math.exp(-logMean),
  positiveInformation: (y, logMean, weight, values) => weight * values[0] * Math.max(1, y * Math.exp(-logMean)),
  variance: (logMean, weight, values) => Math.exp(2 * logMean) / (weight * values[0]),
  cdf: (y, logMean, weight, values) => gammaCdf(weight * values[0] * y * Math.exp(-logMean), weight * values[0]),
});
