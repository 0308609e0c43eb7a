import type { FormatOptions } from "../data/files/read.ts";
import type { Comparison, Diagnostic, Progress } from "../index.ts";
import type { Snapshot } from "../plot/snapshot.ts";

/** As the form gives it, with any codes for a missing value in one text. */
export type ReadingForm = Omit<FormatOptions, "missing"> & { missing?: string };

export interface Job {
  id: number;
  model: string;
  file: File;
  /** Changes whenever the file does. */
  fileId: string;
  reading: ReadingForm;
  comparePriors: boolean;
  /** Whether the model was written for another file, so that a first model may take its place. */
  isCarriedOver: boolean;
}

/** Asks for a file of the last fit. */
export interface Export {
  id: number;
  name: "fit.json" | "predictions.csv";
}

export interface PriorResult {
  prior: string;
  snapshot: Snapshot;
  score: Comparison;
}

export type Answer =
  | { columns: string[]; firstModel?: string }
  | { progress: Progress }
  | { snapshot: Snapshot }
  | { priors: PriorResult[] }
  | { saved: File }
  | { diagnostics: readonly Diagnostic[]; isUnread?: boolean }
  | { done: true };
