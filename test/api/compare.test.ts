import { expect, test } from "vitest";
import { compare, fit } from "../../src/index.ts";
import { heldOut } from "../../src/results/diagnostics/pareto.ts";
import { average, column, curveData, errorOf, example, expectWithin, pick } from "../support/data.ts";
import { densePosterior, matern, se, toRows } from "../support/dense.ts";
import cases from "../support/reference.json";

const logNormal = (y, mean, variance) => -(Math.log(2 * Math.PI * variance) + (y - mean) ** 2 / variance) / 2;
const data = { ...curveData(16, 3, 0.3), id: column(16, (i) => i % 5) };

test.each([
  ["f(x) : prior=gp(se, variance=1, lengthscale=0.2)", (a, b) => se(1, 0.2)(a.x, b.x)],
  [
    "f(x) : prior=gp(matern32, variance=1, lengthscale=0.2) + u(id) : prior=iid(variance=0.5)",
    (a, b) => matern(2, 1, 0.2)(a.x, b.x) + 0.5 * Number(a.id === b.id),
  ],
])("with fixed hyperparameters, leave-one-out for %s is exact", async (terms, curve) => {
  const rows = toRows(data);
  const refitted = rows.map((row, i) => {
    const { mean, sd } = densePosterior(
      rows.toSpliced(i, 1),
      (a, b) => 9 + 9 * a.d * b.d + curve(a, b),
      () => 0.1,
    ).at(row);
    return logNormal(row.y, mean, sd * sd + 0.1);
  });
  const [score] = await compare([`y ~ d + ${terms}; coefs ~ normal(0, 3); sigma2 = 0.1`], data);
  expectWithin(score.elpd, 16 * average(refitted), 0.01);
  expect(score.paretoK).toBeNull();
});

test("with sampled hyperparameters, leave-one-out agrees with really refitting", async () => {
  const model =
    "y ~ d + f(x) : prior=gp(se, sd=half_normal(2), lengthscale=lognormal(-1.3, 0.5)); coefs ~ normal(0, 3); sigma ~ lognormal(-1, 0.5)";
  // p(y_i | the rest) is the ratio of the marginal likelihoods with and without row i.
  const [whole] = await compare([model], data);
  let total = 0;
  for (let row = 0; row < 16; row++) {
    const [rest] = await compare([model], pick(data, column(16, (i) => i).toSpliced(row, 1)), { draws: 10 });
    total += whole.logMarginal - rest.logMarginal;
  }
  expectWithin(whole.elpd, total, 0.4);
});

test("Pareto smoothing gives the loo package's values", () => {
  const logDensities = Float64Array.from(
    { length: 1000 },
    (_, i) => 0.6 * Math.log((((i * 617) % 1000) + 0.5) / 1000) + 0.1 * Math.sin(i),
  );
  const { logDensity, k } = heldOut(logDensities);
  expect(logDensity).toBeCloseTo(-0.8887828751, 7);
  expect(k).toBeCloseTo(0.588838274, 7);
});

test.each(cases.filter((wanted) => "logMarginal" in wanted))(
  "the marginal likelihood of $name agrees with quadrature",
  async (wanted) => {
    expectWithin(
      (await compare([wanted.model], await example(wanted.data), { draws: 50 }))[0].logMarginal,
      wanted.logMarginal,
      0.1,
    );
  },
);

test("the marginal likelihood with two sampled curves agrees with quadrature", async () => {
  const small = curveData(25, 8, 0.3);
  const model =
    "y ~ f(x) : prior=gp(se, variance=1, lengthscale=lognormal(-1, 0.5)) + f(d) : prior=gp(se, variance=lognormal(2, 1), lengthscale=3); intercept ~ normal(0, 3); sigma2 ~ lognormal(-2, 0.5)";
  const nodes = column(13, (i) => (i - 6) * 0.6);
  let total = 0;
  for (const [a, b, c] of nodes.flatMap((i) => nodes.flatMap((j) => nodes.map((k) => [i, j, k])))) {
    const covariance = (p, q) => 9 + se(1, Math.exp(-1 + a / 2))(p.x, q.x) + se(Math.exp(2 + b), 3)(p.d, q.d);
    const { logMarginal } = densePosterior(toRows(small), covariance, () => Math.exp(-2 + c / 2));
    total += 0.6 ** 3 * Math.exp(logMarginal + logNormal(a, 0, 1) + logNormal(b, 0, 1) + logNormal(c, 0, 1));
  }
  expectWithin((await compare([model], small))[0].logMarginal, Math.log(total), 0.05);
});

test("models are scored on the same rows, in the order given, with no Bayes factor for eb", async () => {
  const holed = curveData(60);
  holed.x[4] = holed.d[9] = null;
  const models = ["y ~ d", "y ~ d + f(x)", "y ~ d + f(x) : prior=gp(se, lengthscale=eb)", "y ~ x"];
  const scores = await compare(models, holed);
  expect(scores.map(({ model, rows }) => [model, rows])).toEqual(models.map((model) => [model, 58]));
  expect(scores.map(({ bayesFactor }) => bayesFactor && Math.round(bayesFactor))).toEqual([0, 1, null, 0]);
  expect(scores[0].elpdDifference).toBeLessThan(-4 * scores[0].differenceSe);
  expect((await errorOf(() => compare(["y ~ d", "exp(y) ~ d"], holed))).message).toContain("different left-hand sides");
  expect((await fit("y ~ d", holed)).summary().rows.used).toBe(59);
});
