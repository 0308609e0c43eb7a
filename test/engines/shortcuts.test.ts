// Each short cut that large problems take, against the long way.
/** @module-tag slow */
import { afterEach, describe, expect, test, vi } from "vitest";
import * as approximation from "../../src/engines/adapt/approximation.ts";
import { Estimator } from "../../src/engines/smoothers/estimator.ts";
import { Sampler } from "../../src/engines/steps/sampler.ts";
import { compare, fit, load } from "../../src/index.ts";
import { average, codesOf, column, expectWithin, generator } from "../support/data.ts";
import { densePosterior, expectSamePosterior, expectSamePredictions, hinges, matern, se } from "../support/dense.ts";
import { responders } from "../support/models.ts";

afterEach(() => vi.restoreAllMocks());

const approximationsOf = (result) => load(JSON.stringify(result)).summary().plan.approximations?.join() ?? "";

describe("a Markov curve in cells", () => {
  const { normal, uniform } = generator(1);
  // The input is skewed and has a cluster of ties, the weights are uneven, and a column follows the input closely.
  const rows = column(400, (i) => (i % 10 ? -Math.log(uniform()) : 0.7)).map((x) => {
    const [w, d] = [0.2 + 2 * uniform(), x + 0.02 * normal()];
    return { x, w, d, y: d + Math.sin(2 * x) + normal() / Math.sqrt(w) };
  });
  test.each([
    ["gp(matern32, variance=1, lengthscale=2)", matern(2, 1, 2)],
    ["gp(matern52, variance=1, lengthscale=2)", matern(3, 1, 2)],
    [
      "xprior(nu=0.002, v1=0.01)",
      hinges(
        0.002,
        0.01,
        rows.map(({ x }) => x),
      ),
    ],
  ])("under %s has the dense posterior", async (prior, curve) => {
    const model = `y ~ d + f(x) : prior=${prior}; weights = w; sigma2 = 1; coefs ~ normal(0, 2)`;
    const result = await fit(model, rows, { draws: 2000 });
    const dense = densePosterior(
      rows,
      (a, b) => 4 + 4 * a.d * b.d + curve(a.x, b.x),
      ({ w }) => 1 / w,
    );
    expect(approximationsOf(result)).toMatch(/^f\(x\) is held at \d+ points/);
    expectSamePosterior(
      result.parameters.d,
      dense.of(4, ({ d }) => 4 * d),
      "d",
    );
    expectSamePredictions(result, dense, [...rows.slice(0, 6), { x: 5, d: 5, w: 1 }]);
  });
});

