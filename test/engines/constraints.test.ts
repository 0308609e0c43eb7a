import { expect, test } from "vitest";
import { compare, fit, load } from "../../src/index.ts";
import { logNormalBetween, normalBetween } from "../../src/math/truncated-normal.ts";
import { Fitted } from "../../src/results/fitted.ts";
import { jointDraws } from "../../src/results/joint.ts";
import { fromSaved } from "../../src/results/saved/format.ts";
import { builtInFamilies } from "../../src/families/index.ts";
import { rampDrawer } from "../../studies/shapes.js";
import { average, codesOf, column, expectWithin, generator, rms } from "../support/data.ts";
import { responders } from "../support/models.ts";

function dataFrom(curve, rows, noise, seed = 1) {
  const { normal, uniform } = generator(seed);
  const x = column(rows, uniform).sort((a, b) => a - b);
  return { x, y: x.map((value, row) => curve(value, row) + noise * normal()) };
}

const short = { chains: 1, draws: 300 };
const rises = (values) => Array.from(values.slice(1), (value: number, i) => value - values[i]);

/** Each draw of a saved fit's curve, at some inputs. */
function curvesOf(result, x, curve = 0) {
  const fitted = new Fitted(fromSaved(JSON.stringify(result)), { priors: [], families: builtInFamilies });
  const drawsAt = jointDraws(
    fitted,
    curve,
    x.map((value) => [value]),
  );
  const columns = x.map((_, point) => drawsAt(point).slice());
  return column(columns[0].length, (draw) => columns.map((draws) => draws[draw]));
}

test.each([
  ["increasing", 1, 0],
  ["decreasing", -1, 0],
  ["convex", 0, 1],
  ["concave", 0, -1],
  ["[increasing, convex]", 1, 1],
  ["[increasing, concave]", 1, -1],
  ["[convex, decreasing]", -1, 1],
  ["[decreasing, concave]", -1, -1],
])("every loaded draw is %s, beyond the data too", async (constraint, slope, bend) => {
  const result = await fit(
    `y ~ f(x) : constraint=${constraint}`,
    dataFrom((x) => Math.sin(9 * x), 60, 1),
    short,
  );
  const curves = curvesOf(
    result,
    column(400, (i) => i / 200 - 0.5),
  );
  const least = (of) => Math.min(...curves.map((values) => Math.min(...of(values))));
  expect(least((values) => rises(values).map((rise) => slope * rise))).toBeGreaterThan(-1e-11);
  expect(least((values) => rises(rises(values)).map((change) => bend * change))).toBeGreaterThan(-1e-11);
  expect(Math.max(...curves.map((values) => Math.abs(values[300] - values[100])))).toBeGreaterThan(0.1);
});

const LIKELIHOODS = {
  "sigma = 0.8": (y, mean) => -(((y - mean) / 0.8) ** 2) / 2,
  "family = bernoulli": (y, logit) => y * logit - Math.log1p(Math.exp(logit)),
};

test.each([
  ["increasing", 1, 0, "sigma = 0.8"],
  ["convex", 0, 1, "sigma = 0.8"],
  ["[increasing, concave]", 1, -1, "sigma = 0.8"],
  ["increasing", 1, 0, "family = bernoulli"],
])(
  "%s has the posterior that weighting draws from its prior gives (%d, %d, %s)",
  { tags: ["slow"] },
  async (constraint, slope, bend, family) => {
    const { x, y: values } = dataFrom((at) => 2 * at * at - 0.6, 12, 0.5);
    const y = family.includes("bernoulli") ? values.map((value) => Number(value > 0)) : values;
    const [{ normal, uniform }, draw] = [generator(5), rampDrawer(x, slope, bend)];
    const prior = column(60_000, () => {
      const [level, sd] = [0.3 * normal(), Math.exp(0.4 * normal())];
      const curve = draw(normal, uniform).map((value) => level + sd * value);
      return { curve, sd, weight: Math.exp(12 * average(curve.map((own, row) => LIKELIHOODS[family](y[row], own)))) };
    });
    const expected = (of) =>
      average(prior.map((own) => own.weight * of(own))) / average(prior.map(({ weight }) => weight));
    const model = `y ~ f(x) : constraint=${constraint}, prior=ramps(sd=lognormal(0, 0.4)); intercept ~ normal(0, 0.3); ${family}`;
    const result = await fit(model, { x, y }, { draws: 2500, workers: 1 });
    const { mean, sd } = result.predict({ x }, { scale: "link" });
    for (const row of [0, 5, 11]) {
      const centre = expected(({ curve }) => curve[row]);
      const spread = Math.sqrt(expected(({ curve }) => (curve[row] - centre) ** 2));
      expectWithin(mean[row], centre, 0.06 * spread, `the mean of row ${row}`);
      expectWithin(sd[row], spread, 0.06 * spread, `the sd of row ${row}`);
    }
    expectWithin(
      average([...result.draws("f(x).variance")[0]].map(Math.sqrt)),
      expected((own) => own.sd),
      0.04,
    );
  },
);

