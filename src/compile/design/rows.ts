import { clockFor, onClock } from "../../data/clock.ts";
import { codeWarnings, monthWarnings, serialWarnings } from "../../data/codes.ts";
import { type Column, mapValues } from "../../data/column.ts";
import { compactDates, compactDays, mayBeCompact } from "../../data/date-column.ts";
import { loosely } from "../../data/labels.ts";
import type { Table } from "../../data/table.ts";
import type { Clock, ColumnUse, RowCount } from "../../ir/design.ts";
import { count, fail, failAt, type Faults, listOf, quote, suggest, type Warning } from "../../ir/diagnostics.ts";
import type { Name } from "../../ir/model.ts";
import { printName } from "../../ir/print.ts";
import { extent, sampleOf, sortedDistinct, sum } from "../../math/statistics.ts";
import { type Need, Scope } from "../evaluate.ts";

const ROWS_NAMED = 10;

export function requireColumn({ name, span }: Pick<Name, "name" | "span">, table: Table, remedy?: string): void {
  if (table.has(name)) return;
  const advice =
    name === "."
      ? "Name each term: there is no shorthand for all the columns."
      : suggest(name, table.names.map(printName), "columns");
  const { encoding = "UTF-8" } = table.guessed;
  const ofEncoding =
    !encoding.startsWith("UTF") &&
    /\P{ASCII}/u.test(name) &&
    `The file was read as ${encoding}. If that is wrong, name its encoding, as in { encoding: "shift_jis" }.`;
  failAt(
    { column: name },
    "missing-column",
    `The data have no column ${quote(name)}.`,
    span,
    [advice, remedy, ofEncoding].filter(Boolean).join(" ") || undefined,
  );
}

/** The rows that a fit can use, with the columns that it reads. */
export interface Selection {
  scope: Scope;
  rows: RowCount;
  columns: ColumnUse[];
  /** 1 for each row of the data that was dropped, if any was. */
  dropped?: Uint8Array;
  rowNumber(row: number): number;
  warnings: Warning[];
}

function typicalOf({ values, levels }: Column, total: number): number | string {
  if (!levels) return total / values.length;
  const counts = new Float64Array(levels.length);
  for (let row = 0; row < values.length; row++) counts[values[row]]++;
  const ahead = (a: number, b: number) => counts[a] > counts[b] || (counts[a] === counts[b] && levels[a] < levels[b]);
  return levels[counts.reduce((best, _, code) => (ahead(code, best) ? code : best), 0)];
}

/** One number in 27 that has the digits is a date by chance. Where this many distinct ones are, and this share, the rest are faults. */
const FEWEST_DATES = 5;
const LEAST_DATES_SHARE = 0.8;
/** A column is passed over if none of this many of its numbers has the digits. */
const GLANCE = 100;

function refuseBadDate(name: string, values: Float64Array): void {
  if (!sampleOf(values, GLANCE).some(mayBeCompact)) return;
  const distinct = sortedDistinct(values.filter(Number.isFinite));
  const days = compactDays(distinct);
  const bad = distinct.filter((_, i) => Number.isNaN(days[i]));
  if (distinct.length - bad.length < Math.max(FEWEST_DATES, LEAST_DATES_SHARE * distinct.length)) return;
  const row = values.indexOf(bad[0]) + 1;
  const message = `Column ${quote(name)} seems to hold dates such as 20240128, but row ${row} holds ${bad[0]}.`;
  const advice = `Correct the cell, or say { missing: ["${bad[0]}"] } to drop such rows. If they are numbers, write (${printName(name)} + 0).`;
  failAt({ row, column: name }, "bad-cell", message, undefined, advice);
}

/** Numbers that are all dates such as 20240128 are dates, unless the model computes with their digits. */
function asDatesIfCompact(name: string, column: Column): Column {
  if (column.kind !== "number" || !column.values.some(Boolean)) return column;
  const days = compactDates(column.values);
  if (!days) refuseBadDate(name, column.values);
  return days ? { kind: "date", values: days, reading: "dates, written as 20240128" } : column;
}

function describeClock({ timezone }: Clock, { local }: Column): string {
  return timezone ? `, on the clock of ${timezone}` : local ? ", each on the clock of its own offset" : "";
}

