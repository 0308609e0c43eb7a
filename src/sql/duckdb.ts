import type { DuckDBInstance } from "@duckdb/node-api";
import { fail } from "../ir/diagnostics.ts";

/** A bundler must not follow this name to native code that an app may never use. */
const PACKAGE = ["@duckdb", "node-api"].join("/");

let database: Promise<DuckDBInstance> | undefined;

async function open(): Promise<DuckDBInstance> {
  const loaded = (await import(PACKAGE).catch(() => {
    const message = "DuckDB, which reads a table that is given no query function, is not installed.";
    return fail("sql", message, undefined, `Run npm install ${PACKAGE}.`);
  })) as typeof import("@duckdb/node-api");
  // A cache of a file's bytes would grow with the file.
  return loaded.DuckDBInstance.create(":memory:", { enable_external_file_cache: "false" });
}

/** Runs a query in a DuckDB of this process's own, which has no tables but can read files. */
export async function queryEmbedded(sql: string, signal?: AbortSignal): Promise<Record<string, unknown>[]> {
  const connection = await (await (database ??= open())).connect();
  const interrupt = () => connection.interrupt();
  signal?.addEventListener("abort", interrupt);
  try {
    return (await connection.runAndReadAll(sql)).getRowObjects();
  } finally {
    signal?.removeEventListener("abort", interrupt);
    connection.closeSync();
  }
}
