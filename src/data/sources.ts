// Rows, columns and Arrow tables behind one interface.
import { count, fail, failAt, quote } from "../ir/diagnostics.ts";
import { arrowColumn, isArrow } from "./arrow.ts";

export interface CellSource {
  keys: string[];
  /** Data with no columns have none. */
  rows?: number;
  cellsOf(key: string): ArrayLike<unknown>;
}

export const isRow = (row: unknown): row is Record<string, unknown> =>
  typeof row === "object" && row !== null && !Array.isArray(row);

function ofRows(rows: readonly unknown[]): CellSource {
  const keys = new Set<string>();
  const previous: string[] = [];
  rows.forEach((row, i) => {
    const advice = "Give rows such as { x: 1, y: 2 }.";
    if (!isRow(row)) failAt({ row: i + 1 }, "data", `Row ${i + 1} of the data is not an object.`, undefined, advice);
    // This makes no array for each row, as `Object.keys` would.
    let at = 0;
    for (const key in row) if (key !== previous[at++] && Object.hasOwn(row, key)) keys.add((previous[at - 1] = key));
  });
  const cellsOf = (key: string) =>
    (rows as Record<string, unknown>[]).map((row) => (Object.hasOwn(row, key) ? row[key] : undefined));
  return { keys: [...keys], rows: rows.length, cellsOf };
}

function ofColumns(columns: Record<string, ArrayLike<unknown>>): CellSource {
  const keys = Object.keys(columns);
  const lengths = keys.map((key) => {
    const column: unknown = columns[key];
    if (Array.isArray(column) || (ArrayBuffer.isView(column) && "length" in column)) return columns[key].length;
    const advice = "A single row also goes in an array: [{ x: 1 }].";
    return failAt({ column: key }, "data", `Column ${quote(key)} is not an array.`, undefined, advice);
  });
  const odd = lengths.findIndex((length) => length !== lengths[0]);
  if (odd < 0) return { keys, rows: lengths[0], cellsOf: (key) => columns[key] };
  const message = `Column ${quote(keys[odd])} has ${count(lengths[odd], "value")}, but ${quote(keys[0])} has ${lengths[0]}.`;
  failAt({ column: keys[odd] }, "data", message);
}

/** An iterable may give its rows only once. */
export function rereadable(data: object): object {
  const isRows = typeof data === "object" && data !== null && Symbol.iterator in data && !Array.isArray(data);
  return isRows && !isArrow(data) && !ArrayBuffer.isView(data) ? [...(data as Iterable<object>)] : data;
}

export function sourceOf(given: object): CellSource {
  if (typeof given !== "object" || given === null || ArrayBuffer.isView(given) || Symbol.asyncIterator in given)
    fail("data", "The data must be an array of row objects, or an object of columns.");
  const data = rereadable(given);
  if (Array.isArray(data)) return ofRows(data);
  if (!isArrow(data)) return ofColumns(data as Record<string, ArrayLike<unknown>>);
  const keys = data.schema.fields.map(({ name }) => name);
  return { keys, rows: data.numRows, cellsOf: (key) => arrowColumn(data, key) };
}
