import { erfc } from "jstat";
import { inverse, Matrix } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { FOR_FIT, Smoother } from "../../src/engines/smoothers/smoother.ts";
import { tiesOf } from "../../src/engines/smoothers/ties.ts";
import { Window } from "../../src/engines/smoothers/window.ts";
import { fit } from "../../src/index.ts";
import { KERNELS, SMOOTHERS } from "../../src/ir/smoothing.ts";
import { average, codesOf, column, curveData, errorOf, expectWithin, generator, rms } from "../support/data.ts";

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** A row of the smoother matrix, straight from its definition. */
function denseRow(smoother, kernel, h, x, at) {
  const K = (u) => (kernel === "gaussian" ? Math.exp((-u * u) / 2) : Math.max(0, 1 - u * u));
  const clip = (u) => Math.max(-1, Math.min(1, u));
  const integral = (u) => (kernel === "gaussian" ? erfc(-u / Math.SQRT2) : clip(u) - clip(u) ** 3 / 3);
  const u = [...new Set<number>(x)].sort((a, b) => a - b);
  const [s1, s2] = [1, 2].map((power) => sum(x.map((value) => K((at - value) / h) * (at - value) ** power)));
  const weights = x.map((value) => {
    if (smoother === "nadaraya_watson") return K((at - value) / h);
    if (smoother === "local_linear") return K((at - value) / h) * (s2 - (at - value) * s1);
    const [i, tied] = [u.indexOf(value), x.filter((other) => other === value).length];
    if (smoother === "priestley_chao") return ((i > 0 ? u[i] - u[i - 1] : u[1] - u[0]) * K((at - value) / h)) / tied;
    return (
      (integral((at - (value + (u[i - 1] ?? value)) / 2) / h) -
        integral((at - (value + (u[i + 1] ?? value)) / 2) / h)) /
      tied
    );
  });
  return weights.map((weight) => weight / sum(weights));
}

const denseMatrix = (smoother, kernel, h, x) => new Matrix(x.map((at) => denseRow(smoother, kernel, h, x, at)));
const centre = (values) => values.map((value) => value - average(values));
const data = curveData(45, 4);
data.x = data.x.map((x) => Math.round(60 * x) / 60);
data.d = data.d.map((d, i) => d + 2 * data.x[i]);
const [n, y, Z] = [45, Matrix.columnVector(data.y), Matrix.columnVector(centre(data.d))];

function denseFit(S, method) {
  const rough = Matrix.eye(n).sub(S);
  const tests = (method === "speckman" ? rough.mmul(Z) : Z).transpose();
  const B = inverse(tests.mmul(rough).mmul(Z)).mmul(tests).mmul(rough);
  const H = S.clone().add(rough.mmul(Z).mmul(B));
  const squares = Matrix.sub(y, H.mmul(y)).norm() ** 2;
  return { B, H, sigma: Math.sqrt(squares / (n - H.trace())), gcv: squares / n / (1 - H.trace() / n) ** 2 };
}

const cases = SMOOTHERS.flatMap((smoother) =>
  KERNELS.map((kernel) => ({ smoother, kernel, h: kernel === "gaussian" ? 0.07 : 0.16 })),
);

describe.each(cases)("$smoother with the $kernel kernel", ({ smoother, kernel, h }) => {
  const S = denseMatrix(smoother, kernel, h, data.x);
  const model = (method, bandwidth = h) =>
    `y ~ d + f(x) : smoother=${smoother}(kernel=${kernel}, h=${bandwidth}); method = ${method}`;

  test.each(["gjs", "speckman"])("%s agrees with the dense matrices", async (method) => {
    const { B, H, sigma, gcv } = denseFit(S, method);
    const result = await fit(model(method), data);
    const { parameters, smoothing } = result.summary();
    expectWithin(parameters.d.mean, B.mmul(y).get(0, 0), 1e-10);
    expectWithin(parameters.d.sd, sigma * B.norm(), 1e-10);
    expectWithin(smoothing.edf, H.trace(), 1e-9);
    expectWithin(smoothing.gcv, gcv, 1e-10);
    expect(rms(result.predict(data).mean, H.mmul(y).to1DArray())).toBeLessThan(1e-10);

    for (const x of [0.123, 1.02]) {
      const s = Matrix.rowVector(denseRow(smoother, kernel, h, data.x, x));
      const row = s.clone().add(Matrix.mul(B, 3 - average(data.d) - s.dot(Z)));
      const { mean, sd } = result.predict([{ x, d: 3 }]);
      expectWithin(mean[0], row.dot(y), 1e-9);
      expectWithin(sd[0], sigma * row.norm(), 1e-9);
    }
  });

  test("backfitting equals GJS, and the paper's own iteration", async () => {
    let beta = 0;
    for (let sweep = 0; sweep < 200; sweep++)
      beta = Matrix.sub(y, S.mmul(Matrix.sub(y, Matrix.mul(Z, beta)))).dot(Z) / Z.dot(Z);
    for (const method of ["backfit", "gjs"])
      expectWithin((await fit(model(method), data)).parameters.d.mean, beta, 1e-8);
  });

  test("GCV finds the lowest score", async () => {
    const { smoothing } = (await fit(model("gjs", "gcv" as never), data)).summary();
    const scores = column(12, (i) => denseFit(denseMatrix(smoother, kernel, 0.6 * h * 1.2 ** i, data.x), "gjs").gcv);
    expect(smoothing.gcv).toBeLessThanOrEqual(Math.min(...scores.filter(Number.isFinite)) * (1 + 1e-6));
  });

  test("on large data, interpolation stays within 1% of a standard error", { tags: ["slow"] }, () => {
    const large = curveData(2500, 5, 1);
    const ties = tiesOf(Float64Array.from(large.x));
    const window = new Window(ties.sites, ties.counts, { smoother, kernel }, h);
    const [fast, exact] = [0, Infinity].map((exactUpTo) => new Smoother(ties, window, { ...FOR_FIT, exactUpTo }));
    const response = Float64Array.from(large.y, (value, i) => value - 2 * large.d[i]);
    const standardError = Math.sqrt(exact.trace / 2500);
    expect(fast.work).toBeLessThan(exact.work / 5);
    expect(rms(fast.apply([response])[0], exact.apply([response])[0])).toBeLessThan(0.01 * standardError);
    expect(rms(fast.applyTransposed([response])[0], exact.applyTransposed([response])[0])).toBeLessThan(
      0.02 * standardError,
    );
    expectWithin(fast.trace, exact.trace, 1e-3);
  });
});

