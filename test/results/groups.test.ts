// Random effects, curves within labels and correlated errors, from the model's text to its answers.
import { describe, expect, test } from "vitest";
import { check, compare, fit, load } from "../../src/index.ts";
import { report } from "../../src/plot/node.ts";
import { average, codesOf, column, errorOf, example, expectWithin, generator } from "../support/data.ts";
import { densePosterior, expectSamePosterior, expectSamePredictions, matern, se } from "../support/dense.ts";
import threeEffects from "../support/three-effects.json";

const { normal, uniform } = generator(1);
/** Subjects of one to eight rows, at irregular whole times, in no order. */
const rows = column(8, (id) =>
  column(id + 1, () => ({ id: `s${id}`, site: id % 3, t: Math.floor(12 * uniform()), y: normal() })),
)
  .flat()
  .sort((a, b) => a.y - b.y);
const asked = [
  rows[0],
  rows[7],
  ...[-2, 3, 4, 15].flatMap((t) => ["s0", "s6", "new"].map((id) => ({ id, site: 0, t }))),
];
const sameIn = (name, covariance) => (a, b) => (a[name] === b[name] ? covariance(a.t, b.t) : 0);
const ar = (rho) => (a, b) => 2 * rho ** Math.abs(a - b);
const FIXED = "coefs ~ normal(0, 1); sigma2 = 0.2; draws = 2000";
const line = (a, b) => 1 + a.t * b.t;
const allDraws = (result, name) => result.draws(name).flatMap((chain) => [...chain]);

describe.each([
  ["g(t) : prior=gp(se, variance=2, lengthscale=3), within=id", sameIn("id", se(2, 3))],
  ["g(t) : prior=gp(matern32, variance=2, lengthscale=3), within=id", sameIn("id", matern(2, 2, 3))],
  ["e(t) : prior=ar1(variance=2, rho=-0.6), within=id", sameIn("id", ar(-0.6))],
  ["e(t) : prior=ar1(variance=2, rho=0.7)", (a, b) => ar(0.7)(a.t, b.t)],
  ["(1 + t || id) : prior=iid(sd=[1, 0.2])", sameIn("id", (a, b) => 1 + 0.04 * a * b)],
  ["(1 | site/id) : prior=iid(sd=1)", (a, b) => Number(a.site === b.site) * (1 + Number(a.id === b.id))],
])("with fixed hyperparameters, %s", async (term, covariance) => {
  const model = `y ~ t + ${term}; ${FIXED}`;
  const result = load(JSON.stringify(await fit(model, rows)));
  const dense = densePosterior(
    rows,
    (a, b) => line(a, b) + covariance(a, b),
    () => 0.2,
  );

  test("predicts fitted, unseen and new labels' rows as dense algebra does", () => {
    expectSamePosterior(
      result.parameters.intercept,
      dense.of(1, () => 1),
      "intercept",
    );
    expectSamePredictions(result, dense, asked);
  });

  test("leaves the term out of the population's mean and slope, and not out of a new observation", () => {
    const without = term.includes("site") ? ["site"] : term.includes("id") ? ["id"] : ["t"];
    const { mean, sd, new_upper } = result.predict([{ t: 5 }], { without });
    const population = dense.of(26, (row) => line(row, { t: 5 }));
    const fresh = { t: 5, id: "new", site: "new" };
    expectSamePosterior({ mean: mean[0], sd: sd[0] }, population, "mean");
    expectWithin(new_upper[0] - mean[0], 1.96 * Math.sqrt(population.sd ** 2 + covariance(fresh, fresh) + 0.2), 0.03);
    expectWithin(result.slope("t", { at: 5 }).mean, result.parameters.t.mean, 1e-6);
    expectWithin(result.effect("t", { without }).sd, result.parameters.t.sd, 1e-6);
  });

  test("has the dense marginal likelihood and leave-one-out score", async () => {
    const [score] = await compare([model], rows, { draws: 20 });
    const others = (left) =>
      densePosterior(
        rows.toSpliced(left, 1),
        (a, b) => line(a, b) + covariance(a, b),
        () => 0.2,
      );
    expectWithin(score.logMarginal, dense.logMarginal, 0.01);
    expectWithin(
      score.elpd,
      rows.length * average(rows.map((_, left) => dense.logMarginal - others(left).logMarginal)),
      0.01,
    );
  });
});

