import { buildFrame, readerOfNewRows, tableOfNewRows, useOf } from "../../compile/design/frame.ts";
import { asCounts } from "../../compile/design/response.ts";
import { Scope } from "../../compile/evaluate.ts";
import type { ReadingOptions } from "../../data/reading.ts";
import { isRow } from "../../data/sources.ts";
import type { Data, Table } from "../../data/table.ts";
import { HalflineError, type Warning } from "../../ir/diagnostics.ts";
import { namesIn } from "../../ir/model.ts";
import type { Fitted } from "../fitted.ts";
import { leaveOut, neededOnlyBy, randomIn } from "../scenario.ts";
import { repeated, typicalOf, typicalValue } from "../typical.ts";

export interface NewRowsOptions extends ReadingOptions {
  /** Columns whose random terms are left out. A new observation is then one of a new group. */
  without?: readonly string[];
  /** Whether a cell that cannot be read, or a level that was not fitted, is an error. Otherwise its row has NaN. */
  strict?: boolean;
}

/** Each different bad value takes a pass over the rows. Past the first figure of them, they may take the second of rows. */
const FEW_BAD_VALUES = 20;
const MOST_REREAD = 2e7;

/** Reads what it can. `skipped` says what it could not, unless that is every row, which is more likely one mistake. */
export function newRowsOf(all: Fitted, given: Data, options: NewRowsOptions) {
  const mayMend = !options.strict && Array.isArray(given) && given.some(isRow);
  const data = mayMend ? given.map((row: unknown) => (isRow(row) ? row : {})) : given;
  const table = tableOfNewRows(all.record.design, data, options);
  const skipped = [] as Warning[];
  const lost = new Set<number>();
  for (let first: unknown; ;) {
    try {
      return { ...framed(all, table, options), skipped };
    } catch (error) {
      const [fault] = error instanceof HalflineError && !options.strict ? error.diagnostics : [];
      if (fault?.row === undefined || fault.column === undefined) throw error;
      const rows = table.blank(fault.column, fault.row);
      for (const row of rows) lost.add(row);
      first ??= error;
      if (lost.size === table.rows || skipped.length > Math.max(FEW_BAD_VALUES, MOST_REREAD / table.rows)) throw first;
      skipped.push({ ...fault, rows });
    }
  }
}

/** Rows to predict, as a frame. `sizeOf` gives a row's trials or weight, or nothing if its trials are not a count. */
function framed(all: Fitted, table: Table, options: NewRowsOptions) {
  const { design } = all.record;
  const leftOut = randomIn(design, options.without);
  const absent = neededOnlyBy(design, leftOut).filter((name) => !table.has(name));
  const fromTable = readerOfNewRows(design, table, absent);
  const read: typeof fromTable = (name, asLabels) =>
    absent.includes(name) ? repeated(typicalOf(useOf(design, name, asLabels)), table.rows) : fromTable(name, asLabels);
  const scope = new Scope(table.rows, read);
  const frame = leaveOut(design, buildFrame(design, scope), leftOut);
  const fitted = all.using((curve) => !leftOut[curve]);
  const size = design.trials ?? design.weights;
  const hasSizes = size !== undefined && namesIn(size).every(({ name }) => table.has(name));
  const given = hasSizes ? scope.numbers(size).values : undefined;
  const sizes = given && design.trials ? asCounts(given) : given;
  const usualSize = design.weights ? typicalValue(design, design.weights) : 1;
  const sizeOf = (row: number) => {
    const own = sizes ? sizes[row] : usualSize;
    return design.trials && !(own >= 0 && Number.isInteger(own)) ? undefined : own >= 0 ? own : NaN;
  };
  return { table, read, frame, fitted, hasSizes, usualSize, sizeOf };
}
