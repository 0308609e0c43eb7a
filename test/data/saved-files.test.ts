// Files as spreadsheets, statistics packages and loggers save them.
import { gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { Table } from "../../src/data/table.ts";
import { check, fit, load } from "../../src/index.ts";
import { readTable } from "../../src/node/index.ts";
import { scratch } from "../support/command.ts";
import { codesOf, column, errorOf, expectWithin, generator, root } from "../support/data.ts";

const file = scratch();
const lines = (...rows) => `${rows.flat().join("\n")}\n`;
const read = (content, options = {}, name = "data.csv") => readTable(file(name, content), options);
const workbook = (name) => readTable(`${root}test/support/workbooks/${name}.xlsx`);
const days = (...dates) => dates.map((date) => Date.parse(date) / 864e5);

function valuesOf(data, name = "x", options = {}) {
  const { values, levels } = new Table(data, options).column(name);
  return Array.from(values, (value: number) => levels?.[value] ?? value);
}

/** A file whose column x holds these cells. */
const withCells = (cells, delimiter = ",") =>
  lines(
    `y${delimiter}x`,
    cells.map((cell, row) => `${[3, 1, 7, 2][row % 4]}${delimiter}${cell}`),
  );

describe("rows that summarise the others", () => {
  const SHOPS = ["Ayr,12,30.5", "Bath,7,18.25", "Cork,31,70.5", "Deal,9,26", "Ely,16,41.75"];

  test.each([
    ["a total and a mean", [...SHOPS, "Total,75,187", "Average,15,37.4"]],
    ["a total first", ["All shops,75,187", ...SHOPS]],
    ["a total in Finnish", [...SHOPS, "Yhteensä,75,187"]],
    ["a sum with no label", [...SHOPS, ",75,187"]],
    ["a sum of one column", [...SHOPS, ",,187"]],
    ["a mean alone", [...SHOPS, "Mean,15,37.4"]],
    ["a total among the rows", [...SHOPS.slice(0, 3), "Earth,75,187", ...SHOPS.slice(3)]],
    ["a total with some shops left out", [...SHOPS, "Gesamt,81,202"]],
    ["other statistics", [...SHOPS, "Count,5,5", "Std dev,9.6,20.4"]],
    [
      "subtotals above their groups",
      ["West Total,19,48.75", ...SHOPS.slice(0, 2), "East Total,56,138.25", ...SHOPS.slice(2)],
    ],
    ["groups' means", [...SHOPS.slice(0, 2), "West Average,9.5,24.375", ...SHOPS.slice(2), "East Average,18.67,46.08"]],
    ["subtotals", [...SHOPS.slice(0, 2), "West,19,48.75", ...SHOPS.slice(2), "East,56,138.25", "Both,75,187"]],
  ])("%s is left out, with a warning", async (_, rows) => {
    const data = await read(lines("shop,x,y", rows));
    expect(valuesOf(data)).toEqual([12, 7, 31, 9, 16]);
    expect(codesOf(check("y ~ x", data))).toContain("footer");
  });

  test("among rows to predict, a total keeps its place and has no prediction", async () => {
    const text = lines(
      "d,y",
      column(6, (i) => `2024-01-1${i},${i % 4}`),
      "Total,7",
    );
    const result = await fit("y ~ d", await read(text));
    const { mean } = result.predict(await read(text, { everyRow: true, columns: ["d"] }));
    expect(Array.from(mean, Number.isNaN)).toEqual([...column(6, () => false), true]);
  });

  test.each([
    [
      "a doubling series",
      ["x,y", "1,0.051", "2,0.098", "4,0.205", "8,0.397", "16,0.81", "32,1.58", "64,3.21", "128,6.35"],
    ],
    ["a centre point", ["x,z,y", "100,12,4.31", "200,12,7.92", "100,18,5.55", "200,18,9.02", "150,15,6.7"]],
    [
      "a level called Total",
      ["kind,x", ...column(40, (i) => `${i < 38 ? "Partial" : "Total"},${60 + ((7 * i) % 23)}`)],
    ],
    ["a repeating design", ["x,y", ...column(60, (i) => `${1 + (i % 3)},${(7 * i) % 11}`)]],
    ["R's one column with row names", ['"","x"', '"1",3', '"2",5', '"3",7']],
    ["a boy called Max", ["name,x", "Ann,12", "Ben,17", "Cy,9", "Max,14"]],
    ["a first sample below a limit", ["id,x,y", "S1,<5,ND", "S2,7,3", "S3,9,4"]],
  ])("%s keeps every row", async (_, rows) => {
    expect((await read(lines(rows))).x).toHaveLength(rows.length - 1);
  });

  test("no row of data is taken for one", async () => {
    const { normal, uniform } = generator(1);
    const kinds = [() => Math.floor(6 * uniform()), () => Math.exp(2 * normal()).toFixed(1), () => normal().toFixed(2)];
    for (let trial = 0; trial < 300; trial++) {
      const rows = column(3 + (trial % 20), (row) => `s${row},${kinds[trial % 3]()},${kinds[(trial >> 1) % 3]()}`);
      expect((await read(lines("shop,x,y", rows))).x).toHaveLength(rows.length);
    }
    for (let trial = 0; trial < 300; trial++) {
      const scores = column(40, () => Math.floor(7 * uniform()) - 3);
      expect((await read(lines("x", scores))).x).toHaveLength(40);
    }
    expect((await read("x\n49999.80\n49999.67\n-0.01\n")).x).toHaveLength(3);
  });
});

describe("numbers and dates", () => {
  test.each([
    [
      ["5%", "12.5%", "-3 %"],
      [0.05, 0.125, -0.03],
    ],
    [
      ["$5.00", '"$1,200.50"', "($3.00)", "$-"],
      [5, 1200.5, -3, 0],
    ],
    [["05jan2024", "28FEB2024"], days("2024-01-05", "2024-02-28")],
    [["Jan-24", "Dec-23"], days("2024-01-01", "2023-12-01")],
    [["2024-01-03 10:00:00 +0100", "2024-01-03 10:00+9:00"], days("2024-01-03T09:00Z", "2024-01-03T01:00Z")],
    [["2024-01-03 10:05 PM", "2024-01-03 12:05 AM"], days("2024-01-03T22:05Z", "2024-01-03T00:05Z")],
    [
      ["10:30 PM", "6:15 AM"],
      [22.5, 6.25],
    ],
    [
      ["2009-10", "2010-11", "2011-12"],
      ["2009-10", "2010-11", "2011-12"],
    ],
    [
      ['"EU"', '"NA"', '"AS"'],
      ["EU", "NA", "AS"],
    ],
    [
      ["CHF 983.00", "CHF 12.50"],
      [983, 12.5],
    ],
    [["02/2010", "2010M03", "2010 Apr"], days("2010-02-01", "2010-03-01", "2010-04-01")],
    [["20Jan2023:06:30:00"], days("2023-01-20T06:30Z")],
  ])("%j are read", async (cells, wanted) => {
    expect(valuesOf(await read(withCells(cells)))).toEqual(wanted);
  });

  test("20240131 is the day before 20240201", async () => {
    const x = ["20240129", "20240130", "20240131", "20240201", "20240202"];
    const result = await fit("y ~ x", { x: x.map(Number), y: [0, 2.01, 4, 5.99, 8] });
    expectWithin(result.parameters.x.mean, 2, 0.02);
  });

  test.each([20_230_229, 99_991_231, 0])("%d among such dates is refused by its row", async (stray) => {
    const x = [20_230_227, 20_230_228, stray, 20_230_301, 20_230_302, 20_230_303];
    const data = { x, y: [0, 2.01, 50, 4, 5.99, 8] };
    expect((await errorOf(() => check("y ~ x", data))).diagnostics).toMatchObject([
      { code: "bad-cell", row: 3, column: "x" },
    ]);
    expectWithin((await fit("y ~ x", data, { missing: [String(stray)] })).parameters.x.mean, 2, 0.02);
    expect(check("y ~ (x + 0)", data).columns).toMatchObject([{}, { kind: "number" }]);
  });

  test("amounts that have the digits of such dates stay numbers", () => {
    const x = Array.from({ length: 200 }, (_, i) => 20_000_000 + 7919 * i);
    expect(check("y ~ x", { x, y: x.map(Math.sin) }).columns).toMatchObject([{}, { kind: "number" }]);
  });

  test("cells with two readings are refused until an option settles them", async () => {
    const thousands = withCells(["300", "1.200", "2.400"], "\t");
    expect((await errorOf(async () => valuesOf(await read(thousands)))).message).toContain("{ decimal:");
    expect(valuesOf(await read(thousands, { decimal: "," }))).toEqual([300, 1200, 2400]);
    const short = withCells(["24/01/13", "24/02/14"]);
    expect((await errorOf(async () => valuesOf(await read(short)))).message).toContain('{ dates: "ymd" }');
    expect(valuesOf(await read(short, { dates: "ymd" }))).toEqual(days("2024-01-13", "2024-02-14"));
  });

  test.each([
    [["58:10", "59:50", "1:00:45"], "hours or minutes"],
    [["950 €", "1.040 €"], "1.04 or 1040"],
    [["3/15/60", "3/15/75"], "1960 or 2060"],
  ])("%j are in doubt", async (cells, doubt) => {
    expect((await errorOf(async () => valuesOf(await read(withCells(cells))))).message).toContain(doubt);
  });

  test.each([[[202311, 202312, 202401]], [[11.2023, 12.2023, 1.2024]]])("%j are said to be months", (x) => {
    expect(codesOf(check("y ~ x", { x, y: [1, 3, 2] }))).toEqual(["months-as-numbers"]);
  });

  test("a spreadsheet's day numbers are said to be dates", () => {
    expect(codesOf(check("y ~ date", { date: [44_929, 44_940, 45_002], y: [1, 3, 2] }))).toEqual(["dates-as-numbers"]);
  });

  test("new rows must be in the fit's unit", async () => {
    const result = load(JSON.stringify(await fit("y ~ x", await read(withCells(["10%", "20%", "35%", "40%"])))));
    expect(result.predict({ x: [0.25] })).toEqual(result.predict({ x: ["25%"] }));
    expect((await errorOf(() => result.predict({ x: [25] }))).message).toContain("Write 25%, or 0.25.");
    expect((await errorOf(() => result.predict({ x: ["$25"] }))).message).toContain("now is in $");
  });

  test("no cell overrules the decimal option", async () => {
    const data = () => read(withCells(["1.200", "950.5", "2.400"], ";"), { decimal: "," });
    expect((await errorOf(async () => check("y ~ x", await data()))).message).toContain("950.5");
  });

  test("a code for missing values is named, and the missing option settles it for prediction too", async () => {
    const data = { x: [1, 2, -999, 4, 5, -999, 7], y: [2, 4.1, 6, 7.9, 10, 12, 14.1] };
    expect(check("y ~ x", data).warnings).toMatchObject([
      { code: "missing-code", message: expect.stringContaining("-999") },
    ]);
    const result = load(JSON.stringify(await fit("y ~ x", data, { missing: ["-999"] })));
    expectWithin(result.parameters.x.mean, 2, 0.05);
    expect(result.predict({ x: [-999] }).mean[0]).toBeNaN();
    expect(codesOf(result.predict({ x: [3, NaN, 9999] }))).toContain("missing-code");
  });

  test("new rows are read with the fit's decimal mark and order of dates", async () => {
    const rows = [
      "1;13/02/2024;1.000,5",
      "2;01/02/2024;2.000",
      "4;20/03/2024;4.100",
      "3;02/02/2024;2.900",
      "7;09/03/2024;7.000",
    ];
    const result = load(JSON.stringify(await fit("y ~ x + d", await read(lines("y;d;x", rows)))));
    expect(result.summary().guessed).toEqual({ decimal: "," });
    expect(result.predict(await read("x,d\n1.500,03/02/2024\n", { everyRow: true }))).toEqual(
      result.predict({ x: [1500], d: ["2024-02-03"] }),
    );
  });
});

describe("text", () => {
  test.each([
    ["windows-1252", ["São Tomé", "pão", "Assunção"]],
    ["windows-1252", ["süß", "größer", "kühl"]],
  ])("%s labels %j are kept, and the guess is reported", async (encoding, labels) => {
    const data = await read(iconv.encode(withCells([...labels, ...labels]), encoding));
    expect(valuesOf(data).slice(0, 3)).toEqual(labels);
    expect(
      iconv.decode(iconv.encode(labels.join(), encoding), (await fit("y ~ x", data)).summary().guessed.encoding),
    ).toBe(labels.join());
  });

  test.each(["utf-8", "windows-1252"])("a first accent far into a %s file is read", async (encoding) => {
    const content = iconv.encode(withCells([...column(20_000, () => "plain"), "café"]), encoding);
    expect(valuesOf(await read(content)).at(-1)).toBe("café");
  });

  test("a wrong encoding is refused before it can merge labels", async () => {
    const content = iconv.encode(withCells(["Bär", "Bür", "Bär"]), "windows-1252");
    expect((await errorOf(async () => valuesOf(await read(content, { encoding: "utf-8" })))).message).toContain(
      "encoding",
    );
  });

  test("a header that a guessed encoding may have garbled is reported with that guess", async () => {
    const data = await read(iconv.encode("größe,x\n1,2\n2,3\n4,5\n", "windows-1252"));
    const [{ suggestion }] = (await errorOf(() => fit("体重 ~ x", data))).diagnostics;
    expect(suggestion).toMatch(/The file was read as [\w-]+\. If that is wrong, name its encoding/);
  });

  test("ditto marks swallow no rows", async () => {
    expect((await read(withCells(["dry", '"', "wet", '"', "dry"], "\t"))).y).toHaveLength(5);
  });
});

describe("layouts", () => {
  test.each([
    ["r.txt", '"y" "x"\n"1" 3 10\n"2" 1 25\n"3" 7 4\n'],
    ["aligned.txt", "   y    x\n   3   10\n   1   25\n   7    4\n"],
    ["units.csv", "y,x\nkg,°C\n3,10\n1,25\n7,4\n"],
    ["wide.csv", "y,x\n3,１０\n1,２５．０\n7,４\n"],
    ["python.json", '{"y": [3, NaN, 7], "x": [10, 25, 4]}'],
    ["joined.csv", "y,x\n3,10\ny,x\n1,25\n7,4\n"],
    ["upper.csv", "Y,X\n3,10\n1,25\n7,4\n"],
    ["packed.csv.gz", gzipSync(withCells([10, 25, 4]))],
    ["pandas.json", '{"y":{"0":3,"1":1,"2":7},"x":{"0":10,"1":25,"2":4}}'],
  ])("%s is read", async (name, content) => {
    expect(valuesOf(await read(content, { columns: ["y", "x"] }, name))).toEqual([10, 25, 4]);
  });

  test("a column in another case does not take a coefficient's name", async () => {
    const { parameters } = await fit("y ~ x*b", { x: [1, 2, 3, 5], B: [9, 1, 4, 4], y: [2, 4.1, 5.9, 10] });
    expectWithin(parameters.b.mean, 2, 0.1);
  });

  test("a fault's line counts the line breaks inside cells", async () => {
    expect((await errorOf(() => read('y,x,z\n1,2,"a\nb"\n3,4\n5,6,c\n'))).message).toContain("Line 4");
  });

  test("a last row with an empty cell is kept for prediction", async () => {
    expect(valuesOf(await read("town,x\nLeeds,1\nSt Ives,\n", { everyRow: true }))).toEqual([1, NaN]);
  });

  test.each([
    ["Stata", "<stata_dta><header>"],
    ["SPSS", "$FL2@(#) SPSS DATA FILE"],
  ])("a %s file is told what it is", async (format, opening) => {
    expect((await errorOf(() => read(opening))).message).toContain(format);
  });
});

describe("workbooks", () => {
  test.each(["autosum", "chart-tab", "side-note"])("%s has six rows of data", async (name) => {
    expect((await fit("y ~ x", await workbook(name))).summary().rows.used).toBe(6);
  });

  test("a merged cell fills its rows", async () => {
    expect(valuesOf(await workbook("merged"), "g")).toEqual(["dry", "dry", "dry", "wet", "wet", "wet"]);
  });

  test("a formula's error is named", async () => {
    expect((await errorOf(async () => check("y ~ x", await workbook("error-cell")))).message).toContain("#REF");
  });

  test("durations are hours, and dates may count from 1904", async () => {
    expect(valuesOf(await workbook("duration"), "y")).toEqual([0.75, 26.5]);
    expect(valuesOf(await workbook("date1904"))).toEqual(days("2024-03-09", "2024-03-20"));
  });
});

test.each([".", ","])("every number with the mark %s is read to the last bit", async (decimal) => {
  const { uniform } = generator(3);
  const texts = column(3000, (i) => ((uniform() - 0.5) * 10 ** (i % 9)).toFixed(i % 14));
  const data = await read(
    withCells(
      texts.map((text) => text.replace(".", decimal)),
      ";",
    ),
    { decimal },
  );
  expect(valuesOf(data)).toEqual(texts.map(Number));
});
