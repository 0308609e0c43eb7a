import { LOG_TWO_PI, normalCdf, normalQuantile } from "./special.ts";

/** This many sds out, a normal's tail is an exponential's to one part in a thousand, and soon after it underflows. */
const FAR = 30;

/** The log probability that a standard normal lies between two values. */
export function logNormalBetween(low: number, high: number): number {
  if (low > 0) return logNormalBetween(-high, -low);
  if (high > -FAR) return Math.log(normalCdf(high) - normalCdf(low));
  return Math.log(Math.expm1(high * (high - low)) / high) - (high * high + LOG_TWO_PI) / 2;
}

/** A quantile of a standard normal that is held between two values, counted from the end that is further out. */
export function normalBetween(low: number, high: number, probability: number): number {
  if (low > 0) return -normalBetween(-high, -low, probability);
  const inside = (value: number) => Math.max(low, Math.min(high, value));
  if (high <= -FAR) return inside(high - Math.log1p((1 - probability) * Math.expm1(high * (high - low))) / high);
  const below = normalCdf(low);
  return inside(normalQuantile(below + probability * (normalCdf(high) - below)));
}
