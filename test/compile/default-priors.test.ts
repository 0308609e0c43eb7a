// Default priors must leave the answer to the data.
import * as fc from "fast-check";
import { inverse, Matrix } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { check, compare, fit, load } from "../../src/index.ts";
import { average, codesOf, column, day, example, expectWithin, generator } from "../support/data.ts";
import { densePosterior, expectSamePredictions } from "../support/dense.ts";
import { OTHER_FAMILIES, responders } from "../support/models.ts";

const FAMILIES = ["gaussian", ...OTHER_FAMILIES];
const seeds = fc.integer({ min: 1, max: 1e6 });
const holds = (numRuns, ...args) => fc.assert((fc.asyncProperty as (...all) => never)(...args), { seed: 11, numRuns });

/** Rows with a response that is `expected` plus normal noise. */
function simulate(count, columnsAt, expected, sd, seed = 1) {
  const random = generator(seed);
  return column(count, (i) => columnsAt(i, random)).map((row) => ({ ...row, y: expected(row) + sd * random.normal() }));
}

describe("a column far from zero", () => {
  const panel = (i) => ({ year: 2011 + ((i >> 1) % 10), treated: i % 2 });

  test.each([
    ["year + treated + year*treated*b", panel, ({ year, treated }) => 0.3 * (year - 2015) * treated, 0.3],
    ["year + year^2*b", panel, ({ year }) => 0.1 * (year - 2015.5) ** 2, 0.1],
    ["year + year^2 + year^3*b", panel, ({ year }) => 0.02 * (year - 2015) ** 3, 0.02],
    ["t + t^2*b", (i) => ({ t: 1.7e9 + 400 * i }), ({ t }) => 1e-9 * (t - 1.7e9 - 4e4) ** 2, 1e-9],
    [
      "date + post + date*post*b",
      (i) => ({ i, date: day(i), post: +(i >= 90) }),
      ({ i }) => 0.02 * Math.max(0, i - 90),
      0.02,
    ],
    [
      "a + c*b",
      (_, { normal }) => ((a) => ({ a, c: a + 1e-3 * normal() }))(normal()),
      ({ a, c }) => 1000 * (c - a),
      1000,
    ],
    [
      "year + f(z) + z*year*b",
      (i, { uniform }) => ({ ...panel(i), z: uniform() }),
      ({ year, z }) => 0.5 * (year - 2015) * z + Math.sin(6 * z),
      0.5,
    ],
  ])("leaves %s to the data", async (terms, columnsAt, expected, wanted) => {
    const rows = simulate(200, columnsAt, expected, 0.2);
    const result = await fit(`y ~ ${terms}`, rows);
    const { mean, sd } = result.parameters.b;
    expect(sd).toBeLessThan(0.1 * wanted);
    expectWithin(mean, wanted, 3.5 * sd);
    const prediction = load(JSON.stringify(result)).predict(rows);
    rows.forEach((row, i) => expectWithin(prediction.mean[i], expected(row), 4 * prediction.sd[i]));
    expect(Math.max(...prediction.sd)).toBeLessThan(0.2);
    expect(codesOf(result)).toEqual([]);
  });

  test("can multiply a curve, which is reported as it was written", async () => {
    const slope = (z) => 0.3 * Math.sin(6 * z);
    const rows = simulate(
      400,
      (i, { uniform }) => ({ ...panel(i), z: uniform() }),
      ({ year, z }) => slope(z) * (year - 2015),
      0.3,
    );
    const result = await fit("y ~ f(z) + f(z)*year + z*treated*b + treated", rows);
    expectWithin(result.slope("year", { at: 2015, given: { z: 0.26 } }).mean, 0.3, 0.05);
    const { parameters, curves } = result.summary();
    const [z, year] = [curves["f(z)"].x[30] as number, 2019];
    const added =
      parameters.intercept.mean +
      curves["f(z)"].mean[30] +
      year * (parameters.year.mean + curves["f(z)*year"].mean[30]) +
      parameters.treated.mean +
      z * parameters.b.mean;
    expectWithin(added, result.predict([{ z, year, treated: 1 }]).mean[0], 1e-3);
  });

  test("beside a written or a fixed coefficient leaves the rest to the data", async () => {
    const rows = simulate(200, panel, ({ year, treated }) => 0.3 * (year - 2015) * treated, 0.2);
    for (const statement of ["b ~ normal(0, 1)", "b = 0.3", "treated ~ normal(0, 5000)"])
      expectWithin(
        (await fit(`y ~ year + treated + year*treated*b; ${statement}`, rows)).parameters.treated.mean,
        -604.5,
        60,
      );
  });
});