describe("beside many coefficients", () => {
  const { normal, uniform } = generator(2);
  const rows = column(180, (i) => ({
    x: uniform() + (i % 60) / 60,
    z: uniform(),
    g: `g${i % 60}`,
    h: `h${i % 8}`,
  })).map((row, i) => ({ ...row, y: Math.sin(3 * row.x) + row.z + Math.cos(i % 60) + 0.4 * normal() }));
  const fixed = "prior=gp(se, variance=1, lengthscale=0.5)";
  const [curve, ofLevels] = [se(1, 0.5), (a, b, first) => 4 + 4 * Number(a === b && a !== first)];

  test.each([
    [`g + f(x) : ${fixed} + f(z) : ${fixed}`, (a, b) => ofLevels(a.g, b.g, "g0") + curve(a.x, b.x) + curve(a.z, b.z)],
    [
      `z + f(x) : ${fixed}, by=h`,
      (a, b) => ofLevels(a.h, b.h, "h0") + 4 * a.z * b.z + Number(a.h === b.h) * curve(a.x, b.x),
    ],
  ])("narrow blocks of %s give the dense posterior, of sigma too", async (terms, covariance) => {
    const model = `y ~ ${terms}; coefs ~ normal(0, 2); sigma ~ lognormal(0, 1)`;
    const result = await fit(model, rows, { draws: 3000, workers: 1 });
    expect(result.summary().plan.blocks.at(-2).parameters).toEqual(["sigma2"]);
    const { mean, sd } = result.parameters.sigma;
    const grid = column(13, (i) => Math.log(mean) + ((i - 6) * 0.7 * sd) / mean).map((log) => {
      const dense = densePosterior(rows, covariance, () => Math.exp(2 * log));
      return { sigma: Math.exp(log), dense, height: dense.logMarginal - (log * log) / 2 };
    });
    const expected = (of) => {
      const weights = grid.map(({ height }) => Math.exp(height - grid[6].height));
      return average(grid.map((point, i) => weights[i] * of(point))) / average(weights);
    };
    const mixed = (of) => {
      const centre = expected((point) => of(point).mean);
      return { mean: centre, sd: Math.sqrt(expected((point) => of(point).sd ** 2 + (of(point).mean - centre) ** 2)) };
    };
    expectSamePosterior(
      { mean, sd },
      mixed(({ sigma }) => ({ mean: sigma, sd: 0 })),
      "sigma",
    );
    expectSamePredictions(result, { at: (row) => mixed(({ dense }) => dense.at(row)) }, rows.slice(0, 3));
    const [{ logMarginal }] = await compare([model], rows, { draws: 100 });
    const area = (average(grid.map(({ height }) => Math.exp(height - grid[6].height))) * 13 * 0.7 * sd) / mean;
    expectWithin(logMarginal, grid[6].height + Math.log(area / Math.sqrt(2 * Math.PI)), 0.1);
  });

  test("they give another family's posterior as one dense block does", async () => {
    const counts = rows.map((row) => ({ ...row, y: responders(generator(row.y)).poisson(row.y / 2) }));
    const narrow = await fit(`y ~ f(x) : ${fixed}, by=h; family = poisson`, counts, { draws: 1000, workers: 1 });
    vi.spyOn(await import("../../src/engines/blocks/narrow.ts"), "isNarrow").mockReturnValue(false);
    const whole = await fit(`y ~ f(x) : ${fixed}, by=h; family = poisson`, counts, { draws: 1000, workers: 1 });
    expect(narrow.summary().plan.blocks).not.toEqual(whole.summary().plan.blocks);
    const [got, wanted] = [narrow, whole].map((result) => result.predict(counts.slice(0, 4), { scale: "link" }));
    wanted.sd.forEach((sd, i) => {
      expectWithin(got.mean[i], wanted.mean[i], 0.08 * sd);
      expectWithin(got.sd[i], sd, 0.06 * sd);
    });
  });
});

test("narrow blocks find a noise of a millionth of the curves", async () => {
  const { normal, uniform } = generator(8);
  const truth = ({ x, g }) => Number(g[1]) / 3 + Math.sin(4 * x + Number(g[1]));
  const rows = column(600, (i) => ({ x: uniform(), g: `g${i % 6}` })).map((row) => ({
    ...row,
    y: truth(row) + 1e-6 * normal(),
  }));
  const result = await fit("y ~ f(x) : prior=gp(se), by=g; thin = 1", rows, { draws: 200, workers: 1 });
  expectWithin(result.parameters.sigma.mean, 1e-6, 1.5e-7);
  result.predict(rows.slice(0, 6)).mean.forEach((mean, i) => expectWithin(mean, truth(rows[i]), 2e-6));
});

