import { DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, expect, test } from "vitest";
import { check, compare, fit } from "../../src/index.ts";
import { parquetTable, sqlTable } from "../../src/sql/index.ts";
import { halfline, scratch } from "../support/command.ts";
import { expectWithin } from "../support/data.ts";
import { fill, rows, testAgainstMemory } from "../support/sql.ts";

const file = scratch();
const connection = await (await DuckDBInstance.create()).connect();
const query = async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJson();
const table = (from = "t") => sqlTable({ query, from });
const quickly = { draws: 250, thin: 1 };

beforeAll(() => fill(query));

testAgainstMemory(table);

/** Evenly spread inputs, and noise with an sd of 0.1 that is the same on every run. */
const series = (count, response) =>
  `SELECT x, ${response} + ((hash(i) % 1000)::DOUBLE - 499.5) / 2886.75 AS y FROM (SELECT i, i / ${count} AS x FROM range(${count}) AS r (i))`;

test("a few statements bring back few rows, however long the table", async () => {
  const answers = [];
  const counted = async (sql) => answers[answers.push(await query(sql)) - 1];
  const result = await fit("y ~ f(x)", sqlTable({ query: counted, from: series(500_000, "sin(6 * x)") }), quickly);
  expect(answers.length).toBeLessThan(10);
  expect(answers.flat().length).toBeLessThan(10_000);
  expectWithin(result.parameters.sigma.mean, 0.1, 5e-4);
  expectWithin(result.predict([{ x: 0.3 }]).mean[0], Math.sin(1.8), 0.002);
});

test("detail far finer than the first cells is found in the residuals", { tags: ["slow"] }, async () => {
  const result = await fit("y ~ f(x) : prior=gp(matern52)", table(series(12_000, "x + sin(600 * x) / 4")), {
    draws: 25,
    thin: 1,
  });
  expectWithin(result.parameters.sigma.mean, 0.1, 0.003);
});

test("a line that leaves next to nothing keeps its digits", async () => {
  const from = `SELECT x, CAST(floor(x * 3) AS VARCHAR) || 'a' AS g, 1e3 * x + 50 * floor(x * 3) + y / 1e6 AS y FROM (${series(3000, "0")})`;
  const result = await fit("y ~ x + factor(g)", table(from), quickly);
  expectWithin(result.parameters.sigma.mean, 1e-7, 5e-9);
});

test.each([
  ["y ~ f(x); family = student_t", "needs-rows", /reads the rows as it samples/],
  ["y ~ f(x); sigma ~ x", "needs-rows", /one sigma/],
  ["y ~ f(x) : smoother=local_linear", "needs-rows", /kernel smoother/],
  ["y ~ f(x) : prior=xprior", "needs-rows", /every distinct input/],
  ["y ~ (1 + x | id)", "needs-rows", /Correlated effects/],
  ["y ~ f(x) : within=id", "needs-rows", /within=/],
  ["y ~ year + year^2 + year^3 + year^4", "needs-rows", /determine it/],
  ["y ~ max(log(x - 0.5), 0)", "not-finite", /log\(x - 0.5\) is not a finite number in [\d,]+ rows/],
  ["y ~ x; weights = year - 2005", "weights", /goes down to -5/],
  ["y ~ f(skewd)", "missing-column", /Did you mean "skewed"/],
  ['y ~ (g == "west")', "unknown-level", /No row has the level "west"/],
  ["y ~ f(g)", "text", /holds text/],
])("%s is refused with its reason", async (model, code, message) => {
  await expect(fit(model, table())).rejects.toMatchObject({
    diagnostics: [{ code }],
    message: expect.stringMatching(message),
  });
});

test.each([
  ["SELECT y, CAST(w AS VARCHAR) AS x FROM t", /holds numbers or dates as text/],
  ["SELECT y, 10000 * year + 101 AS x FROM t", /dates as numbers/],
  ["SELECT y, [x] AS x FROM t", /of type DOUBLE\[\]/],
  ["SELECT y, x FROM t WHERE x > 2", /at least 3 complete rows/],
  ["nowhere", /SQL engine refused a query: .*nowhere/],
])("the table %s is refused with its reason", (from, message) =>
  expect(fit("y ~ x", table(from))).rejects.toThrow(message),
);

test("whatever needs rows says so, and a fit's questions work without them", async () => {
  expect(() => check("y ~ x", table())).toThrow(/needs rows/);
  await expect(compare(["y ~ x"], table())).rejects.toThrow(/needs rows/);
  const result = await fit("y ~ x", table(), quickly);
  expect(() => result.residuals()).toThrow(/holds no rows/);
  expectWithin(result.effect("x", { by: 1 }).mean, result.parameters.x.mean, 1e-9);
  expect(result.warnings[0].message).toBe("Dropped 42 of 4,000 rows: x is missing in 42 rows.");
});

test("a signal ends a fit whose query never answers, and rows as arrays are refused", async () => {
  const stuck = sqlTable({ from: "t", query: () => new Promise(() => {}) });
  await expect(fit("y ~ x", stuck, { signal: AbortSignal.timeout(10) })).rejects.toMatchObject({
    name: "TimeoutError",
  });
  const arrays = sqlTable({ from: "t", query: async (sql) => (await connection.runAndReadAll(sql)).getRows() });
  await expect(fit("y ~ x", arrays)).rejects.toThrow(/each an object/);
});

test("the embedded engine reads a Parquet file whose name looks like a pattern", async () => {
  await query(`COPY t TO '${file("it''s [1].parquet")}'`);
  const result = await fit("y ~ w", parquetTable(file("it's [1].parquet")), quickly);
  expect(result.summary().rows.used).toBe(rows.length);
});

test("the command takes a Parquet file past the row limit to SQL", async () => {
  await query(
    `COPY (SELECT CAST(i >= 3e7 AS DOUBLE) AS x, 2 * x + (i >= 5e7)::INTEGER AS y FROM range(60000000) AS r (i)) TO '${file("long.parquet")}'`,
  );
  const summary = JSON.parse(halfline(["fit", "y ~ x", file("long.parquet"), "--json"]).stdout);
  expect(summary.rows.used).toBe(6e7);
  expectWithin(summary.parameters.x.mean, 2 + 1 / 3, 1e-4);
});

test("a CSV's yes and no are flags, and its dates are the labels that they are in memory", async () => {
  const data = rows.slice(0, 300).map(({ y, said, day }) => ({ y, said, day: `${day.slice(0, 7)}-01` }));
  const path = file("flags.csv", `y,said,day\n${data.map((row) => Object.values(row).join()).join("\n")}`);
  const [inSql, inMemory] = await Promise.all(
    [sqlTable({ from: `'${path}'`, query }), data].map((own) => fit("y ~ said + (1 | day)", own, quickly)),
  );
  const labelsOf = (result) => Object.values(result.summary().curves)[0].x.toSorted();
  expect(labelsOf(inSql)).toEqual(labelsOf(inMemory));
  expect(inSql.predict(data.slice(0, 2)).outside).toEqual([false, false]);
});

test("a constrained curve on few rows has as many pieces as in memory", async () => {
  const model = "y ~ f(skewed) : constraint=increasing";
  await query("CREATE TABLE few AS SELECT * FROM t WHERE id < 3");
  const counts = [];
  for (const data of [sqlTable({ from: "few", query }), rows.filter(({ id }) => id < 3)])
    counts.push(JSON.parse(JSON.stringify(await fit(model, data, quickly))).design.curves[0].constrained.knots.length);
  expect(counts[0]).toBe(counts[1]);
});
