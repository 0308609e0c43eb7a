import { expect, test, vi } from "vitest";
import { check, compile, fit, load } from "../../src/index.ts";
import { codesOf, curveData, errorOf, expectWithin, rms } from "../support/data.ts";
import { toRows } from "../support/dense.ts";

const data = curveData(80);
const MODEL = "y ~ d*beta + f(x)";

test("rows, columns and typed arrays give one fit", async () => {
  const model = compile(MODEL);
  const typed = Object.fromEntries(Object.entries(data).map(([name, values]) => [name, Float64Array.from(values)]));
  const [first, ...others] = await Promise.all([data, toRows(data), typed].map((form) => model.fit(form)));
  for (const other of others) expect(other.summary()).toEqual(first.summary());
  expect(Array.from(typed.y)).toEqual(data.y);
});

test.each(["y ~ d + f(x) : smoother=local_linear", "y ~ d + f(x) : prior=xprior", "y ~ d + x; family = student_t"])(
  "typed arrays that are filled again give the new data's fit of %s",
  async (model) => {
    const columnsAt = (seed) => {
      const { x, y } = curveData(60, seed);
      const d = x.map((value) => Number(value < x.toSorted((a, b) => a - b)[8]));
      return { x: Float64Array.from(x), y: Float64Array.from(y), d: Float64Array.from(d) };
    };
    const [reused, fresh] = [columnsAt(1), columnsAt(2)];
    await fit(model, reused, { draws: 50 });
    for (const name in reused) reused[name].set(fresh[name]);
    const [got, wanted] = [await fit(model, reused, { draws: 50 }), await fit(model, fresh, { draws: 50 })];
    expect(got.parameters).toEqual(wanted.parameters);
  },
);

test("the summary's figures are those of the draws and the fitted means", async () => {
  const result = await fit(`${MODEL}; chains = 3; draws = 5000; level = 0.8`, data, { draws: 501 });
  const draws = result.draws("beta");
  expect(draws.map((chain) => chain.length)).toEqual([501, 501, 501]);
  const sorted = draws.flatMap((chain) => [...chain]).sort((a, b) => a - b);
  const { parameters, rmse, curves } = result.summary();
  expectWithin(parameters.beta.lower, sorted[150] + 0.2 * (sorted[151] - sorted[150]), 1e-12);
  expectWithin(rmse, rms(result.predict(data).mean, data.y), 1e-4);
  const { x, mean } = curves["f(x)"];
  const predicted = result.predict({ x, d: x.map(() => 0) }).mean;
  expect(
    rms(
      predicted,
      mean.map((value) => value + parameters.intercept.mean),
    ),
  ).toBeLessThan(1e-4);
});

test("intervals from moments agree with those from the draws' quantiles", async () => {
  const result = await fit(MODEL, curveData(15), { draws: 5000 });
  const rows = curveData(10, 2);
  const [fast, exact] = [result.predict(rows), result.predict(rows, { intervals: "draws" })];
  fast.sd.forEach((sd, i) => expectWithin(fast.upper[i] - fast.lower[i], exact.upper[i] - exact.lower[i], 0.25 * sd));
});

test("intervals for new observations cover them", async () => {
  const fresh = curveData(4000, 9);
  const { new_lower, new_upper } = (await fit(MODEL, curveData(1000))).predict(fresh);
  expectWithin(fresh.y.filter((y, i) => y > new_lower[i] && y < new_upper[i]).length / 4000, 0.95, 0.02);
});

test.each(["gp(se)", "xprior"])("a curve under %s on few rows has nearly independent draws", async (prior) => {
  const { parameters } = await fit(`y ~ d + f(x) : prior=${prior}`, curveData(40, 3, 0.5));
  expect(Math.min(...Object.values(parameters).map(({ ess }) => ess))).toBeGreaterThan(2800);
});

test("chains that are too short draw a warning", async () => {
  expect(codesOf(await fit(MODEL, data, { draws: 12 }))).toEqual(["convergence"]);
});

test("progress rises to 1, and a signal cancels", async () => {
  const seen = [];
  await fit(MODEL, data, { draws: 30_000, onProgress: ({ fraction }) => seen.push(fraction) });
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect(seen.at(-1)).toBe(1);

  const controller = new AbortController();
  setTimeout(() => controller.abort(), 0);
  await expect(fit(MODEL, data, { draws: 200_000, signal: controller.signal })).rejects.toMatchObject({
    name: "AbortError",
  });
});

test("progress moves while a fit is tuned", async () => {
  const seen = [];
  // Each look at the clock then finds a report due.
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 5));
  await fit("y ~ f(x)", data, { draws: 20, warmup: 0, workers: 1, onProgress: (progress) => seen.push(progress) });
  clock.mockRestore();
  expect(
    new Set(seen.filter(({ phase }) => phase === "preparing").map(({ fraction }) => fraction)).size,
  ).toBeGreaterThan(3);
  expect(seen).toEqual(seen.toSorted((a, b) => a.fraction - b.fraction));
});

test("each hyperparameter adds a slice step, an empirical-Bayes step or nothing", () => {
  const text = "y ~ d*beta + f(x) : prior=fourier(K=9, tau2=eb, gamma=exponential(1)); sigma2 = 0.2";
  for (const { plan } of [check(text), check(text, data)]) {
    expect(plan.blocks.map(({ step, parameters }) => [step, parameters])).toEqual([
      ["empirical-bayes", ["f(x).tau2"]],
      ["slice", ["f(x).gamma"]],
      ["conjugate", ["intercept", "beta", "f(x)"]],
    ]);
  }
  expect(check(text, data).plan.priors[1]).toEqual({
    name: "beta",
    prior: expect.stringMatching(/^normal\(0, [\d.]+\)$/),
    default: true,
  });
});

test("a damaged or newer saved fit gets a clear error", async () => {
  const saved = JSON.stringify(await fit(MODEL, data, { draws: 50 }));
  const changed = (change) => {
    const copy = JSON.parse(saved);
    change(copy);
    return copy;
  };
  const codeFor = async (input) => (await errorOf(() => load(input))).diagnostics[0].code;
  expect(await codeFor(saved.slice(0, -40))).toBe("damaged-fit");
  expect(await codeFor(changed((copy) => (copy.version = 99)))).toBe("newer-format");
  expect(await codeFor(changed((copy) => delete copy.design.curves))).toBe("damaged-fit");
  expect(await codeFor(changed((copy) => copy.posterior.coefficients.pop()))).toBe("damaged-fit");
  expect(await codeFor(changed((copy) => (copy.posterior.curves[0].weights = "AAAAAAAAAAA=")))).toBe("damaged-fit");
  expect(await codeFor(changed((copy) => (copy.posterior.curves[0].weights = "not base64!")))).toBe("damaged-fit");
  for (const input of ["", "null", "{}", "x,y\n1,2"]) expect(await codeFor(input)).toBe("not-a-fit");
});

test("a constant in a prior is worked out as the same expression in a term is", () => {
  const { priors } = check("y ~ f(x) : prior=gp(se, lengthscale=max(1, days(2)) * cos(2*pi))").plan;
  expect(priors.at(-1)).toMatchObject({ name: "f(x).lengthscale", prior: "2" });
});
