import { describe, expect, test } from "vitest";
import { fit } from "../../src/index.ts";
import { average, codesOf, column, curveData, expectWithin, generator } from "../support/data.ts";
import {
  cosines,
  densePosterior,
  expectSamePosterior,
  expectSamePredictions,
  hinges,
  matern,
  se,
  toRows,
} from "../support/dense.ts";

const data = curveData(60);
// Ties, and a near tie.
data.x.splice(0, 5, 0, 1, 0.5, 0.5, 0.5 + 1e-12);
const rows = toRows(data);
const inside = [0, 0.013, 0.5, 0.777, 1].map((x) => ({ x, d: 0.3 }));
const outside = [-0.2, 1.01, 1.3, 4].map((x) => ({ x, d: -1 }));
const withLine = (curve) => (a, b) => 9 + 9 * a.d * b.d + curve(a.x, b.x);
const model = (prior, noise = "sigma2 = 0.04") =>
  `y ~ d*beta + f(x) : prior=${prior}\ncoefs ~ normal(0, 3)\n${noise}\ndraws = 2000`;

describe("with fixed hyperparameters, the posterior is the closed form's", () => {
  test.each([
    ["gp(se, variance=1, lengthscale=0.2)", se(1, 0.2), outside],
    ["gp(se, variance=0.5, lengthscale=0.004)", se(0.5, 0.004), outside],
    ["gp(se, sd=300, lengthscale=5)", se(90000, 5), outside],
    ["fourier(K=30, tau2=2, gamma=0.4)", cosines(30, 2, 0.4, [0, 1]), []],
    ["fourier(tau2=2, gamma=0.4)", cosines(200, 2, 0.4, [0, 1]), []],
    ["fourier(K=25, tau2=1, gamma=2, decay=algebraic, range=[-1, 5])", cosines(25, 1, 2, [-1, 5], true), outside],
    ["xprior(nu=0.8, v1=4)", hinges(0.8, 4, data.x), outside],
    ["gp(matern12, variance=1, lengthscale=0.5)", matern(1, 1, 0.5), outside],
    ["gp(matern32, variance=1, lengthscale=0.01)", matern(2, 1, 0.01), outside],
    ["gp(matern52, variance=1, lengthscale=0.2)", matern(3, 1, 0.2), outside],
    ["gp(matern52, sd=200, lengthscale=8)", matern(3, 40000, 8), outside],
    [
      "gp(periodic, period=0.4, variance=1, lengthscale=0.8)",
      (a, b) => Math.exp(-2 * (Math.sin((Math.PI * (a - b)) / 0.4) / 0.8) ** 2),
      outside,
    ],
  ])("%s", async (prior, curve, beyond) => {
    const result = await fit(model(prior), data);
    const dense = densePosterior(rows, withLine(curve), () => 0.04);
    expectSamePosterior(
      result.parameters.beta,
      dense.of(9, (row) => 9 * row.d),
      "beta",
    );
    expectSamePredictions(result, dense, [...inside, ...beyond]);

    // The reported intercept includes the curve's mean over the rows.
    const withMean = (x) => 9 + average(data.x.map((other) => curve(x, other)));
    expectSamePosterior(
      result.parameters.intercept,
      dense.of(average(data.x.map(withMean)), (row) => withMean(row.x)),
      "intercept",
    );
  });

  test("on inputs so many that draws are kept only at knots", async () => {
    const many = curveData(700, 3);
    const result = await fit(model("gp(matern32, variance=1, lengthscale=0.1)"), many);
    const rows = toRows(many);
    expectSamePredictions(
      result,
      densePosterior(rows, withLine(matern(2, 1, 0.1)), () => 0.04),
      [...rows.slice(0, 8), ...inside, ...outside],
    );
  });

  test("on rows so many that they are compressed into cells", async () => {
    const many = curveData(700, 2, 0.02);
    const result = await fit(model("gp(se, variance=1, lengthscale=0.03)", "sigma = 0.02"), many);
    expectSamePredictions(
      result,
      densePosterior(toRows(many), withLine(se(1, 0.03)), () => 0.0004),
      [...inside, ...outside],
    );
  });
});

/** The posterior means of a parameter and of a prediction, by quadrature over the parameter's log. */
function integrate(logPrior, denseAt, from, to) {
  const points = column(80, (i) => Math.exp(from + ((to - from) * i) / 79)).map((value) => {
    const dense = denseAt(value);
    return { value, logWeight: dense.logMarginal + logPrior(value) + Math.log(value), ...dense.at(inside[3]) };
  });
  const top = Math.max(...points.map(({ logWeight }) => logWeight));
  const weights = points.map(({ logWeight }) => Math.exp(logWeight - top));
  const expected = (of) => average(points.map((point, i) => weights[i] * of(point))) / average(weights);
  const moments = (mean, square) => ({ mean: expected(mean), sd: Math.sqrt(expected(square) - expected(mean) ** 2) });
  return {
    parameter: moments(
      (p) => p.value,
      (p) => p.value ** 2,
    ),
    prediction: moments(
      (p) => p.mean,
      (p) => p.mean ** 2 + p.sd ** 2,
    ),
  };
}

