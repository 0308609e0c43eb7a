import type { ColumnKind, Guesses } from "../ir/design.ts";
import { count, fail, quote, type Warning } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";
import { type Column, readColumn } from "./column.ts";
import { refuseOtherUnit } from "./number-column.ts";
import { type Reading, readingOf, type ReadingOptions } from "./reading.ts";
import { type CellSource, sourceOf } from "./sources.ts";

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

export function checkRowCount(rows: number): void {
  if (rows > LIMITS.rows) fail("limit", `The data may have ${count(LIMITS.rows, "row")}.`, undefined, "Fit a sample.");
}

/** The user's data behind one interface. Columns are read when first asked for. */
export class Table {
  readonly names: string[];
  readonly rows: number;
  readonly warnings: Warning[];
  private readonly keys: Map<string, string[]>;
  readonly guessed: Guesses;
  readonly reading: Reading;
  private readonly source: CellSource;
  private readonly gathered = new Map<string, ArrayLike<unknown>>();
  private readonly read = new Map<string, Column>();

  constructor(given: Data, options: ReadingOptions = {}) {
    if (REMOTE in Object(given)) {
      const message = "This needs rows, and a SQL table gives only sums, which serve only to fit a model.";
      fail("needs-rows", message, undefined, "Query the rows that you want, and give those.");
    }
    const { keys, rows } = (this.source = sourceOf(given));
    const notes = (given as { [FILE_NOTES]?: FileNotes })[FILE_NOTES];
    this.warnings = notes?.warnings ?? [];
    this.guessed = notes?.guessed ?? {};
    this.reading = { ...notes?.reading, ...readingOf(options) };
    if (!Array.isArray(this.reading.missing ?? []))
      fail("value", 'The option missing must be an array, such as ["-999"].');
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
    this.rows = rows ?? notes?.rows ?? 0;
    checkRowCount(this.rows);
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
    return this.gathered.getOrInsertComputed(key, () => this.source.cellsOf(key));
  }

  /** From here on, a row's cell and every one like it in its column are missing. It gives their rows, counted from 1. */
  blank(name: string, row: number): number[] {
    const cells = Array.from(this.cells(name));
    const rows = [] as number[];
    const bad = cells[row - 1];
    this.gathered.set(
      this.keys.get(this.spelling(name)!)![0],
      cells.map((cell, at) => (Object.is(cell, bad) ? (rows.push(at + 1), null) : cell)),
    );
    this.read.clear();
    return rows;
  }

  /** Some of the columns, with all else that is known of the data, as values that can cross between threads. */
  portable(names: readonly string[]): { columns: Record<string, ArrayLike<unknown>>; notes: FileNotes } {
    const { reading, rows, warnings, guessed } = this;
    const columns = Object.fromEntries(
      names.flatMap((name) => (this.has(name) ? [[this.spelling(name)!, this.cells(name)]] : [])),
    );
    return { columns, notes: { reading, rows, warnings, guessed, names: this.names } };
  }

  column(name: string, kind?: ColumnKind, fitted?: Reading["fitted"]): Column {
    const key = `${kind ?? ""}:${name}`;
    const column = this.read.get(key) ?? readColumn(name, this.cells(name), kind, { ...this.reading, fitted });
    refuseOtherUnit(name, column.values, column.unit, fitted);
    return this.read.getOrInsert(key, column);
  }
}
