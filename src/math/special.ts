import digamma from "@stdlib/math-base-special-digamma";
import erfc from "@stdlib/math-base-special-erfc";
import erfcinv from "@stdlib/math-base-special-erfcinv";
import gammainc from "@stdlib/math-base-special-gammainc";
import logGamma from "@stdlib/math-base-special-gammaln";
import trigamma from "@stdlib/math-base-special-trigamma";

export { digamma, logGamma, trigamma };

export const LOG_TWO_PI = Math.log(2 * Math.PI);

export function normalCdf(z: number): number {
  return erfc(-z / Math.SQRT2) / 2;
}

export function normalQuantile(probability: number): number {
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

/** The regularised incomplete beta function, by Lentz's method. stdlib's would triple the size of the bundle. */
export function betaCdf(x: number, a: number, b: number): number {
  if (x <= 0 || x >= 1) return x <= 0 ? 0 : 1;
  if (x > (a + 1) / (a + b + 2)) return 1 - betaCdf(1 - x, b, a);
  let [fraction, numerator, denominator] = [1, 1, 0];
  for (let step = 1; step < 100_000; step++) {
    const m = step >> 1;
    const term = (x * (step % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + step - 1) * (a + step));
    denominator = 1 / (1 + term * denominator || 1e-300);
    numerator = 1 + term / numerator || 1e-300;
    fraction *= numerator * denominator;
    if (step % 2 && Math.abs(numerator * denominator - 1) < 1e-14) break;
  }
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) + logGamma(a + b) - logGamma(a) - logGamma(b)) / (a * fraction);
}

/** stdlib's is off by up to 0.025 at shapes near 2,000. Past this one, Wilson and Hilferty's cube root is good to 2 × 10⁻⁵. */
const LARGE_SHAPE = 400;

/** The distribution function of a gamma with rate 1. */
export function gammaCdf(x: number, shape: number): number {
  if (x <= 0 || x === Infinity) return x <= 0 ? 0 : 1;
  if (shape < LARGE_SHAPE) return gammainc(x, shape);
  return normalCdf(3 * Math.sqrt(shape) * (Math.cbrt(x / shape) - 1 + 1 / (9 * shape)));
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
  let [low, high] = [guess - step, guess + step];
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
