// The simulations of Woo, Choi and Kim, with the figures that they print for GP, Fourier and X-prior.
import { column, generator } from "./common.js";

const CURVES = {
  "double normal": (x) => 5 - 10 * x + 8 * Math.exp(-100 * (x - 0.3) ** 2) - 8 * Math.exp(-100 * (x - 0.7) ** 2),
  linexp: (x) => 2 - 5 * x + Math.exp(5 * (x - 0.6)),
  lincos: (x) => x + Math.cos(4 * x),
  yatchew: (x) => x * Math.cos(4 * Math.PI * x),
};

const design = (table, curve, power, spread, curveErrors, betaErrors) => ({
  table,
  curve,
  power,
  spread,
  curveErrors,
  betaErrors,
});

export const PAPER_DESIGNS = [
  design(1, "double normal", 1, 0.5, [2.041, 0.572, 5.608], [0.303, 0.328, 0.306]),
  design(1, "linexp", 1, 0.5, [2.317, 1.073, 3.182], [0.302, 0.31, 0.307]),
  design(1, "lincos", 1, 0.5, [0.846, 0.459, 2.68], [0.307, 0.297, 0.307]),
  design(1, "yatchew", 1, 0.5, [0.547, 0.387, 2.492], [0.237, 0.287, 0.302]),
  design(2, "double normal", 1, 0.1, [3.748, 3.929, 1.037], [4.984, 6.435, 1.48]),
  design(2, "double normal", 1, 2, [0.488, 0.53, 0.552], [0.071, 0.073, 0.073]),
  design(2, "double normal", 2, 0.5, [0.504, 0.542, 0.565], [0.274, 0.272, 0.277]),
  design(3, "double normal", 2, 0.5, [0.517, 0.565, 0.58], [0.29, 0.31, 0.296]),
  design(3, "linexp", 2, 0.5, [0.901, 1.099, 0.386], [0.289, 0.397, 0.291]),
  design(3, "lincos", 2, 0.5, [0.344, 0.46, 0.335], [0.299, 0.29, 0.293]),
  design(3, "yatchew", 2, 0.5, [0.423, 0.384, 0.408], [0.203, 0.276, 0.288]),
];

export const describe = ({ table, curve, power, spread }) => [
  table,
  curve,
  `${power === 1 ? "linear" : "quadratic"}, sd ${spread}`,
];

export function simulate({ curve, power, spread }, seed) {
  const { normal } = generator(seed);
  const x = column(100, (row) => (2 * row + 1) / 200);
  const d = x.map((value) => 2 * (value - 0.5) ** power + spread * normal());
  const truth = x.map(CURVES[curve]);
  return { data: { y: truth.map((value, row) => 2 * d[row] + value + normal()), d, x }, truth };
}

/** The errors of a fit to one simulated set. The curve's estimate includes the intercept. */
export function errorsOf(result, { data, truth }) {
  const { mean, sd } = result.predict({ x: data.x, d: data.x.map(() => 0) });
  const squaredError = truth.reduce((total, value, row) => total + (mean[row] - value) ** 2, 0) / truth.length;
  const variance = sd.reduce((total, value) => total + value * value, 0) / truth.length;
  const { beta } = result.parameters;
  return {
    curve: Math.sqrt(squaredError),
    overDraws: Math.sqrt(squaredError + variance),
    beta: beta.mean - 2,
    covers: beta.lower < 2 && beta.upper > 2,
  };
}
