import type { Sheet } from "hucre";
import { readXlsx } from "hucre/xlsx";
import { fail, listOf, quote, suggest } from "../../ir/diagnostics.ts";
import { DAY } from "../dates.ts";
import { type FileColumns, Grid, type GridOptions } from "./grid.ts";
import { findHeader, OPENING_ROWS } from "./header.ts";

export interface SpreadsheetOptions extends GridOptions {
  /** Left out, it is the one sheet that holds the columns. */
  sheet?: string;
}

function refuseWorkbook(): never {
  const advice = "Unpack it if it is a zip archive, or save it again as xlsx or CSV, without a password.";
  fail("spreadsheet", "The file is not an xlsx workbook that can be read.", undefined, advice);
}

/** The first rows of each sheet that has cells. A chart's tab has none, and the library refuses to read it. */
async function openingsOf(bytes: Uint8Array): Promise<Sheet[]> {
  const options = { maxRows: OPENING_ROWS, readStyles: true };
  const names: string[] = [];
  await readXlsx(bytes, { sheets: ({ name }) => names.push(name) < 0 }).catch(refuseWorkbook);
  const each = await Promise.allSettled(names.map((name) => readXlsx(bytes, { ...options, sheets: [name] })));
  const sheets = each.flatMap((result) => (result.status === "fulfilled" ? result.value.sheets : []));
  return sheets.length > 0 ? sheets : refuseWorkbook();
}

function chooseSheet(sheets: Sheet[], { sheet, columns }: SpreadsheetOptions): Sheet {
  const scored = sheets
    .filter(({ name }) => (sheet ?? name) === name)
    .map((own) => ({ own, score: Math.floor((findHeader(own.rows, columns).score + 1.5) / 4) }))
    .sort((a, b) => b.score - a.score);
  const [best] = scored;
  const names = sheets.map(({ name }) => name);
  if (!best)
    fail(
      "spreadsheet",
      `The workbook has no sheet ${quote(sheet ?? "")}.`,
      undefined,
      suggest(sheet ?? "", names, "sheets"),
    );
  const rivals = scored.filter(({ score }) => score === best.score && score >= 0).map(({ own }) => quote(own.name));
  if (rivals.length > 1)
    fail(
      "ambiguous",
      `The data could be on sheet ${listOf(rivals, "or")}.`,
      undefined,
      "Choose with the sheet option.",
    );
  return best.own;
}

/** The columns whose cells are formatted as times or durations, with no day or year. */
function timeColumns({ cells = new Map() }: Sheet): Set<number> {
  const isTime = (format = "") => /[hs]/i.test(format) && !/[dy]/i.test(format.replace(/\[\$.*?\]|".*?"/g, ""));
  const timed = [...cells].filter(([, { type, style }]) => type === "date" && isTime(style?.numFmt));
  return new Set(timed.map(([place]) => Number(place.split(",")[1])));
}

/** A time as the text that a CSV of the sheet would hold. The library gives it as a date near the workbook's day 0. */
function asTime(date: Date, from1904: boolean): string {
  const since = date.getTime() - (from1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 31));
  // Excel counts a 29 February 1900, which never was.
  const span = since + (!from1904 && since >= 60 * DAY ? DAY : 0);
  return `${Math.floor((24 * span) / DAY)}${new Date(span).toISOString().slice(13, 23)}`;
}

export async function parseSpreadsheet(bytes: Uint8Array, options: SpreadsheetOptions): Promise<FileColumns> {
  const opening = chooseSheet(await openingsOf(bytes), options);
  const { sheets, dateSystem } = await readXlsx(bytes, { sheets: [opening.name] }).catch(refuseWorkbook);
  const [{ rows, merges = [] }] = sheets;
  // A cell that is merged down several rows holds for each of them.
  for (const { startRow, endRow, startCol } of merges)
    for (const row of rows.slice(startRow + 1, endRow + 1)) row[startCol] = rows[startRow][startCol];
  for (const column of timeColumns(opening)) {
    for (const row of rows)
      if (row[column] instanceof Date && row[column].getUTCFullYear() < 1920)
        row[column] = asTime(row[column], dateSystem === "1904");
  }
  const grid = new Grid(rows.slice(0, OPENING_ROWS), undefined, options);
  for (const row of rows) grid.add(row);
  return grid.finish();
}
