import type { Family } from "../ir/family.ts";
import { betaCdf, logGamma } from "../math/special.ts";
import * as links from "./links.ts";

export const poisson: Family = {
  name: "poisson",
  link: links.log,
  discrete: true,
  parameters: [],
  refuses: (y) => (Number.isInteger(y) && y >= 0 ? undefined : "a count: a whole number, 0 or more"),
  start: (y) => Math.log(y + 0.5),
  logKernel: (y, logMean) => y * logMean - Math.exp(logMean),
  logConstant: (y) => -logGamma(y + 1),
  score: (y, logMean) => y - Math.exp(logMean),
  information: (_y, logMean) => Math.exp(logMean),
  variance: (logMean) => Math.exp(logMean),
  // A negative binomial with this shape has a variance within 0.01% of the Poisson's.
  cdf(y, logMean) {
    const shape = 1e4 * (1 + Math.exp(logMean));
    return 1 - betaCdf(1 / (1 + shape * Math.exp(-logMean)), y + 1, shape);
  },
};
