import { printNumber } from "../ir/print.ts";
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

/** The ends of a central interval as percentages, such as "2.5%" and "97.5%". */
export function intervalHeadings(level: number): string[] {
  return [1 - level, 1 + level].map((twice) => `${printNumber(50 * twice)}%`);
}

/** The mean, sd and interval, with enough digits to show the sd's first two. */
export function printEstimate({ mean, sd, lower, upper }: Estimate): string[] {
  const digits = (value: number) =>
    Math.max(3, Math.min(12, Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(sd)) + 2)) || 3;
  return [
    printNumber(mean, digits(mean)),
    printNumber(sd, 2),
    printNumber(lower, digits(lower)),
    printNumber(upper, digits(upper)),
  ];
}
