// Each solver, and the blocks built on them, against n × n algebra to rounding error.
import { CholeskyDecomposition, Matrix, solve } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { Block } from "../../src/engines/blocks/block.ts";
import { residualsAt } from "../../src/engines/blocks/residuals.ts";
import { State } from "../../src/engines/blocks/state.ts";
import { solverMakerFor } from "../../src/engines/solvers/index.ts";
import { chooseSites } from "../../src/engines/statistics/sites.ts";
import { System } from "../../src/engines/statistics/system.ts";
import { compile } from "../../src/index.ts";
import { column, expectWithin, generator } from "../support/data.ts";
import { cosines, densePosterior, hinges, matern, se } from "../support/dense.ts";

const [AMPLITUDE, NOISE] = [1.7, 0.3];
const ROUNDING = 1e-8;

const { normal, uniform } = generator(1);
/** Uneven gaps, ties and weights. */
const rows = column(45, (i) => ({
  x: Math.floor(30 * uniform()) ** 1.5 / 40,
  z: 4 * uniform(),
  g: (i * i) % 7,
  d: normal(),
  w: 0.2 + 3 * uniform(),
  y: normal(),
}));
const xs = rows.map(({ x }) => x);

/** Each prior as written, with its covariance at that amplitude. */
const PRIORS = {
  kernel: ["gp(se, variance=1.7, lengthscale=0.6)", se(AMPLITUDE, 0.6)],
  basis: ["fourier(K=11, range=[0, 5], tau2=1.7, gamma=0.4)", cosines(11, AMPLITUDE, 0.4, [0, 5])],
  matern12: ["gp(matern12, variance=1.7, lengthscale=0.8)", matern(1, AMPLITUDE, 0.8)],
  matern32: ["gp(matern32, variance=1.7, lengthscale=0.8)", matern(2, AMPLITUDE, 0.8)],
  matern52: ["gp(matern52, variance=1.7, lengthscale=0.8)", matern(3, AMPLITUDE, 0.8)],
  xprior: ["xprior(nu=1.7, v1=0.05)", hinges(AMPLITUDE, 0.05, xs)],
  labels: ["iid(variance=1.7)", (a, b) => AMPLITUDE * Number(a === b)],
} as const;

/** A model's sums, and a state at its fixed hyperparameters with solvers that leave nothing out. */
function engineFor(terms) {
  const model = `y ~ d + ${terms}; weights = w; sigma2 = ${NOISE}; coefs ~ normal(0, 2)`;
  const { problem } = compile(model).bind(rows, {}).bound;
  const work = System.build(
    problem,
    problem.curves.map((curve) => chooseSites(curve, [1000])),
  );
  let step = work.next();
  while (!step.done) step = work.next();
  const system = step.value;
  const valueOf = (hyper) => hyper.value;
  const solvers = problem.curves.map(({ shape }, curve) => solverMakerFor(system, curve)(shape.map(valueOf), 1e-11));
  const amplitudes = Float64Array.from(problem.curves, ({ amplitude }) => valueOf(amplitude));
  return { system, state: new State(system.linear.count, solvers, amplitudes, NOISE) };
}

function expectSameMatrix(got, wanted) {
  expect(Matrix.sub(got, wanted).abs().max()).toBeLessThan(ROUNDING * wanted.clone().abs().max());
}

