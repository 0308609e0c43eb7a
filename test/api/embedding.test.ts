// What an app needs: plain values, draws, other tables, plugins that fail clearly, and an event loop that turns.
import {
  DateDay,
  Decimal,
  makeData,
  makeVector,
  Table,
  tableFromArrays,
  TimestampMillisecond,
  vectorFromArray,
} from "apache-arrow";
import { parquetWriteFile } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import {
  checkPrior,
  compare,
  defineFamily,
  definePrior,
  fit,
  lengthscale,
  load,
  squaredDistance,
} from "../../src/index.ts";
import { poisson } from "../../src/families/poisson.ts";
import { quantileInPlace, variance } from "../../src/math/statistics.ts";
import { readTable } from "../../src/node/index.ts";
import { scratch } from "../support/command.ts";
import { average, column, curveData, day, errorOf, expectWithin } from "../support/data.ts";
import { toRows } from "../support/dense.ts";
import { familyData } from "../support/models.ts";

const [data, short, file] = [curveData(60), { chains: 1, draws: 100 }, scratch()];

describe("draws and plain values", () => {
  test("a prediction gives rows, and JSON of plain arrays", async () => {
    const prediction = (await fit("y ~ d + f(x)", data, short)).predict([
      { d: 0, x: 0.5 },
      { d: null, x: 2 },
    ]);
    expect(prediction.rows()).toMatchObject([
      { mean: prediction.mean[0], outside: false },
      { mean: null, outside: true },
    ]);
    expect(JSON.parse(JSON.stringify(prediction)).sd).toEqual([prediction.sd[0], null]);
  });

  test("rows' draws are joint, beyond the data too, and are those behind the answers", async () => {
    const result = await fit("y ~ d + f(x) : prior=gp(matern32)", data);
    const [near, far, lost] = result.predictDraws({ x: [1.5, 1.6, NaN], d: [0, 0, 0] });
    const answer = result.difference({ from: { x: 1.5 }, to: { x: 1.6 } });
    expectWithin(Math.sqrt(variance(far.map((value, i) => value - near[i]))), answer.sd, 0.04 * answer.sd);
    expect(lost.every(Number.isNaN)).toBe(true);
    const effect = result.effect("d");
    expect([...effect.draws]).toEqual(
      result.draws("d").flatMap((chain) => [...chain].map((value) => expect.closeTo(value, 9))),
    );
    expect(JSON.stringify(effect)).not.toContain("draws");
    const slopes = result.slope("x", { at: [0.05, 0.5] });
    expect(effect.probabilityPositive).toBe(1);
    expect(slopes.probabilityPositive[1]).toBe(average(slopes.draws[1].map((value) => Number(value > 0))));
    expectWithin(average(slopes.draws[1]), slopes.mean[1], 1e-9);
    expectWithin(average(result.peak("x").draws), result.peak("x").mean as number, 1e-9);
  });

  test.each(["student_t", "negative_binomial", "binomial(trials=n)"])(
    "new draws under %s have the predicted quantiles",
    async (family) => {
      const result = await fit(`y ~ d + x; family = ${family}`, familyData(family, 100, 1));
      const row = [{ d: 0.5, x: 0.3, n: 40 }];
      const [[draws], wanted] = [result.predictDraws(row, { new: true }), result.predict(row, { level: 0.8 })];
      const width = wanted.new_upper[0] - wanted.new_lower[0];
      expectWithin(quantileInPlace(draws, 0.1), wanted.new_lower[0], 0.05 * width + Number(family !== "student_t"));
      expectWithin(average(draws), wanted.mean[0], 0.04 * width);
    },
  );
});

