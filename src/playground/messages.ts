import type { FormatOptions } from "../data/files/read.ts";
import type { Comparison, Diagnostic, Progress, Residuals, Summary } from "../index.ts";

export interface Job {
  id: number;
  model: string;
  file: File;
  /** Changes whenever the file does. */
  fileId: number;
  /** As the form gives it, with any codes for a missing value in one text. */
  reading: Omit<FormatOptions, "missing"> & { missing?: string };
  comparePriors: boolean;
}

/** As much of a fit as its plots need. */
export interface Snapshot {
  summary: Summary;
  residuals: Residuals;
  draws: Map<string, Float64Array[]>;
}

export interface PriorResult {
  prior: string;
  snapshot: Snapshot;
  score: Comparison;
}

export type Answer =
  | { columns: string[] }
  | { progress: Progress }
  | { snapshot: Snapshot }
  | { priors: PriorResult[] }
  | { diagnostics: Diagnostic[] }
  | { done: true };
