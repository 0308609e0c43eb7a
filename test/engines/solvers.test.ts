// Each solver, and the blocks built on them, against n × n algebra to rounding error.
import { CholeskyDecomposition, EigenvalueDecomposition, Matrix, solve } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { blockOf } from "../../src/engines/blocks/cost.ts";
import { WideBlock } from "../../src/engines/blocks/wide.ts";
import { residualsAt } from "../../src/engines/blocks/residuals.ts";
import { State } from "../../src/engines/blocks/state.ts";
import { solverMakerFor } from "../../src/engines/solvers/index.ts";
import { chooseSites } from "../../src/engines/statistics/layout/choose.ts";
import { Rows } from "../../src/engines/statistics/rows.ts";
import { System } from "../../src/engines/statistics/system.ts";
import { Coupling } from "../../src/engines/steps/coupling.ts";
import { compile } from "../../src/index.ts";
import { dot } from "../../src/math/vectors.ts";
import { column, expectWithin, generator } from "../support/data.ts";
import { cosines, densePosterior, hinges, matern, se } from "../support/dense.ts";

const [AMPLITUDE, NOISE, CORRELATION] = [1.7, 0.3, -0.6];
const ROUNDING = 1e-8;

const { normal, uniform } = generator(1);
/** Uneven gaps, ties and weights. */
const rows = column(45, (i) => ({
  x: Math.floor(30 * uniform()) ** 1.5 / 40,
  z: 4 * uniform(),
  g: (i * i) % 7,
  sub: `${(i * i) % 7}.${i % 3}`,
  id: i,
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
  const [predictor] = problem.predictors;
  const regression = { ...predictor, response: problem.response, weights: problem.sizes };
  const sites = predictor.curves.map((curve) => chooseSites(curve, [1000]));
  const work = System.build(regression, (linear) => new Rows(regression, linear, sites));
  let step = work.next();
  while (!step.done) step = work.next();
  const system = step.value;
  const valueOf = (hyper) => hyper.value ?? CORRELATION;
  const solvers = system.curves.map(({ shape }, curve) => solverMakerFor(system, curve)(shape.map(valueOf), 1e-11));
  const variances = system.curves.flatMap(({ amplitudes, correlations }) =>
    [...amplitudes, ...correlations].map(valueOf),
  );
  return { system, state: new State(system, solvers, Float64Array.of(NOISE, ...variances)) };
}

function expectSameMatrix(got, wanted) {
  expect(Matrix.sub(got, wanted).abs().max()).toBeLessThan(ROUNDING * wanted.clone().abs().max());
}

describe.each([
  ...Object.entries(PRIORS),
  ["diagonalised kernel", PRIORS.kernel],
  ["diagonalised basis", PRIORS.basis],
] as const)("the %s solver", (name, [prior, covariance]) => {
  const { system, state } = engineFor(`f(${name === "labels" ? "g" : "x"}) : prior=${prior}`);
  const solver = name.startsWith("diagonalised") ? state.solvers[0].diagonalised() : state.solvers[0];
  const { sites, weights } = system.sums[0];
  const inputs = Array.from(sites.coordinates[0]);
  const priorCovariance = new Matrix(inputs.map((a) => inputs.map((b) => covariance(a, b))));
  const observed = Matrix.add(priorCovariance, Matrix.diag(Array.from(weights, (weight: number) => NOISE / weight)));
  const posterior = Matrix.sub(priorCovariance, priorCovariance.mmul(solve(observed, priorCovariance)));
  const factor = new Float64Array(solver.factorSize);
  const logDeterminant = solver.factor(state.amplitudes[0], NOISE, factor);
  const valuesOf = (innovations) => {
    const coefficients = new Float64Array(solver.coefficientCount);
    solver.colour(factor, innovations, 0, coefficients);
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
    solver.prepare?.(products, 0);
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

test("a coupling keeps deviates standard, and pairs two shapes' curves by their symmetric roots", () => {
  const { system } = engineFor(`f(x) : prior=${PRIORS.kernel[0]}`);
  const { sites, weights } = system.sums[0];
  const [inputs, roots] = [Array.from(sites.coordinates[0]), Matrix.diag(Array.from(weights, Math.sqrt))];
  const [from, to] = [0.3, 0.45].map((lengthscale) => {
    const solver = solverMakerFor(system, 0)([lengthscale], 1e-7).diagonalised();
    const factor = new Float64Array(solver.factorSize);
    solver.factor(Float64Array.of(AMPLITUDE), 1, factor);
    const curveOf = (deviates) => {
      const coefficients = new Float64Array(solver.rank);
      solver.colour(factor, deviates, 0, coefficients);
      return Array.from(solver.basis.valuesOf(coefficients));
    };
    const prior = new Matrix(inputs.map((a) => inputs.map((b) => se(AMPLITUDE, lengthscale)(a, b))));
    const { eigenvectorMatrix: vectors, realEigenvalues: values } = new EigenvalueDecomposition(
      roots.mmul(prior).mmul(roots),
      { assumeSymmetric: true },
    );
    const scales = Matrix.diag(values.map((value) => Math.sqrt(Math.abs(value / (1 + value)))));
    return { solver, curveOf, root: vectors.mmul(scales).mmul(vectors.transpose()) };
  });
  // The new deviates are linear in the old ones and in the normals that are drawn, so each of those is set to 1 in turn.
  const pairs = column(from.solver.rank + rows.length + to.solver.rank, (unit) => {
    let drawn = 0;
    const normal = () => Number(drawn++ === unit);
    const fillNormal = (target) => (target.set(target.map(normal)), target);
    const before = fillNormal(new Float64Array(from.solver.rank));
    return { before, after: new Coupling(system, 0).hold(from.solver, before, { normal, fillNormal })(to.solver) };
  });
  const after = new Matrix(pairs.map((pair) => [...pair.after]));
  expect(after.transpose().mmul(after).sub(Matrix.eye(after.columns)).abs().max()).toBeLessThan(1e-6);
  const first = new Matrix(pairs.map((pair) => from.curveOf(pair.before))).mmul(roots);
  const second = new Matrix(pairs.map((pair) => to.curveOf(pair.after))).mmul(roots);
  expect(first.transpose().mmul(second).sub(from.root.mmul(to.root)).abs().max()).toBeLessThan(1e-3);
});

const curve = (name, input, times = "") => ({
  term: `${times ? "h" : "f"}(${input})${times && `*${times}`} : prior=${PRIORS[name][0]}`,
  covariance: (a, b) => (times ? a[times] * b[times] : 1) * PRIORS[name][1](a[input], b[input]),
});

const within = (name, labels, [prior, covariance] = PRIORS[name]) => ({
  term: `g(x) : prior=${prior}, within=${labels}`,
  covariance: (a, b) => (a[labels] === b[labels] ? covariance(a.x, b.x) : 0),
});
const correlated = (labels) => ({
  term: `(1 + z | ${labels}) : prior=iid(sd=[2, 0.5])`,
  covariance: (a, b) => (a[labels] === b[labels] ? 4 + CORRELATION * (a.z + b.z) + 0.25 * a.z * b.z : 0),
});
const AR1 = ["ar1(variance=1.7, rho=0.4)", (a, b) => AMPLITUDE * 0.4 ** Math.abs(a - b)];

describe.each([
  ["a kernel within labels, a curve and slopes", [within("kernel", "sub"), curve("basis", "z"), correlated("g")]],
  ["a Markov curve within labels, and effects", [within("matern52", "g"), curve("kernel", "z"), curve("labels", "g")]],
  ["errors within labels, and nested slopes", [within("", "sub", AR1), correlated("sub"), correlated("g")]],
  ["a basis within labels, and labels", [within("basis", "g"), curve("labels", "id"), curve("kernel", "z")]],
  ["a kernel, a basis and labels", [curve("kernel", "x"), curve("basis", "z", "d"), curve("labels", "g")]],
  ["a Markov curve, a kernel and labels", [curve("matern32", "x"), curve("kernel", "z", "d"), curve("labels", "g")]],
  ["two Markov curves and labels", [curve("xprior", "x"), curve("matern12", "z", "d"), curve("labels", "g")]],
  ["three nested labels", [curve("labels", "g"), curve("labels", "id"), curve("labels", "sub", "d")]],
  ["nested labels and a curve", [curve("labels", "sub"), curve("matern52", "x"), curve("labels", "g")]],
])("a block of %s", (_, parts) => {
  const terms = parts.map(({ term }) => term).join(" + ");

  describe.each([[[0, 1, 2]], [[0, 2]], [[1]]])("of which %j are integrated out", (members) => {
    const { system, state } = engineFor(terms);
    blockOf(system, state, [0, 1, 2]).draw(state, generator(2).normal);
    const block = blockOf(system, state, members);
    block.condition(state);
    const count = block.dimension(state);
    const residualsWith = (deviates) => (block.place(state, deviates), residualsAt(system, state));
    const atMean = residualsWith(new Float64Array(count));
    // A draw is linear in its deviates, so setting each to 1 in turn gives the whole map.
    const moves = column(count, (i) =>
      residualsWith(new Float64Array(count).with(i, 1)).map((left, row) => atMean[row] - left),
    );

    test("has the dense marginal, means and sds", () => {
      const held = state.clone();
      held.linear.set(system.linear.origin.map((value) => -value));
      for (const member of members) held.curves[member].fill(0);
      const left = residualsAt(system, held);
      const dense = densePosterior(
        rows.map((row, i) => ({ ...row, y: left[i] })),
        (a, b) => members.reduce((total, member) => total + parts[member].covariance(a, b), 4 + 4 * a.d * b.d),
        ({ w }) => NOISE / w,
      );
      expectWithin(block.logMarginal(state), dense.logMarginal, 100 * ROUNDING);
      rows.forEach((row, i) => {
        const { mean, sd } = dense.at(row);
        expectWithin(left[i] - atMean[i], mean, 100 * ROUNDING);
        expectWithin(Math.hypot(...moves.map((move) => move[i])), sd, 100 * ROUNDING);
      });
    });

    test("finds the deviates of a draw again", () => {
      const drawn = residualsWith(generator(3).fillNormal(new Float64Array(count)));
      const found = new Float64Array(count);
      block.standardise(state, found, generator(4).normal);
      residualsWith(found).forEach((left, row) => expectWithin(left, drawn[row], 1e-4));
    });

    test("takes a gradient in the rows back to the deviates", () => {
      const scores = generator(5).fillNormal(new Float64Array(rows.length));
      const linear = new Float64Array(system.linear.count);
      system.linear.project(scores, linear);
      const atSites = system.sums.map(({ sites }) => new Float64Array(sites.count));
      atSites.forEach((products, member) => system.source.scatter(member, scores, products));
      const gradient = new Float64Array(count);
      block.pullBack(state, linear, atSites, gradient);
      moves.forEach((move, i) => expectWithin(gradient[i], dot(move, 0, scores, 0, rows.length), 1e-4));
    });
  });
});

test("the block for many coefficients is the dense one, at any noise", () => {
  const { system, state } = engineFor(`factor(g) + z + ${curve("kernel", "x").term}`);
  blockOf(system, state, [0]).draw(state, generator(2).normal);
  const [wide, dense, { count }] = [new WideBlock(system), blockOf(system, state, []), system.linear];
  for (const noise of [1e-3, NOISE, 50]) {
    state.variances[0] = noise;
    for (const block of [wide, dense]) block.condition(state);
    expectWithin(wide.logMarginal(state), dense.logMarginal(state), 100 * ROUNDING);
    // The deviates of the two differ by a rotation, which keeps lengths and products.
    const [deviates, scores] = [3, 4].map((seed) => generator(seed).fillNormal(new Float64Array(count)));
    wide.place(state, deviates);
    const [own, theirs] = [wide, dense].map((block) => {
      const [found, gradient] = [0, 1].map(() => new Float64Array(count));
      block.standardise(state, found, generator(5).normal);
      block.pullBack(state, scores, [], gradient);
      return {
        found,
        products: [found, gradient].flatMap((a) => [found, gradient].map((b) => dot(a, 0, b, 0, count))),
      };
    });
    own.found.forEach((value, i) => expectWithin(value, deviates[i], 1e-6));
    own.products.forEach((value, i) => expectWithin(value, theirs.products[i], 1e-6));
  }
});

test("nested labels are all integrated out by their own solvers, the innermost first", () => {
  const { system, state } = engineFor(["g", "id", "sub"].map((name) => curve("labels", name).term).join(" + "));
  expect(blockOf(system, state, [0, 1, 2]).focus.curves).toEqual([1, 2, 0]);
});
