// Each family's functions against its own density, and that density and whole fits against R.
import { expect, test } from "vitest";
import { familyFrom } from "../../src/families/index.ts";
import { linksOf } from "../../src/families/relink.ts";
import { builtInFamilies, checkFamily, defineFamily, fit } from "../../src/index.ts";
import { gammaCdf } from "../../src/math/special.ts";
import { errorOf, example, expectWithin } from "../support/data.ts";

const named = (family, link?) => familyFrom({ family, link }, builtInFamilies);

test.each(builtInFamilies.flatMap((family) => linksOf(family).map((link) => [family.name, link, family] as const)))(
  "%s under the %s link passes its check",
  (name, link, family) => {
    const own = family.forLevels ? { ...family, link } : named(name, link);
    const { errors } = checkFamily({ ...own, name: "copy" });
    expect(Math.max(...Object.values(errors))).toBeLessThan(1e-4);
  },
);

test.each(["score", "information", "cdf", "mean", "logConstant"])(
  "the check catches a %s that is 2%% off",
  async (part) => {
    const family = named("zero_inflated_poisson");
    const wrong = { ...family, name: "wrong", [part]: (...args) => 1.02 * family[part](...args) };
    expect((await errorOf(() => checkFamily(wrong))).message).toContain(
      part === "logConstant" ? "cdf gives" : `${part} gives`,
    );
  },
);

test("the check asks for a positive information where it can be negative, and a definition for what it lacks", async () => {
  const student = { ...named("student_t"), name: "own", positiveInformation: undefined };
  const heavy = {
    ...student,
    parameters: student.parameters.with(1, { name: "df", default: () => ({ name: "gamma", args: [3, 1] }) }),
  };
  expect((await errorOf(() => checkFamily(heavy))).message).toContain("needs a positiveInformation()");
  expect((await errorOf(() => defineFamily({ ...student, cdf: undefined }))).message).toContain("needs cdf()");
});

// From dgamma, dbeta and mgcv's ldTweedie, with a predictor of 0.4.
test.each([
  ["gamma", 2.5, 2, [3], -1.910281959],
  ["beta", 0.3, 1, [9], -0.7155151072],
  ["tweedie", 0, 1, [1.5, 1.2], -2.035671264],
  ["tweedie", 2.5, 2, [1.5, 2.4], -1.953384747],
  ["tweedie", 0.01, 1, [1.1, 0.3], -20.2065006],
  ["tweedie", 1.6, 1, [1.9, 0.002], 0.4332543529],
  ["tweedie", 40, 1, [1.3, 0.05], -1145.085933],
])("%s at %d has R's log density", (name, y, size, values, wanted) => {
  const { logKernel, logConstant } = named(name);
  expectWithin(logKernel(y, 0.4, size, values) + logConstant(y, size, values), wanted, 1e-6);
});

test.each([
  [2000, 1900, 0.9881733826],
  [450, 430, 0.8329628143],
  [380, 399, 0.1710647556],
])("the gamma distribution function at %d is R's for a shape of %d", (x, shape, wanted) => {
  expectWithin(gammaCdf(x, shape), wanted, 2e-5);
});

const births = await example("birthwt");
const graded = {
  ...births,
  grade: Array.from(
    births.bwt,
    (grams: number) => ["low", "mid", "good", "high"][[2500, 3000, 3500].filter((cut) => grams > cut).length],
  ),
};
const wages = await example("wage");
const GRADES = 'levels=["low", "mid", "good", "high"]';

// Estimates and standard errors from glm, MASS's polr and mgcv's gaulss.
test.each([
  [
    "low ~ smoke + lwt; family = bernoulli(link=probit)",
    births,
    { smoke: [0.418, 0.1967], lwt: [-0.007969, 0.003505] },
  ],
  [
    "low ~ smoke + lwt; family = bernoulli(link=cloglog)",
    births,
    { smoke: [0.529, 0.2638], lwt: [-0.01109, 0.005167] },
  ],
  [
    `grade ~ smoke + ui; family = ordinal(${GRADES})`,
    graded,
    {
      smoke: [-0.7608, 0.2743],
      ui: [-1.0855, 0.3847],
      "cut[1]": [-1.306, 0.2121],
      "cut[2]": [-0.4071, 0.1919],
      "cut[3]": [0.7138, 0.1979],
    },
  ],
  [
    `grade ~ smoke + ui; family = ordinal(${GRADES}, link=probit)`,
    graded,
    { smoke: [-0.4562, 0.1647], "cut[1]": [-0.7915, 0.1241], "cut[3]": [0.4411, 0.1191] },
  ],
  ["wage ~ educ; family = gaussian(link=log)", wages, { intercept: [0.3462, 0.1356], educ: [0.10988, 0.009505] }],
  [
    "wage ~ educ; sigma ~ educ",
    wages,
    {
      intercept: [2.1248, 0.4402],
      educ: [0.28163, 0.04052],
      "sigma.intercept": [-0.1677, 0.1616],
      "sigma.educ": [0.10503, 0.012625],
    },
  ],
])("%s agrees with R", async (model, data, wanted) => {
  const { parameters } = await fit(model, data, { chains: 2, workers: 1 });
  for (const [name, [estimate, se]] of Object.entries(wanted)) {
    expectWithin(parameters[name].mean, estimate, 0.25 * se, name);
    expectWithin(parameters[name].sd, se, 0.15 * se, `${name}'s sd`);
  }
});

test("an ordinal prediction has polr's probabilities, and no intercept on the link's scale", async () => {
  const result = await fit(`grade ~ smoke + ui; family = ordinal(${GRADES})`, graded, { chains: 2, workers: 1 });
  const rows = [{ smoke: 1, ui: 0 }];
  const prediction = result.predict(rows);
  const wanted = { low: 0.367, mid: 0.2205, good: 0.2262, high: 0.1862 };
  for (const [level, chance] of Object.entries(wanted))
    expectWithin(prediction[`p[${level}]`][0], chance, 0.006, level);
  expectWithin(prediction.mean[0], 0.367 + 2 * 0.2205 + 3 * 0.2262 + 4 * 0.1862, 0.015);
  expect([prediction.new_lower[0], prediction.new_upper[0]]).toEqual([1, 4]);
  expectWithin(result.predict(rows, { scale: "link" }).mean[0], result.parameters.smoke.mean, 1e-9);
  expect(result.summary().coefficients).toEqual(["smoke", "ui"]);
});
