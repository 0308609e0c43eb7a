/** @module-tag slow */
import { expect, test } from "vitest";
import { compare, fit } from "../../src/index.ts";
import { average, codesOf, column, errorOf, example, expectWithin, generator, pick } from "../support/data.ts";
import jags from "../support/jags/families.json";
import { familyData, PRIORS } from "../support/models.ts";

test.each(jags.cases)("$family agrees with $ess effective draws of JAGS", async ({ family, y, posterior }) => {
  const terms =
    "d*beta + f(x) : prior=fourier(K=6, tau2=inv_gamma(3, 2), gamma=gamma(4, 4)) + u(g) : prior=iid(sd=half_normal(1))";
  const data = { ...jags.data, y };
  const result = await fit(`y ~ ${terms}; coefs ~ normal(0, 2); family = ${family}`, data, { draws: 5000, thin: 2 });
  const { mean, sd } = result.predict(pick(data, [0, 1, 2, 3]));
  const spreads = result.draws("u(g).variance").flatMap((chain) => Array.from(chain, Math.sqrt));
  const got = {
    ...result.parameters,
    gamma: result.parameters["f(x).gamma"],
    spread: {
      mean: average(spreads),
      sd: Math.sqrt(average(spreads.map((value) => value ** 2)) - average(spreads) ** 2),
    },
    ...Object.fromEntries(column(4, (row) => [`mu[${row + 1}]`, { mean: mean[row], sd: sd[row] }])),
  };
  for (const [name, wanted] of Object.entries(posterior)) {
    expectWithin(got[name].mean, wanted.mean, 0.08 * wanted.sd, `${name} mean`);
    expectWithin(got[name].sd, wanted.sd, 0.06 * wanted.sd, `${name} sd`);
  }
});

test("under separation, the skewed posterior is the one that quadrature gives", async () => {
  const d = [0, 0, 0, 1, 1, 1];
  const result = await fit("y ~ d; family = bernoulli; coefs ~ normal(0, 3)", { d, y: d }, { draws: 5000 });
  const grid = column(200, (i) => (i - 100) / 6);
  const points = grid.flatMap((a) =>
    grid.map((b) => [b, Math.exp(-(a * a + b * b) / 18) / ((1 + Math.exp(a)) * (1 + Math.exp(-a - b))) ** 3]),
  );
  const moment = (power) =>
    average(points.map(([b, weight]) => weight * b ** power)) / average(points.map(([, weight]) => weight));
  expectWithin(result.parameters.d.mean, moment(1), 0.08);
  expectWithin(result.parameters.d.sd, Math.sqrt(moment(2) - moment(1) ** 2), 0.08);
  expect(result.warnings).toMatchObject([{ code: "separation", message: expect.stringContaining("separated by d") }]);
});

test("one-sided groups have the posterior of their sd that quadrature gives", async () => {
  const { normal, uniform } = generator(11);
  const effects = column(60, () => 3 * normal());
  const rows = column(240, (i) => ({ g: i % 60, y: Number(uniform() * (1 + Math.exp(-effects[i % 60])) < 1) }));
  const result = await fit("y ~ 0 + u(g) : prior=iid(sd=half_normal(5)); family = bernoulli", rows, { draws: 4000 });
  expect(result.summary().plan.blocks.map(({ method }) => method)).toContain("all scaled together");

  const hits = column(60, (g) => rows.filter((row) => row.g === g && row.y).length);
  const nodes = column(801, (i) => (i - 400) / 50);
  const chanceOf = (count, sd) =>
    average(nodes.map((z) => Math.exp(-(z * z) / 2 + count * sd * z) / (1 + Math.exp(sd * z)) ** 4));
  const sds = column(300, (i) => (i + 0.5) / 20);
  const weights = sds.map((sd) =>
    hits.reduce((weight, count) => weight * 50 * chanceOf(count, sd), Math.exp(-(sd * sd) / 50)),
  );
  const moment = (power) => average(sds.map((sd, i) => weights[i] * sd ** power)) / average(weights);
  const draws = result.draws("u(g).variance").flatMap((chain) => Array.from(chain, Math.sqrt));
  const spread = Math.sqrt(moment(2) - moment(1) ** 2);
  expectWithin(average(draws), moment(1), 0.06 * spread);
  expectWithin(Math.sqrt(average(draws.map((sd) => sd * sd)) - average(draws) ** 2), spread, 0.06 * spread);
});

