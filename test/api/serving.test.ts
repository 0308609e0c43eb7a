// What a server needs: small saved fits, batches that survive a bad row, ratios, and fits on other threads.
import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { fit as builtFit } from "../../dist/index.js";
import { builtInPriors, fit, load } from "../../src/index.ts";
import { chainCoding, pack, unpack } from "../../src/math/packing.ts";
import { halfline, scratch } from "../support/command.ts";
import { average, column, curveData, errorOf, expectWithin, generator, root } from "../support/data.ts";

const file = scratch();
const data = { ...curveData(500), g: column(500, (i) => "abc"[i % 3]) };
const asked = column(9, (i) => ({ d: 0, x: i / 8, g: "a" }));

describe("a saved fit", () => {
  const wiggly = { ...data, y: data.y.map((y, i) => y + Math.sin(90 * data.x[i])) };
  test.each([
    ["gp(matern12)", data],
    ["gp(matern32)", data],
    ["xprior", data],
    ["gp(se)", wiggly],
  ])("of a curve under %s is under 2 MB, and predicts exactly as the fit did", async (prior, rows) => {
    const result = await fit(`y ~ d + f(x) : prior=${prior}`, rows, { workers: 1 });
    const saved = JSON.stringify(result);
    expect(saved).toContain('"packed"');
    expect(saved.length).toBeLessThan(2e6);
    expect(load(saved).predict(asked)).toEqual(result.predict(asked));
    expect(JSON.stringify(load(saved))).toHaveLength(saved.length);
    expect((await errorOf(() => load(saved.replace('"codes":"', '"codes":"AAAA')))).diagnostics[0].code).toBe(
      "damaged-fit",
    );
  });

  test("packing keeps the steps of a walk whose level is a million times less sure", () => {
    const [{ normal }, width, draws] = [generator(2), 40, 1000];
    const stepSd = (i) => (i === 0 ? 1e3 : i % 5 === 0 ? 1e-3 : 1);
    const values = new Float64Array(width * draws);
    values.forEach((_, at) => (values[at] = (at % width ? values[at - 1] : 0) + stepSd(at % width) * normal()));
    const rows = column(draws, () => ({ first: 0, places: column(width, (i) => i) }));
    const rounded = values.slice();
    const packed = pack(chainCoding(values, rows[0].places, 2, new Float64Array(width)), rows, rounded);
    expect(unpack(packed, rows, Float64Array)).toEqual(rounded);
    expect(packed.codes.length).toBeLessThan(1.3 * values.length);
    for (let i = 1; i < width; i++) {
      const errorAt = (at) => rounded[at] - rounded[at - 1] - (values[at] - values[at - 1]);
      expect(average(column(draws, (draw) => errorAt(draw * width + i) ** 2))).toBeLessThan(0.01 * stepSd(i) ** 2);
    }
  });
});

describe("a batch", async () => {
  const result = await fit("y ~ d + g + f(x)", data, { draws: 200 });
  const batch = [
    asked[1],
    { ...asked[2], x: "oops" },
    { ...asked[3], g: "z" },
    null,
    { ...asked[4], d: [1] },
    asked[5],
    { ...asked[6], g: "z" },
  ];

  test("keeps its good rows, and says where each bad one is", () => {
    const prediction = result.predict(batch);
    const [first, last] = result.predict([asked[1], asked[5]]).mean;
    expect(prediction.toJSON().mean).toEqual([first, null, null, null, null, last, null]);
    expect(prediction.warnings.map(({ code, column: name, rows }) => [code, name, rows])).toEqual(
      expect.arrayContaining([
        ["bad-cell", "x", [2]],
        ["unknown-level", "g", [3, 7]],
        ["bad-cell", "d", [5]],
        ["rows-skipped", undefined, [2, 3, 4, 5, 7]],
      ]),
    );
    expect(result.predictDraws(batch).map(([draw]) => Number.isNaN(draw))).toEqual(
      prediction.toJSON().mean.map((own) => own === null),
    );
  });

  test("blames the cell that is not in the fitted unit", () => {
    const { mean } = result.predict([1, "12%", 2].map((d) => ({ ...asked[1], d }))).toJSON();
    expect(mean.map((own) => own === null)).toEqual([false, true, false]);
  });

  test("has independent noise for other rows in other calls, and for the same row under another seed", () => {
    const [first, other, reseeded] = [[1], [5], [1, 7]].map(([row, seed]) => {
      const [[draws], [means]] = [true, false].map((isNew) => result.predictDraws([asked[row]], { new: isNew, seed }));
      return [...draws].map((value, draw) => value - means[draw]);
    });
    const product = (noise) => average(noise.map((value, draw) => value * first[draw]));
    for (const noise of [other, reseeded]) expectWithin(product(noise) / product(first), 0, 0.15);
  });

  test("fails if it is strict or has no good row, with the row and column as fields", async () => {
    const strict = await errorOf(() => result.predict(batch.slice(0, 2), { strict: true }));
    expect(strict.diagnostics).toMatchObject([{ code: "bad-cell", row: 2, column: "x" }]);
    expect((await errorOf(() => result.predict([batch[2]]))).diagnostics).toMatchObject([{ row: 1, column: "g" }]);
    const ofFit = await errorOf(() => fit("y ~ log(d)", data));
    expect(ofFit.diagnostics).toMatchObject([{ row: 1 + data.d.findIndex((d) => d < 0), column: "d" }]);
  });

  test("gives its draws through the command", () => {
    const [saved, rows] = [file("fit.json", JSON.stringify(result)), file("new.csv", "d,x,g\n0,0.5,a\n1,0.2,z\n")];
    const lines = halfline(["predict", saved, rows, "--draws-csv"]).stdout.trim().split("\n");
    const [draws] = result.predictDraws([{ d: 0, x: 0.5, g: "a" }]);
    expect([lines.length, lines[0], lines[1]]).toEqual([801, ".draw,row[1],row[2]", `1,${draws[0]},`]);
    expect(halfline(["predict", saved, rows, "--strict"]).status).toBe(1);
  });
});

