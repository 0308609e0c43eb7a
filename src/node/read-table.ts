import { stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type FormatOptions, isSpreadsheet, readChunks, readSpreadsheet } from "../data/formats.ts";
import type { Columns } from "../data/grid.ts";
import { fail } from "../ir/diagnostics.ts";
import { bytesOf, refuseFile, type Source, textChunks, type TextOptions } from "./text.ts";

export interface ReadOptions extends FormatOptions, TextOptions {
  /** Called with the share of a file that has been read. */
  onProgress?: (fraction: number) => void;
}

/** A workbook is unpacked whole, to many times its size. */
const LARGEST_WORKBOOK = 50_000_000;

/** Reads CSV, TSV, JSON, JSON Lines or xlsx into an object of columns, ready for `fit` or `predict`. */
export async function readTable(source: Source, options: ReadOptions = {}): Promise<Columns> {
  const path = typeof source === "string" || source instanceof URL ? source : undefined;
  const { size } =
    path === undefined ? { size: 0 } : await stat(path).catch((error) => refuseFile("read", source, error));
  const name = String(path ?? "");
  if (isSpreadsheet(name)) {
    if (size > LARGEST_WORKBOOK) fail("limit", "A workbook may be 50 MB.", undefined, "Save the sheet as CSV.");
    const bytes = await buffer(bytesOf(source)).catch((error) => refuseFile("read", source, error));
    return readSpreadsheet(new Uint8Array(bytes).buffer, options);
  }
  async function* reported(): AsyncGenerator<string> {
    let read = 0;
    for await (const chunk of textChunks(source, options)) {
      if (size > 0) options.onProgress?.(Math.min(1, (read += chunk.length) / size));
      yield chunk;
    }
  }
  return readChunks(reported(), name, options);
}
