import type { ColumnKind, Guesses } from "../ir/design.ts";
import { count, fail, quote, type Warning } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";
import { arrowColumn, isArrow } from "./arrow.ts";
import { type Column, readColumn } from "./column.ts";
import { refuseOtherUnit } from "./number-column.ts";
import { type Reading, readingOf, type ReadingOptions } from "./reading.ts";

/** Row objects in an array or any other iterable, an object of columns, or an Arrow table. */
export type Data = object;

/** What a file's reader learned of the whole file. It rides on the columns under `FILE_NOTES`. */
export interface FileNotes {
  reading: Reading;
  /** Every column of the file, read or not. */
  names: string[];
  rows: number;
  warnings: Warning[];
  guessed: Guesses;
}

export const FILE_NOTES = Symbol.for("halfline.fileNotes");

/** Data that stay in a SQL engine have a method under this key, by which a fit reaches them. */
export const REMOTE = Symbol.for("halfline.remote");

export function tidyName(name: string): string {
  return name.normalize().replace(/\s+/g, " ").trim();
}

/** The names that stand for a wanted one: itself or, failing that, the only one that differs from it just in case. */
export function namesFor(wanted: string, names: readonly string[]): string[] {
  const name = tidyName(wanted);
  if (names.includes(name)) return names.filter((other) => other === name);
  const alike = names.filter((other) => other.toLowerCase() === name.toLowerCase());
  return new Set(alike).size === 1 ? alike : [];
}

function isColumn(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

function keysOfRows(rows: readonly unknown[]): string[] {
  const keys = new Set<string>();
  const previous: string[] = [];
  rows.forEach((row, i) => {
    if (typeof row !== "object" || row === null || Array.isArray(row)) {
      fail("data", `Row ${i + 1} of the data is not an object.`, undefined, "Give rows such as { x: 1, y: 2 }.");
    }
    // This makes no array for each row, as `Object.keys` would.
    let at = 0;
    for (const key in row) if (key !== previous[at++] && Object.hasOwn(row, key)) keys.add((previous[at - 1] = key));
  });
  return [...keys];
}

export function checkRowCount(rows: number): void {
  if (rows > LIMITS.rows) fail("limit", `The data may have ${count(LIMITS.rows, "row")}.`, undefined, "Fit a sample.");
}

export function rereadable(data: Data): Data {
  const isRows = typeof data === "object" && data !== null && Symbol.iterator in data && !Array.isArray(data);
  return isRows && !isArrow(data) ? [...(data as Iterable<object>)] : data;
}

/** The user's data behind one interface. Columns are read when first asked for. */
export class Table {
  readonly names: string[];
  readonly rows: number;
  readonly warnings: Warning[];
  private readonly keys: Map<string, string[]>;
  readonly guessed: Guesses;
  readonly reading: Reading;
  private readonly data: Data;
  private readonly read = new Map<string, Column>();

  constructor(given: Data, options: ReadingOptions = {}) {
    if (typeof given !== "object" || given === null || ArrayBuffer.isView(given) || Symbol.asyncIterator in given) {
      fail("data", "The data must be an array of row objects, or an object of columns.");
    }
    if (REMOTE in given) {
      const message = "This needs rows, and a SQL table gives only sums, which serve only to fit a model.";
      fail("needs-rows", message, undefined, "Query the rows that you want, and give those.");
    }
    const data = (this.data = rereadable(given));
    const notes = (data as { [FILE_NOTES]?: FileNotes })[FILE_NOTES];
    this.warnings = notes?.warnings ?? [];
    this.guessed = notes?.guessed ?? {};
    this.reading = { ...notes?.reading, ...readingOf(options) };
    if (!Array.isArray(this.reading.missing ?? []))
      fail("value", 'The option missing must be an array, such as ["-999"].');
    const keys = Array.isArray(data)
      ? keysOfRows(data)
      : isArrow(data)
        ? data.schema.fields.map(({ name }) => name)
        : Object.keys(data);
    if (keys.length > LIMITS.columnsInData) {
      fail(
        "limit",
        `The data may have ${count(LIMITS.columnsInData, "column")}.`,
        undefined,
        "Keep those that the model uses.",
      );
    }
    this.keys = new Map();
    for (const key of keys) this.keys.set(tidyName(key), [...(this.keys.get(tidyName(key)) ?? []), key]);
    this.names = [...new Set([...this.keys.keys(), ...(notes?.names ?? [])])];
    this.rows = Array.isArray(data)
      ? data.length
      : isArrow(data)
        ? data.numRows
        : keys.length > 0
          ? this.commonLength(keys)
          : (notes?.rows ?? 0);
    checkRowCount(this.rows);
  }

  private commonLength(keys: string[]): number {
    const lengths = keys.map((key) => {
      const column = (this.data as Record<string, unknown>)[key];
      if (isColumn(column)) return column.length;
      return fail(
        "data",
        `Column ${quote(key)} is not an array.`,
        undefined,
        "A single row also goes in an array: [{ x: 1 }].",
      );
    });
    const odd = lengths.findIndex((length) => length !== lengths[0]);
    if (odd < 0) return lengths[0];
    fail(
      "data",
      `Column ${quote(keys[odd])} has ${count(lengths[odd], "value")}, but ${quote(keys[0])} has ${lengths[0]}.`,
    );
  }

  /** A column's name as the data spell it. */
  spelling(name: string): string | undefined {
    const [found] = this.keys.has(name) ? [name] : namesFor(name, this.names);
    return this.keys.has(found) ? found : undefined;
  }

  has(name: string): boolean {
    return this.spelling(name) !== undefined;
  }

  cells(name: string): ArrayLike<unknown> {
    const [key, twin] = this.keys.get(this.spelling(name) ?? name) ?? [];
    if (twin !== undefined) fail("data", `The data have two columns named ${quote(name)}.`, undefined, "Rename one.");
    if (key === undefined) return [];
    if (isArrow(this.data)) return arrowColumn(this.data, key);
    if (!Array.isArray(this.data)) return (this.data as Record<string, ArrayLike<unknown>>)[key];
    return this.data.map((row: Record<string, unknown>) => (Object.hasOwn(row, key) ? row[key] : undefined));
  }

  column(name: string, kind?: ColumnKind, fitted?: Reading["fitted"]): Column {
    const key = `${kind ?? ""}:${name}`;
    const column = this.read.get(key) ?? readColumn(name, this.cells(name), kind, { ...this.reading, fitted });
    refuseOtherUnit(name, column.values, column.unit, fitted);
    return this.read.set(key, column).get(key)!;
  }
}
