// Draws parameters and data from a model's prior, by dense algebra and from the priors' definitions alone.
import { CholeskyDecomposition, Matrix } from "ml-matrix";
import { column } from "./common.js";

function fromKernel(points, covariance, normal) {
  const gram = new Matrix(
    points.map((a, i) => points.map((b, j) => (i === j ? 1e-9 : 0) + (i < j ? covariance(a, b) : covariance(b, a)))),
  );
  return new CholeskyDecomposition(gram).lowerTriangularMatrix
    .mmul(Matrix.columnVector(points.map(normal)))
    .to1DArray();
}

const stationary = (name, correlation, extra = "") => ({
  head: `gp(${name}${extra}`,
  hypers: { variance: [0, 0.7], lengthscale: [-1.2, 0.5] },
  draw: (x, { lengthscale }, normal) => fromKernel(x, (a, b) => correlation(Math.abs(a - b), lengthscale), normal),
});
const matern = (name, order) =>
  stationary(name, (distance, lengthscale) => {
    const r = (Math.sqrt(2 * order - 1) * distance) / lengthscale;
    return [1, 1 + r, 1 + r + (r * r) / 3][order - 1] * Math.exp(-r);
  });
const cosines = (decay, gamma) => ({
  head: `fourier(K=12, range=[0, 1], decay=${decay}`,
  hypers: { tau2: [0, 0.7], gamma },
  draw(x, hyper, normal) {
    const weights = column(
      12,
      (i) => normal() * Math.exp((-hyper.gamma * (decay === "geometric" ? i + 1 : Math.log(i + 1))) / 2),
    );
    return x.map((at) =>
      weights.reduce((total, weight, i) => total + weight * Math.SQRT2 * Math.cos(Math.PI * (i + 1) * at), 0),
    );
  },
});

/** Each hyperparameter is lognormal, with the amplitude first. `draw` gives a curve of amplitude 1 at sorted inputs. */
export const PRIORS = {
  "gp(se)": stationary("se", (distance, lengthscale) => Math.exp(-((distance / lengthscale) ** 2) / 2)),
  "gp(matern12)": matern("matern12", 1),
  "gp(matern32)": matern("matern32", 2),
  "gp(matern52)": matern("matern52", 3),
  "gp(periodic)": {
    ...stationary(
      "periodic",
      (distance, lengthscale) => Math.exp(-2 * (Math.sin((Math.PI * distance) / 0.37) / lengthscale) ** 2),
      ", period=0.37",
    ),
    hypers: { variance: [0, 0.7], lengthscale: [0.2, 0.5] },
  },
  "fourier, geometric": cosines("geometric", [-0.5, 0.5]),
  "fourier, algebraic": cosines("algebraic", [0.7, 0.4]),
  xprior: {
    head: "xprior(",
    hypers: { nu: [0, 0.7], v1: [-5, 0.7] },
    draw(x, { nu, v1 }, normal) {
      const values = [normal(), normal()].map((value) => value * Math.sqrt(v1 / nu));
      for (let i = 2; i < x.length; i++) {
        values.push(
          values[i - 1] + (x[i] - x[i - 1]) * ((values[i - 1] - values[i - 2]) / (x[i - 1] - x[i - 2]) + normal()),
        );
      }
      return values;
    },
  },
  iid: {
    head: "iid(",
    input: "g",
    hypers: { variance: [0, 0.7] },
    draw: (labels, _, normal) =>
      ((effects) => labels.map((label) => effects[label]))(column(Math.max(...labels) + 1, normal)),
  },
};

/** Marsaglia and Tsang's method. */
function gamma(shape, random) {
  if (shape < 1) return gamma(shape + 1, random) * random.uniform() ** (1 / shape);
  for (const d = shape - 1 / 3; ;) {
    const z = random.normal();
    const v = (1 + z / Math.sqrt(9 * d)) ** 3;
    if (v > 0 && Math.log(random.uniform()) < (z * z) / 2 + d - d * v + d * Math.log(v)) return d * v;
  }
}

function poisson(mean, { uniform }) {
  let count = 0;
  for (let time = -Math.log(uniform()); time < mean; time -= Math.log(uniform())) count++;
  return count;
}

const successes =
  (trials) =>
  (logit, _, { uniform }) =>
    column(trials, uniform).filter((value) => value * (1 + Math.exp(-logit)) < 1).length;

export const FAMILIES = {
  gaussian: {
    hypers: { sigma2: [-1.5, 0.7] },
    draw: (mean, { sigma2 }, { normal }) => mean + Math.sqrt(sigma2) * normal(),
  },
  student_t: {
    hypers: { sigma2: [-1.5, 0.7], df: [1.5, 0.5] },
    draw: (mean, { sigma2, df }, random) =>
      mean + random.normal() * Math.sqrt((sigma2 * df) / (2 * gamma(df / 2, random))),
  },
  bernoulli: { hypers: {}, draw: successes(1) },
  "binomial(trials=6)": { hypers: {}, draw: successes(6) },
  poisson: { hypers: {}, draw: (log, _, random) => poisson(Math.exp(log), random) },
  negative_binomial: {
    hypers: { shape: [1, 0.7] },
    draw: (log, { shape }, random) => poisson((Math.exp(log) * gamma(shape, random)) / shape, random),
  },
};
