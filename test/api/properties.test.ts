import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fit, load } from "../../src/index.ts";
import { codesOf, column, curveData, errorOf, expectWithin, pick } from "../support/data.ts";
import { familyData, OTHER_FAMILIES, PRIORS, SMOOTHERS } from "../support/models.ts";

const holds = (...args) => fc.assert((fc.asyncProperty as (...all) => never)(...args), { seed: 7, numRuns: 2 });
const seeds = fc.integer({ min: 1, max: 1e6 });
const VARIANTS = [
  ...[...PRIORS, ...SMOOTHERS].map((option) => ({
    model: `y ~ d*beta + f(x) : ${option}`,
    dataFor: (seed) => curveData(50, seed),
  })),
  ...OTHER_FAMILIES.map((family) => ({
    model: `y ~ d*beta + f(x); family = ${family}`,
    dataFor: (seed) => familyData(family, 50, seed),
  })),
];

describe.each(VARIANTS)("$model", ({ model, dataFor }) => {
  const short = { draws: 200 };

  test("a row's prediction does not depend on the other rows", async () => {
    const inputs = fc.array(fc.double({ min: -0.5, max: 1.5, noNaN: true }), { minLength: 2, maxLength: 12 });
    await holds(seeds, inputs, async (seed, x) => {
      const saved = JSON.stringify(await fit(model, dataFor(seed), short));
      const rows = x.map((value, i) => ({ x: value, d: i, n: 10 }));
      const together = load(saved).predict(rows.toReversed());
      const alone = load(saved).predict([rows[0]]);
      for (const [name, values] of Object.entries(alone)) expect(values[0]).toBe(together[name].at(-1));
    });
  });

  test("units, origin and row order change no conclusion", async () => {
    const scales = fc.constantFrom(1e-6, 0.3, 1e5);
    await holds(seeds, scales, scales, async (seed, unit, otherUnit) => {
      const data = dataFor(seed);
      const yUnit = model.includes("family") && !model.includes("student") ? 1 : otherUnit;
      const moved = pick(
        data,
        column(data.x.length, (i) => (i * 7 + 3) % data.x.length),
      );
      moved.x = moved.x.map((x) => unit * (x + 1000));
      moved.d = moved.d.map((d) => unit * (d - 50));
      if (yUnit !== 1) moved.y = moved.y.map((y) => yUnit * (y + 300));
      const [before, after] = [await fit(model, data), await fit(model, moved)];
      const { mean, sd } = before.parameters.beta;
      expectWithin((after.parameters.beta.mean * unit) / yUnit, mean, 0.15 * sd);
      expectWithin((after.parameters.beta.sd * unit) / yUnit, sd, 0.1 * sd);
      const [first, second] = [before.predict(pick(data, [3])), after.predict(pick(moved, [0]))];
      expectWithin(second.mean[0] / yUnit - (yUnit === 1 ? 0 : 300), first.mean[0], 0.15 * first.sd[0]);
    });
  });

  test("a saved fit predicts and summarises the same, without the data", async () => {
    await holds(seeds, async (seed) => {
      const result = await fit(model, dataFor(seed), short);
      const again = load(JSON.stringify(result));
      const rows = [-1, 0.2, 0.5, 2].map((x) => ({ x, d: x, n: 10 }));
      expect(again.predict(rows)).toEqual(result.predict(rows));
      expect(again.summary()).toEqual(result.summary());
    });
  });

  test("no row, term or option is dropped without notice", async () => {
    await holds(seeds, fc.uniqueArray(fc.nat(49), { minLength: 1, maxLength: 5 }), async (seed, holes) => {
      const data = dataFor(seed);
      holes.forEach((row, i) => (data[["x", "y", "d"][i % 3]][row] = null));
      const result = await fit(model, data, short);
      const { rows, parameters, curves } = result.summary();
      expect(rows).toMatchObject({ used: data.x.length - holes.length, dropped: holes.length });
      expect(rows.reasons.flatMap((reason) => reason.rows).sort((a, b) => a - b)).toEqual(
        holes.map((row) => row + 1).sort((a, b) => a - b),
      );
      expect(codesOf(result)).toContain("rows-dropped");
      expect([parameters.beta, curves["f(x)"]]).not.toContain(undefined);
      expect(result.predict(data).mean).toHaveLength(data.x.length);
    });
    expect((await errorOf(() => fit(`${model}\nunused = 1`, dataFor(1)))).message).toContain("unused");
    expect((await errorOf(() => fit(model, dataFor(1), { sede: 2 } as never))).message).toContain('"seed"');
  });

  test.skipIf(model.includes("smoother"))("a seed repeats a run, and the chains differ", async () => {
    await holds(seeds, async (seed) => {
      const data = dataFor(1);
      const [first, again, other] = await Promise.all(
        [seed, seed, seed + 1].map((value) => fit(model, data, { ...short, seed: value })),
      );
      expect(again.draws("beta")).toEqual(first.draws("beta"));
      expect(new Set([...first.draws("beta"), ...other.draws("beta")].map((chain) => chain.at(-1))).size).toBe(8);
    });
  });
});
