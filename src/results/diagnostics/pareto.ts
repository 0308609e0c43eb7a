// Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
import { extent, logSumExp, quantileInPlace } from "../../math/statistics.ts";

export interface HeldOut {
  logDensity: number;
  /** The shape of the weights' tail. Above 0.7 the estimate cannot be trusted. */
  k: number;
}

/** Zhang and Stephens's (2009) estimate for a generalised Pareto distribution, from sorted excesses. */
function fitPareto(excesses: Float64Array): { k: number; scale: number } {
  const { length } = excesses;
  const shapeAt = (theta: number) =>
    excesses.reduce((total, excess) => total + Math.log1p(-theta * excess), 0) / length;
  const points = 30 + Math.floor(Math.sqrt(length));
  const quartile = excesses[Math.floor(length / 4 + 0.5) - 1];
  const thetas = Array.from(
    { length: points },
    (_, j) => 1 / excesses[length - 1] + (1 - Math.sqrt(points / (j + 0.5))) / (3 * quartile),
  );
  const profile = thetas.map((theta) => {
    const k = shapeAt(theta);
    return length * (Math.log(-theta / k) - k - 1);
  });
  const total = logSumExp(profile);
  const theta = thetas.reduce((mean, value, j) => mean + value * Math.exp(profile[j] - total), 0);
  const k = shapeAt(theta);
  return { k: (k * length + 5) / (length + 10), scale: -k / theta };
}

/** Weights that differ by less than this in their logs have no tail to smooth. */
const EVEN_WEIGHTS = 0.5;

/** A row's log density given the other rows, from its log density under each of some posterior draws. */
export function heldOut(logDensities: Float64Array): HeldOut {
  const { length } = logDensities;
  const [least, most] = extent(logDensities);
  const weights = logDensities.map((value) => Math.exp(least - value));
  let weightTotal = weights.reduce((a, b) => a + b);
  let densityTotal = length;
  let k = 0;
  const tailLength = Math.ceil(Math.min(0.2 * length, 3 * Math.sqrt(length)));
  if (most - least > EVEN_WEIGHTS && tailLength >= 5) {
    quantileInPlace(weights, (length - tailLength - 1.5) / (length - 1));
    const [cutoff, ...tail] = weights.subarray(length - tailLength - 1).sort();
    const fit = fitPareto(Float64Array.from(tail, (weight) => weight - cutoff));
    k = Number.isFinite(fit.k) ? fit.k : most - least > 5 ? Infinity : 0;
    for (let i = 0; i < tailLength && Number.isFinite(fit.k); i++) {
      const smoothed = Math.min(1, cutoff + (fit.scale * Math.expm1(-k * Math.log1p(-(i + 0.5) / tailLength))) / k);
      weightTotal += smoothed - tail[i];
      densityTotal += smoothed / tail[i] - 1;
    }
  }
  return { logDensity: least + Math.log(densityTotal / weightTotal), k };
}
