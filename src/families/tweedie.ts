// A Poisson number of gamma amounts: zero if there are none. Its density is a series (Dunn and Smyth, 2005).
import { distribution } from "../ir/distributions.ts";
import { defineFamily } from "../ir/family.ts";
import { POSITIVE } from "../ir/ranges.ts";
import { gammaCdf, logGamma } from "../math/special.ts";
import { lastOf, tabulated } from "../math/tabulated.ts";

/** Terms are summed until they fall below e to this power of the largest. */
const NEGLIGIBLE = -23;
/** With more amounts than this in a row, the terms of the series cancel to rounding error. */
const MOST_AMOUNTS = 1e9;
/** A zero starts from this mean. */
const LEAST_MEAN = 1e-100;

const shapeOf = (power: number) => (2 - power) / (power - 1);
const logDivisor = tabulated((count, power) => logGamma(count + 1) + logGamma(count * shapeOf(power)));
const logScales = lastOf((power) => shapeOf(power) * Math.log(power - 1) + Math.log(2 - power));

/**
 * The log of Σ exp(logTerm(j)) × share(j) over j ≥ 1, for terms that peak near `mode` with a variance of about
 * mode × (power − 1). Sampling a smooth peak once an sd sums it to nine digits.
 */
function logSeries(mode: number, power: number, logTerm: (j: number) => number, share?: (j: number) => number): number {
  if (!(mode < MOST_AMOUNTS)) return -Infinity;
  const first = Math.max(1, Math.round(mode));
  const stride = Math.max(1, Math.floor(0.7 * Math.sqrt(mode * (power - 1))));
  const top = logTerm(first);
  let total = share ? share(first) : 1;
  for (let step = -stride; step <= stride; step += 2 * stride) {
    for (let j = first + step; j >= 1; j += step) {
      const height = logTerm(j) - top;
      if (!(height > NEGLIGIBLE)) break;
      total += Math.exp(height) * (share ? share(j) : 1);
    }
  }
  return top + Math.log(stride * total);
}

/** The variance is dispersion × mean^power / weight. */
export const tweedie = defineFamily({
  name: "tweedie",
  link: "log",
  discrete: false,
  support: POSITIVE,
  size: "weights",
  parameters: [
    { name: "power", range: { min: 1, max: 2 }, effectSize: 0.3, default: () => distribution("beta", 2, 2) },
    {
      name: "dispersion",
      isSpread: true,
      // It has the response's units to the power 2 − power, which lies between 0 and 1.
      default: ({ centre }) => distribution("lognormal", centre / 2, 3 + Math.abs(centre) / 2),
    },
  ],
  refuses: (y) => (y >= 0 ? undefined : "0 or more"),
  start: (y) => Math.log(Math.max(y, LEAST_MEAN)),
  logKernel(y, logMean, weight, values) {
    const power = values[0];
    const events = Math.exp((2 - power) * logMean) / (2 - power);
    return (-weight * (y > 0 ? events + (y * Math.exp((1 - power) * logMean)) / (power - 1) : events)) / values[1];
  },
  logConstant(y, weight, values) {
    if (y === 0) return 0;
    const power = values[0];
    const logY = Math.log(y);
    const logEvents = (2 - power) * logY - Math.log(values[1] / weight);
    const logBase = logEvents / (power - 1) - logScales(power);
    return logSeries(Math.exp(logEvents) / (2 - power), power, (j) => j * logBase - logDivisor(j, power)) - logY;
  },
  score: (y, logMean, weight, values) =>
    (weight * Math.exp((1 - values[0]) * logMean) * (y - Math.exp(logMean))) / values[1],
  information: (y, logMean, weight, values) =>
    (weight * Math.exp((1 - values[0]) * logMean) * ((values[0] - 1) * y + (2 - values[0]) * Math.exp(logMean))) /
    values[1],
  variance: (logMean, weight, values) => (values[1] * Math.exp(values[0] * logMean)) / weight,
  cdf(y, logMean, weight, values) {
    const power = values[0];
    const dispersion = values[1] / weight;
    const events = Math.exp((2 - power) * logMean) / (dispersion * (2 - power));
    if (y <= 0) return y < 0 ? 0 : Math.exp(-events);
    const scaled = y / (dispersion * (power - 1) * Math.exp((power - 1) * logMean));
    const logChance = (j: number) => j * Math.log(events) - events - logGamma(j + 1);
    return (
      Math.exp(-events) + Math.exp(logSeries(events, power, logChance, (j) => gammaCdf(scaled, j * shapeOf(power))))
    );
  },
});
