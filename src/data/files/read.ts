// The one way in for a file, from the command, the library and the playground alike.
import type { Guesses } from "../../ir/design.ts";
import { fail } from "../../ir/diagnostics.ts";
import { FILE_NOTES } from "../table.ts";
import { type Chunks, decoded, gunzipped, isGzip, joined, peek } from "./bytes.ts";
import { type DelimitedOptions, DelimitedReader } from "./delimited.ts";
import type { Columns, FileColumns } from "./grid.ts";
import { parseJson } from "./json.ts";
import type { SpreadsheetOptions } from "./spreadsheet.ts";

export interface FormatOptions extends DelimitedOptions, SpreadsheetOptions {
  /** Any name that iconv-lite knows, such as "windows-1252" or "cp949". Left out, it is detected. */
  encoding?: string;
}

/** JSON is parsed whole and a workbook is unpacked whole, so each must fit in memory several times over. */
const LONGEST_JSON = 200_000_000;
const LARGEST_WORKBOOK = 50_000_000;
const SIGNATURE_BYTES = 96;

const inR = (reader: string) => `In R, write.csv(${reader}(file), "data.csv") converts it.`;
/** Formats that are not read, by their first bytes in hexadecimal. */
const OTHERS: [RegExp, string, string][] = [
  [/^3c73746174615f6474613e|^(?:6[9ce]|7[1-3])0[12]01/, "a Stata file", inR("haven::read_dta")],
  [/^24464c3[23]/, "an SPSS file", inR("haven::read_sav")],
  [/^0{24}c2ea8160/, "a SAS file", inR("haven::read_sas")],
  [/^5041523115/, "a stream of Parquet", "Give its path to the command or to readTable, or save it as CSV."],
  [/^4152524f5731/, "an Arrow or Feather file", inR("arrow::read_feather")],
  [/^580a000000|^5244583[23]0a/, "an R data file", "Load it in R, and save it with write.csv."],
  [/^d0cf11e0/, "an old Excel workbook, or one with a password", "Save it again as xlsx or CSV, without a password."],
  [/^53514c69746520/, "a SQLite database", "Export a table as CSV."],
  [/^255044462d/, "a PDF", "Export the table as CSV from the program that made it."],
  [/^425a683[1-9]314159|^fd377a585a|^28b52ffd|^377abcaf/, "compressed, and not with gzip", "Unpack it first."],
];

async function readWorkbook(chunks: Chunks<Uint8Array>, options: FormatOptions): Promise<FileColumns> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > LARGEST_WORKBOOK)
      fail("limit", "A workbook may be 50 MB.", undefined, "Save the sheet as CSV.");
    parts.push(chunk);
  }
  return (await import("./spreadsheet.ts")).parseSpreadsheet(joined(parts), options);
}

/** Reads JSON if the name or the first characters say so, and otherwise delimited text. */
async function readTextChunks(chunks: Chunks<string>, fileName: string, options: FormatOptions): Promise<FileColumns> {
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

/** Reads CSV and its kin, JSON, JSON Lines or xlsx, any of which may be gzipped. */
export async function readFile(
  bytes: Chunks<Uint8Array>,
  fileName: string,
  options: FormatOptions,
  isUnpacked = false,
): Promise<Columns> {
  const [opening, chunks] = await peek(bytes, SIGNATURE_BYTES);
  const signature = Array.from(opening.subarray(0, SIGNATURE_BYTES), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
  if (isGzip(opening) && !isUnpacked) return readFile(gunzipped(chunks), fileName.replace(/\.gz$/i, ""), options, true);
  const other = OTHERS.find(([pattern]) => pattern.test(signature));
  if (other) fail("format", `The file is ${other[1]}, which halfline does not read.`, undefined, other[2]);
  if (signature.startsWith("504b0304") || /\.xls[xm]$/i.test(fileName)) return readWorkbook(chunks, options);

  const guessed: Guesses = {};
  const columns = await readTextChunks(
    decoded(chunks, options.encoding, (encoding) => (guessed.encoding = encoding)),
    fileName,
    options,
  );
  Object.assign(columns[FILE_NOTES].guessed, guessed);
  return columns;
}