test("a surface and a spread that move together have the Gaussian engine's posterior, where t is normal", async () => {
  const topo = await example("topo");
  const model = "z ~ f(x, y) : prior=gp(se, sd=half_t(3, 60)); sigma ~ lognormal(3, 1); intercept ~ normal(800, 100)";
  const wanted = await fit(model, topo, { draws: 8000 });
  const got = await fit(`${model}; family = student_t; df = 100000`, topo, { draws: 8000, thin: 4 });
  expect(got.summary().plan.blocks[0].parameters.slice(0, 2)).toEqual(["sigma2", "f(x, y).variance"]);
  for (const name of ["sigma", "f(x, y).variance", "f(x, y).lengthscale[x]", "f(x, y).lengthscale[y]"]) {
    const [own, exact] = [got, wanted].map((result) =>
      result.draws(name).flatMap((chain) => Array.from(chain, Math.log)),
    );
    const sdOf = (values) => Math.sqrt(average(values.map((value) => value ** 2)) - average(values) ** 2);
    expectWithin(average(own), average(exact), 0.06 * sdOf(exact), `${name} mean`);
    expectWithin(sdOf(own), sdOf(exact), 0.05 * sdOf(exact), `${name} sd`);
  }
  const [own, exact] = [got, wanted].map((result) => result.predict(topo));
  exact.sd.forEach((sd, row) => {
    expectWithin(own.mean[row], exact.mean[row], 0.06 * sd);
    expectWithin(own.sd[row], sd, 0.05 * sd);
  });
});

test("a detailed surface under counts with many zeros mixes without thinning", async () => {
  const { normal, uniform } = generator(3);
  const rows = column(200, () => ({ x: uniform(), z: uniform() })).map(({ x, z }) => ({
    x,
    z,
    y: Math.floor(Math.exp(-1 + 6 * Math.sin(12 * x) * Math.cos(9 * z) + 0.5 * normal()) + uniform()),
  }));
  const { parameters } = await fit("y ~ f(x, z); family = poisson", rows, { thin: 1 });
  expect(Math.min(...Object.values(parameters).map(({ ess }) => ess))).toBeGreaterThan(1000);
});

test("a curve that separates the outcomes converges", async () => {
  const x = column(60, generator(12).uniform);
  const result = await fit("y ~ f(x); family = bernoulli", { x, y: x.map((value) => value > 0.5) });
  expect(codesOf(result)).toEqual(["separation"]);
});

test("three nested effects on sparse counts converge", async () => {
  const { normal, uniform } = generator(13);
  const [sites, broods] = [30, 60].map((count) => column(count, () => 0.7 * normal()));
  const rows = column(180, (chick) => {
    const mean = Math.exp(sites[chick % 30] + broods[chick % 60] + 0.5 * normal());
    let y = 0;
    for (let time = -Math.log(uniform()); time < mean; time -= Math.log(uniform())) y++;
    return { y, site: chick % 30, brood: chick % 60, chick };
  });
  const terms = ["site", "brood", "chick"].map((name) => `u(${name}) : prior=iid`).join(" + ");
  expect(codesOf(await fit(`y ~ ${terms}; family = poisson`, rows))).toEqual([]);
});

test.each(PRIORS)("counts under %s mix and recover their coefficient", async (option) => {
  const result = await fit(`y ~ d + f(x) : ${option}; family = poisson`, familyData("poisson", 200, 1));
  expect(result.warnings).toEqual([]);
  expectWithin(result.parameters.d.mean, 0.5, 3 * result.parameters.d.sd);
});

test.each([
  ["bernoulli", -5.2, 3000],
  ["poisson", Math.log(1e5), 300],
  ["negative_binomial", Math.log(1e5), 300],
])("%s mixes with an intercept of %d", async (family, intercept, rows) => {
  const result = await fit(`y ~ d + f(x); family = ${family}`, familyData(family, rows, 2, intercept));
  expect(result.warnings).toEqual([]);
  expectWithin(result.parameters.d.mean, 0.5, 3 * result.parameters.d.sd);
});