describe.each(Object.entries(PRIORS))("the %s solver", (name, [prior, covariance]) => {
  const { system, state } = engineFor(`f(${name === "labels" ? "g" : "x"}) : prior=${prior}`);
  const [solver] = state.solvers;
  const { sites, weights } = system.sums[0];
  const inputs = Array.from(sites.coordinates[0]);
  const priorCovariance = new Matrix(inputs.map((a) => inputs.map((b) => covariance(a, b))));
  const observed = Matrix.add(priorCovariance, Matrix.diag(Array.from(weights, (weight: number) => NOISE / weight)));
  const posterior = Matrix.sub(priorCovariance, priorCovariance.mmul(solve(observed, priorCovariance)));
  const factor = new Float64Array(solver.factorSize);
  const logDeterminant = solver.factor(AMPLITUDE, NOISE, factor);
  const valuesOf = (innovations) => {
    const coefficients = new Float64Array(solver.coefficientCount);
    solver.colour(factor, innovations, coefficients);
    return Array.from(solver.basis.valuesOf(coefficients));
  };

  test("has the log determinant of I + KW/σ²", () => {
    const pivots = new CholeskyDecomposition(
      Matrix.add(observed, observed.transpose()).div(2),
    ).lowerTriangularMatrix.diag();
    const wanted = pivots.reduce((total, pivot, i) => total + Math.log((pivot * pivot * weights[i]) / NOISE), 0);
    expectWithin(logDeterminant, wanted, ROUNDING * wanted);
  });

  test("colours white noise to the posterior's covariance", () => {
    const units = column(solver.innovationCount, (i) => new Float64Array(solver.innovationCount).with(i, 1));
    const root = new Matrix(units.map(valuesOf));
    expectSameMatrix(root.transpose().mmul(root).mul(NOISE), posterior);
    if (solver.variances)
      expectSameMatrix(Matrix.rowVector([...solver.variances(factor)]).mul(NOISE), Matrix.rowVector(posterior.diag()));
  });

  test("whitens with the transpose of what it colours with", () => {
    const atSites = Matrix.columnVector(inputs.map(Math.cos));
    const products = Float64Array.from(
      solver.basis.columns?.map((values) => Matrix.columnVector([...values]).dot(atSites)) ?? atSites.to1DArray(),
    );
    const whitened = new Float64Array(solver.innovationCount);
    solver.prepare(products, 0);
    solver.whiten(factor, products, 0, whitened, 0);
    expectSameMatrix(Matrix.columnVector(valuesOf(whitened)).mul(NOISE), posterior.mmul(atSites));
  });

  test("has a dense view with the prior's covariance", () => {
    const { basis, absolute } = solver.dense();
    const scaled = basis.columns.map((values, i) =>
      Array.from(values, (v: number) => v * (i < absolute ? 1 : Math.sqrt(AMPLITUDE))),
    );
    expectSameMatrix(new Matrix(scaled).transpose().mmul(new Matrix(scaled)), priorCovariance);
  });
});

describe.each([
  ["kernel", "basis"],
  ["matern32", "kernel"],
  ["xprior", "matern12"],
] as const)("a block of %s, %s times a column, and labels", (first, second) => {
  const terms = `f(x) : prior=${PRIORS[first][0]} + h(z)*d : prior=${PRIORS[second][0]} + u(g) : prior=${PRIORS.labels[0]}`;
  const parts = [
    (a, b) => PRIORS[first][1](a.x, b.x),
    (a, b) => a.d * b.d * PRIORS[second][1](a.z, b.z),
    (a, b) => PRIORS.labels[1](a.g, b.g),
  ];

  test.each([[[0, 1, 2]], [[0, 2]], [[1]]])(
    "of which %j are integrated out has the dense marginal, means and sds",
    (members) => {
      const { system, state } = engineFor(terms);
      new Block(system, [0, 1, 2]).draw(state, generator(2).normal);
      const held = state.clone();
      held.linear.set(system.linear.origin.map((value) => -value));
      for (const curve of members) held.curves[curve].fill(0);
      const left = residualsAt(system, held);
      const dense = densePosterior(
        rows.map((row, i) => ({ ...row, y: left[i] })),
        (a, b) => members.reduce((total, curve) => total + parts[curve](a, b), 4 + 4 * a.d * b.d),
        ({ w }) => NOISE / w,
      );

      const block = new Block(system, members);
      block.condition(state);
      expectWithin(block.logMarginal(state), dense.logMarginal, 100 * ROUNDING);
      // A draw is linear in its normal numbers, so setting each to 1 in turn gives the variances.
      let asked = 0;
      const residualsWith = (unit) => {
        asked = 0;
        block.draw(state, () => Number(asked++ === unit));
        return residualsAt(system, state);
      };
      const atMean = residualsWith(-1);
      const moved = column(asked, residualsWith);
      rows.forEach((row, i) => {
        const { mean, sd } = dense.at(row);
        expectWithin(left[i] - atMean[i], mean, 100 * ROUNDING);
        expectWithin(Math.hypot(...moved.map((residuals) => residuals[i] - atMean[i])), sd, 100 * ROUNDING);
      });
    },
  );
});