test("a flat curve, and a flat stretch, come out flat", async () => {
  const flat = await fit(
    "y ~ f(x) : constraint=increasing",
    dataFrom(() => 0, 500, 1),
  );
  expect(flat.parameters["f(x).change"].lower).toBe(0);
  expect(flat.parameters["f(x).change"].mean).toBeLessThan(0.15);
  expect(codesOf(flat)).toEqual([]);
  const hinge = await fit(
    "y ~ f(x) : constraint=increasing",
    dataFrom((x) => 6 * Math.max(0, x - 0.6), 500, 0.5),
  );
  const climbs = curvesOf(hinge, [0.05, 0.4]).map(([from, to]) => to - from);
  expect(average(climbs)).toBeLessThan(0.06);
  expect(average(climbs.map((climb) => Number(climb < 1e-12)))).toBeGreaterThan(0.2);
});

test.each([
  ["increasing", "a fall", (x) => -x, 300, 0.5],
  ["increasing", "a fall in twelve rows", (x) => -5 * x, 12, 0.2],
  ["increasing", "a dip", (x) => 3 * x - 1.5 * Math.exp(-(((x - 0.5) / 0.08) ** 2)), 500, 0.3],
  ["[increasing, convex]", "a root", (x) => 3 * Math.sqrt(x), 500, 0.3],
])("%s is said to be contradicted by %s", async (constraint, _, curve, rows, noise) => {
  const { warnings } = await fit(`y ~ f(x) : constraint=${constraint}`, dataFrom(curve, rows, noise), short);
  expect(warnings.find(({ code }) => code === "constraint").message).toContain(`is ${/(\w+)]?$/.exec(constraint)[1]},`);
});

test.each(["(1 | id)", "e(t) : prior=ar1"])("%s neither hides a contradiction nor feigns one", async (term) => {
  const [id, effects] = [column(120, (i) => i >> 2), column(30, generator(2).normal)];
  const codesUnder = async (slope) => {
    const data = { ...dataFrom((x, i) => slope * x + 0.5 * effects[id[i]], 120, 0.2), id, t: column(120, (i) => i) };
    return codesOf(await fit(`y ~ f(x) : constraint=increasing + ${term}`, data, short));
  };
  expect(await codesUnder(-8)).toContain("constraint");
  expect(await codesUnder(0)).not.toContain("constraint");
});

test("answers about a level stretch show no rounding error", async () => {
  const data = dataFrom((x) => Math.min(0.6, Math.max(0.3, x)) * 8, 200, 0.3);
  const result = await fit("y ~ f(x) : constraint=increasing", data, short);
  expect(Math.min(...result.slope("x").lower)).toBe(0);
  expect([result.peak("x").mean, result.peak("x", { lowest: true }).atEdge]).toEqual([
    expect.closeTo(data.x[199], 9),
    1,
  ]);
  expect([0.5, 2].map((at) => result.slope("x", { at }).warnings.length)).toEqual([0, 1]);
  // Far beyond the data the curve can only have risen, so a new observation is skewed too.
  const { mean, sd, new_lower: lower } = result.predict({ x: [20] });
  expect(lower[0]).toBeGreaterThan(mean[0] - sd[0]);
});

