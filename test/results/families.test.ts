// The further families and parameters' predictors, from the model's text to its answers.
import { describe, expect, test } from "vitest";
import { gumbel } from "../../examples/families/gumbel.js";
import { check, compare, complete, fit, load, parse, print } from "../../src/index.ts";
import { normalCdf } from "../../src/math/special.ts";
import { plotCentiles, report } from "../../src/plot/node.ts";
import { FURTHER_FAMILIES, usualValues } from "../../studies/generative.js";
import { average, codesOf, column, errorOf, expectWithin, generator, pick } from "../support/data.ts";

const QUICK = { chains: 2, draws: 250, thin: 1, workers: 1 };
const drawsOf = (result, name) => result.draws(name).flatMap((chain) => [...chain]);
const simulated = (rows, respond, seed = 1) => {
  const random = generator(seed);
  const [x, d] = [column(rows, random.uniform), column(rows, (i) => i % 2)];
  return { x, d, y: x.map((value, i) => respond(value, d[i], random)) };
};

test.each(Object.entries(FURTHER_FAMILIES))(
  "%s fits, saves, answers and leaves normal residuals",
  async (family, { draw }) => {
    const values = usualValues(family);
    const data = simulated(240, (x, d, random) => draw(0.3 + 0.5 * d + 0.6 * Math.sin(6 * x), values, random));
    const fitted = await fit(`y ~ d + f(x); family = ${family}`, data, QUICK);
    const result = load(JSON.stringify(fitted));
    expectWithin(result.parameters.d.mean, 0.5, 3 * result.parameters.d.sd);
    const rows = [0, 1].map((d) => ({ d, x: 0.3 }));
    const { mean } = result.predict(rows);
    expect(mean).toEqual(fitted.predict(rows).mean);
    expectWithin(result.difference({ from: { d: 0 }, to: { d: 1 }, given: { x: 0.3 } }).mean, mean[1] - mean[0], 1e-3);
    const { standardised, observed, expected } = result.residuals(data);
    expectWithin(average(standardised), 0, 0.2);
    expectWithin(average(standardised.map((score) => score ** 2)), 1, 0.25);
    expectWithin(average(expected) / average(observed), 1, 0.06);
    expect(codesOf(result)).not.toContain("uneven-noise");
  },
);

describe("with a predictor for sigma", async () => {
  const data = simulated(300, (x, d, { normal }) => 2 * x + Math.exp(3 * x - 2 + 0.5 * d) * normal());
  const result = await fit("y ~ x; sigma ~ x + d", data, { ...QUICK, draws: 1000 });

  test("quantiles are those of the mixture over the draws", () => {
    const [a, b, c, slope, step] = ["intercept", "x", "sigma.intercept", "sigma.x", "sigma.d"].map((name) =>
      drawsOf(result, name),
    );
    for (const x of [0.05, 0.9, 2]) {
      const prediction = load(JSON.stringify(result)).predict([{ x, d: 1 }], { quantiles: [0.03, 0.5, 0.99] });
      expectWithin(prediction.sigma[0], average(c.map((_, i) => Math.exp(c[i] + slope[i] * x + step[i]))), 1e-6);
      for (const share of [0.03, 0.5, 0.99]) {
        const [y] = prediction[`q${share}`];
        const below = average(
          a.map((_, i) => normalCdf((y - a[i] - b[i] * x) / Math.exp(c[i] + slope[i] * x + step[i]))),
        );
        expectWithin(below, share, 0.05 * Math.min(share, 1 - share), `${share} at ${x}`);
      }
    }
  });

  test("the warning names the line, and the line ends the warning and wins the comparison", async () => {
    const [even, uneven] = await compare(["y ~ x", "y ~ x; sigma ~ f(x) + d"], data, QUICK);
    expect(even.warnings.find(({ code }) => code === "uneven-noise").suggestion).toContain("sigma ~ x");
    expect(codesOf(uneven)).not.toContain("uneven-noise");
    expect(uneven.elpd - even.elpd).toBeGreaterThan(80);
  });

  test("a column that only it uses has no effect on the mean, but has one on the original scale", async () => {
    expect(load(JSON.stringify(result)).effect("d")).toMatchObject({ mean: 0, sd: 0 });
    const logged = await fit("log(z) ~ 1; sigma ~ d", { d: data.d, z: data.y.map((y) => Math.exp(y / 3)) }, QUICK);
    const [a, c, step] = ["intercept", "sigma.intercept", "sigma.d"].map((name) => drawsOf(logged, name));
    const meanAt = (i, d) => Math.exp(a[i] + Math.exp(2 * (c[i] + d * step[i])) / 2);
    expectWithin(
      logged.effect("d", { scale: "original" }).mean,
      average(a.map((_, i) => meanAt(i, 1) - meanAt(i, 0))),
      1e-9,
    );
  });

  test("centiles have their shares of the rows, and are plotted", async () => {
    const own = await fit("y ~ f(x); sigma ~ f(x)", data, QUICK);
    const prediction = own.predict(data, { quantiles: [0.1, 0.9] });
    for (const share of [0.1, 0.9])
      expectWithin(average(data.y.map((y, i) => Number(y < prediction[`q${share}`][i]))), share, 0.04);
    const { x, curves, observed } = own.centiles("x", { quantiles: [0.9] });
    expectWithin(curves[0].values[40], own.predict([{ x: x[40] }], { quantiles: [0.9] })["q0.9"][0], 1e-9);
    expect(observed).toEqual({ x: data.x, y: data.y });
    expect(plotCentiles(own, "x")).toContain("97%");
    expect(report(own)).toContain("<figcaption>Centiles:");
  });
});