test("a difference within one subject keeps its curve's correlation, fitted or new", async () => {
  const covariance = sameIn("id", se(2, 3));
  const result = await fit(`y ~ t + g(t) : prior=gp(se, variance=2, lengthscale=3), within=id; ${FIXED}`, rows);
  const whole = (a, b) => line(a, b) + covariance(a, b);
  const dense = densePosterior(rows, whole, () => 0.2);
  for (const id of ["s1", "new"]) {
    const [from, to] = [13, 14].map((t) => ({ t, id }));
    const wanted = dense.of(
      whole(to, to) + whole(from, from) - 2 * whole(from, to),
      (row) => whole(row, to) - whole(row, from),
    );
    expectSamePosterior(result.difference({ from, to }), wanted, id);
  }
  expect(result.predict(asked.slice(5, 8)).outside).toEqual([false, false, true]);
  expect(report(result)).toContain("8 of the 8 labels of id");
});

describe("correlated effects", async () => {
  const sleep = await example("sleepstudy");
  const result = await fit("Reaction ~ Days + (1 + Days | Subject)", sleep);

  test("are near lme4's, for each label too", () => {
    expectWithin(result.parameters["Subject.sd[Days]"].mean, 5.92, 0.8);
    expectWithin(result.parameters["Subject.cor[intercept,Days]"].mean, 0.07, 0.15);
    const { x, mean } = result.summary().curves["Subject[intercept]"];
    expectWithin(mean[x.indexOf("309")], -40.4, 4);
  });

  test("give a new label the variance of their reported sds and correlation", () => {
    const [a, b, cor] = ["sd[intercept]", "sd[Days]", "cor[intercept,Days]"].map((name) =>
      allDraws(result, `Subject.${name}`),
    );
    for (const Days of [-3, 0, 9]) {
      const wanted = average(a.map((_, i) => a[i] ** 2 + 2 * Days * cor[i] * a[i] * b[i] + (Days * b[i]) ** 2));
      const [fresh, population] = [undefined, ["Subject"]].map(
        (without) => result.predict([{ Days, Subject: "new" }], { without }).sd[0],
      );
      expectWithin(fresh ** 2 - population ** 2, wanted, 1e-6 * wanted);
    }
    const slopes = result.slope("Days", { at: 1, given: { Subject: "new" } }).sd ** 2 - result.parameters.Days.sd ** 2;
    expectWithin(slopes, average(b.map((sd) => sd * sd)), 0.03 * slopes);
  });

  test("do not depend on the slope's origin", async () => {
    const shifted = await fit("Reaction ~ Days + (1 + Days | Subject)", {
      ...sleep,
      Days: sleep.Days.map((day) => day + 2000),
    });
    const [near, far] = [
      [result, 9],
      [shifted, 2009],
    ].map(([own, Days]) => own.predict([309, "new"].map((Subject) => ({ Days, Subject }))));
    for (const row of [0, 1])
      expectSamePosterior({ mean: far.mean[row], sd: far.sd[row] }, { mean: near.mean[row], sd: near.sd[row] }, "");
    expect(codesOf(shifted)).toEqual(codesOf(result));
  });

  test("take a factor's contrasts", () => {
    const data = rows.map((row, i) => ({ ...row, dose: ["high", "low", "mid"][i % 3] }));
    const names = (model) =>
      check(model, data)
        .plan.priors.map(({ name }) => name)
        .filter((name) => name.includes(".sd"));
    expect(names("y ~ (dose | id)")).toEqual(["id.sd[intercept]", "id.sd[dose[low]]", "id.sd[dose[mid]]"]);
    expect(names("y ~ (dose - 1 || id)")).toEqual(["id.sd[dose[high]]", "id.sd[dose[low]]", "id.sd[dose[mid]]"]);
  });
});

test("labels that hold a colon stay apart when they are combined", async () => {
  const data = column(12, (i) => ({ a: ["x:y", "x"][i % 2], b: ["z", "y:z"][i % 2], y: normal() }));
  expect((await fit("y ~ (1 | a:b)", data, { draws: 20 })).summary().curves["a:b[intercept]"].x).toHaveLength(2);
});

test("the units of time change only how rho is reported, and errors beside noise converge", async () => {
  let error = 0;
  const series = column(300, (t) => ({ t, y: (error = 0.7 * error + normal()) + 0.3 * normal() }));
  const [steps, minutes] = await Promise.all(
    [1, 1440].map((scale) =>
      fit(
        "y ~ e(t) : prior=ar1",
        series.map(({ t, y }) => ({ t: t / scale, y })),
      ),
    ),
  );
  expect(steps.warnings).toEqual([]);
  expectWithin(steps.parameters["e(t).rho"].mean, 0.7, 0.1);
  expectWithin(minutes.parameters["e(t).rho^0.000694"].mean, steps.parameters["e(t).rho"].mean, 0.01);
  expectWithin(minutes.parameters.intercept.sd, steps.parameters.intercept.sd, 0.02);
});