/** Reads the columns, and drops rows that lack any of them. `excluded` marks more rows to drop. */
export function selectRows(
  needs: readonly Need[],
  table: Table,
  faults: Faults,
  { excluded, timezone }: { excluded?: Uint8Array; timezone?: string },
): Selection {
  if (table.rows === 0) fail("no-rows", "The data have no rows.");
  const columns = new Map<string, Column & { name: string; total: number; clock?: Clock }>();
  faults.each(needs, ({ column: { name, span }, asLabels }) => {
    requireColumn({ name, span }, table);
    const key = `${asLabels}:${name}`;
    if (columns.has(key)) return;
    const read = table.column(name, asLabels ? "text" : undefined);
    const withNumber = needs.some((need) => need.column.name === name && need.withNumber);
    const column = withNumber ? read : asDatesIfCompact(name, read);
    const clock = column.kind === "date" ? clockFor(column, timezone) : undefined;
    const keepsCase = column.levels && new Set(column.levels.map(loosely)).size < column.levels.length;
    const timed = onClock(column, clock);
    columns.set(key, { ...timed, name, clock, keepsCase, total: sum(timed.values) });
  });
  faults.throwIfAny();

  let dropped: Uint8Array | undefined;
  const reasons: RowCount["reasons"] = [];
  const drop = (reason: string, applies: (row: number) => boolean) => {
    const entry = { reason, count: 0, rows: [] as number[] };
    dropped ??= new Uint8Array(table.rows);
    for (let row = 0; row < table.rows; row++) {
      if (dropped[row] || !applies(row)) continue;
      dropped[row] = 1;
      if (entry.count++ < ROWS_NAMED) entry.rows.push(row + 1);
    }
    if (entry.count > 0) reasons.push(entry);
  };
  for (const { name, values, total } of columns.values()) {
    if (Number.isFinite(total)) continue;
    const infinite = values.findIndex((value) => Math.abs(value) === Infinity);
    if (infinite >= 0)
      failAt(
        { row: infinite + 1, column: name },
        "not-finite",
        `Row ${infinite + 1} of column ${quote(name)} is infinite.`,
      );
    drop(`${name} is missing`, (row) => Number.isNaN(values[row]));
  }
  if (excluded) drop("another model cannot use the row", (row) => excluded[row] === 1);

  const lost = sum(reasons.map((entry) => entry.count));
  if (lost === table.rows) {
    fail(
      "no-rows",
      `No row is complete: ${listOf(reasons.map((entry) => `${entry.reason} in ${count(entry.count, "row")}`))}.`,
    );
  }
  const kept = new Int32Array(lost > 0 ? table.rows - lost : 0);
  if (lost > 0) {
    for (let row = 0, at = 0; row < table.rows; row++) if (!dropped![row]) kept[at++] = row;
    for (const column of columns.values()) {
      Object.assign(
        column,
        mapValues(column, (all) => new Float64Array(kept.length).map((_, at) => all[kept[at]])),
      );
      column.total = sum(column.values);
    }
  }
  const rowNumber = (row: number) => (lost > 0 ? kept[row] : row) + 1;
  const uses = [...columns.values()].map((column): ColumnUse => {
    const { name, kind, reading, total, clock, keepsCase, decimal, dates, unit } = column;
    return {
      name,
      kind,
      reading: clock ? reading + describeClock(clock, column) : reading,
      decimal,
      dates,
      unit,
      clock,
      keepsCase,
      typical: typicalOf(column, total),
      range: column.levels ? undefined : extent(column.values),
    };
  });
  const read = (name: string, asLabels: boolean) =>
    columns.get(`${asLabels}:${name}`) ?? columns.get(`${!asLabels}:${name}`)!;
  return {
    scope: new Scope(table.rows - lost, read, rowNumber),
    rows: { used: table.rows - lost, dropped: lost, reasons },
    columns: uses.filter((use, i) => uses.findIndex(({ name, kind }) => name === use.name && kind === use.kind) === i),
    dropped,
    rowNumber,
    warnings: uses.flatMap(({ name, kind, range }) =>
      kind === "number"
        ? [
            ...codeWarnings(name, read(name, false).values, range!),
            ...serialWarnings(name, range!),
            ...monthWarnings(name, read(name, false).values),
          ]
        : [],
    ),
  };
}
