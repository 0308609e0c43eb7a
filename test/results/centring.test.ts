import { test } from "vitest";
import { fit, load } from "../../src/index.ts";
import { average, column, example, expectWithin, generator } from "../support/data.ts";
import { densePosterior, matern, se } from "../support/dense.ts";

test("on Whiteside's data, insulation's coefficient is adjusted for temperature as mgcv's is", async () => {
  const { parameters } = await fit("Gas ~ Insul + f(Temp) : by=Insul", await example("whiteside"));
  expectWithin(parameters["Insul[Before]"].mean, 1.57, 0.03);
});

function trial(count, apart) {
  const { normal } = generator(1);
  return column(count, (i) => ({
    arm: i % 2 ? "treated" : "control",
    age: 45 + apart * (i % 2) + 10 * normal(),
    z: normal(),
  })).map((row) => ({ ...row, y: row.age + 4 * normal() }));
}

test.each(["f(age) : by=arm", "f(age) : by=arm, prior=xprior", "f(age) : by=arm, prior=fourier", "f(age, z) : by=arm"])(
  "a level's coefficient beside %s is its effect",
  async (term) => {
    const result = await fit(`y ~ arm + ${term}`, trial(term.includes("z") ? 100 : 600, 8), { draws: 500 });
    const { mean, sd } = load(JSON.stringify(result)).parameters["arm[treated]"];
    const effect = result.effect("arm", { from: "control", to: "treated" });
    expectWithin(mean, 0, 3 * sd);
    expectWithin(mean, effect.mean, 0.05 * sd);
    expectWithin(sd, effect.sd, 0.05 * sd);
  },
);

test.each([
  ["se", se(400, 8)],
  ["matern32", matern(2, 400, 8)],
])("where groups barely overlap, both are as uncertain as gp(%s) says", async (kernel, curve) => {
  const rows = trial(80, 45);
  const model = `y ~ arm + f(age) : by=arm, prior=gp(${kernel}, variance=400, lengthscale=8); coefs ~ normal(0, 100); sigma2 = 16`;
  const result = await fit(model, rows);
  const covariance = (a, b) =>
    1e4 + Number(a.arm === b.arm) * (1e4 * Number(a.arm === "treated") + curve(a.age, b.age));
  const link = (other) =>
    average(
      rows.map((row) => covariance({ ...row, arm: "treated" }, other) - covariance({ ...row, arm: "control" }, other)),
    );
  const wanted = densePosterior(rows, covariance, () => 16).of(
    average(rows.map((row) => link({ ...row, arm: "treated" }) - link({ ...row, arm: "control" }))),
    link,
  );
  for (const got of [result.parameters["arm[treated]"], result.effect("arm", { from: "control", to: "treated" })]) {
    expectWithin(got.mean, wanted.mean, 0.08 * wanted.sd);
    expectWithin(got.sd, wanted.sd, 0.06 * wanted.sd);
  }
});

test("with no intercept, a factor's levels take the curve's mean", async () => {
  const rows = trial(200, 8);
  const [usual, apart] = [await fit("y ~ arm + f(age)", rows), await fit("y ~ 0 + arm + f(age)", rows)];
  const { mean, sd } = usual.parameters.intercept;
  expectWithin(apart.parameters["arm[control]"].mean, mean, 0.15 * sd);
  expectWithin(apart.parameters["arm[control]"].sd, sd, 0.1 * sd);
});

test("a column called sigma does not hide the noise's sd", async () => {
  const { normal } = generator(2);
  const { parameters } = await fit(
    "y ~ sigma",
    column(60, normal).map((sigma) => ({ sigma, y: 3 * sigma + 0.1 * normal() })),
  );
  expectWithin(parameters.sigma.mean, 0.1, 0.03);
  expectWithin(parameters["`sigma`"].mean, 3, 0.05);
});

test.each([
  ["f(year) + f(x) + x*YEAR*b", "f(x)"],
  ["f(z, x) + year + x*YEAR*b", "f(z, x)"],
  ["f(z, x) + f(x)*YEAR", "f(z, x)"],
])("the lower terms of %s do not tie it to year 0", async (terms, lower) => {
  const { normal, uniform } = generator(4);
  const rows = column(250, (i) => ({ year: 2000 + (i % 21), x: 3 * uniform(), z: uniform() })).map((row) => ({
    ...row,
    y: Math.sin(row.x) + 0.05 * row.x * (row.year - 2010) + 0.3 * normal(),
  }));
  const [raw, centred] = await Promise.all(
    ["year", "(year - 2010)"].map((year) => fit(`y ~ ${terms.replace("YEAR", year)}`, rows, { draws: 500 })),
  );
  const [got, wanted] = [load(JSON.stringify(raw)), centred].map((result) => result.predict(rows));
  got.mean.forEach((mean, row) => expectWithin(mean, wanted.mean[row], 0.3 * wanted.sd[row]));
  // At year 0 the curve falls by about 0.05 × 2010 for each unit of x.
  const { mean } = raw.summary().curves[lower];
  expectWithin(Math.max(...mean) - Math.min(...mean), 3 * 0.05 * 2010, 60);
});
