import type { ChainRecord } from "../../engines/chains/record.ts";
import { runChain } from "../../engines/chains/run.ts";
import type { Sampler } from "../../engines/steps/sampler.ts";
import type { Work } from "../../engines/work.ts";
import type { Problem, Sampling } from "../../ir/problem.ts";
import { indices } from "../../math/vectors.ts";
import type { Reply, Request } from "./messages.ts";
import { coreCount, startThread, type Thread } from "./platform.ts";
import { isPortable, pack } from "./portable.ts";

/** A fit that ends within this many milliseconds would gain nothing from a thread. */
const PATIENCE = 150;
/** A helper repeats the tuning. With more rows than this, it is hired only for chains that take this many multiplications a row. */
const [MANY_ROWS, WORK_PER_ROW] = [50_000, 20_000];
/** Each thread holds its own copy of the rows. */
const MOST_COPIED_ROWS = 4_000_000;

interface Helper {
  thread: Thread<Reply, Request>;
  /** The chain that it is running, if it is not preparing or idle. */
  task: number | "preparing" | "idle";
}

/**
 * Shares a fit's chains between the calling thread and helpers, each taking the next when it is free. A helper that
 * is slow to start, or fails, leaves the work to the others.
 */
export class Pool {
  private helpers: Helper[] = [];
  private readonly timer?: ReturnType<typeof setTimeout>;
  private readonly hireAll: () => void;
  private sampling?: Sampling;
  private waiting: number[] = [];
  private records: ChainRecord[] = [];

  constructor(problem: Problem, chains: number, threads = coreCount()) {
    const rows = problem.response.length;
    const count = isPortable(problem) ? Math.min(threads - 1, chains - 1, Math.floor(MOST_COPIED_ROWS / rows)) : 0;
    this.hireAll = () => indices(count).forEach(() => this.hire({ problem: pack(problem) }));
    if (rows <= MANY_ROWS && count > 0) this.timer = setTimeout(this.hireAll, PATIENCE);
  }

  private hire(request: Request): void {
    try {
      const helper: Helper = { thread: startThread(() => this.dismiss(helper)), task: "preparing" };
      this.helpers.push(helper);
      helper.thread.listen(({ record }) => {
        if (record) this.records[helper.task as number] = record;
        this.assign(helper);
      });
      helper.thread.send(request);
    } catch {
      // The calling thread does it all.
    }
  }

  private dismiss(helper: Helper): void {
    if (typeof helper.task === "number") this.waiting.push(helper.task);
    helper.task = "idle";
    this.helpers = this.helpers.filter((other) => other !== helper);
  }

  private assign(helper: Helper): void {
    const chain = this.waiting.shift();
    helper.task = chain ?? "idle";
    if (chain !== undefined) helper.thread.send({ sampling: this.sampling!, chain });
  }

  *run(sampler: Sampler, { chains, draws, warmup, seed, thin }: Sampling): Work<ChainRecord[]> {
    const sampling = (this.sampling = { chains, draws, warmup, seed, thin });
    const records: ChainRecord[] = (this.records = []);
    const done = () => records.filter(Boolean).length;
    this.waiting = indices(chains);
    const [{ rows }, sweeps] = [sampler.predictors[0].system, chains * (draws + warmup) * (thin ?? 1)];
    if (rows > MANY_ROWS && this.helpers.length === 0 && sweeps * sampler.work > WORK_PER_ROW * rows) this.hireAll();
    for (const helper of this.helpers) if (helper.task === "idle") this.assign(helper);
    while (done() < chains) {
      const chain = this.waiting.shift();
      if (chain === undefined) yield "waiting";
      else {
        const work = runChain(sampler, sampling, chain);
        let step = work.next();
        for (; !step.done; step = work.next()) yield { phase: "sampling", fraction: (done() + step.value) / chains };
        records[chain] = step.value;
      }
    }
    return records;
  }

  close(): void {
    clearTimeout(this.timer);
    for (const { thread } of this.helpers) thread.stop();
  }
}
