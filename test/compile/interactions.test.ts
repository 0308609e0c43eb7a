import { describe, expect, test } from "vitest";
import { check, compile, fit, load, parse, print } from "../../src/index.ts";
import { average, codesOf, column, example, expectWithin, generator } from "../support/data.ts";

const births = await example("birthwt");
const FLAT = "coefs ~ normal(0, 1e6); draws = 2000";
const namesOf = (model, data = births) => check(model, data).plan.blocks.at(-1).parameters;

test.each([
  [
    "factor(race)*smoke*age",
    {
      intercept: 2739.23,
      "race[2]": 811.21,
      "race[3]": 216.36,
      smoke: 496.65,
      age: 26.497,
      "race[2]*smoke": -790.47,
      "race[3]*smoke": -730.04,
      "race[2]*age": -61.403,
      "race[3]*age": -32.749,
      "smoke*age": -44.416,
      "race[2]*smoke*age": 48.093,
      "race[3]*smoke*age": 52.221,
    },
  ],
  [
    "factor(race) + age*factor(race)*beta",
    {
      intercept: 2583.54,
      "race[2]": 1022.79,
      "race[3]": 326.05,
      "beta[1]": 21.373,
      "beta[2]": -41.165,
      "beta[3]": -4.659,
    },
  ],
  [
    "0 + factor(race)*factor(ht)",
    {
      "race[1]": 3110.89,
      "race[2]": 2751.83,
      "race[3]": 2852.41,
      "ht[1]": -156.89,
      "race[2]*ht[1]": -121.6,
      "race[3]*ht[1]": -632.52,
    },
  ],
])("%s has the coefficients of R's lm, in its order", async (terms, wanted) => {
  const result = await fit(`bwt ~ ${terms}; ${FLAT}`, births);
  expect(result.summary().coefficients).toEqual(Object.keys(wanted));
  for (const [name, value] of Object.entries(wanted))
    expectWithin(result.parameters[name].mean, value, 0.05 * result.parameters[name].sd, name);
});

test.each([
  ["age + age*lwt + lwt*age", ["age", "lwt", "age*lwt"]],
  ["(age + lwt)*smoke", ["age", "lwt", "smoke", "age*smoke", "lwt*smoke"]],
  ["age*b + (age - 20)^2*smoke", ["b", "(age - 20)^2", "smoke", "(age - 20)^2*smoke"]],
  ["factor(race, ref=3) + age*race", ["race[1]", "race[2]", "age", "age*race[1]", "age*race[2]"]],
  ["factor(ht)*factor(smoke)*b", ["b[1,0]", "b[0,1]", "b[1,1]"]],
  ["f(age) + age*factor(race)*b", ["b[2]", "b[3]", "f(age)"]],
])("%s expands to %j", (terms, names) => {
  expect(namesOf(`bwt ~ ${terms}`)).toEqual(["intercept", ...names]);
});

test("a prior reaches a whole product, or one of its coefficients", () => {
  const model = "bwt ~ factor(race)*age; `race*age` ~ normal(0, 2); `race[3]*age` = 1";
  expect(check(model, births).plan.priors.filter(({ name }) => name.includes("*"))).toMatchObject([
    { prior: "normal(0, 2)" },
    { prior: "1" },
  ]);
});

test.each([
  "y ~ t*arm + t*sex + (1 + t | a/b) + (0 + t || a:`b c`) : prior=iid(sd=[1])",
  "y ~ f(x) : by=[sex, arm] + e(t) : prior=ar1, within=[a, b]",
])("%s prints as it was written, and compiles without data", (model) => {
  expect(print(parse(model))).toBe(model);
  expect(compile(model).check().plan.blocks.length).toBeGreaterThan(1);
});

describe("groups that are crossed", () => {
  const { normal, uniform } = generator(1);
  const rows = column(240, (i) => ({ sex: ["f", "m"][i % 2], arm: ["a", "b", "c"][i % 3], x: uniform() })).map(
    (row) => ({
      ...row,
      y: (row.arm === "b" && row.sex === "m" ? 2 + Math.sin(6 * row.x) : row.x) + 0.1 * normal(),
    }),
  );
  const isMissing = ({ sex, arm }) => sex === "f" && arm === "c";

  test("by= gives each combination a curve, and the coefficients their average differences", async () => {
    const result = await fit("y ~ f(x) : by=[sex, arm]", rows, { draws: 300 });
    const at = (sex, arm) => average(result.predict(rows.map(({ x }) => ({ x, sex, arm }))).mean);
    expect(result.summary().curves["f(x)[m,b]"].by).toEqual({ term: "f(x)", factor: "sex,arm", level: "m,b" });
    expectWithin(result.predict([{ x: 0.25, sex: "M", arm: "b" }]).mean[0], 3, 0.1);
    expectWithin(
      result.parameters["sex[m]*arm[b]"].mean,
      at("m", "b") - at("f", "b") - at("m", "a") + at("f", "a"),
      1e-3,
    );
  });

  test.each(["sex*arm + x", "f(x) : by=[sex, arm]", '(sex == "m")*arm'])(
    "in %s, a combination with no rows is reported, and its predictions are flagged",
    async (terms) => {
      const fitted = await fit(
        `y ~ ${terms}`,
        rows.filter((row) => !isMissing(row)),
        { draws: 200, chains: 1 },
      );
      const result = load(JSON.stringify(fitted));
      expect(result.warnings.find(({ code }) => code === "empty-cell").message).toContain('arm = "c"');
      expect(result.warnings[0].message).not.toContain("intercept");
      expect(codesOf(result)).not.toContain("collinear");
      const asked = rows.slice(0, 6).map((row) => ({ ...row, x: 0.5 }));
      const prediction = result.predict(asked);
      expect(prediction.outside).toEqual(asked.map(isMissing));
      expect(codesOf(prediction)).toEqual(["empty-cell"]);
      asked.forEach((row, i) => expect(prediction.sd[i] > 1).toBe(isMissing(row)));
      expect(codesOf(fitted.effect("arm", { from: "a", to: "c" }))).toEqual(["empty-cell"]);
    },
  );
});