const lognormal = (mu, sigma) => (x) => -Math.log(x) - ((Math.log(x) - mu) / sigma) ** 2 / 2;
const at = (curve, noise = 0.04) => densePosterior(rows, withLine(curve), () => noise);

describe("a sampled hyperparameter has the posterior that quadrature gives", () => {
  test.each([
    [
      "f(x).lengthscale",
      model("gp(se, variance=1, lengthscale=lognormal(-1, 0.7))"),
      lognormal(-1, 0.7),
      (l) => at(se(1, l)),
      -4,
      1,
    ],
    [
      "f(x).lengthscale",
      model("gp(se, variance=1, lengthscale=uniform(0.1, 0.25))"),
      () => 0,
      (l) => at(se(1, l)),
      Math.log(0.1006),
      Math.log(0.2486),
    ],
    [
      "f(x).variance",
      model("gp(se, sd=half_normal(1), lengthscale=0.2)"),
      (v) => -v / 2 - Math.log(v) / 2,
      (v) => at(se(v, 0.2)),
      -5,
      4,
    ],
    [
      "f(x).gamma",
      model("fourier(K=20, tau2=1, gamma=gamma(2, 3))"),
      (g) => Math.log(g) - 3 * g,
      (g) => at(cosines(20, 1, g, [0, 1])),
      -3,
      1.5,
    ],
    ["f(x).nu", model("xprior(nu=exponential(0.5), v1=4)"), (nu) => -nu / 2, (nu) => at(hinges(nu, 4, data.x)), -2, 4],
    [
      "sigma2",
      model("gp(se, variance=1, lengthscale=0.2)", "sigma2 ~ inv_gamma(2, 0.1)"),
      (s) => -3 * Math.log(s) - 0.1 / s,
      (s) => at(se(1, 0.2), s),
      -5,
      0,
    ],
  ])("%s in %j", async (name, text, logPrior, denseAt, from, to) => {
    const result = await fit(text, data);
    const { parameter, prediction } = integrate(logPrior, denseAt, from, to);
    expectWithin(result.parameters[name].mean, parameter.mean, 0.07 * parameter.sd, "mean");
    expectWithin(result.parameters[name].sd, parameter.sd, 0.1 * parameter.sd, "sd");
    const { mean, sd } = result.predict([inside[3]]);
    expectSamePosterior({ mean: mean[0], sd: sd[0] }, prediction, "prediction");
  });
});

describe("empirical Bayes", () => {
  test("passes a local maximum near the start for a higher one far from it", async () => {
    const { normal } = generator(3);
    const x = column(120, (i) => i / 119);
    const twoScales = { x, y: x.map((value) => 2 * value + 0.5 * Math.sin(90 * value) + 0.1 * normal()) };
    const found = (await fit("y ~ f(x) : prior=gp(se, variance=eb, lengthscale=eb); coefs ~ normal(0, 3)", twoScales))
      .parameters;
    const height = (v, l, noise) =>
      densePosterior(
        toRows(twoScales),
        (a, b) => 9 + se(v, l)(a.x, b.x),
        () => noise,
      ).logMarginal;
    const [variance, lengthscale, noise] = ["f(x).variance", "f(x).lengthscale", "sigma2"].map(
      (name) => found[name].mean,
    );
    const top = height(variance, lengthscale, noise);
    expect(height(2, 1.2, 0.135)).toBeGreaterThan(height(2, 0.1, 0.135));
    expect(top).toBeGreaterThan(height(2, 1.2, 0.135) + 10);
    for (const step of [0.95, 1.05])
      expect(top).toBeGreaterThan(
        Math.max(height(variance * step ** 2, lengthscale, noise), height(variance, lengthscale * step, noise)),
      );
  });

  test("finds the joint maximum for two curves", async () => {
    const options = "prior=gp(se, variance=eb, lengthscale=eb)";
    const both = { ...data, y: data.y.map((y, i) => y - 2 * data.d[i] + Math.cos(2 * data.d[i])) };
    const { parameters } = await fit(
      `y ~ f(x) : ${options} + f(d) : ${options}; intercept ~ normal(0, 3); sigma2 = 0.04`,
      both,
    );
    const found = ["f(x).variance", "f(x).lengthscale", "f(d).variance", "f(d).lengthscale"].map(
      (name) => parameters[name].mean,
    );
    const height = ([v, l, w, m]) =>
      densePosterior(
        toRows(both),
        (a, b) => 9 + se(v, l)(a.x, b.x) + se(w, m)(a.d, b.d),
        () => 0.04,
      ).logMarginal;
    for (const step of [0.96, 1.04])
      found.forEach((value, i) => expect(height(found.with(i, value * step))).toBeLessThan(height(found)));
  });

  test("reports a variance of zero, and says so", async () => {
    const x = column(40, (i) => i);
    const result = await fit("y ~ f(x) : prior=xprior(nu=eb, v1=100)", {
      x,
      y: x.map((value) => 0.1 * value + (-1) ** value),
    });
    expect(result.parameters["f(x).nu"]).toMatchObject({ mean: 0, kind: "eb" });
    expect(codesOf(result)).toContain("eb-zero");
  });
});