test("known standard errors give the weighted mean in closed form", async () => {
  const data = { y: [1.2, 0.3, 2.5, 0.9, 1.4], se: [0.2, 0.5, 1, 0.3, 0.4] };
  const result = await fit("y ~ 1; sigma ~ 0 + offset(log(se)); intercept ~ normal(0, 100)", data, { workers: 1 });
  const weights = data.se.map((se) => se ** -2);
  const total = 5 * average(weights);
  expectWithin(result.parameters.intercept.mean, (5 * average(data.y.map((y, i) => y * weights[i]))) / total, 0.01);
  expectWithin(result.parameters.intercept.sd, total ** -0.5, 0.006);
  expectWithin(
    result.predict([{ se: 2 }]).new_upper[0] - result.parameters.intercept.mean,
    1.96 * Math.sqrt(4 + 1 / total),
    0.01,
  );
});

test("every kind of term gives a parameter the fit that it has as its prediction", async () => {
  const data = simulated(200, (x, d, { normal }) => Math.exp(x + d) * normal());
  const rows = {
    ...data,
    arm: data.d.map((d) => "ab"[d]),
    id: column(200, (i) => `s${i % 7}`),
    year: data.x.map((x) => 2000 + 20 * x),
  };
  const model = "y ~ arm + (1 | id); sigma ~ year + year^2 + f(x) : by=arm + (1 + d | id); sigma.year ~ normal(0, 5)";
  const result = await fit(model, rows, QUICK);
  expect(Object.keys(result.parameters)).toEqual(
    expect.arrayContaining(["sigma.arm[b]", "sigma.f(x)[b].variance", "sigma.id.cor[intercept,d]"]),
  );
  expectWithin(result.parameters["sigma.arm[b]"].mean, 1, 0.4);
  const asked = pick(rows, [0, 1, 2]);
  expect(load(JSON.stringify(result)).predict(asked)).toEqual(result.predict(asked));
  expectWithin(average(result.residuals().standardised.map((score) => score ** 2)), 1, 0.2);
  expect(print(parse(model))).toBe(model.replaceAll("; ", "\n"));
  expect(check(model).plan.priors).toContainEqual({ name: "sigma.year", prior: "normal(0, 5)", default: false });
});

test("extra zeros are part of the expected count, and move its peak", async () => {
  const { draw } = FURTHER_FAMILIES.zero_inflated_poisson;
  const data = simulated(500, (x, _, random) => draw(1 + 2 * x, { zero: 1 / (1 + Math.exp(5 - 8 * x)) }, random));
  const result = await fit("y ~ x; zero ~ x; family = zero_inflated_poisson", data, QUICK);
  const [a, b, c, slope] = ["intercept", "x", "zero.intercept", "zero.x"].map((name) => drawsOf(result, name));
  expectWithin(
    result.predict([{ x: 0.7 }]).mean[0],
    average(a.map((_, i) => Math.exp(a[i] + 0.7 * b[i]) / (1 + Math.exp(c[i] + 0.7 * slope[i])))),
    1e-9,
  );
  expectWithin(
    result.peak("x").mean,
    average(a.map((_, i) => (Math.log(b[i] / (slope[i] - b[i])) - c[i]) / slope[i])),
    1e-3,
  );
});

test.each(["gamma", "tweedie"])("%s gives one answer in any units", async (family) => {
  const data = simulated(150, (x, _, random) => FURTHER_FAMILIES[family].draw(x, usualValues(family), random));
  const [usual, ...others] = await Promise.all(
    [1, 1e-6, 1e7].map((unit) =>
      fit(`y ~ x; family = ${family}`, { ...data, y: data.y.map((y) => unit * y) }, { ...QUICK, draws: 500 }),
    ),
  );
  for (const { parameters } of others)
    for (const name of ["x", family === "gamma" ? "shape" : "power"])
      expectWithin(parameters[name].mean, usual.parameters[name].mean, 0.25 * usual.parameters[name].sd, name);
});

