// Terms too large to keep whole in every draw must still give the joint posterior.
import { describe, expect, test } from "vitest";
import { fit, load } from "../../src/index.ts";
import { column, expectWithin, generator } from "../support/data.ts";
import { densePosterior, hinges, matern } from "../support/dense.ts";

test.each([1001, 6000])(
  "with %i labels, a label's effect keeps its correlation with the other terms",
  { tags: ["slow"] },
  async (labels) => {
    const { normal } = generator(1);
    const effects = column(labels, () => 2 * normal());
    const rows = column(4 * labels, (i) => ({
      g: `g${i >> 2}`,
      z: +(i < 40),
      y: effects[i >> 2] + +(i < 40) + 0.3 * normal(),
    }));
    const result = await fit("y ~ z + u(g) : prior=iid", rows);
    const own = rows.slice(4, 8).reduce((total, { y }) => total + y / 4, 0);
    for (const either of [result, load(JSON.stringify(result))]) {
      const { mean, sd } = either.predict([{ z: 1, g: "g1" }]);
      expectWithin(sd[0], 0.15, 0.012);
      expectWithin(mean[0], own, 0.04);
    }
    // A question that the labels have no part in uses every draw.
    expectWithin(result.effect("z").upper, result.parameters.z.upper, 1e-9);
  },
);

test("a label's level and slope keep their correlation with each other", async () => {
  const { normal } = generator(2);
  const lines = column(1200, () => [3 * normal(), normal()]);
  const rows = column(4800, (i) => ({ id: i >> 2, t: 3 + (i % 4) })).map((row) => ({
    ...row,
    y: lines[row.id][0] + lines[row.id][1] * row.t + 0.5 * normal(),
  }));
  const model =
    "y ~ 0 + u(id) : prior=iid(sd=3) + v(id)*t : prior=iid(sd=1); t = 0; sigma = 0.5; draws = 2000; thin = 1";
  const wanted = densePosterior(
    rows.slice(0, 4),
    (a, b) => 9 + a.t * b.t,
    () => 0.25,
  ).at({ t: 4.5 });
  expectWithin((await fit(model, rows)).predict([{ id: 0, t: 4.5 }]).sd[0], wanted.sd, 0.06 * wanted.sd);
});

describe.each([
  ["gp(matern52, variance=1, lengthscale=60)", () => matern(3, 1, 60)],
  ["gp(matern32, variance=1, lengthscale=90)", () => matern(2, 1, 90)],
  ["gp(matern52, variance=1, lengthscale=4)", () => matern(3, 1, 4)],
])("on a long series under %s", (prior, covarianceOf) => {
  test("slopes and differences are the closed form's, on the inputs and between them", async () => {
    const { normal } = generator(3);
    const rows = column(520, (x) => ({ x, y: Math.sin(x / 40) + 0.3 * normal() }));
    const curve = covarianceOf();
    const dense = densePosterior(
      rows,
      (a, b) => 1 + curve(a.x, b.x),
      () => 0.09,
    );
    const chord = (a, b) =>
      dense.of(
        (curve(a, a) + curve(b, b) - 2 * curve(a, b)) / (b - a) ** 2,
        ({ x }) => (curve(b, x) - curve(a, x)) / (b - a),
      );
    const result = await fit(`y ~ f(x) : prior=${prior}; intercept ~ normal(0, 1); sigma2 = 0.09`, rows);
    for (const x of [100, 101, 101.5, 102, 303]) {
      for (const [got, wanted] of [
        [result.slope("x", { at: x }), chord(x - 0.01, x + 0.01)],
        [result.difference({ from: { x }, to: { x: x + 1 } }), chord(x, x + 1)],
      ]) {
        expectWithin(got.mean, wanted.mean, 0.1 * wanted.sd, `mean at ${x}`);
        expectWithin(got.sd, wanted.sd, 0.06 * wanted.sd, `sd at ${x}`);
      }
    }
  });
});

test.each([
  ["gp(matern12, variance=1, lengthscale=3000)", () => matern(1, 1, 3000)],
  ["xprior(nu=1e-7, v1=1)", (x) => hinges(1e-7, 1, x)],
])("on a long series under %s, the step between neighbours is the closed form's", async (prior, covarianceOf) => {
  const { normal } = generator(4);
  const rows = column(1010, (x) => ({ x, y: Math.sin(x / 200) + 0.5 * normal() }));
  const curve = covarianceOf(rows.map(({ x }) => x));
  const dense = densePosterior(
    rows,
    (a, b) => 1 + curve(a.x, b.x),
    () => 0.25,
  );
  const result = await fit(`y ~ f(x) : prior=${prior}; intercept ~ normal(0, 1); sigma2 = 0.25`, rows);
  for (const a of [500, 501, 502]) {
    const wanted = dense.of(
      curve(a, a) + curve(a + 1, a + 1) - 2 * curve(a, a + 1),
      ({ x }) => curve(a + 1, x) - curve(a, x),
    );
    const got = result.difference({ from: { x: a }, to: { x: a + 1 } });
    expectWithin(got.mean, wanted.mean, 0.12 * wanted.sd);
    expectWithin(got.sd, wanted.sd, 0.06 * wanted.sd);
  }
  expect(result.warnings).toEqual([]);
});
