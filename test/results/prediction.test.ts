import { describe, expect, test } from "vitest";
import { binomial } from "../../src/families/binomial.ts";
import { poisson } from "../../src/families/poisson.ts";
import { fit, load } from "../../src/index.ts";
import { normalCdf } from "../../src/math/special.ts";
import { predictiveCdf } from "../../src/results/predict/predictive.ts";
import { average, codesOf, column, errorOf, expectWithin, generator } from "../support/data.ts";
import { responders } from "../support/models.ts";

describe("a new count's interval", () => {
  test.each([
    [poisson, 8, 0.5, 1, 9000],
    [poisson, 1, 0.1, 1, 7],
    [poisson, -2, 2, 1, 20],
    [binomial, 0, 1, 500, 460],
  ])("comes from the mixture that a fine sum gives (%#)", (family, centre, sd, size, y) => {
    const scores = column(40_001, (i) => -8 + i / 2500);
    const wanted = scores.reduce(
      (total, z) => total + (normalCdf(z + 2e-4) - normalCdf(z - 2e-4)) * family.cdf(y, centre + sd * z, size, []),
      0,
    );
    const got = predictiveCdf(family, {
      mixture: [{ values: [], weight: 1, shift: 0 }],
      predictorAt: (score) => centre + sd * score,
      size,
    })(y);
    expectWithin(1 - got, 1 - wanted, 0.01 * (1 - wanted));
  });

  test("widens with the level, as far as the predictor's own does", async () => {
    const random = generator(1);
    const effects = column(30, () => 0.5 * random.normal());
    const rows = column(600, (i) => ({ g: `g${i % 30}`, y: responders(random).poisson(8 + effects[i % 30]) }));
    const result = await fit("y ~ u(g) : prior=iid; family = poisson", rows);
    for (const intervals of ["draws", "moments"] as const) {
      const { lower, upper, new_lower, new_upper } = result.predict([{ g: "new" }], { level: 0.99, intervals });
      expectWithin(new_upper[0] / upper[0], 1, 0.05);
      expectWithin(new_lower[0] / lower[0], 1, 0.05);
    }
  });

  test("stays near zero for a group that has only zeros", async () => {
    const respond = responders(generator(2)).poisson;
    const rows = column(60, (i) => ({ g: "abc"[i % 3], y: i % 3 === 2 ? 0 : respond(3) }));
    expect((await fit("y ~ g; family = poisson", rows)).predict([{ g: "c" }]).new_upper[0]).toBeLessThanOrEqual(1);
  });
});

test("new rows without their weights take a typical one, and say so", async () => {
  const { uniform, normal } = generator(3);
  const rows = column(200, () => ({ x: uniform(), w: 1e6 * (0.5 + uniform()) })).map((row) => ({
    ...row,
    y: row.x + (200 * normal()) / Math.sqrt(row.w),
  }));
  const result = await fit("y ~ x; weights = w", rows);
  const prediction = result.predict([{ x: 0.5 }]);
  expectWithin(
    prediction.new_upper[0],
    result.predict([{ x: 0.5, w: average(rows.map(({ w }) => w)) }]).new_upper[0],
    1e-9,
  );
  expect(codesOf(prediction)).toEqual(["typical-weight"]);
});

test("a comparison matches labels as a factor does", async () => {
  const { normal } = generator(4);
  const fitTo = async (labels, options = {}) =>
    load(
      JSON.stringify(
        await fit(
          `y ~ (s == "${labels[0]}")`,
          column(90, (i) => ({ s: labels[i % 3], y: (i % 3 ? 0 : 5) + 0.1 * normal() })),
          options,
        ),
      ),
    );
  const at = (result, s) => Array.from(result.predict({ s }).mean, (mean: number) => Math.abs(Math.round(mean)));
  expect(at(await fitTo(["oak", "elm", "ash"]), ["Oak", "OAK ", "fir"])).toEqual([5, 5, 0]);
  expect(at(await fitTo(["yes", "no", "maybe"]), [true, false])).toEqual([5, 0]);
  expect(at(await fitTo(["oak", "Oak", "ash"], { case: "keep" }), ["Oak", "oak"])).toEqual([0, 5]);
});

test("successes may be computed from a proportion, but not rounded from one", async () => {
  const rows = column(20, (i) => ({ t: i % 2, n: 49, p: (i + 3) / 49 }));
  const model = "p*n ~ t; family = binomial(trials=n)";
  expect((await fit(model, rows)).residuals().observed).toEqual(column(20, (i) => i + 3));
  expect((await errorOf(() => fit(model, rows.with(0, { t: 0, n: 49, p: 0.06 })))).message).toContain("row 1 has 2.94");
});

test("NA is a label among labels, and missing among anything else", async () => {
  const { normal } = generator(5);
  const fitTo = (values) =>
    fit(
      "y ~ factor(g)",
      column(60, (i) => ({ g: values[i % 3], y: normal() })),
    );
  const regions = await fitTo(["EU", "NA", "APAC"]);
  expect(regions.summary().coefficients).toEqual(["intercept", "g[EU]", "g[NA]"]);
  expect(regions.predict([{ g: "NA" }]).mean[0]).not.toBeNaN();
  for (const values of [
    ["1", "NA", "2"],
    ["yes", "NA", "no"],
  ]) {
    const result = await fitTo(values);
    expect([result.summary().rows.used, result.predict([{ g: "NA" }]).mean[0]]).toEqual([40, NaN]);
  }
});
