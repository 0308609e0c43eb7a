import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compare, fit } from "../../src/index.ts";
import { average, codesOf, column, example, expectWithin, generator, root } from "../support/data.ts";
import {
  densePosterior,
  expectSamePosterior,
  expectSamePredictions,
  hinges,
  matern,
  se,
  toRows,
} from "../support/dense.ts";

const { uniform, normal } = generator(11);
const x = column(70, uniform);
const data = {
  x,
  z: x.map((value) => value + 0.1 * normal()),
  d: column(70, normal),
  g: column(70, (i) => "abc"[i % 3]),
  id: column(70, (i) => `s${i % 12}`),
  w: column(70, () => 0.3 + 2 * uniform()),
  y: x.map((value) => Math.sin(5 * value) + 0.5 * normal()),
};
const rows = toRows(data);
const fresh = [
  ...rows.slice(0, 3),
  { x: 0.41, z: 0.2, d: 2, g: "c", id: "new" },
  { x: 1.2, z: 1.3, d: -1, g: "a", id: "s3" },
];
const SETTINGS = "\ncoefs ~ normal(0, 2)\nsigma2 = 0.25\ndraws = 2000";
const SE = "prior=gp(se, variance=1, lengthscale=0.3)";
const gp = se(1, 0.3);
const levels = (a, b) => 4 * Number(a.g === b.g && a.g !== "a");

describe("each structure has the closed form's posterior and marginal likelihood", () => {
  test.each([
    [`f(x) : ${SE} + f(z) : ${SE}`, (a, b) => gp(a.x, b.x) + gp(a.z, b.z)],
    [
      "f(x) : prior=gp(matern52, variance=1, lengthscale=0.3) + f(z) : prior=xprior(nu=0.2, v1=3) + ar(x) : prior=gp(matern12, variance=0.3, lengthscale=0.1)",
      (
        (bent) => (a, b) =>
          matern(3, 1, 0.3)(a.x, b.x) + bent(a.z, b.z) + matern(1, 0.3, 0.1)(a.x, b.x)
      )(hinges(0.2, 3, data.z)),
    ],
    ["f(x, d) : prior=gp(se, variance=1, lengthscale=[0.3, 2])", (a, b) => gp(a.x, b.x) * se(1, 2)(a.d, b.d)],
    [
      "f(x, z) : prior=gp(matern32, variance=1, lengthscale=0.4)",
      (a, b) => matern(2, 1, 0.4)(0, Math.hypot(a.x - b.x, a.z - b.z)),
    ],
    [`f(x) : ${SE}, by=g`, (a, b) => levels(a, b) + Number(a.g === b.g) * gp(a.x, b.x)],
    [`f(x) : ${SE} + f(x)*d : ${SE}`, (a, b) => gp(a.x, b.x) + a.d * b.d * (4 + gp(a.x, b.x))],
    [
      `f(x) : ${SE} + u(id) : prior=iid(sd=0.7) + u(g) : prior=iid(variance=2)`,
      (a, b) => gp(a.x, b.x) + 0.49 * Number(a.id === b.id) + 2 * Number(a.g === b.g),
    ],
    ["u(id)*d : prior=iid(sd=0.7)", (a, b) => a.d * b.d * (4 + 0.49 * Number(a.id === b.id))],
  ])("%s", async (terms, covariance) => {
    const model = `y ~ ${terms}; weights = w${SETTINGS}`;
    const dense = densePosterior(
      rows,
      (a, b) => 4 + covariance(a, b),
      (row) => 0.25 / row.w,
    );
    expectSamePredictions(await fit(model, data), dense, fresh);
    expectWithin((await compare([model], data))[0].logMarginal, dense.logMarginal, 0.05);
  });

  test("a level's coefficient takes its curve's mean over all the rows, and a multiplier's that of its own", async () => {
    const { parameters } = await fit(`y ~ f(x) : ${SE}, by=g + f(z)*d : ${SE}${SETTINGS}`, data);
    const covariance = (a, b) => 4 + levels(a, b) + Number(a.g === b.g) * gp(a.x, b.x) + a.d * b.d * (4 + gp(a.z, b.z));
    const dense = densePosterior(rows, covariance, () => 0.25);
    /** The posterior of a weighted sum of expected responses. */
    const combined = (parts) => {
      const link = (row) => parts.reduce((total, [weight, part]) => total + weight * covariance(part, row), 0);
      return dense.of(
        parts.reduce((total, [weight, part]) => total + weight * link(part), 0),
        link,
      );
    };
    const meanOf = (chosen, change, sign) => chosen.map((row) => [sign / chosen.length, { ...row, ...change }]);
    const group = (g, sign) => meanOf(rows, { g, d: 0 }, sign);
    expectSamePosterior(parameters.intercept, combined(group("a", 1)), "intercept");
    expectSamePosterior(parameters["g[c]"], combined([...group("c", 1), ...group("a", -1)]), "g[c]");
    expectSamePosterior(parameters.d, combined([...meanOf(rows, { d: 1 }, 1), ...meanOf(rows, { d: 0 }, -1)]), "d");
  });

  test("an offset and a fixed coefficient are known terms", async () => {
    const shifted = await fit(`y ~ offset(2*z) + d*b + f(x) : ${SE}; b = -1${SETTINGS}`, data);
    const net = await fit(`y - 2*z + d ~ f(x) : ${SE}${SETTINGS}`, data);
    expectWithin(shifted.predict(fresh).mean[3], net.predict(fresh).mean[3] + 2 * 0.2 - 2, 1e-9);
    expect(shifted.parameters.b).toMatchObject({ mean: -1, sd: 0, kind: "fixed" });
  });
});

