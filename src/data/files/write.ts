import { printable } from "../../ir/diagnostics.ts";

const ROWS_AT_ONCE = 2000;

function cell(value: unknown): string {
  if (typeof value === "number") return Number.isNaN(value) ? "" : String(value);
  if (value === null || value === undefined) return "";
  const text =
    value instanceof Date
      ? value.toISOString().replace("T00:00:00.000Z", "")
      : printable(String(value as string | boolean));
  // A spreadsheet would run text that starts like a formula, and the apostrophe tells it not to.
  const inert = /^\s*[-+=@]/.test(text) && !/^\s*[-+][\d.,]+$/.test(text) ? `'${text}` : text;
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** Numbers keep their full precision. */
export function* csv(columns: readonly (readonly [string, ArrayLike<unknown>])[]): Generator<string> {
  yield `${columns.map(([name]) => cell(name)).join()}\n`;
  const rows = columns[0][1].length;
  for (let from = 0; from < rows; from += ROWS_AT_ONCE) {
    let text = "";
    for (let row = from; row < Math.min(rows, from + ROWS_AT_ONCE); row++) {
      for (let i = 0; i < columns.length; i++) text += cell(columns[i][1][row]) + (i + 1 < columns.length ? "," : "\n");
    }
    yield text;
  }
}

/** Results beside the columns that they came from, which give way where a name is taken. */
export function csvBeside(results: object, inputs: Record<string, ArrayLike<unknown>>): Generator<string> {
  const renamed = Object.entries(inputs).map(
    ([name, cells]) => [Object.hasOwn(results, name) ? `input_${name}` : name, cells] as const,
  );
  return csv([...(Object.entries(results) as [string, ArrayLike<unknown>][]), ...renamed]);
}
