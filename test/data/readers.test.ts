import * as fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { DelimitedReader } from "../../src/data/files/delimited.ts";
import { Table } from "../../src/data/table.ts";
import { fit, HalflineError } from "../../src/index.ts";
import { readTable } from "../../src/node/index.ts";
import { scratch } from "../support/command.ts";
import { errorOf } from "../support/data.ts";

const file = scratch();
const NAMES = ["day", "town", "size", "wet"];
const WANTED = {
  day: [19_750, 19_766, 19_800],
  town: ["Zürich", "Bern", "Zürich"],
  size: [1234.5, NaN, -0.25],
  wet: [1, 0, 1],
};
const CLEAN =
  "day,town,size,wet\n2024-01-28,Zürich,1234.5,true\n2024-02-13,Bern,,false\n2024-03-18,Zürich,-0.25,true\n";
const ROWS = [
  { day: "2024-01-28", town: "Zürich", size: 1234.5, wet: true },
  { day: "2024-02-13", town: "Bern", size: null, wet: false },
  { day: "2024-03-18", town: "Zürich", size: -0.25, wet: true },
];

function valuesOf(columns, names = NAMES) {
  const table = new Table(columns);
  const read = ({ values, levels }) => Array.from(values, (value: number) => levels?.[value] ?? value);
  return Object.fromEntries(names.map((name) => [name, read(table.column(name))]));
}

const read = async (name, content, options = {}) =>
  valuesOf(await readTable(file(name, content), { columns: NAMES, ...options }));

test.each([
  ["clean.csv", CLEAN],
  ["marked.csv", `\ufeff${CLEAN}`],
  ["utf16.csv", iconv.encode(CLEAN, "utf-16le", { addBOM: true })],
  ["unmarked-utf16.csv", iconv.encode(CLEAN, "utf-16le")],
  ["windows.csv", iconv.encode(CLEAN.replaceAll("\n", "\r\n"), "windows-1252")],
  ["mixed-ends.csv", CLEAN.replace("\n", "\r").replace("true\n", "true\r\n")],
  ["tabs.tsv", CLEAN.replaceAll(",", "\t")],
  [
    "semicolons.csv",
    "sep=;\nday;town;size;wet\n28.01.2024;Zürich;1.234,5;TRUE\n13.02.2024;Bern;NA;FALSE\n18.03.2024;Zürich;-0,25;TRUE",
  ],
  ["titled.csv", `Rain, by town and size\n,,,\n\n${CLEAN.replace("false\n", "false\n,,,\n\n")}\nSource: a survey\n`],
  ["totalled.csv", `${CLEAN}Total,,1234.25,2\n`],
  [
    "spaced.csv",
    ' day , town ,size, wet\n1/28/2024, Zürich ,"1,234.5", Yes\n2/13/2024,Bern, n/a ,no\n"Mar 18, 2024",Zu\u0308rich,−0.25,YES\n',
  ],
  ["rows.json", JSON.stringify(ROWS, undefined, 2)],
  ["wrapped.json", JSON.stringify({ count: 3, data: ROWS })],
  ["columns.json", JSON.stringify(Object.fromEntries(NAMES.map((name) => [name, ROWS.map((row) => row[name])])))],
  ["lines.jsonl", ROWS.map((row) => `${JSON.stringify(row)}\r\n`).join("")],
])("%s reads as the clean file does", async (name, content) => {
  expect(await read(name, content)).toEqual(WANTED);
});

test("a workbook reads as the clean file does, from the sheet that has the columns", async () => {
  const rows = ROWS.map(({ day, ...rest }) => [{ value: new Date(day), format: "dd/mm/yyyy" }, ...Object.values(rest)]);
  const sheets = [
    { sheet: "Notes", data: [["About"]] },
    { sheet: "Rain", data: [["Rain by town"], [], NAMES, ...rows] },
  ];
  expect(await read("book.xlsx", await writeExcelFile(sheets).toBuffer())).toEqual(WANTED);
  const twice = await writeExcelFile([sheets[1], { ...sheets[1], sheet: "Copy" }]).toBuffer();
  expect((await errorOf(() => read("twice.xlsx", twice))).message).toContain("the sheet option");
  expect(await read("twice.xlsx", twice, { sheet: "Copy" })).toEqual(WANTED);
});

test.each([
  ["x;g\n1.234;a\n2.500;b\n", "{ decimal:", { decimal: "," }, { x: [1234, 2500], g: ["a", "b"] }],
  ["x,g\n01/02/2024,a\n03/02/2024,b\n", "{ dates:", { dates: "mdy" }, { x: [19_724, 19_784], g: ["a", "b"] }],
  ["x,g\n1,North\n2,north\n", "{ case:", { case: "fold" }, { x: [1, 2], g: ["North", "North"] }],
])("an ambiguous file names the option that settles it: %#", async (content, option, options, wanted) => {
  const values = async (given?) => valuesOf(await readTable(file("doubt.csv", content), given), ["x", "g"]);
  expect((await errorOf(values)).message).toContain(option);
  expect(await values(options)).toEqual(wanted);
});