test.each(["binomial(trials=n)", "poisson", "negative_binomial", "student_t"])(
  "new observations of %s fall in their intervals",
  async (family) => {
    const fresh = familyData(family, 1000, 4, 2);
    const { new_lower, new_upper } = (
      await fit(`y ~ d + f(x); family = ${family}`, familyData(family, 600, 3, 2), { draws: 200 })
    ).predict(fresh, { level: 0.8 });
    // Counts are whole, so the interval holds at least its share with its ends, and at most without them.
    expect(average(fresh.y.map((y, i) => Number(y >= new_lower[i] && y <= new_upper[i])))).toBeGreaterThan(0.76);
    expect(average(fresh.y.map((y, i) => Number(y > new_lower[i] && y < new_upper[i])))).toBeLessThan(0.84);
  },
);

test("answers are on the response's scale unless the link's is asked for", async () => {
  const data = familyData("bernoulli", 200, 5);
  const result = await fit("y ~ d + f(x); family = bernoulli", data);
  const at = (d, options = {}) => result.predict({ x: data.x, d: data.x.map(() => d) }, options).mean;
  expectWithin(result.effect("d", { from: 0, to: 1 }).mean, average(at(1)) - average(at(0)), 1e-4);
  expectWithin(result.effect("d", { from: 0, to: 1, scale: "link" }).mean, result.parameters.d.mean, 1e-9);
  expectWithin(at(1, { scale: "link" })[0] - at(0, { scale: "link" })[0], result.parameters.d.mean, 1e-6);
  expectWithin(result.slope("d", { at: 0, given: { x: data.x[0] } }).mean, (at(0.01)[0] - at(-0.01)[0]) / 0.02, 1e-4);
  expect(result.summary().ratios.d.upper).toBe(Math.exp(result.parameters.d.upper));
});

test("leave-one-out for counts agrees with really refitting", async () => {
  const data = familyData("poisson", 25, 6);
  const model = "y ~ d; family = poisson; coefs ~ normal(0, 2)";
  let total = 0;
  for (const [row, y] of data.y.entries()) {
    const rest = await fit(model, pick(data, column(25, (i) => i).toSpliced(row, 1)));
    const [intercepts, slopes] = ["intercept", "d"].map((name) => rest.draws(name).flatMap((chain) => [...chain]));
    const factorial = column(y, (i) => i + 1).reduce((a, b) => a * b, 1);
    total += Math.log(
      average(
        intercepts
          .map((a, i) => Math.exp(a + slopes[i] * data.d[row]))
          .map((mean) => (Math.exp(-mean) * mean ** y) / factorial),
      ),
    );
  }
  const [score] = await compare([model], data);
  expectWithin(score.elpd, total, 0.3);
  expect(score.logMarginal).toBeNull();
});

test("a few wild rows do not move a Student t fit", async () => {
  const { normal, uniform } = generator(8);
  const x = column(40, uniform);
  const y = x.map((value, i) => (i < 2 ? 9.3 : Math.sin(6 * value) + 0.2 * normal()));
  const result = await fit("y ~ f(x); family = student_t", { x, y });
  expect(result.warnings).toEqual([]);
  expectWithin(result.predict({ x: [x[0]] }).mean[0], Math.sin(6 * x[0]), 0.3);
});

test("overdispersion under poisson names the remedy", async () => {
  const { warnings } = await fit("y ~ d + x; family = poisson", familyData("negative_binomial", 200, 7, 2));
  expect(warnings).toMatchObject([
    { code: "overdispersion", suggestion: expect.stringContaining("negative_binomial") },
  ]);
  expect(
    codesOf(await fit("y ~ d + f(x); family = negative_binomial", familyData("negative_binomial", 200, 7, 2))),
  ).toEqual([]);
});

test.each([
  ["poisson", [1, 0, -2, 3], "row 3 has -2"],
  ["negative_binomial", [1, 0.5, 2, 3], "row 2 has 0.5"],
  ["binomial(trials=3)", [1, null, 2, 4], "at most the number of trials, 3, and row 4 has 4"],
  ["bernoulli", [1, 0, 2, 1], "row 3 has 2"],
  ["bernoulli", ["yes", "no", "yes", "no", "maybe"], 'row 5 has "maybe"'],
  ['bernoulli(event="won")', ["won", "lost", "tied", "won", "lost"], 'row 3 has "tied"'],
  ["bernoulli", ["won", "lost", "lost", "lost"], 'bernoulli(event="won")'],
])("%s refuses %j", async (family, y, message) => {
  expect((await errorOf(() => fit(`y ~ 1; family = ${family}`, { y }))).message).toContain(message);
});
