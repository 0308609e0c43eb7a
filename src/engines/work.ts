/** How far a fit has come. */
export interface Progress {
  phase: "preparing" | "sampling";
  /** A guess at the share of the work that is done, from 0 to 1. It never falls. */
  fraction: number;
}

/**
 * A long computation. It yields often, so that its caller can report progress, stay responsive and cancel.
 * "waiting" says that it can do nothing until another thread answers, and a promise that it must wait for that.
 */
export type Work<Result> = Generator<Progress | "waiting" | Promise<void> | undefined, Result, void>;

export function* awaited<Result>(promise: Promise<Result>): Work<Result> {
  let outcome!: PromiseSettledResult<Result>;
  yield Promise.allSettled([promise]).then(([settled]) => void (outcome = settled));
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}
