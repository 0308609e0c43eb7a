import stdlibDigamma from "@stdlib/math-base-special-digamma";
import erfc from "@stdlib/math-base-special-erfc";
import erfcinv from "@stdlib/math-base-special-erfcinv";
import gammaln from "@stdlib/math-base-special-gammaln";

export const digamma: (x: number) => number = stdlibDigamma;
export const logGamma: (x: number) => number = gammaln;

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

/** 1 + t₁/(1 + t₂/(1 + …)), by Lentz's method. */
function continuedFraction(termAt: (step: number) => number): number {
  let [fraction, numerator, denominator] = [1, 1, 0];
  for (let step = 1; step < 100_000; step++) {
    const term = termAt(step);
    denominator = 1 / (1 + term * denominator || 1e-300);
    numerator = 1 + term / numerator || 1e-300;
    fraction *= numerator * denominator;
    if (step % 2 && Math.abs(numerator * denominator - 1) < 1e-14) break;
  }
  return fraction;
}

/** The regularised incomplete beta function. stdlib's would triple the size of the bundle. */
export function betaCdf(x: number, a: number, b: number): number {
  if (x <= 0 || x >= 1) return x <= 0 ? 0 : 1;
  if (x > (a + 1) / (a + b + 2)) return 1 - betaCdf(1 - x, b, a);
  const fraction = continuedFraction((step) => {
    const m = step >> 1;
    return (x * (step % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + step - 1) * (a + step));
  });
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) + logGamma(a + b) - logGamma(a) - logGamma(b)) / (a * fraction);
}

/** Past this shape, Wilson and Hilferty's cube root is good to 2 × 10⁻⁵, and far quicker. */
const LARGE_SHAPE = 400;

/** The distribution function of a gamma with rate 1, from the same fraction as b grows. stdlib's is off by up to 0.025. */
export function gammaCdf(x: number, shape: number): number {
  if (x <= 0 || x === Infinity) return x <= 0 ? 0 : 1;
  if (shape >= LARGE_SHAPE) return normalCdf(3 * Math.sqrt(shape) * (Math.cbrt(x / shape) - 1 + 1 / (9 * shape)));
  const lead = Math.exp(shape * Math.log(x) - x - logGamma(shape));
  if (x > shape + 1) {
    // Legendre's fraction for the upper tail, with each level divided by its denominator.
    const gap = x - shape;
    return 1 - lead / (gap + 1) / continuedFraction((k) => (k * (shape - k)) / ((gap + 2 * k - 1) * (gap + 2 * k + 1)));
  }
  const termAt = (step: number) =>
    (x * (step % 2 ? -(shape + (step >> 1)) : step >> 1)) / ((shape + step - 1) * (shape + step));
  return lead / shape / continuedFraction(termAt);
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
