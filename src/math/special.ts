import { erfc, erfcinv, gammaln, ibeta, lowRegGamma } from "jstat";

export const logGamma: (x: number) => number = gammaln;

export const LOG_TWO_PI = Math.log(2 * Math.PI);

export function normalCdf(z: number): number {
  return erfc(-z / Math.SQRT2) / 2;
}

export function normalQuantile(probability: number): number {
  // jStat gives a finite number at each end.
  if (probability <= 0 || probability >= 1) return probability <= 0 ? -Infinity : Infinity;
  return -Math.SQRT2 * erfcinv(2 * probability);
}

/** The same, kept finite for a probability that has rounded to 0 or 1. */
export function normalScoreOf(probability: number): number {
  return normalQuantile(Math.min(1 - 1e-15, Math.max(1e-15, probability)));
}

export function logistic(x: number): number {
  return 1 / (1 + Math.exp(-x));
}

/** log(1 + x) to twelve digits or more, in half the time of `Math.log1p`. */
export function logOnePlus(x: number): number {
  return x > 1e-4 ? Math.log(1 + x) : Math.log1p(x);
}

/** log(1 + eˣ), without overflow. */
export function softplus(x: number): number {
  return x > 0 ? x + logOnePlus(Math.exp(-x)) : logOnePlus(Math.exp(x));
}

export function betaCdf(x: number, a: number, b: number): number {
  return x <= 0 ? 0 : x >= 1 ? 1 : Number(ibeta(x, a, b));
}

/** jStat's series grows with the root of the shape. From here, Wilson and Hilferty's cube root is good to 10⁻⁶. */
const LARGE_SHAPE = 1e4;

/** The distribution function of a gamma with rate 1. */
export function gammaCdf(x: number, shape: number): number {
  if (x <= 0) return 0;
  return shape < LARGE_SHAPE
    ? lowRegGamma(shape, x)
    : normalCdf(3 * Math.sqrt(shape) * (Math.cbrt(x / shape) - 1 + 1 / (9 * shape)));
}

export function studentCdf(t: number, df: number): number {
  const tail = betaCdf(df / (df + t * t), df / 2, 0.5) / 2;
  return t > 0 ? 1 - tail : tail;
}

/** The least x at which a distribution function reaches `probability`, to within `precision`. */
export function invertCdf(
  cdf: (x: number) => number,
  probability: number,
  guess: number,
  step: number,
  precision: number,
): number {
  let low = guess - step;
  let high = guess + step;
  for (let reach = step; reach < 1e300 && cdf(low) >= probability; low -= reach *= 2) high = low;
  for (let reach = step; reach < 1e300 && cdf(high) < probability; high += reach *= 2) low = high;
  for (let halvings = 0; halvings < 100 && high - low > precision; halvings++) {
    const middle = (low + high) / 2;
    if (cdf(middle) >= probability) high = middle;
    else low = middle;
  }
  return high;
}

export function studentQuantile(probability: number, df: number): number {
  return invertCdf((t) => studentCdf(t, df), probability, normalQuantile(probability), 1, 1e-12);
}

/** Student's t with four degrees of freedom: heavy tails, and closed forms for all three functions. */
export const student4 = {
  density(t: number): number {
    const base = 1 + (t * t) / 4;
    return 0.375 / (base * base * Math.sqrt(base));
  },
  cdf(t: number): number {
    const sine = t / Math.sqrt(4 + t * t);
    return 0.5 + 0.75 * sine * (1 - (sine * sine) / 3);
  },
  quantile(probability: number): number {
    const sine = 2 * Math.sin(Math.asin(2 * probability - 1) / 3);
    return (2 * sine) / Math.sqrt(1 - sine * sine);
  },
};
