import { CholeskyDecomposition, Matrix } from "ml-matrix";
import { expect, test } from "vitest";
import { check, compare, fit } from "../../src/index.ts";
import { logSumExp } from "../../src/math/statistics.ts";
import { adaptiveForms } from "../../studies/shapes.js";
import { codesOf, column, errorOf, expectWithin, generator, rms } from "../support/data.ts";
import { squaredExponential } from "../../src/priors/squared-exponential.ts";

function dataFrom(curve, rows, noise, input = ({ uniform }) => uniform()) {
  const random = generator(1);
  const x = column(rows, () => input(random)).sort((a, b) => a - b);
  return { x, y: x.map((value) => curve(value) + noise * random.normal()) };
}

const errorOfFit = async (model, data, curve) =>
  rms((await fit(model, data, { chains: 1 })).predict(data).mean, data.x.map(curve));

test.each([
  ["a line", (x) => 2 * x],
  ["a log", (x) => Math.log(x + 0.02) / 2],
  ["a spike", (x) => 2 * Math.exp(-(((x - 0.3) / 0.06) ** 2))],
])("on %s, the forms' probabilities and the evidence are those of dense quadrature", async (_, curve) => {
  const data = dataFrom(curve, 40, 0.3);
  const y = Matrix.columnVector(data.y);
  const logMasses = adaptiveForms(data.x).map(({ weight, covariance }) => {
    const heights = column(51, (i) => (i - 25) / 5).map((z) => {
      const between = (a, i) =>
        data.x.map((b, j) => 1 + 2 * covariance(a, b, Math.exp(z - 1.2)) + (i === j ? 0.09 : 0));
      const gram = new Matrix(data.x.map(between));
      const root = new CholeskyDecomposition(gram.add(gram.transpose()).div(2));
      const logRoot = root.lowerTriangularMatrix.diag().reduce((total, own) => total + Math.log(own), 0);
      return -(41 * Math.log(2 * Math.PI) + z * z + root.solve(y).dot(y)) / 2 - logRoot;
    });
    return Math.log(weight / 5) + logSumExp(heights);
  });
  const model =
    "y ~ f(x) : prior=gp(adaptive, variance=2, lengthscale=lognormal(-1.2, 1)); sigma = 0.3; intercept ~ normal(0, 1)";
  expectWithin((await compare([model], data))[0].logMarginal, logSumExp(logMasses), 0.03);
  const { forms } = (await fit(model, data)).summary().curves["f(x)"];
  expectWithin(forms.smooth, Math.exp(logMasses[0] - logSumExp(logMasses)), 0.025, "smooth");
  expectWithin(forms.straight, Math.exp(logMasses[1] - logSumExp(logMasses)), 0.025, "straight");
});

test("it is the default in one input alone, and gp alone is still gp(se)", () => {
  const priorsOf = (model) =>
    check(model).plan.blocks.flatMap(({ method }) => /is (gp\(\w+\))/.exec(method)?.[1] ?? []);
  expect(priorsOf("y ~ f(x) + f(z, t) + g(t) : within=id + f(u) : prior=gp")).toEqual([
    "gp(adaptive)",
    "gp(se)",
    "gp(se)",
    "gp(se)",
  ]);
});

test("it is straight when the data are, beyond them too", async () => {
  const result = await fit(
    "y ~ f(x)",
    dataFrom((x) => 2 * x, 300, 0.1),
  );
  expect(result.summary().curves["f(x)"].forms.straight).toBeGreaterThan(0.8);
  expectWithin(result.predict({ x: [2] }).mean[0], 4, 0.2);
});

test("it follows inputs that span six orders of magnitude, in cells", async () => {
  const curve = (x) => Math.sin(Math.log(x));
  const data = dataFrom(curve, 5000, 0.3, ({ uniform }) => 10 ** (6 * uniform() - 3));
  expect(await errorOfFit("y ~ f(x)", data, curve)).toBeLessThan(0.03);
});

test.each([
  ["a spike", (x) => 3 * Math.exp(-(((x - 0.55) / 0.03) ** 2))],
  ["a plateau", (x) => 3 * (1 - Math.exp(-40 * x))],
])("it follows %s more closely than gp(se)", async (_, curve) => {
  const data = dataFrom(curve, 400, 0.3);
  expect(await errorOfFit("y ~ f(x)", data, curve)).toBeLessThan(
    0.85 * (await errorOfFit("y ~ f(x) : prior=gp(se)", data, curve)),
  );
});

test.each([
  ["one far-out input", (x, i) => (i === 0 ? 1e7 : x)],
  ["mostly zeros", (x, i) => (i % 4 > 0 ? 0 : x)],
  ["three calendar years", (x) => 2019 + Math.floor(3 * x)],
])("it fits %s", async (_, change) => {
  const { normal, uniform } = generator(2);
  const x = column(400, uniform).map(change);
  const result = await fit("y ~ f(x)", { x, y: x.map((value) => Math.sin(5 * value) + 0.2 * normal()) });
  expectWithin(result.parameters.sigma.mean, 0.2, 0.02);
  expect(codesOf(result)).not.toContain("convergence");
});

test("a plugin's forms are checked", async () => {
  const priors = [
    { ...squaredExponential, name: "mine", variant: undefined, forms: () => [{ name: "a", weight: 0, values: [] }] },
  ];
  const error = await errorOf(() => fit("y ~ f(x) : prior=mine", dataFrom(Math.sin, 20, 1), { priors }));
  expect(error.message).toContain("a positive weight");
});
