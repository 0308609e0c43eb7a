import { fail, quote } from "../ir/diagnostics.ts";
import type { Columns, GridOptions } from "./grid.ts";
import { type Data, FILE_NOTES, type FileNotes, Table } from "./table.ts";

function parseOrExplain(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    fail("json", `${place} is not valid JSON: ${(error as Error).message.slice(0, 120)}.`);
  }
}

/** Whether the first two lines that hold anything are each a whole object. */
function looksLikeLines(text: string): boolean {
  const lines = text.trimStart().split(/\s*[\r\n]\s*/, 2);
  return lines.length === 2 && lines.every((line) => line.startsWith("{") && line.trimEnd().endsWith("}"));
}

/** Reads an array of rows, an object of columns, or JSON Lines. */
export function parseJson(text: string, options: GridOptions, isLines = looksLikeLines(text)): Columns {
  let data = isLines
    ? text.split(/\r\n?|\n/).flatMap((line, i) => (line.trim() ? [parseOrExplain(line, `Line ${i + 1}`)] : []))
    : parseOrExplain(text, "The file");
  if (typeof data === "object" && data !== null && !Array.isArray(data)) {
    const entries = Object.entries(data as Record<string, unknown>);
    const tables = entries.filter(([, value]) => Array.isArray(value) && value[0]?.constructor === Object);
    if (tables.length > 1)
      fail(
        "ambiguous",
        `Both ${quote(tables[0][0])} and ${quote(tables[1][0])} hold rows.`,
        undefined,
        "Save one of them alone.",
      );
    if (tables.length === 1) data = tables[0][1];
    else if (entries.length > 0 && entries.every(([, value]) => typeof value !== "object" || value === null))
      data = [data];
  }
  const table = new Table(data as Data);
  const notes: FileNotes = { reading: options, names: table.names, rows: table.rows, warnings: [] };
  const wanted = options.columns?.filter((name) => table.has(name)) ?? table.names;
  return { ...Object.fromEntries(wanted.map((name) => [name, table.cells(name) as unknown[]])), [FILE_NOTES]: notes };
}