test("a jump that is sharper than the spline is no contradiction", async () => {
  const result = await fit(
    "y ~ f(x) : constraint=increasing",
    dataFrom((x) => Number(x > 0.37), 20_000, 0.05),
    short,
  );
  expect(codesOf(result)).not.toContain("constraint");
});

test("where the data contradict it, sigma and the other terms are those of the constrained model", async () => {
  const z = column(3000, generator(9).uniform);
  const data = { ...dataFrom((x, row) => -3 * x + Math.sin(6 * z[row]), 3000, 0.05), z };
  const [constrained, without] = await Promise.all(
    ["y ~ f(x) : constraint=increasing + f(z)", "y ~ f(z)"].map((model) => fit(model, data)),
  );
  expectWithin(constrained.parameters.sigma.mean, without.parameters.sigma.mean, 0.002);
  expect(rms(constrained.summary().curves["f(z)"].mean, without.summary().curves["f(z)"].mean)).toBeLessThan(0.01);
});

test("each level of by= keeps the constraint, beside other terms", async () => {
  const [g, id, d] = [column(300, (i) => i % 2), column(300, (i) => i % 15), column(300, generator(3).normal)];
  const data = { ...dataFrom((x, i) => 2 * g[i] * x * x + d[i] + Math.sin(id[i]), 300, 0.2), g, id, d };
  const result = await fit("y ~ d + f(x) : constraint=increasing, by=g + (1 | id)", data, short);
  expectWithin(result.parameters.d.mean, 1, 0.04);
  expectWithin(result.parameters["f(x)[0].change"].mean, 0, 0.15);
  expectWithin(result.parameters["f(x)[1].change"].mean, 2, 0.3);
  const loaded = load(JSON.stringify(result));
  expect(loaded.summary()).toEqual(result.summary());
  for (const { mean, constraints } of Object.values(loaded.summary().curves).slice(0, 2)) {
    expect(Math.min(...rises(mean))).toBeGreaterThan(-1e-12);
    expect(constraints).toEqual(["increasing"]);
  }
});

test("a product with its input does not take part of it", async () => {
  const year = column(200, (i) => 2000 + ((7 * i) % 20));
  const data = { ...dataFrom((x, i) => x + 0.05 * (year[i] - 2010) * x, 200, 0.2), year };
  const { mean } = (await fit("y ~ f(x) : constraint=increasing + year + x*year*b", data, short)).summary().curves[
    "f(x)"
  ];
  expect(Math.min(...rises(mean))).toBeGreaterThan(-1e-12);
});

test.each(["poisson", "student_t", "binomial(trials=n)"])("it is recovered under %s", async (family) => {
  const random = generator(4);
  const [x, respond, curve] = [
    column(400, random.uniform),
    responders(random)[family],
    (at) => 1 + Math.tanh(8 * at - 4),
  ];
  const data = { x, n: x.map(() => 10), y: x.map((at) => respond(curve(at))) };
  const result = await fit(`y ~ f(x) : constraint=increasing; family = ${family}`, data, short);
  expect(rms(result.predict(data, { scale: "link" }).mean, x.map(curve))).toBeLessThan(0.13);
  expect(codesOf(result)).not.toContain("constraint");
});

test("compare prefers the true constraint, and gives it no marginal likelihood", async () => {
  const models = ["increasing", "decreasing"].map((constraint) => `y ~ f(x) : constraint=${constraint}`);
  const [right, wrong] = await compare(
    models,
    dataFrom((x) => 2 * x, 80, 0.3),
    short,
  );
  expect(wrong.elpdDifference).toBeLessThan(-30);
  expect([right.elpdDifference, right.logMarginal]).toEqual([0, null]);
});

// From R's pnorm, with log.p = TRUE.
test.each([
  [-1, 2, -0.20017, 0.171164],
  [5, Infinity, -15.065, 5.132018],
  [40, 40.02, -805.20449, 40.008051],
  [100, Infinity, -5005.52421, 100.006931],
])("a normal between %d and %d has R's probability and median", (low, high, logProbability, median) => {
  expectWithin(logNormalBetween(low, high), logProbability, 2e-3);
  expectWithin(normalBetween(low, high, 0.5), median, 1e-4);
});