test("the joint default, beside a written prior, is the one that the manual defines", async () => {
  const rows = simulate(
    12,
    (_, { normal }) => ((a) => ({ a, c: 50 + a + 0.005 * normal(), d: a + normal() }))(normal()),
    ({ a }) => a,
    1,
  );
  const centred = (name) => rows.map((row) => row[name] - average(rows.map((other) => other[name])));
  const [X, d] = [new Matrix([centred("a"), centred("c")]).transpose(), Matrix.columnVector(centred("d"))];
  const hat = X.mmul(inverse(X.transpose().mmul(X))).mmul(X.transpose());
  const left = Matrix.sub(d, hat.mmul(d)).to1DArray();
  const squaredWidth = 25 * average(centred("y").map((value) => value ** 2));
  const shifted = centred("y").map((y, i) => ({ ...rows[i], i, y }));
  const dense = densePosterior(
    shifted,
    (p, q) => squaredWidth * (1 + 12 * hat.get(p.i, q.i)) + 0.25 * left[p.i] * left[q.i],
    () => 4,
  );
  const model = "y ~ a + d + c; d ~ normal(0, 0.5); sigma2 = 4; draws = 2000";
  expectWithin((await compare([model], shifted))[0].logMarginal, dense.logMarginal, 1e-6);
  expectSamePredictions(await fit(model, shifted), dense, shifted);
  const printed = check("y ~ a + c", rows).plan.priors[1].prior;
  expectWithin(
    Number(/, ([^)]+)\)/.exec(printed)[1]) / Math.sqrt(12 * squaredWidth * inverse(X.transpose().mmul(X)).get(0, 0)),
    1,
    1e-3,
  );
});

describe.each(FAMILIES)("under %s", (family) => {
  const dataFor = (seed, count, predictor, skew = 0) => {
    const random = generator(seed);
    const respond = responders(random)[family];
    return column(count, () => {
      const row = {
        x: skew ? Math.exp(skew * random.normal()) : random.normal(),
        d: random.normal(),
        z: random.uniform(),
        n: 10,
      };
      return { ...row, y: respond(predictor(row)) };
    });
  };

  test.each([
    ["x + d + x*d*b + x^2", ({ x, d }) => 0.4 * x * d - 0.2 * x * x],
    ["f(z) + f(z)*x", ({ x, z }) => 0.5 * x * Math.sin(4 * z) + z],
    ["d + f(z) + z*d*b", ({ d, z }) => z * d + Math.sin(4 * z)],
  ])("shifts and scales change no prediction of %s", { tags: ["slow"] }, async (terms, predictor) => {
    const [shifts, scales] = [fc.constantFrom(-300, 2000, 1e5), fc.constantFrom(-2, 1e-4, 365)];
    await holds(1, seeds, shifts, scales, async (seed, shift, scale) => {
      const rows = dataFor(seed, 100, predictor);
      const moved = rows.map((row) => ({
        ...row,
        x: scale * (row.x + shift),
        d: (row.d - shift) / scale,
        z: 7 * (row.z + 1000),
      }));
      const [before, after] = await Promise.all(
        [rows, moved].map(async (data) =>
          (await fit(`y ~ ${terms}; family = ${family}`, data)).predict(data.slice(0, 10), { scale: "link" }),
        ),
      );
      before.sd.forEach((sd, row) => {
        expectWithin(after.mean[row], before.mean[row], 0.15 * sd);
        expectWithin(after.sd[row], sd, 0.12 * sd);
      });
    });
  });

  const isLogit = family.startsWith("b");
  test.each([
    ["a strong predictor", 100, 0, ({ x, d }) => (isLogit ? 3 : 1) * x + d / 2],
    ["a skewed column", 300, 2.5, ({ x }) => (isLogit ? x - 1 : 2 - x)],
  ])("%s gets the estimate of a far wider prior", { tags: ["slow"] }, async (_, count, skew, predictor) => {
    await holds(1, seeds, async (seed) => {
      const rows = dataFor(seed, count, predictor, skew);
      const model = `y ~ x + d; family = ${family}; draws = 2500`;
      const [usual, wide] = [await fit(model, rows), await fit(`${model}; coefs ~ normal(0, 1000)`, rows)];
      for (const name of ["intercept", "x", "d"])
        expectWithin(usual.parameters[name].mean, wide.parameters[name].mean, 0.1 * wide.parameters[name].sd, name);
    });
  });
});