test("a Gaussian fit's quantiles agree with its interval, and a fixed coefficient counts once in a comparison", async () => {
  const data = simulated(80, (x, d, { normal }) => x + d + normal());
  const prediction = (await fit("y ~ x", data, QUICK)).predict([{ x: 0 }], { quantiles: [0.025, 0.5] });
  expectWithin(prediction["q0.025"][0], prediction.new_lower[0], 1e-9);
  expectWithin(prediction["q0.5"][0], prediction.mean[0], 1e-6);
  const [fixed, offset] = await compare(["y ~ x + d*b; b = 1", "y ~ x + offset(d)"], data, {
    ...QUICK,
    family: "student_t",
  });
  expectWithin(fixed.elpd, offset.elpd, 1e-6);
});

test("a family of one's own fits, and its fit needs it to load", async () => {
  const data = simulated(200, (x, _, { uniform }) => 2 * x - 0.5 * Math.log(-Math.log(uniform())));
  const result = await fit("y ~ x; scale ~ d; family = gumbel", data, { ...QUICK, families: [gumbel] });
  expectWithin(result.parameters.x.mean, 2, 0.4);
  expectWithin(result.parameters["scale.intercept"].mean, Math.log(0.5), 0.25);
  expect((await errorOf(() => load(JSON.stringify(result)))).message).toContain("needs the family gumbel");
  expect(load(JSON.stringify(result), { families: [gumbel] }).parameters).toEqual(result.parameters);
});

test.each([
  ["y ~ x; family = gamma", [1, 0, 2, 3], "must be above 0 (tweedie allows zeros), and row 2 has 0"],
  ["y ~ x; family = beta", [0.1, 0.2, 1, 0.5], "row 3 has 1"],
  ["y ~ x; family = tweedie", [1, 0, 2, -3], "row 4 has -3"],
  ["y ~ x; family = zero_inflated_poisson", [1.5, 0, 2, 3], "row 1 has 1.5"],
  ["y ~ x; family = ordinal", ["lo", "hi", "lo", "mid"], "put in order from the lowest"],
  ['y ~ x; family = ordinal(levels=["lo", "hi"])', ["lo", "HI", "lo", "mid"], 'Row 4 has "mid"'],
  ["y ~ x; zero ~ x", [1, 0, 2, 3], "only sigma can"],
  ["y ~ x; sigma ~ x; sigma2 = 1", [1, 0, 2, 3], "say the same thing"],
  ["y ~ x; power = 2; family = tweedie", [1, 0, 2, 3], "power lies between 1 and 2"],
])("%s on %j is refused", async (model, y, message) => {
  expect((await errorOf(() => fit(model, { x: [1, 2, 3, 4], y }))).message).toContain(message);
});

test.each([
  ["y ~ x; family = bernoulli(link=", "probit"],
  ["y ~ x; family = ordinal(", "levels="],
  ["y ~ x; family = tweedie; ", "power"],
  ["y ~ x; sigma ~ ", "x"],
])("%s is completed with %s", (text, option) => {
  expect(complete(text, text.length, { columns: ["x"] }).options).toContain(option);
});

test("a group with no noise is refused, and extra zeros do not hide overdispersion", async () => {
  const flat = simulated(50, (_, d, { normal }) => d * (20 + 5 * normal()));
  expect((await errorOf(() => fit("y ~ d; sigma ~ d", flat, QUICK))).message).toContain("next to no noise");
  const { draw } = FURTHER_FAMILIES.zero_inflated_negative_binomial;
  const counts = simulated(150, (x, _, random) => draw(2 + x, { shape: 2, zero: 0.2 }, random));
  expect(codesOf(await fit("y ~ x; family = zero_inflated_poisson", counts, QUICK))).toContain("overdispersion");
});

test("a mean that the far tail decides is flagged", async () => {
  const data = simulated(40, (x, _, { normal }) => Math.exp(Math.exp(x) * normal()));
  const result = await fit("log(y) ~ 1; sigma ~ x", data, QUICK);
  expect(codesOf(result.predict([{ x: 0.5 }], { scale: "original" }))).toEqual([]);
  expect(codesOf(result.predict([{ x: 2.5 }], { scale: "original" }))).toEqual(["unstable-mean"]);
  expect((await errorOf(() => result.peak("x"))).message).toContain("has no peak");
});
