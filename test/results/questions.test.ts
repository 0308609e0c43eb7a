import { describe, expect, test } from "vitest";
import { fit, load } from "../../src/index.ts";
import { average, column, curveData, errorOf, expectWithin, generator } from "../support/data.ts";
import { densePosterior, expectSamePosterior, matern, se, toRows } from "../support/dense.ts";

const data = { ...curveData(60, 2, 0.3), g: column(60, (i) => "ab"[i % 2]) };
const rows = toRows(data);
const SETTINGS = "; coefs ~ normal(0, 3); sigma2 = 0.09; draws = 2000";

function closedForm(covariance) {
  const dense = densePosterior(rows, covariance, () => 0.09);
  return (parts) => {
    const link = (row) => parts.reduce((total, [weight, part]) => total + weight * covariance(part, row), 0);
    return dense.of(
      parts.reduce((total, [weight, part]) => total + weight * link(part), 0),
      link,
    );
  };
}

describe.each([
  ["se", se(1, 0.2)],
  ["matern52", matern(3, 1, 0.2)],
])("under gp(%s), answers are the closed form's", (kernel, curve) => {
  const prior = `prior=gp(${kernel}, variance=1, lengthscale=0.2)`;

  test("for slopes and differences, within the data and beyond", async () => {
    const result = await fit(`y ~ d + f(x) : ${prior}${SETTINGS}`, data);
    const of = closedForm((a, b) => 9 + 9 * a.d * b.d + curve(a.x, b.x));
    for (const x of [0.3, 1.25]) {
      expectSamePosterior(
        result.slope("x", { at: x }),
        of([
          [500, { x: x + 1e-3, d: 0 }],
          [-500, { x: x - 1e-3, d: 0 }],
        ]),
        `slope at ${x}`,
      );
      expectSamePosterior(
        result.difference({ from: { x, d: 0 }, to: { x: 1.4, d: 1 } }),
        of([
          [1, { x: 1.4, d: 1 }],
          [-1, { x, d: 0 }],
        ]),
        `difference from ${x}`,
      );
    }
    expectSamePosterior(
      result.effect("x", { by: 0.01 }),
      of(
        rows.flatMap((row) => [
          [1 / 60, { ...row, x: row.x + 0.01 }],
          [-1 / 60, row],
        ]),
      ),
      "effect",
    );
  });

  test("for the difference between two groups' curves", async () => {
    const result = await fit(`y ~ d + f(x) : ${prior}, by=g${SETTINGS}`, data);
    const of = closedForm(
      (a, b) => 9 + 9 * a.d * b.d + Number(a.g === b.g) * (9 * Number(a.g === "b") + curve(a.x, b.x)),
    );
    const { mean, sd } = result.difference({ from: { g: "a" }, to: { g: "b" }, along: "x", at: [0.5] });
    expectSamePosterior(
      { mean: mean[0], sd: sd[0] },
      of([
        [1, { x: 0.5, d: 0, g: "b" }],
        [-1, { x: 0.5, d: 0, g: "a" }],
      ]),
      "b less a",
    );
  });
});

test("an effect is its coefficient, and needs rows only where it differs between them", async () => {
  const [simple, varying] = [await fit("y ~ d*beta + f(x)", data), await fit("y ~ f(x) + f(x)*d", data)];
  const reloaded = (result) => load(JSON.stringify(result));
  expectWithin(reloaded(simple).effect("d", { from: 0, to: 2 }).upper, 2 * simple.parameters.beta.upper, 1e-9);
  expectWithin(varying.effect("d").mean, varying.parameters.d.mean, 1e-3 * varying.parameters.d.sd);
  expect((await errorOf(() => reloaded(varying).effect("d"))).message).toContain("the data option");
  expect(reloaded(varying).effect("d", { data })).toEqual(varying.effect("d"));
});

test.each(["prior=gp(se)", "prior=xprior", "prior=fourier", "smoother=local_linear(kernel=gaussian)"])(
  "%s finds a peak and a trough",
  async (option) => {
    const result = await fit(`y ~ d + f(x) : ${option}`, curveData(600, 5));
    for (const [lowest, place] of [
      [false, Math.PI / 12],
      [true, Math.PI / 4],
    ] as const) {
      const { mean, sd, atEdge } = result.peak("x", { lowest });
      expect(sd).toBeLessThan(0.05);
      expectWithin(mean, place, 3 * sd);
      expect(atEdge).toBe(0);
    }
  },
);

