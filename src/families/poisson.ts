import { defineFamily } from "../ir/family.ts";
import { gammaCdf, logGamma } from "../math/special.ts";
import { tabulated } from "../math/tabulated.ts";

const logFactorial = tabulated((y) => logGamma(y + 1));

export const poisson = defineFamily({
  name: "poisson",
  link: "log",
  discrete: true,
  parameters: [],
  start: (y) => Math.log(y + 0.5),
  logKernel: (y, logMean) => y * logMean - Math.exp(logMean),
  logConstant: (y) => -logFactorial(y, 0),
  score: (y, logMean) => y - Math.exp(logMean),
  information: (_y, logMean) => Math.exp(logMean),
  variance: (logMean) => Math.exp(logMean),
  cdf: (y, logMean) => 1 - gammaCdf(Math.exp(logMean), y + 1),
});