test.each(["gp(se)", "xprior"])(
  "curves in nearly the same input still mix under %s",
  { tags: ["slow"] },
  async (prior) => {
    const a = column(150, uniform);
    const b = a.map((value) => value + 0.05 * normal());
    const result = await fit(`y ~ f(a) : prior=${prior} + f(b) : prior=${prior}`, {
      a,
      b,
      y: a.map((value, i) => Math.sin(5 * value) + b[i] ** 2 + 0.3 * normal()),
    });
    expect(result.warnings).toEqual([]);
  },
);

test("a basis that grows while the sampler is tuned leaves the other curves' draws finite", async () => {
  for (let seed = 0; seed < 12; seed++) {
    const random = generator(seed);
    const [t, d] = [column(200, random.uniform), column(200, random.normal)];
    const result = await fit(
      "y ~ f(t) + f(t)*d",
      { t, d, y: t.map((value, i) => Math.sin(5 * value) * d[i] + 0.3 * random.normal()) },
      { draws: 50 },
    );
    expectWithin(result.parameters.sigma.mean, 0.3, 0.06);
  }
});

test("thousands of labels recover their effects and their variance", async () => {
  const effects = column(2500, () => 0.8 * normal());
  const id = column(10_000, (i) => i % 2500);
  const result = await fit(
    "y ~ u(id) : prior=iid",
    { id, y: id.map((label) => effects[label] + 0.5 * normal()) },
    { draws: 250 },
  );
  expectWithin(result.parameters["u(id).variance"].mean, 0.64, 0.06);
  const { lower, upper } = result.predict({ id: column(2500, (i) => i) });
  expectWithin(average(effects.map((effect, i) => Number(effect > lower[i] && effect < upper[i]))), 0.95, 0.015);
});

test.each([
  ["co2", "co2"],
  ["topo", "topo"],
  ["wage-by-sex", "wage"],
  ["insulation", "whiteside"],
  ["birthweight", "birthwt"],
])("the %s example fits with no warning", { tags: ["slow"] }, async (model, file) => {
  expect(codesOf(await fit(readFileSync(`${root}examples/${model}.plm`, "utf8"), await example(file)))).toEqual([]);
});