test(
  "simultaneous bands hold whole curves as often as they say, and edf is the hat matrix's trace",
  { tags: ["slow"] },
  async () => {
    const { normal, uniform } = generator(4);
    const x = column(80, uniform);
    const model = "y ~ f(x) : prior=fourier(K=12, tau2=1, gamma=0.4); sigma2 = 1; chains = 1; draws = 400; level = 0.8";
    const basis = (k, at) =>
      Math.sqrt(2 / (Math.max(...x) - Math.min(...x))) *
      Math.cos((Math.PI * k * (at - Math.min(...x))) / (Math.max(...x) - Math.min(...x)));
    const held = [];
    let edf;
    for (let repeat = 0; repeat < 150; repeat++) {
      const weights = column(12, (i) => Math.exp(-0.2 * (i + 1)) * normal());
      const curve = (at) => weights.reduce((total, weight, i) => total + weight * basis(i + 1, at), 0);
      const band = (await fit(model, { x, y: x.map((at) => curve(at) + normal()) })).summary().curves["f(x)"];
      const level = average(x.map(curve));
      const truth = band.x.map((at) => curve(at) - level);
      held.push(
        Number(truth.every((value, i) => value > band.simultaneousLower[i] && value < band.simultaneousUpper[i])),
      );
      ({ edf } = band);
    }
    expectWithin(average(held), 0.8, 0.09);
    const covariance = (a, b) =>
      1e4 + 12 * average(column(12, (i) => Math.exp(-0.4 * (i + 1)) * basis(i + 1, a.x) * basis(i + 1, b.x)));
    const points = x.map((at) => ({ x: at, y: 0 }));
    const dense = densePosterior(points, covariance, () => 1);
    expectWithin(edf, 80 * average(points.map((row) => dense.at(row).sd ** 2)) - 1, 0.01);
  },
);

test("a column that only one side of a difference names is typical on the other", async () => {
  const result = await fit("y ~ d*beta + f(x)", data);
  expectWithin(result.difference({ from: {}, to: { d: average(data.d) + 1 } }).mean, result.parameters.beta.mean, 1e-9);
  expect((await errorOf(() => result.difference({ from: { x: 0 }, to: { x: 1 }, along: "x" }))).message).toContain(
    "cannot be both",
  );
});

test("a peak is found round a period's ends, and within its own group's range", async () => {
  const { normal, uniform } = generator(5);
  const hour = column(300, () => 72 * uniform());
  const daily = await fit("y ~ f(hour) : prior=gp(periodic, period=24)", {
    hour,
    y: hour.map((at) => Math.cos((Math.PI * at) / 12) + 0.3 * normal()),
  });
  const { mean, sd } = daily.peak("hour");
  expectWithin(((Number(mean) + 12) % 24) - 12, 0, 0.8);
  expect(sd).toBeLessThan(0.5);

  const [g, x] = [column(200, (i) => "ab"[i % 2]), column(200, (i) => (i % 2 ? 18 : 6) * uniform())];
  const grouped = await fit("y ~ f(x) : by=g", {
    g,
    x,
    y: x.map((at) => Math.exp(-((at - 3) ** 2) / 2) + 0.1 * normal()),
  });
  expect(grouped.peak("x", { given: { g: "a" } }).upper).toBeLessThan(3.5);
});

test("two labels that were not fitted have their own effects", async () => {
  const id = column(60, (i) => i % 10);
  const result = await fit("y ~ d + u(id) : prior=iid(sd=2)", { ...data, id });
  expectWithin(result.difference({ from: { id: "new" }, to: { id: "other" } }).sd, 2 * Math.SQRT2, 1e-3);
});

test("a surface in three inputs is summarised", async () => {
  const cube = { ...curveData(40, 1), z: curveData(40, 2).x };
  const { mean, simultaneousUpper } = (await fit("y ~ f(x, d, z)", cube, { draws: 100 })).summary().curves[
    "f(x, d, z)"
  ];
  expect(mean.filter((value, i) => value < simultaneousUpper[i])).toHaveLength(7 ** 3);
});

test("a question that cannot be answered as asked says why", async () => {
  const result = await fit("y ~ d + (x > 0.5)", data, { draws: 50 });
  for (const [ask, message] of [
    [() => result.effect("d", { by: "1" as never }), "by must be a number"],
    [() => result.effect("d", { form: 1 } as never), 'Did you mean "from"?'],
    [() => result.peak("d", { lowset: true } as never), 'Did you mean "lowest"?'],
    [() => result.predict(data, { intervals: "x" as never }), '"moments" or "draws"'],
    [() => result.difference(undefined), "must be an object"],
    [() => result.slope("x", { at: 0.5 }), "moves in steps"],
  ] as const) {
    expect((await errorOf(ask)).message).toContain(message);
  }
});