describe("with many rows", () => {
  const dataOf = (rows, family, level) => {
    const random = generator(3);
    const [x, d, respond] = [column(rows, random.uniform), column(rows, random.normal), responders(random)[family]];
    return { x, d, y: x.map((at, i) => respond(level + 0.3 * d[i] + Math.sin(4 * at))) };
  };

  test.each([
    ["counts", "poisson", 3, /its likelihood, which/],
    ["spread counts", "negative_binomial", 1, /normal approximation/],
    ["rare events", "bernoulli", -3.2, /corrected in a sample/],
  ])("%s have the exact sampler's means to 0.05 sd, and its sds to 5%%", async (_, family, level, said) => {
    const [model, data] = [`y ~ d + f(x) : prior=gp(se); family = ${family}`, dataOf(4000, family, level)];
    const quick = await fit(model, data, { draws: 4000, workers: 1 });
    vi.spyOn(approximation, "mayApproximate").mockReturnValue(false);
    const exact = await fit(model, data, { draws: 2000, workers: 1 });
    expect([approximationsOf(quick), approximationsOf(exact), codesOf(quick)]).toEqual([
      expect.stringMatching(said),
      "",
      [],
    ]);
    const [got, wanted] = [quick, exact].map((result) => {
      const { mean, sd } = result.predict({ x: [0.02, 0.4, 0.98], d: [0, 0, 0] }, { scale: "link" });
      const { d, shape = d } = result.parameters;
      return [d, shape, ...[0, 1, 2].map((i) => ({ mean: mean[i], sd: sd[i] }))];
    });
    wanted.forEach(({ mean, sd }, i) => {
      expectWithin(got[i].mean, mean, 0.05 * sd, `mean ${i}`);
      expectWithin(got[i].sd, sd, 0.05 * sd, `sd ${i}`);
    });
  });

  const withSparseLevels = () => {
    const random = generator(9);
    const g = column(10_000, (i) => (i < 40 ? "none" : i < 100 ? "one" : i % 2 ? "a" : "b"));
    const [x, exposure] = [column(10_000, random.uniform), column(10_000, () => Math.exp(random.normal()))];
    const count = (i) => responders(random).poisson(Math.log(exposure[i]) - 3 + Math.sin(4 * x[i]));
    return { g, x, exposure, y: g.map((_, i) => (i < 100 ? Number(i === 50) : count(i))) };
  };

  test("levels with no event and with one have the posteriors that quadrature gives", async () => {
    const data = withSparseLevels();
    const model = "y ~ 0 + g + offset(log(exposure)); family = poisson; coefs ~ normal(0, 5)";
    const result = await fit(model, data, { draws: 4000, workers: 1 });
    expect(approximationsOf(result)).toMatch(/corrected in a sample/);
    expect(result.summary().plan.blocks.map(({ step }) => step)).toContain("hamiltonian");
    const grid = column(8000, (i) => i / 200 - 35);
    for (const level of ["none", "one", "a"]) {
      const total = (values) => values.reduce((sum, value, i) => sum + (data.g[i] === level ? value : 0), 0);
      const [events, exposure] = [total(data.y), total(data.exposure)];
      const heights = grid.map((at) => events * at - exposure * Math.exp(at) - (at * at) / 50);
      const top = Math.max(...heights);
      const weights = heights.map((height) => Math.exp(height - top));
      const moment = (power) => average(grid.map((at, i) => weights[i] * at ** power)) / average(weights);
      const sd = Math.sqrt(moment(2) - moment(1) ** 2);
      expectWithin(result.parameters[`g[${level}]`].mean, moment(1), 0.05 * sd, level);
      expectWithin(result.parameters[`g[${level}]`].sd, sd, 0.05 * sd, level);
    }
  });

  test("beside such levels, a curve has the exact sampler's means to 0.05 sd, and its sds to 5%", async () => {
    const [model, data] = ["y ~ g + offset(log(exposure)) + f(x) : prior=gp(se); family = poisson", withSparseLevels()];
    const quick = await fit(model, data, { draws: 4000, workers: 1 });
    for (const name of ["mayApproximate", "maySampleRows"] as const)
      vi.spyOn(approximation, name).mockReturnValue(false);
    const exact = await fit(model, data, { draws: 3000, thin: 3, workers: 1 });
    expect([approximationsOf(quick), approximationsOf(exact)]).toEqual([expect.stringMatching(/in a sample/), ""]);
    const rows = { x: [0.02, 0.4, 0.98, 0.5, 0.5], g: ["a", "b", "a", "one", "none"], exposure: [1, 1, 1, 1, 1] };
    const [got, wanted] = [quick, exact].map((result) => result.predict(rows, { scale: "link" }));
    wanted.sd.forEach((sd, i) => {
      expectWithin(got.mean[i], wanted.mean[i], 0.05 * sd, `mean ${i}`);
      expectWithin(got.sd[i], sd, 0.05 * sd, `sd ${i}`);
    });
  }, 300_000);

  test("every row of a sparse level stands for itself alone", async () => {
    const { uniform } = generator(10);
    const g = column(12_000, (i) => (i < 720 ? `sparse${i % 12}` : "usual"));
    const y = g.map((_, i) => Number(i < 720 ? i < 6 : uniform() < 0.02));
    const start = vi.spyOn(Sampler.prototype, "start");
    await fit("y ~ g; family = bernoulli", { g, y }, { draws: 10, workers: 1 });
    const { sample } = start.mock.contexts.at(-1).approximation;
    const multiples = sample.pick(Float64Array.from(g.keys())).map((row, i) => (row < 720 ? sample.multiples[i] : 0));
    expect(Array.from(multiples.filter(Boolean))).toEqual(column(720, () => 1));
  });

  test("a location family is approximated in any units", async () => {
    const { x, d } = dataOf(8000, "poisson", 0);
    const { uniform } = generator(12);
    const noise = x.map(() => Math.log(1 / uniform() - 1));
    for (const unit of [1, 1000]) {
      const y = noise.map((own, i) => unit * (d[i] + own));
      const result = await fit("y ~ d + x; family = sinh_arcsinh; skew = 0; tail = 1", { x, d, y }, { draws: 50 });
      expect(approximationsOf(result)).toMatch(/normal approximation/);
    }
  });

  test("an outcome that a curve separates is left to the exact sampler", async () => {
    const { x } = dataOf(4000, "bernoulli", 0);
    const result = await fit(
      "y ~ f(x) : prior=gp(se); family = bernoulli",
      { x, y: x.map((at) => +(at > 0.5)) },
      { draws: 10, warmup: 10 },
    );
    expect(approximationsOf(result)).toBe("");
  });

  test("an average effect is that of every row's own draws", async () => {
    const data = dataOf(4000, "bernoulli", -1);
    const result = await fit("y ~ d + f(x); family = bernoulli", data, { draws: 250 });
    const halves = [0, 2000].map((from) => {
      const own = { x: data.x.slice(from, from + 2000), d: data.d.slice(from, from + 2000) };
      return result.effect("d", { data: own });
    });
    const { mean, sd } = result.effect("d");
    expectWithin(mean, average(halves.map((half) => half.mean)), 0.005 * sd);
    expectWithin(sd, average(halves.map((half) => half.sd)), 0.005 * sd);
  });

  test("leave-one-out scores are those of a line's closed form", async () => {
    const { normal } = generator(4);
    const d = column(6000, () => Math.exp(normal()));
    const y = d.map((value) => value + normal());
    const [centre, level, n] = [average(d), average(y), d.length];
    const spread = n * average(d.map((value) => (value - centre) ** 2));
    const slope = (n * average(d.map((value, i) => (value - centre) * y[i]))) / spread;
    const residuals = y.map((value, i) => value - level - slope * (d[i] - centre));
    const squares = n * average(residuals.map((value) => value * value));
    // Under flat priors each is a Student t with n − 3 degrees of freedom.
    const scores = residuals.map((residual, i) => {
      const left = 1 - 1 / n - (d[i] - centre) ** 2 / spread;
      const others = squares - residual ** 2 / left;
      const constant = Math.log(((n - 3) * left) / (2 * Math.PI * others)) / 2 - 1 / (4 * (n - 3));
      return constant - ((n - 2) / 2) * Math.log(squares / others);
    });
    expectWithin((await compare(["y ~ d"], { d, y }))[0].elpd, n * average(scores), 0.2);
  });

  test("the search for a bandwidth stops early on a smooth curve, and still finds a fast cycle", async () => {
    const { normal, uniform } = generator(5);
    const x = column(25_000, uniform);
    const searched = async (cycle) => {
      const scored = vi.spyOn(Estimator.prototype, "score").mockClear();
      const y = x.map((at) => Math.sin(5 * at) + cycle * Math.sin(6000 * at) + 0.5 * normal());
      const result = await fit("y ~ f(x) : smoother=nadaraya_watson", { x, y });
      return {
        sigma: result.parameters.sigma.mean,
        least: Math.min(...scored.mock.contexts.map(({ smoothers }: Estimator) => smoothers[0].window.h)),
      };
    };
    expect((await searched(0)).least).toBeGreaterThan(1e-4);
    expectWithin((await searched(0.5)).sigma, 0.5, 0.02);
  });
});
