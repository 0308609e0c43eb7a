import type { RemoteData } from "../api/compile.ts";
import { type Data, REMOTE } from "../data/table.ts";
import { fail, HalflineError } from "../ir/diagnostics.ts";
import { checkOptions } from "../ir/options.ts";
import { binderOf } from "./bind.ts";
import { DIALECTS, literal } from "./dialects.ts";
import { queryEmbedded } from "./duckdb.ts";

/** Where a table is, and how to ask about it. */
export interface SqlTableOptions {
  /** A table's name, a table function or a query. It is your own SQL, and is sent as it stands. */
  from: string;
  /** Runs one statement, and promises its rows as objects by column name. Left out, an embedded DuckDB does. */
  query?: (sql: string) => Promise<Iterable<object>>;
  /** The default is "duckdb". */
  dialect?: "duckdb" | "trino";
}

async function ask(sql: string, query: SqlTableOptions["query"], signal?: AbortSignal) {
  signal?.throwIfAborted();
  let answer: Iterable<object> | undefined;
  try {
    answer = await (query ? query(sql) : queryEmbedded(sql, signal));
  } catch (error) {
    if (error instanceof HalflineError) throw error;
    fail("sql", `The SQL engine refused a query: ${String((error as Error)?.message ?? error).split("\n")[0]}`);
  }
  const rows = Symbol.iterator in Object(answer) ? [...answer] : undefined;
  if (
    !rows ||
    rows.some((row) => Symbol.iterator in Object(row) && typeof (row as { toJSON?: unknown }).toJSON !== "function")
  )
    fail("sql", "query must promise an array of rows, each an object by column name.");
  return rows as Record<string, unknown>[];
}

/** A table that stays in a SQL engine. `fit` takes it as data, and asks it only for sums. */
export function sqlTable(options: SqlTableOptions): Data {
  const rules = { from: "string", query: "function", dialect: Object.keys(DIALECTS) } as const;
  const { from: given, query, dialect = "duckdb" } = checkOptions(options, rules);
  if (!given?.trim()) fail("value", "sqlTable needs the option from.", undefined, "Give a table's name, or a query.");
  if (!query && dialect !== "duckdb") fail("value", `The dialect ${dialect} needs the option query.`);
  const from = /^\s*(?:select|with)\s/i.test(given) ? `(${given.replace(/;\s*$/, "")}\n)` : given;
  const table: RemoteData = {
    [REMOTE]: (resolve, own, faults) =>
      binderOf({ from, dialect: DIALECTS[dialect], query: (sql) => ask(sql, query, own.signal) })(resolve, own, faults),
  };
  return table;
}

/** A Parquet file of any length, which the embedded DuckDB reads. */
export function parquetTable(path: string): Data {
  // DuckDB would take these for a pattern of several files.
  return sqlTable({ from: `read_parquet(${literal(path.replace(/[*?[]/g, "[$&]"))}, hive_partitioning = false)` });
}
