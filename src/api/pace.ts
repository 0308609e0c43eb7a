import type { Progress, Work } from "../engines/work.ts";

export interface Pacing {
  /** Called about twenty times a second, and at the start and the end. */
  onProgress?: (progress: Progress) => void;
  /** When it aborts, the promise rejects with its reason. */
  signal?: AbortSignal;
}

/** Milliseconds of work between turns of the event loop. */
const TURN = 40;

/** Runs work to its end, letting the event loop turn so that a page stays alive and a signal can fire. */
export async function pace<Result>(work: Work<Result>, { onProgress, signal }: Pacing): Promise<Result> {
  let progress: Progress = { phase: "preparing", fraction: 0 };
  const report = () => {
    onProgress?.(progress);
    signal?.throwIfAborted();
  };
  signal?.throwIfAborted();
  report();
  for (let due = performance.now() + TURN; ;) {
    const step = work.next();
    if (step.done) {
      progress = { phase: "sampling", fraction: 1 };
      report();
      return step.value;
    }
    // Work that starts over must not move a progress bar backwards.
    if (step.value && (step.value.phase !== progress.phase || step.value.fraction > progress.fraction))
      progress = step.value;
    if (performance.now() < due) continue;
    await new Promise((resume) => setTimeout(resume));
    report();
    due = performance.now() + TURN;
  }
}

/** Reports a piece of work as the part from `from` to `to` of its phase. */
export function* asPart<Result>(work: Work<Result>, from: number, to: number): Work<Result> {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    yield step.value && { ...step.value, fraction: from + (to - from) * step.value.fraction };
  }
}
