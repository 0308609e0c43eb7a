import readWorkbook from "read-excel-file/universal";
import { fail, listOf, quote, suggest } from "../ir/diagnostics.ts";
import { type Columns, findHeader, Grid, type GridOptions, OPENING_ROWS } from "./grid.ts";

export interface SpreadsheetOptions extends GridOptions {
  /** Left out, it is the one sheet that holds the columns. */
  sheet?: string;
}

export async function parseSpreadsheet(bytes: ArrayBuffer, options: SpreadsheetOptions): Promise<Columns> {
  const sheets = await readWorkbook(bytes).catch(() =>
    fail(
      "spreadsheet",
      "The file is not an xlsx workbook that can be read.",
      undefined,
      "Save it again as xlsx or CSV, without a password.",
    ),
  );
  const names = sheets.map(({ sheet }) => sheet);
  const scored = sheets
    .filter(({ sheet }) => (options.sheet ?? sheet) === sheet)
    .map(({ sheet, data }) => ({
      sheet,
      data,
      score: Math.floor((findHeader(data.slice(0, OPENING_ROWS), options.columns).score + 1.5) / 4),
    }))
    .sort((a, b) => b.score - a.score);
  const [best] = scored;
  if (!best)
    fail(
      "spreadsheet",
      `The workbook has no sheet ${quote(options.sheet ?? "")}.`,
      undefined,
      suggest(options.sheet ?? "", names, "sheets"),
    );
  const rivals = scored.filter(({ score }) => score === best.score && score >= 0).map(({ sheet }) => quote(sheet));
  if (rivals.length > 1)
    fail("ambiguous", `The data could be on sheet ${listOf(rivals, "or")}.`, undefined, "Choose with --sheet.");
  const grid = new Grid(best.data.slice(0, OPENING_ROWS), undefined, options);
  for (const row of best.data) grid.add(row);
  return grid.finish();
}
