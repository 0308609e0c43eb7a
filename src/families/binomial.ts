import { defineFamily } from "../ir/family.ts";
import { betaCdf, logGamma, logistic, softplus } from "../math/special.ts";

function varianceAt(logit: number, trials: number): number {
  const odds = Math.exp(-Math.abs(logit));
  return (trials * odds) / ((1 + odds) * (1 + odds));
}

export const binomial = defineFamily({
  name: "binomial",
  link: "logit",
  discrete: true,
  size: "trials",
  parameters: [],
  refuses(y, trials) {
    if (!Number.isInteger(y) || y < 0) return "a whole number of successes, 0 or more";
    return y > trials ? `at most the number of trials, ${trials}` : undefined;
  },
  start: (y, trials) => Math.log((y + 0.5) / (trials - y + 0.5)),
  logKernel: (y, logit, trials) => y * logit - trials * softplus(logit),
  logConstant: (y, trials) => logGamma(trials + 1) - logGamma(y + 1) - logGamma(trials - y + 1),
  score: (y, logit, trials) => y - trials * logistic(logit),
  information: (_y, logit, trials) => varianceAt(logit, trials),
  variance: varianceAt,
  cdf: (y, logit, trials) => (y >= trials ? 1 : betaCdf(logistic(-logit), trials - y, y + 1)),
});