describe("the original scale", async () => {
  const data = column(200, () => ({ x: uniform(), w: 1 + Math.floor(3 * uniform()) })).map((row) => ({
    ...row,
    y: Math.exp(1 + row.x + (0.8 * normal()) / Math.sqrt(row.w)),
  }));

  test.each([
    ["log(y)", (mean, variance) => Math.exp(mean + variance / 2), Math.exp],
    ["log(y + 1)", (mean, variance) => Math.exp(mean + variance / 2) - 1, Math.expm1],
    ["sqrt(y)", (mean, variance) => mean ** 2 + variance, (root) => root ** 2],
  ])("undoes %s, with its bias", async (response, meanOf, undo) => {
    const result = await fit(`${response} ~ x; weights = w`, data);
    const [intercepts, slopes, noises] = ["intercept", "x", "sigma2"].map((name) => allDraws(result, name));
    const at = (x, w) => average(slopes.map((slope, i) => meanOf(intercepts[i] + slope * x, noises[i] / w)));
    const [own, original] = ["response", "original"].map((scale) => result.predict([{ x: 0.5, w: 2 }], { scale }));
    expectWithin(original.mean[0], at(0.5, 2), 1e-6);
    expectWithin(original.new_upper[0], undo(own.new_upper[0]), 1e-9);
    const usual = average(data.map(({ w }) => w));
    expectWithin(
      result.difference({ from: { x: 0 }, to: { x: 1 }, scale: "original" }).mean,
      at(1, usual) - at(0, usual),
      1e-6,
    );
  });

  test("is refused where there is nothing to undo, as is leaving out what is not random", async () => {
    const result = await fit("y ~ x", data, { draws: 20 });
    expect((await errorOf(() => result.predict(data, { scale: "original" }))).message).toContain(
      "the left-hand side is y",
    );
    expect((await errorOf(() => result.predict(data, { without: ["x"] }))).message).toContain(
      'No random term is over "x"',
    );
  });
});

describe("a question about one setting", async () => {
  const random = generator(5);
  const visits = column(72, (i) => {
    const [id, t] = [i % 12, Math.floor(i / 12)];
    const [sex, arm] = ["fm"[Number(id < 8)], "abc"[id < 8 ? id % 3 : id % 2]];
    return { id: `s${id}`, t, sex, arm, y: t * (1 + Number(id < 8)) + Math.sin(id) + 0.3 * random.normal() };
  });
  const result = await fit("y ~ t*sex + sex*arm + (1 + t | id)", visits, { draws: 100 });

  test("says which columns it held, of those that matter", () => {
    expect(result.slope("t", { at: 1 }).held).toEqual({ sex: "m" });
    expect(result.slope("t", { at: 1, given: { sex: "f" } }).held).toEqual({});
    expect(result.peak("t").held).toEqual({ sex: "m", arm: "a" });
  });

  test("does not give a subject another's sex, or answer for levels that no row has", async () => {
    expect((await errorOf(() => result.slope("t", { given: { id: "s9" } }))).message).toContain(
      "Each id has its own sex",
    );
    expectWithin(result.slope("t", { at: 1, given: { id: "s9", sex: "f" } }).mean, 1, 0.15);
    const across = () => result.difference({ from: { sex: "m" }, to: { sex: "f" }, given: { arm: "c" } });
    expect((await errorOf(across)).message).toContain("no fitted row has");
    expect((await errorOf(() => check("y ~ sex/t", visits))).message).toContain("sex + sex*t*beta");
  });
});

test("correlated errors count as misses, however closely they follow the rows", async () => {
  const random = generator(6);
  let error = 0;
  const data = { t: column(200, (t) => t), y: column(200, () => (error = 0.6 * error + 0.8 * random.normal())) };
  const result = await fit("y ~ e(t) : prior=ar1", data, { draws: 300 });
  const spread = Math.sqrt(average(data.y.map((y) => (y - result.parameters.intercept.mean) ** 2)));
  expectWithin(result.summary().rmse, spread, 1e-6);
  expectWithin(average(result.residuals().standardised.map((score) => score ** 2)), 1, 0.15);
});

test("three correlated effects are tuned from a start where their posterior is not concave", async () => {
  const model = "y ~ d + (1 + d + x | g) : prior=iid(sd=lognormal(-0.3, 0.5)); coefs ~ normal(0.5, 0.7)";
  const result = await fit(`${model}; sigma2 ~ lognormal(-1.5, 0.7)`, threeEffects);
  expect(result.warnings).toEqual([]);
});