test.each([
  ["a.csv", `${CLEAN}2024-04-01,Bern,1,5,true\n`, "Line 5 has 5 cells, and the header on line 1 has 4"],
  ["a.csv", `${CLEAN}2024-04-01,Bern`, "Line 5 has 2 cells"],
  ["a.csv", CLEAN.replace("Bern", '"Bern'), "A quoted cell on line 3"],
  ["a.csv", CLEAN.replace("wet", "size"), 'two columns named "size"'],
  ["a.csv", CLEAN.replace("02-13", "02-30"), 'Row 2 of column "day" holds "2024-02-30", which is not a date'],
  ["a.csv", "", "empty"],
  ["a.json", JSON.stringify(ROWS).slice(0, -9), "not valid JSON"],
  ["a.xlsx", CLEAN, "not an xlsx workbook"],
])("a broken file is refused: %#", async (name, content, message) => {
  expect((await errorOf(() => read(name, content))).message).toContain(message);
});

test("codes keep their leading zeros and their last digits, and the summary says how columns were read", async () => {
  const ids = ["007", "7", "12345678901234567890", "12345678901234567891"];
  const data = await readTable(
    file("codes.csv", `y;id\n${[...ids, ...ids].map((id, i) => `${i},5;${id}`).join("\n")}`),
  );
  const { curves, columns } = (await fit("y ~ u(id) : prior=iid", data)).summary();
  expect(curves["u(id)"].x).toEqual(ids);
  expect(columns.map(({ name, reading }) => [name, reading])).toEqual([
    ["y", "numbers with a decimal comma"],
    ["id", "labels"],
  ]);
});

test("any table, in any dialect and cut into any chunks, reads back the same", async () => {
  const label = fc.stringMatching(/^g[a-z,;"\t|]{0,4}z$/);
  const rows = fc.array(fc.tuple(fc.integer({ min: -1e7, max: 1e7 }), label), { minLength: 2, maxLength: 12 });
  const dialects = fc.constantFrom([",", "."], [";", ","], ["\t", "."], ["\t", ","], ["|", "."]);
  const property = fc.property(
    rows,
    dialects,
    fc.constantFrom("\n", "\r\n", "\r"),
    fc.integer({ min: 1, max: 40 }),
    (cells, [delimiter, mark], end, size) => {
      const lines = cells.map(([x, g]) =>
        [(x / 100).toFixed(2).replace(".", mark), `"${g.replaceAll('"', '""')}"`].join(delimiter),
      );
      const text = [`x${delimiter}g`, ...lines].join(end);
      const reader = new DelimitedReader({ columns: ["x", "g"] });
      for (let at = 0; at < text.length; at += size) reader.write(text.slice(at, at + size));
      expect(valuesOf(reader.finish(), ["x", "g"])).toEqual({
        x: cells.map(([x]) => x / 100),
        g: cells.map(([, g]) => g.replace(/\s+/g, " ")),
      });
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a file of many chunks keeps every row, with quoted line breaks across them", async () => {
  const lines = Array.from({ length: 30_000 }, (_, i) => `${i},"two\r\nlines é",${i / 8}`);
  const { i, x } = await readTable(file("long.csv", `i,note,x\r\n${lines.join("\r\n")}`), { columns: ["i", "x"] });
  expect([...i]).toEqual([...lines.keys()]);
  expect([...x]).toEqual(lines.map((_, row) => row / 8));
});

test("random bytes give a table or a diagnostic, and never a crash", async () => {
  const soup = fc.string({ unit: fc.constantFrom(...'xy1209.,;"\n\r\t {}[]:-/é'.split("")), maxLength: 40 });
  const survives = async (content) => {
    const outcome = await readTable(file("fuzz.csv", content))
      .then((data) => valuesOf(data, Object.keys(data)))
      .catch((error) => error);
    return !(outcome instanceof Error) || outcome instanceof HalflineError;
  };
  await fc.assert(fc.asyncProperty(fc.oneof(soup, fc.uint8Array()), survives), { seed: 1, numRuns: 600 });
});

test.each([
  "2024-02-27 18:30",
  "2024-02-27T20:30:00+02:00",
  "2024/2/27 18:30:00",
  "27.02.24 18:30",
  "2/27/2024 6:30 PM",
  "27-Feb-2024 18:30",
  "February 27, 2024 18:30",
])("%s is one moment", (text) => {
  expect(valuesOf({ day: [text] }, ["day"]).day).toEqual([Date.UTC(2024, 1, 27, 18, 30) / 86_400_000]);
});

test("labels that could be one or two are never merged unasked", async () => {
  const sections = await readTable(file("sections.csv", "g,y\n1.10,9\n1.1,1\n1.10,8\n1.1,2\n1.2,4\n"));
  expect((await errorOf(() => fit("y ~ factor(g)", sections))).message).toContain('both "1.10" and "1.1"');
  expect(valuesOf(sections, ["g"]).g).toEqual([1.1, 1.1, 1.1, 1.1, 1.2]);
  expect(valuesOf({ g: ["T", "F", "N", "Y"] }, ["g"]).g).toEqual(["T", "F", "N", "Y"]);
});

test("new rows are matched one by one, and every row of a file is kept for prediction", async () => {
  const result = await fit("y ~ g + factor(wet)", {
    g: ["a", "b", "a", "b", "a"],
    wet: [true, true, false, false, true],
    y: [1, 2, 4, 3, 2],
  });
  expect(new Set(result.predict({ g: ["a", "A", "a"], wet: [true, 1, "yes"] }).mean).size).toBe(1);
  const rows = await readTable(file("new.csv", "name,x\nu,1\n,\n\nTotal,3\n,\n"), { everyRow: true });
  expect([...rows.x]).toEqual([1, NaN, 3]);
});
