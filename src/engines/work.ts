export interface Progress {
  phase: "preparing" | "sampling";
  /** A guess at the share of the work that is done, from 0 to 1. It never falls. */
  fraction: number;
}

/**
 * A long computation. It yields often, so that its caller can report progress, stay responsive and cancel.
 * "waiting" says that it can do nothing until another thread answers.
 */
export type Work<Result> = Generator<Progress | "waiting" | undefined, Result, void>;