describe("a ratio", () => {
  const positive = {
    ...data,
    y: data.y.map((y) => Math.exp(y / 3)),
    count: data.y.map((y) => Math.round(Math.exp(y / 3))),
  };
  const drawsOf = (result, name) => result.draws(name).flatMap((chain) => [...chain]);

  test.each(["log(y) ~ d + x", "count ~ d + x; family = poisson"])(
    "under %s is the exponential of a coefficient, with no rows",
    async (model) => {
      const result = load(JSON.stringify(await fit(model, positive, { draws: 100 })));
      const [effect, difference] = [
        result.effect("d", { by: 2, ratio: true }),
        result.difference({ from: { d: 1 }, to: { d: 3 }, ratio: true }),
      ];
      drawsOf(result, "d").forEach((slope, i) => {
        expectWithin(effect.draws[i], Math.exp(2 * slope), 1e-9);
        expectWithin(difference.draws[i], Math.exp(2 * slope), 1e-9);
      });
      expect([difference.held, result.effect("d", { by: -1, ratio: true }).probabilityPositive]).toEqual([{}, 0]);
    },
  );

  test("over rows is that of their mean responses, which must be positive", async () => {
    const result = await fit("y ~ d + x", positive, { draws: 100 });
    const [level, ofD, ofX] = ["intercept", "d", "x"].map((name) => drawsOf(result, name));
    result
      .effect("d", { from: 0, to: 1, ratio: true })
      .draws.forEach((ratio, i) => expectWithin(ratio, 1 + ofD[i] / (level[i] + ofX[i] * average(data.x)), 1e-9));
    expect((await errorOf(() => result.effect("d", { from: -9, to: 1, ratio: true }))).message).toMatch(/no ratio/);
  });
});

describe("off the thread", () => {
  const [model, options] = ["y ~ d + g + f(x)", { draws: 100, offThread: true }];

  test("more fits than threads each give what the calling thread does, and keep their rows", async () => {
    const gappy = { ...data, d: data.d.with(3, NaN) };
    const seen = [];
    const fits = await Promise.all(
      column(5, (seed) =>
        builtFit(model, gappy, { ...options, seed, onProgress: ({ fraction }) => seen.push(fraction) }),
      ),
    );
    const here = await builtFit(model, gappy, { draws: 100, seed: 4 });
    expect(JSON.stringify(fits[4]) === JSON.stringify(here)).toBe(true);
    expect(fits[4].residuals()).toEqual(here.residuals());
    expect(seen.some((fraction) => fraction > 0 && fraction < 1)).toBe(true);
  });

  test("a fault keeps its fields, and a cancelled fit gives up its thread", async () => {
    await expect(builtFit("y ~ f(xx)", data, options)).rejects.toMatchObject({
      name: "HalflineError",
      diagnostics: [{ column: "xx", suggestion: expect.stringContaining("x"), span: { start: 6 } }],
    });
    const long = { offThread: true, thin: 1000, draws: 20_000, signal: AbortSignal.timeout(300) };
    const outcomes = await Promise.allSettled([
      ...column(3, () => builtFit(model, data, long)),
      builtFit(model, data, options),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected", "fulfilled"]);
    await expect(
      builtFit(model, data, { ...options, priors: [{ ...builtInPriors[0], name: "mine" }] }),
    ).rejects.toThrow(/cannot cross/);
  });

  test("a script waits for its fit, and then exits at once", () => {
    const script = `import { fit } from "halfline";
      fit("y ~ x", { x: [1, 2, 3, 4], y: [1, 3, 2, 5] }, { offThread: true }).then((result) => console.log(result.columns));`;
    const { stdout, status } = spawnSync(process.execPath, ["--input-type=module", "-e", script], {
      cwd: root,
      encoding: "utf8",
      timeout: 9000,
    });
    expect([stdout.trim(), status]).toEqual(["[ 'x' ]", 0]);
  });
});