test.each(["backfit", "speckman"])(
  "%s with two related curves gives the directly solved β and its error, in either order",
  async (method) => {
    const { normal, uniform } = generator(6);
    const x1 = column(80, uniform);
    const [x2, d] = [x1.map((x) => x + 0.05 * normal()), x1.map((x) => Math.sin(6 * x) + 0.1 * normal())];
    const related = {
      x1,
      x2,
      d,
      y: d.map((value, i) => 0.01 * value + x1[i] ** 2 + Math.cos(4 * x2[i]) + 0.1 * normal()),
    };
    const I = Matrix.eye(80);
    const odds = [x1, x2].map((x) => {
      const S = Matrix.sub(I, Matrix.ones(80, 80).div(80)).mmul(denseMatrix("nadaraya_watson", "gaussian", 0.08, x));
      return inverse(Matrix.sub(I, S)).mmul(S);
    });
    const left = inverse(Matrix.add(I, odds[0]).add(odds[1]));
    const instrument = method === "speckman" ? left.mmul(Matrix.columnVector(centre(d))).to1DArray() : d;
    const tests = Matrix.rowVector(centre(instrument)).mmul(left);
    const B = tests.clone().div(tests.dot(Matrix.columnVector(centre(d))));
    const terms = ["x1", "x2"].map((x) => `f(${x}) : smoother=nadaraya_watson(kernel=gaussian, h=0.08)`);
    for (const order of [terms, terms.toReversed()]) {
      const result = await fit(`y ~ d + ${order.join(" + ")}; method = ${method}`, related);
      expectWithin(result.parameters.d.mean, B.dot(Matrix.columnVector(related.y)), 1e-8);
      expectWithin(result.parameters.d.sd, result.parameters.sigma.mean * B.norm(), 1e-8);
      expectWithin(rms(result.predict(related).mean, related.y), result.summary().rmse, 1e-8);
    }

    related.x2 = x1.map((x) => x + 1e-4 * normal());
    const stalled = await fit(
      "y ~ d + f(x1) : smoother=local_linear(h=0.1) + f(x2) : smoother=local_linear(h=0.1)",
      related,
    );
    expect(codesOf(stalled)).toContain("not-converged");
    expect(stalled.parameters.d.mean).toSatisfy(Number.isFinite);
  },
);

test.each(cases)(
  "an empty window under $smoother, $kernel gives a finite result and says so",
  async ({ smoother, kernel }) => {
    const { normal } = generator(7);
    const x = [...column(30, () => 0), 1, 2, 3, 50];
    const result = await fit(`y ~ f(x) : smoother=${smoother}(kernel=${kernel}, h=1.5)`, {
      x,
      y: x.map((value) => value / 10 + 0.1 * normal()),
    });
    const prediction = result.predict({ x: [25, 49.5, -400, 400] });
    expect([...prediction.mean, ...prediction.sd].every(Number.isFinite)).toBe(true);
    expect([codesOf(result), codesOf(prediction)]).toEqual([["thin-window"], ["thin-window"]]);
  },
);

test("a GCV minimum at the edge is reported", async () => {
  const x = column(40, (i) => i);
  const codesFor = async (y) => codesOf(await fit("y ~ f(x) : smoother=local_linear", { x, y }));
  expect(await codesFor(x.map((value) => value + (-1) ** value))).toEqual(["gcv-edge", "correlated-residuals"]);
  expect(await codesFor(x.map((value) => 0.3 * value))).not.toContain("correlated-residuals");
});

test("a term that the curve could stand in for is refused", async () => {
  expect((await errorOf(() => fit("y ~ x + f(x) : smoother=local_linear", data))).message).toContain(
    "cannot tell x and f(x) apart",
  );
});

test("bias that leaks from the curve into β is reported", async () => {
  const { normal } = generator(1);
  const x = column(100, (i) => i / 100);
  const d = x.map((value) => 2 * value + 0.1 * normal());
  const confounded = { x, d, y: x.map((value, i) => 2 * d[i] + Math.sin(12 * value) + 0.3 * normal()) };
  const codesUnder = async (method) =>
    codesOf(await fit("y ~ d + f(x) : smoother=local_linear(h=0.1)", confounded, { method }));
  expect([await codesUnder("gjs"), await codesUnder("speckman")]).toEqual([["smoothing-bias"], []]);
});
