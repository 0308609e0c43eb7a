import type { Progress, Work } from "../engines/work.ts";

export interface Pacing {
  /** Called about forty times a second, and at the start and the end. */
  onProgress?: (progress: Progress) => void;
  /** When it aborts, the promise rejects with its reason. */
  signal?: AbortSignal;
}

/** Milliseconds of work between turns of the event loop, shared by all the fits on a thread. */
const TURN = 25;

const waiting: (() => void)[] = [];
let running = 0;

function wakeNext(): void {
  setTimeout(() => {
    waiting.shift()!();
    if (waiting.length > 0) wakeNext();
  });
}

/** Fits wait in line, and each has a turn of the event loop to itself. */
function nextTurn(): Promise<void> {
  return new Promise((resume) => waiting.push(resume) === 1 && wakeNext());
}

function unlessAborted(promise: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal!.reason);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    void promise.then(resolve).finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** Runs work to its end, letting the event loop turn so that a page stays alive and a signal can fire. */
export async function pace<Result>(work: Work<Result>, { onProgress, signal }: Pacing): Promise<Result> {
  let progress: Progress = { phase: "preparing", fraction: 0 };
  const report = () => {
    onProgress?.(progress);
    signal?.throwIfAborted();
  };
  signal?.throwIfAborted();
  report();
  try {
    // Fits that are started together must not each work before the loop has turned.
    await (running++ > 0 ? nextTurn() : undefined);
    signal?.throwIfAborted();
    for (let due = performance.now() + TURN; ;) {
      const { done, value } = work.next();
      if (done) {
        progress = { phase: "sampling", fraction: 1 };
        report();
        return value;
      }
      if (value instanceof Promise) await unlessAborted(value, signal);
      // Work that starts over must not move a progress bar backwards.
      else if (typeof value === "object" && value.fraction > progress.fraction) progress = value;
      const isDue = performance.now() >= due;
      if (isDue || value === "waiting") await nextTurn();
      if (!isDue) continue;
      report();
      due = performance.now() + TURN;
    }
  } finally {
    running--;
    work.return(undefined as Result);
  }
}

/** Reports a piece of work as the part from `from` to `to` of the whole. */
export function* asPart<Result>(work: Work<Result>, from: number, to: number): Work<Result> {
  try {
    for (;;) {
      const { done, value } = work.next();
      if (done) return value;
      yield typeof value === "object" && "phase" in value
        ? { ...value, fraction: from + (to - from) * value.fraction }
        : value;
    }
  } finally {
    work.return(undefined as Result);
  }
}
