import { asyncBufferFromFile, parquetMetadataAsync, parquetRead, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { clockReading } from "../data/arrow.ts";
import type { Columns, GridOptions } from "../data/files/grid.ts";
import { readingOf } from "../data/reading.ts";
import { FILE_NOTES, type FileNotes, namesFor, tidyName } from "../data/table.ts";
import { count, fail } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";

const isNumeric = ({ type, converted_type: converted, logical_type: logical }: SchemaElement) =>
  type === "DOUBLE" || (type === "INT32" && !converted && !logical);

/** Turns one of a column's values into a cell. */
function cellReader({
  type,
  converted_type: converted,
  logical_type: logical,
}: SchemaElement): (value: unknown) => unknown {
  const isClock = converted === "DATE" || (logical?.type === "TIMESTAMP" && !logical.isAdjustedToUTC);
  if (isClock) return (value) => value && clockReading(value as Date);
  // A single's shortest decimal is what was typed, and what its label would be.
  if (type === "FLOAT") return (value) => value && Number((value as number).toPrecision(7));
  // An identifier too long for a double stays whole, as text.
  return (value) => (typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value);
}

/** It reads only the wanted columns' bytes. */
export async function readParquet(path: string, options: GridOptions): Promise<Columns> {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  const [rows, elements] = [Number(metadata.num_rows), parquetSchema(metadata).children.map(({ element }) => element)];
  if (rows > LIMITS.rows) {
    const message = `This Parquet file has ${count(rows, "row")}, and memory may hold ${count(LIMITS.rows, "row")}.`;
    fail(
      "parquet-rows",
      message,
      undefined,
      "To fit a model to it, use halfline fit, or parquetTable from halfline/sql.",
    );
  }
  const names = elements.map(({ name }) => tidyName(name));
  const wanted = options.columns?.flatMap((name) => namesFor(name, names)) ?? names;
  const columns: [string, Columns[string]][] = [];
  for (const element of elements.filter((_, i) => wanted.includes(names[i]))) {
    const cells = isNumeric(element) ? new Float64Array(rows) : Array.from<unknown>({ length: rows });
    const cellOf = isNumeric(element) ? (value: unknown) => value ?? NaN : cellReader(element);
    await parquetRead({
      file,
      metadata,
      compressors,
      columns: [element.name],
      onChunk({ columnData, rowStart }) {
        for (let i = 0; i < columnData.length; i++) cells[rowStart + i] = cellOf(columnData[i]);
      },
    });
    columns.push([element.name, cells]);
  }
  const notes: FileNotes = { reading: readingOf(options), names, rows, warnings: [], guessed: {} };
  return { ...Object.fromEntries(columns), [FILE_NOTES]: notes };
}