describe("other tables", () => {
  const [dates, labels] = [column(60, (i) => day(i)), column(60, (i) => (i === 7 ? null : "ab"[i % 2]))];
  const stamps = column(60, (i) => `${day(i)}T${10 + (i % 5)}:00:00`);
  const cents = data.d.map((value) => Math.round(100 * Math.abs(value)));
  const plain = {
    y: data.y,
    date: dates,
    at: stamps.map((stamp) => `${stamp}Z`),
    local: stamps,
    g: labels,
    n: cents,
    price: cents.map((value) => value / 100),
  };
  const model =
    'y ~ g + sqrt(n) + price + factor(weekday(date)) + hour(at) + hour(local)^2; timezone = "America/New_York"';
  const meansOf = async (table) => Object.values((await fit(model, table, short)).parameters).map(({ mean }) => mean);
  const instants = plain.at.map((stamp) => new Date(stamp));

  test("an iterable is read once", async () => {
    expect(await meansOf(toRows(plain).values())).toEqual(await meansOf(plain));
    expect((await compare(["y ~ 1", "y ~ x"], toRows(data).values(), short)).map(({ rows }) => rows)).toEqual([60, 60]);
  });

  test("an Arrow table keeps its dates, stamps, decimals and nulls", async () => {
    const digits = Uint32Array.from(cents.flatMap((value) => [value, 0, 0, 0]));
    const typed = new Table({
      date: vectorFromArray(
        dates.map((date) => new Date(date)),
        new DateDay(),
      ),
      at: vectorFromArray(instants.map(Number), new TimestampMillisecond("UTC")),
      local: vectorFromArray(instants.map(Number), new TimestampMillisecond()),
      price: makeVector(makeData({ type: new Decimal(2, 10, 128), data: digits, length: 60 })),
    });
    const table = tableFromArrays({
      y: Float64Array.from(data.y),
      g: labels,
      n: BigInt64Array.from(cents, BigInt),
    }).assign(typed);
    expect(await meansOf(table)).toEqual(await meansOf(plain));
  });

  test("so does a Parquet file, over several groups of rows", async () => {
    const stamp = (isAdjustedToUTC) => ({
      type: "INT64",
      logical_type: { type: "TIMESTAMP", isAdjustedToUTC, unit: "MILLIS" },
    });
    const columns = {
      y: [data.y, { type: "DOUBLE" }],
      date: [dates.map((date) => Date.parse(date) / 864e5), { type: "INT32", converted_type: "DATE" }],
      at: [instants.map((own) => BigInt(+own)), stamp(true)],
      local: [instants.map((own) => BigInt(+own)), stamp(false)],
      g: [labels, { type: "BYTE_ARRAY", converted_type: "UTF8" }],
      n: [cents.map(BigInt), { type: "INT64" }],
      price: [plain.price, { type: "FLOAT" }],
    } as const;
    const entries = Object.entries(columns);
    const schema = [
      { name: "root", num_children: entries.length },
      ...entries.map(([name, [, type]]) => ({ name, repetition_type: "OPTIONAL", ...type })),
    ];
    parquetWriteFile({
      filename: file("rows.parquet"),
      rowGroupSize: 25,
      schema: schema as never,
      columnData: entries.map(([name, [cells]]) => ({ name, data: cells })),
    });
    expect(await meansOf(await readTable(file("rows.parquet")))).toEqual(await meansOf(plain));
    expect(Object.keys(await readTable(file("rows.parquet"), { columns: ["Y", "beta"] }))).toEqual(["y"]);
    expect((await errorOf(() => readTable(file("cut.parquet", "PAR1\x15\x04\x15 and no more")))).message).toMatch(
      /^Cannot read .*parquet/,
    );
  });
});

describe("plugins", () => {
  const kernel = (covariance, more = {}) =>
    definePrior({
      name: "mine",
      hyperparameters: { lengthscale },
      structure: () => ({ kind: "kernel", covariance }),
      ...more,
    });
  const bell = (width) => (a, b, hyper) => Math.exp(-squaredDistance(a, b, hyper.lengthscale) / width);

  test("a saved fit refuses a prior or a family that has been edited", async () => {
    const family = (scale) =>
      defineFamily({ ...poisson, name: "counts", logKernel: (y, log) => y * log - scale * Math.exp(log) });
    const options = (width, scale) => ({ priors: [kernel(bell(width))], families: [family(scale)] });
    const result = await fit("y ~ f(x) : prior=mine; family = counts", familyData("poisson", 60, 1), {
      ...short,
      ...options(2, 1),
    });
    const saved = JSON.stringify(result);
    expect(JSON.stringify(load(saved, options(2, 1)))).toHaveLength(saved.length);
    expect((await errorOf(() => load(saved, options(2.001, 1)))).message).toContain("the prior mine gave other values");
    expect((await errorOf(() => load(saved, options(2, 1.001)))).message).toContain(
      "the family counts gave other values",
    );
  });

  test("an exception names its plugin, and keeps its cause", async () => {
    const error = await errorOf(() => fit("y ~ f(x) : prior=mine", data, { priors: [kernel((a) => a.missing.value)] }));
    expect([error.message, error.cause]).toEqual([
      expect.stringMatching(/^In the prior mine, covariance\(\) threw TypeError/),
      expect.any(TypeError),
    ]);
  });

  test.each([
    [
      "ignores its second input",
      (a, b, hyper) => bell(2)([a[0]], [b[0]], { lengthscale: hyper.lengthscale.slice(0, 1) }),
    ],
    [
      "not positive semi-definite",
      (a, b, hyper) => Math.max(0, 1 - Math.sqrt(squaredDistance(a, b, hyper.lengthscale))) ** (a.length > 1 ? 0.3 : 1),
    ],
  ])("checkPrior finds a prior that in two inputs %s", { tags: ["slow"] }, async (fault, covariance) => {
    expect((await errorOf(() => checkPrior(kernel(covariance, { severalInputs: true })))).message).toMatch(
      new RegExp(`${fault}.*f\\(x, z\\)`),
    );
  });

  test("labels cannot be given a covariance", async () => {
    const priors = [definePrior({ name: "linked", structure: () => ({ kind: "labels", covariance: () => 1 }) })];
    const grouped = { ...data, g: column(60, (i) => i % 6) };
    expect((await errorOf(() => fit("y ~ u(g) : prior=linked", grouped, { priors }))).message).toContain("independent");
  });
});

test("fits that start together take a turn of the event loop each", async () => {
  let [turns, isDone] = [0, false];
  const count = () => isDone || setTimeout(() => (turns++, count()));
  count();
  const finishedAt = await Promise.all(column(8, () => fit("y ~ d", data, short).then(() => turns)));
  isDone = true;
  expect(new Set(finishedAt).size).toBeGreaterThanOrEqual(7);
});
