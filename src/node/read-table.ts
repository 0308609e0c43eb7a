import { stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { peek } from "../data/files/bytes.ts";
import type { Columns } from "../data/files/grid.ts";
import { type FormatOptions, readFile } from "../data/files/read.ts";
import { isPath, type Source, withBytes } from "./sources.ts";

/** Its mark, and the first byte of a page's header. */
const PARQUET = Buffer.from("PAR1\x15");

/** The options of `readTable`. */
export interface ReadOptions extends FormatOptions {
  /** Called with the share of a file that has been read. */
  onProgress?: (fraction: number) => void;
}

/** Reads CSV, TSV, JSON, JSON Lines, xlsx or Parquet into an object of columns, ready for `fit` or `predict`. */
export function readTable(source: Source, options: ReadOptions = {}): Promise<Columns> {
  async function* reported(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    const { size } = isPath(source) ? await stat(source) : { size: 0 };
    let read = 0;
    for await (const chunk of bytes) {
      if (size > 0) options.onProgress?.(Math.min(1, (read += chunk.length) / size));
      yield chunk;
    }
  }
  return withBytes(source, async (bytes) => {
    const [opening, chunks] = await peek(reported(bytes), PARQUET.length);
    if (!isPath(source) || !PARQUET.equals(opening.subarray(0, PARQUET.length)))
      return readFile(chunks, isPath(source) ? String(source) : "", options);
    return (await import("./parquet.ts")).readParquet(source instanceof URL ? fileURLToPath(source) : source, options);
  });
}
