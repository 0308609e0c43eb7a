import { fail } from "../ir/diagnostics.ts";
import { type DelimitedOptions, DelimitedReader } from "./delimited.ts";
import type { Columns } from "./grid.ts";
import { parseJson } from "./json.ts";
import type { SpreadsheetOptions } from "./spreadsheet.ts";

export interface FormatOptions extends DelimitedOptions, SpreadsheetOptions {}

/** JSON is parsed whole, so it must fit in memory several times over. */
const LONGEST_JSON = 200_000_000;

export function isSpreadsheet(fileName: string): boolean {
  return /\.xls[xm]?$/i.test(fileName);
}

export async function readSpreadsheet(bytes: ArrayBuffer, options: FormatOptions): Promise<Columns> {
  return (await import("./spreadsheet.ts")).parseSpreadsheet(bytes, options);
}

/** Reads JSON if the name or the first characters say so, and otherwise delimited text. */
export async function readChunks(
  chunks: AsyncIterable<string> | Iterable<string>,
  fileName: string,
  options: FormatOptions,
): Promise<Columns> {
  const isLines = /\.(?:jsonl|ndjson)$/i.test(fileName) || undefined;
  let json: string | undefined;
  let delimited: DelimitedReader | undefined;
  for await (const chunk of chunks) {
    if (json === undefined && !delimited) {
      if (isLines || /\.json$/i.test(fileName) || /^\s*(?:\[\s*)?\{/.test(chunk)) json = "";
      else delimited = new DelimitedReader(options);
    }
    if (delimited) delimited.write(chunk);
    else if ((json += chunk).length > LONGEST_JSON)
      fail("limit", "A JSON file may be 200 MB long.", undefined, "Save it as CSV.");
  }
  return json?.trim()
    ? parseJson(json, options, json.trimStart().startsWith("[") ? false : isLines)
    : (delimited ?? new DelimitedReader(options)).finish();
}
