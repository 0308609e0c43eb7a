// The posterior of a Gaussian model by n × n algebra, from the priors' definitions. It shares no code with the engines.
import { CholeskyDecomposition, Matrix } from "ml-matrix";
import { expectWithin } from "./data.ts";

export const se = (variance, lengthscale) => (a, b) => variance * Math.exp(-(((a - b) / lengthscale) ** 2) / 2);

export function cosines(size, tau2, gamma, [from, to], algebraic = false) {
  const basis = (k, x) => Math.sqrt(2 / (to - from)) * Math.cos((Math.PI * k * (x - from)) / (to - from));
  return (a, b) => {
    let total = 0;
    for (let k = 1; k <= size; k++)
      total += tau2 * Math.exp(-gamma * (algebraic ? Math.log(k) : k)) * basis(k, a) * basis(k, b);
    return total;
  };
}

/** The X-prior as a line through its first two values, plus a hinge at each later one and at even steps beyond. */
export function hinges(nu, v1, inputs) {
  const u = [...new Set<number>(inputs)].sort((a, b) => a - b);
  const gap = (u.at(-1) - u[0]) / (u.length - 1);
  const beyond = Array.from({ length: 400 }, (_, k) => k * gap);
  const features = (x) => [
    (Math.sqrt(v1) * (u[1] - x)) / (u[1] - u[0]),
    (Math.sqrt(v1) * (x - u[0])) / (u[1] - u[0]),
    ...[...u.slice(1, -1), ...beyond.map((step) => u.at(-1) + step)].map(
      (knot) => Math.sqrt(nu) * Math.max(0, x - knot),
    ),
    ...beyond.map((step) => Math.sqrt(nu) * Math.max(0, u[0] - step - x)),
  ];
  const known = new Map();
  const at = (x) => known.get(x) ?? known.set(x, features(x)).get(x);
  return (a, b) => {
    const [first, second] = [at(a), at(b)];
    let total = 0;
    for (let i = 0; i < first.length; i++) total += first[i] * second[i];
    return total;
  };
}

/** `covariance` is that of two rows' expected responses, and `noise` gives a row's noise variance. */
export function densePosterior(rows, covariance, noise) {
  const n = rows.length;
  const gram = Matrix.zeros(n, n);
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) {
      const value = covariance(rows[i], rows[j]) + (i === j ? noise(rows[i]) : 0);
      gram.set(i, j, value).set(j, i, value);
    }
  }
  const factor = new CholeskyDecomposition(gram);
  const y = Matrix.columnVector(rows.map((row) => row.y));
  const weights = factor.solve(y);
  const logDeterminant = 2 * factor.lowerTriangularMatrix.diag().reduce((total, value) => total + Math.log(value), 0);
  /** A quantity with this prior variance and these covariances with the rows. */
  const of = (variance, withRow) => {
    const links = Matrix.columnVector(rows.map(withRow));
    return { mean: links.dot(weights), sd: Math.sqrt(variance - links.dot(factor.solve(links))) };
  };
  return {
    of,
    at: (row) => of(covariance(row, row), (other) => covariance(row, other)),
    logMarginal: -(n * Math.log(2 * Math.PI) + logDeterminant + y.dot(weights)) / 2,
  };
}

/** Within about five Monte Carlo errors, for 8,000 nearly independent draws. */
export function expectSamePosterior(got, wanted, label) {
  expectWithin(got.mean, wanted.mean, 0.06 * wanted.sd, `${label} mean`);
  expectWithin(got.sd, wanted.sd, 0.04 * wanted.sd, `${label} sd`);
}

export function expectSamePredictions(result, dense, rows) {
  const { mean, sd } = result.predict(rows);
  rows.forEach((row, i) => expectSamePosterior({ mean: mean[i], sd: sd[i] }, dense.at(row), JSON.stringify(row)));
}

export const toRows = (columns) =>
  Array.from(Object.values(columns)[0], (_, i) =>
    Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[i]])),
  );

export function matern(order, variance, lengthscale) {
  return (a, b) => {
    const r = (Math.sqrt(2 * order - 1) * Math.abs(a - b)) / lengthscale;
    return variance * [1, 1 + r, 1 + r + (r * r) / 3][order - 1] * Math.exp(-r);
  };
}
