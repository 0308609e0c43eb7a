import { isMissingValue } from "../cells.ts";
import { isAmount } from "../numbers.ts";
import { tidyName } from "../table.ts";

export type Row = readonly unknown[];

/** The header and the style of numbers are judged from this many rows. */
export const OPENING_ROWS = 200;

export const isBlank = (cell: unknown) =>
  cell === null || cell === undefined || (typeof cell === "string" && cell.trim() === "");
export const widthOf = (row: Row) => row.findLastIndex((cell) => !isBlank(cell)) + 1;
const cellsIn = (row: Row) => row.filter((cell) => !isBlank(cell)).length;
export const namesIn = (row: Row) => row.map((cell) => (isBlank(cell) ? "" : tidyName(String(cell))));

/** The row that looks most like the header, with a score by which to compare ways of splitting a file. */
export function findHeader(rows: readonly Row[], wanted: readonly string[] = []): { index: number; score: number } {
  const names = new Set(wanted.map((name) => tidyName(name).toLowerCase()));
  const filled = rows.filter((row) => widthOf(row) > 0);
  const fullest = Math.max(...filled.map(cellsIn));
  const scores = rows.map((row) => {
    const width = widthOf(row);
    if (width === 0) return -Infinity;
    const matches = new Set(namesIn(row).filter((name) => names.has(name.toLowerCase()))).size;
    const fitting =
      filled.filter((other) => other.length >= width && (widthOf(other) <= width || other.length === row.length))
        .length / filled.length;
    const numeric = namesIn(row).filter((name) => /^[-+.]?\d/.test(name)).length / width;
    return (
      4 * matches -
      1.5 * numeric +
      (fitting > 0.8 ? 1 : fitting) * (width > 1 && 2 * cellsIn(row) >= width ? 2 : 1) +
      (cellsIn(row) === fullest ? 0.1 : 0)
    );
  });
  const score = Math.max(...scores);
  return { index: score === -Infinity ? -1 : scores.indexOf(score), score };
}

/** Whether the first row under the header names units: where all the others hold numbers, it has text and no number. */
export function startsWithUnits([first = [], ...others]: readonly Row[], missing: readonly unknown[] = []): boolean {
  const isNumber = (cell: unknown) => typeof cell === "number" || (typeof cell === "string" && isAmount(cell.trim()));
  const isText = (cell: unknown) =>
    typeof cell === "string" && !isBlank(cell) && !isNumber(cell) && !isMissingValue(cell.trim());
  // A row of data has a label shaped like the next one's, or a code such as <5.
  const shapeOf = (cell: unknown) =>
    String(cell)
      .replace(/\p{Lu}/gu, "A")
      .replace(/\p{Ll}+/gu, "a")
      .replace(/\d+/g, "9");
  const isDatum = (cell: unknown, i: number) =>
    isNumber(cell) ||
    missing.includes(cell) ||
    (isText(cell) && (/^[<>]/.test(String(cell)) || shapeOf(cell) === shapeOf(others[0]?.[i])));
  if (!first.some(isText) || first.some(isDatum)) return false;
  const numeric = first.filter(
    (_, i) => others.some((row) => isNumber(row[i])) && !others.slice(0, 20).some((row) => isText(row[i])),
  );
  return numeric.length > 1 && numeric.some(isText);
}

/** Whether every row starts with a name of its own that the header has no cell for, as R and pandas write them. */
export function hasRowNames(header: Row, rows: readonly Row[]): boolean {
  const filled = rows.filter((row) => widthOf(row) > 0);
  return (
    filled.every((row) => row.length === header.length + 1) &&
    filled.some((row) => widthOf(row) === row.length) &&
    new Set(filled.map(([name]) => name)).size === filled.length
  );
}
