import { once } from "node:events";
import { formatDiagnostic, printable, type Warning } from "../index.ts";
import { withFlags } from "./advice.ts";

const QUIET_FOR = 500;
const BAR_WIDTH = 30;

/** A bar on standard error, shown only on a terminal and only once the work has taken a while. */
class ProgressBar {
  private shown = "";

  update(label: string, fraction: number): void {
    if (!process.stderr.isTTY || performance.now() < QUIET_FOR) return;
    const filled = Math.round(fraction * BAR_WIDTH);
    const amount =
      fraction > 0 ? `${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${Math.floor(100 * fraction)}%` : "…";
    const line = `${label} ${amount} ${Math.floor(performance.now() / 1000)} s`;
    if (line !== this.shown) process.stderr.write(`\r${(this.shown = line)}\x1b[K`);
  }

  clear(): void {
    if (this.shown) process.stderr.write("\r\x1b[K");
    this.shown = "";
  }
}

export const progress = new ProgressBar();

export function warn(warnings: readonly Warning[]): void {
  progress.clear();
  for (const warning of warnings)
    process.stderr.write(`warning: ${formatDiagnostic({ ...withFlags(warning), span: undefined })}\n`);
}

export async function print(pieces: string | Iterable<string>): Promise<void> {
  progress.clear();
  for (const piece of typeof pieces === "string" ? [`${pieces}\n`] : pieces) {
    if (!process.stdout.write(piece)) await once(process.stdout, "drain");
  }
}

export function printJson(value: unknown): Promise<void> {
  const reword = (key: string, inner: unknown) =>
    key === "warnings" && Array.isArray(inner) ? inner.map(withFlags) : inner;
  // JSON leaves the later control characters bare, and a terminal would obey them.
  return print(JSON.stringify(value, reword, 2).split("\n").map(printable).join("\n"));
}

/** Lines of cells in columns: the first `leftAligned` to the left, and the rest to the right. */
export function table(rows: readonly (readonly string[])[], leftAligned = 1): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number) =>
    column < leftAligned ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  return cells.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
