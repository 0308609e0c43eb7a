import { fail, quote } from "../../ir/diagnostics.ts";
import { readingOf } from "../reading.ts";
import { type Data, FILE_NOTES, type FileNotes, Table } from "../table.ts";
import { refuseGarbled } from "./bytes.ts";
import type { Columns, FileColumns, GridOptions } from "./grid.ts";

function parseOrExplain(text: string, place: string): unknown {
  try {
    // Python writes a missing number as NaN.
    return JSON.parse(
      text.includes("NaN") ? text.replace(/("(?:[^"\\]|\\.)*")|NaN/g, (_, quoted?: string) => quoted ?? "null") : text,
    );
  } catch (error) {
    fail("json", `${place} is not valid JSON: ${(error as Error).message.slice(0, 120)}.`);
  }
}

/** Whether the first two lines that hold anything are each a whole object. */
function looksLikeLines(text: string): boolean {
  const lines = text.trimStart().split(/\s*[\r\n]\s*/, 2);
  return lines.length === 2 && lines.every((line) => line.startsWith("{") && line.trimEnd().endsWith("}"));
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The rows or columns in an object: as they are, under one key, or in any of the layouts that pandas writes. */
function tableIn(data: Record<string, unknown>): unknown {
  const entries = Object.entries(data);
  const { columns, data: rows } = data;
  if (Array.isArray(columns) && Array.isArray(rows) && rows.every(Array.isArray) && rows.length > 0)
    return rows.map((row: unknown[]) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));
  const tables = entries.filter(([, value]) => Array.isArray(value) && isObject(value[0]));
  if (tables.length > 1)
    fail(
      "ambiguous",
      `Both ${quote(tables[0][0])} and ${quote(tables[1][0])} hold rows.`,
      undefined,
      "Save one of them alone.",
    );
  if (tables.length === 1) return tables[0][1];
  const values = entries.map(([, value]) => value);
  if (values.length > 0 && values.every(isObject)) {
    if (entries.every(([key]) => /^\d+$/.test(key))) return values;
    const index = [...new Set(values.flatMap(Object.keys))];
    return Object.fromEntries(entries.map(([name], i) => [name, index.map((row) => values[i][row])]));
  }
  return values.length > 0 && values.every((value) => typeof value !== "object" || value === null) ? [data] : data;
}

/** Reads an array of rows, an object of columns, or JSON Lines. */
export function parseJson(text: string, options: GridOptions, isLines = looksLikeLines(text)): FileColumns {
  const data = isLines
    ? text.split(/\r\n?|\n/).flatMap((line, i) => (line.trim() ? [parseOrExplain(line, `Line ${i + 1}`)] : []))
    : parseOrExplain(text, "The file");
  const table = new Table((isObject(data) ? tableIn(data) : data) as Data);
  const wanted = options.columns?.flatMap((name) => table.spelling(name) ?? []) ?? table.names;
  const columns: Columns = Object.fromEntries(wanted.map((name) => [name, table.cells(name) as unknown[]]));
  if (text.includes("\ufffd"))
    for (const name of wanted) refuseGarbled(columns[name].join(), () => `Column ${quote(name)}`);
  const notes: FileNotes = {
    reading: readingOf(options),
    names: table.names,
    rows: table.rows,
    warnings: [],
    guessed: {},
  };
  return { ...columns, [FILE_NOTES]: notes };
}
