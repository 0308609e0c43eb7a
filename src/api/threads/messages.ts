import type { ChainRecord } from "../../engines/chains/record.ts";
import type { Sampling } from "../../ir/problem.ts";
import type { PortableProblem } from "./portable.ts";

export type Request = { problem: PortableProblem } | { sampling: Sampling; chain: number };

/** A worker answers a problem with nothing once it is ready, and a chain with its record. */
export interface Reply {
  record?: ChainRecord;
}
