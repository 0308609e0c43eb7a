// Runs whole fits on threads that they share. A thread is kept for a while after its fit, and keeps no process alive.
import type { Table } from "../../data/table.ts";
import { awaited, type Work } from "../../engines/work.ts";
import { fail, HalflineError } from "../../ir/diagnostics.ts";
import { Fit } from "../../results/fit.ts";
import { libraryFrom, type PluginOptions } from "../library.ts";
import type { FitRequest } from "../request.ts";
import type { WholeReply, WholeRequest } from "./messages.ts";
import { coreCount, startThread, type Thread } from "./platform.ts";

/** Milliseconds for which a thread waits for another fit. */
const KEPT_IDLE = 10_000;

function refuseThread(cause?: unknown): never {
  const message = `offThread has no thread to run on${cause instanceof Error ? `: ${cause.message}` : "."}`;
  fail(
    "thread",
    message,
    undefined,
    "Bundle halfline/worker as halfline-worker.js beside your own bundle, or leave halfline out of that.",
  );
}

/** A thread, which is started when it is first given a fit. */
class Seat {
  private thread?: Thread<WholeReply, WholeRequest>;
  private timer?: ReturnType<typeof setTimeout>;
  /** A `cause` is that of the thread's failure. */
  private readonly replies: (WholeReply | { cause: unknown })[] = [];
  private wake = () => {};

  #receive(reply: (typeof this.replies)[number]): void {
    this.replies.push(reply);
    this.wake();
  }

  send(request: WholeRequest): void {
    clearTimeout(this.timer);
    this.replies.length = 0;
    try {
      if (!this.thread) {
        const thread = (this.thread = startThread(
          (cause) => this.thread === thread && (this.stop(), this.#receive({ cause })),
        ));
        thread.listen((reply) => this.thread === thread && this.#receive(reply));
      }
    } catch (cause) {
      refuseThread(cause);
    }
    this.thread.keepsAlive(true);
    this.thread.send(request);
  }

  *reply(): Work<WholeReply> {
    if (this.replies.length === 0) yield* awaited(new Promise<void>((resolve) => (this.wake = resolve)));
    const reply = this.replies.shift()!;
    return "cause" in reply ? refuseThread(reply.cause) : reply;
  }

  rest(): void {
    this.thread?.keepsAlive(false);
    this.timer = setTimeout(() => this.stop(), KEPT_IDLE);
    this.timer.unref?.();
  }

  stop(): void {
    this.thread?.stop();
    this.thread = undefined;
  }
}

let free: Seat[] | undefined;
/** Fits that wait for a seat, in order. */
const line: ((seat: Seat) => void)[] = [];

/** `names` are the columns that the model may read. */
export function* fitOffThread(
  request: FitRequest,
  table: Table,
  names: readonly string[],
  { priors = [], families = [] }: PluginOptions,
): Work<Fit> {
  if (priors.length + families.length > 0)
    fail(
      "thread",
      "offThread cannot take priors or families of your own, since functions cannot cross between threads.",
      undefined,
      "Fit in a worker of your own that imports them.",
    );
  // A core is left for the caller, but one long fit must not hold up all the others.
  free ??= Array.from({ length: Math.max(2, coreCount() - 1) }, () => new Seat());
  let seat = free.pop();
  let isOver = false;
  let take!: (typeof line)[number];
  const given = seat
    ? undefined
    : new Promise<void>((resolve) => line.push((take = (own) => resolve(void (seat = own)))));
  try {
    if (given) yield* awaited(given);
    seat!.send({ request, ...table.portable(names) });
    for (;;) {
      const reply = yield* seat!.reply();
      isOver = !("phase" in reply);
      if ("phase" in reply) yield reply;
      else if ("diagnostics" in reply) throw new HalflineError(reply.diagnostics, reply.source);
      else return new Fit(reply.record, libraryFrom({}), { table, dropped: reply.dropped }, reply.parameters);
    }
  } finally {
    if (!seat) line.splice(line.indexOf(take), 1);
    else {
      // Only the end of its thread stops a fit that was cancelled.
      if (!isOver) seat.stop();
      seat.rest();
      (line.shift() ?? ((own) => free!.push(own)))(seat);
    }
  }
}
