import { buildFrame, readerOfNewRows, tableOfNewRows, useOf } from "../../compile/design/frame.ts";
import { asCounts } from "../../compile/design/response.ts";
import { Scope } from "../../compile/evaluate.ts";
import type { ReadingOptions } from "../../data/reading.ts";
import type { Data } from "../../data/table.ts";
import { namesIn } from "../../ir/model.ts";
import type { Fitted } from "../fitted.ts";
import { leaveOut, neededOnlyBy, randomIn } from "../scenario.ts";
import { repeated, typicalOf, typicalValue } from "../typical.ts";

/** Rows to predict, as a frame. `sizeOf` gives a row's trials or weight, or nothing if its trials are not a count. */
export function newRowsOf(all: Fitted, data: Data, options: ReadingOptions & { without?: readonly string[] }) {
  const { design } = all.record;
  const table = tableOfNewRows(design, data, options);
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
