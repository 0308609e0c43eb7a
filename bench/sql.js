// The command on Parquet files past the row limit, beside one grouped scan of the same file by DuckDB.
import { DuckDBInstance } from "@duckdb/node-api";
import { heading, inScratch, measured, row, timed } from "./harness.js";

const ROWS = 1e8;
const NOISE = "(random() + random() + random() - 1.5)";

export async function sql() {
  heading("The command on 10⁸ Parquet rows", "model", "s", "MB", "one grouped scan, s", "scans", "target");
  const connection = await (await DuckDBInstance.create(":memory:", { enable_external_file_cache: "false" })).connect();
  const path = inScratch("long.parquet");
  const columns = `SELECT random() AS x, exp(2 * ${NOISE}) AS skewed, ${NOISE} AS d, ${NOISE} AS e, chr(97 + (i % 5)::INTEGER) AS g FROM range(${ROWS}) AS r (i)`;
  const responses = "sin(6 * x) + e AS y, y + d + (g = 'a')::INTEGER + ln(skewed) AS z";
  await connection.run(`COPY (SELECT *, ${responses} FROM (${columns})) TO '${path}'`);
  const scan = `SELECT floor(64 * x), count(*), sum(y) FROM '${path}' GROUP BY 1`;
  const { seconds } = await timed(() => connection.runAndReadAll(scan));
  for (const [model, target] of [["y ~ f(x)", 10], ["z ~ d + g + f(x) + f(skewed)"]]) {
    const [time, memory] = measured("fit", model, path);
    row(model, time, memory, seconds, time / seconds, target);
  }
}
