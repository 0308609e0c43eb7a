import type { FileNotes } from "../../data/table.ts";
import type { ChainRecord } from "../../engines/chains/record.ts";
import type { Progress } from "../../engines/work.ts";
import type { Diagnostic } from "../../ir/diagnostics.ts";
import type { Sampling } from "../../ir/problem.ts";
import type { FitRecord } from "../../results/record.ts";
import type { ParameterSummary } from "../../results/summary.ts";
import type { FitRequest } from "../request.ts";
import type { PortableProblem } from "./portable.ts";

export type ChainRequest = { problem: PortableProblem } | { sampling: Sampling; chain: number };

/** A worker answers a problem with nothing once it is ready, and a chain with its record. */
export interface ChainReply {
  record?: ChainRecord;
}

export interface WholeRequest {
  request: FitRequest;
  columns: Record<string, ArrayLike<unknown>>;
  notes: FileNotes;
}

export interface WholeFit {
  record: FitRecord;
  parameters: Record<string, ParameterSummary>;
  dropped?: Uint8Array;
}

/** A worker answers a whole fit with its progress, and then with the fit or its faults. */
export type WholeReply = Progress | WholeFit | { diagnostics: Diagnostic[]; source?: string };
