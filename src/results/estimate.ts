import { mean, quantileInPlace, variance } from "../math/statistics.ts";

/** A posterior mean and sd, with a central interval. */
export interface Estimate {
  mean: number;
  sd: number;
  lower: number;
  upper: number;
}

/** It reorders `draws`. */
export function estimateFrom(draws: Float64Array, level: number): Estimate {
  const centre = mean(draws);
  const sd = draws.length > 1 ? Math.sqrt((variance(draws, centre) * draws.length) / (draws.length - 1)) : 0;
  return {
    mean: centre,
    sd,
    lower: quantileInPlace(draws, (1 - level) / 2),
    upper: quantileInPlace(draws, (1 + level) / 2),
  };
}

/** For draws whose mean and variance are exact. The interval reaches `half` sds each way. */
export function normalEstimate(draws: Float64Array, half: number): Estimate {
  const centre = mean(draws);
  const sd = Math.sqrt(variance(draws, centre));
  return { mean: centre, sd, lower: centre - half * sd, upper: centre + half * sd };
}
