import type { Table } from "../data/table.ts";
import type { Design, Plan, RowCount } from "../ir/design.ts";
import type { Warning } from "../ir/diagnostics.ts";
import type { Posterior } from "../ir/posterior.ts";

/** All that a fit is, and all that is saved of it. It holds none of the data's rows. */
export interface FitRecord {
  model: string;
  design: Design;
  plan: Plan;
  rows: RowCount;
  seed: number;
  level: number;
  posterior: Posterior;
  warnings: Warning[];
  /** Once it has been saved, some values of each plugin that it uses. */
  probes?: Record<string, (number | null)[]>;
}

/** The data behind a fit that has not been saved and loaded. */
export interface FittedRows {
  table: Table;
  /** 1 for each row that was dropped. */
  dropped?: Uint8Array;
}