test.each(["y", "d"])("under student_t, one gross error in %s moves nothing", async (name) => {
  const rows = simulate(
    300,
    (_, { uniform, normal }) => ({ x: uniform(), d: normal() }),
    ({ x, d }) => d + Math.sin(6 * x),
    0.3,
  );
  const result = await fit("y ~ d + f(x); family = student_t", rows.with(0, { ...rows[0], [name]: 12_345 }), {
    thin: 1,
  });
  expectWithin(result.parameters.d.mean, 1, 0.06);
  expect(codesOf(result)).toEqual([]);
});

test("each level's curve has the scale of its own inputs", async () => {
  const rows = simulate(
    600,
    (i, { uniform }) => ((u) => ({ u, g: "ab"[i % 2], x: i % 2 ? u : 1e5 * u }))(uniform()),
    ({ u }) => Math.sin(6.3 * u),
    0.2,
  );
  expectWithin((await fit("y ~ f(x) : by=g", rows)).parameters.sigma.mean, 0.2, 0.02);
});

test("xprior's default does not lose the Bayes factor that its predictions earn", async () => {
  const [gp, xprior] = await compare(
    ["gp(se)", "xprior"].map((prior) => `log(wage) ~ educ + f(exper) : prior=${prior}`),
    await example("wage"),
  );
  expectWithin(xprior.logMarginal, gp.logMarginal, 1.5);
});

test("a smoother's default method is Speckman's, which a column that follows x does not bias", async () => {
  const columnsAt = (_, { uniform, normal }) =>
    ((x) => ({ x, z: uniform(), d: Math.sin(9 * x) + 0.3 * normal() }))(uniform());
  const rows = simulate(400, columnsAt, ({ x, d }) => d + 2 * Math.sin(9 * x), 0.5);
  for (const more of ["", " + f(z) : smoother=local_linear"]) {
    const { parameters, smoothing } = (await fit(`y ~ d + f(x) : smoother=local_linear${more}`, rows)).summary();
    expect(smoothing.method).toBe("speckman");
    expectWithin(parameters.d.mean, 1, 2 * parameters.d.sd);
  }
});

describe("a rare level with no events", () => {
  const { uniform } = generator(21);
  const withLevel = (name) =>
    column(600, (i) => ({ g: i < 6 ? name : `m${i % 3}`, y: Number(i >= 6 && uniform() < 0.2) }));
  const priorsOf = (rows, model = "y ~ g; family = bernoulli") =>
    Object.fromEntries(check(model, rows).plan.priors.map(({ name, prior }) => [name, prior]));

  test("has the prior of a balanced column, and the other levels keep theirs", () => {
    const rows = withLevel("z");
    const sdIn = (prior) => Number(/, ([\d.]+)\)/.exec(prior)[1]);
    const priors = priorsOf(rows);
    expect([priors["g[m1]"], priors["g[z]"]]).toEqual([
      expect.stringMatching(/jointly$/),
      expect.stringMatching(/\)$/),
    ]);
    expectWithin(sdIn(priors["g[z]"]), 2 * sdIn(priors.intercept), 0.05 * sdIn(priors["g[z]"]));
    expect(priorsOf(rows, "y ~ g; family = bernoulli; g ~ normal(0, 2)")["g[z]"]).toBe("normal(0, 2)");
  });

  test.each(["a", "z"])("converges as %s, and its interval reaches rates that six rows allow", async (name) => {
    const result = await fit("y ~ g; family = bernoulli", withLevel(name));
    expect(codesOf(result)).toEqual(["separation"]);
    // Six rows rule out only rates above 0.39.
    const [upper] = result.predict({ g: [name] }, { intervals: "draws" }).upper;
    expect(upper).toBeGreaterThan(0.1);
    expect(upper).toBeLessThan(0.39);
    const ratioFrom = (from) => codesOf(result.effect("g", { from, to: "m1", ratio: true }));
    expect([ratioFrom(name), ratioFrom("m2")]).toEqual([name === "z" ? ["unstable-mean"] : [], []]);
  });
});
