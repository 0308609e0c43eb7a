import type { ChainRecord } from "../../engines/chains/record.ts";
import type { Sampler } from "../../engines/steps/sampler.ts";
import type { Work } from "../../engines/work.ts";
import type { Problem, Sampling } from "../../ir/problem.ts";
import { sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { type ChainRunner, chainWork } from "../sample.ts";
import type { ChainReply, ChainRequest } from "./messages.ts";
import { coreCount, startThread, type Thread } from "./platform.ts";
import { isPortable, pack } from "./portable.ts";

/** A fit that ends within this many of its own milliseconds would gain nothing from a thread. */
const PATIENCE = 150;
/** A helper repeats the tuning. With more rows than this, it is hired only for chains that take this many multiplications a row. */
const MANY_ROWS = 50_000;
const WORK_PER_ROW = 20_000;
/** Each thread holds its own copy of the rows. */
const MOST_COPIED_ROWS = 4_000_000;

/** Those of the fits that are running, which take turns on this thread and share the cores. */
const pools = new Set<Pool>();

interface Helper {
  thread: Thread<ChainReply, ChainRequest>;
  /** The chain that it is running, if it is not preparing or idle. */
  task: number | "preparing" | "idle";
}

/**
 * Shares a fit's chains between the calling thread and helpers, each taking the next when it is free. A helper that
 * is slow to start, or fails, leaves the work to the others.
 */
class Pool implements ChainRunner {
  private helpers: Helper[] = [];
  private timer?: ReturnType<typeof setTimeout>;
  private readonly hireAll: () => void;
  private sampling?: Sampling;
  private waiting: number[] = [];
  private records: ChainRecord[] = [];

  constructor(problem: Problem, chains: number, threads = coreCount()) {
    const rows = problem.response.length;
    const count = isPortable(problem) ? Math.min(threads - 1, chains - 1, Math.floor(MOST_COPIED_ROWS / rows)) : 0;
    const spare = () => Math.max(threads, coreCount()) - 1 - sum([...pools].map(({ helpers }) => helpers.length));
    this.hireAll = () =>
      indices(Math.max(0, Math.min(count, spare()))).forEach(() => this.#hire({ problem: pack(problem) }));
    pools.add(this);
    const wait = (worked: number) => {
      if (worked >= PATIENCE) return this.hireAll();
      const { size } = pools;
      this.timer = setTimeout(() => wait(worked + PATIENCE / Math.max(size, pools.size)), PATIENCE);
    };
    if (rows <= MANY_ROWS && count > 0) wait(0);
  }

  #hire(request: ChainRequest): void {
    try {
      const helper: Helper = { thread: startThread(() => this.#dismiss(helper)), task: "preparing" };
      this.helpers.push(helper);
      helper.thread.listen(({ record }) => {
        if (record) this.records[helper.task as number] = record;
        this.#assign(helper);
      });
      helper.thread.send(request);
    } catch {
      // The calling thread does it all.
    }
  }

  #dismiss(helper: Helper): void {
    if (typeof helper.task === "number") this.waiting.push(helper.task);
    helper.task = "idle";
    this.helpers = this.helpers.filter((other) => other !== helper);
  }

  #assign(helper: Helper): void {
    const chain = this.waiting.shift();
    helper.task = chain ?? "idle";
    if (chain !== undefined) helper.thread.send({ sampling: this.sampling!, chain });
  }

  *run(sampler: Sampler, { chains, draws, warmup, seed, thin }: Sampling): Work<ChainRecord[]> {
    const sampling = (this.sampling = { chains, draws, warmup, seed, thin });
    const records: ChainRecord[] = (this.records = []);
    const done = () => records.filter(Boolean).length;
    this.waiting = indices(chains);
    const { rows } = sampler.predictors[0].system;
    const sweeps = chains * (draws + warmup) * (thin ?? 1);
    if (rows > MANY_ROWS && this.helpers.length === 0 && sweeps * sampler.work > WORK_PER_ROW * rows) this.hireAll();
    for (const helper of this.helpers) if (helper.task === "idle") this.#assign(helper);
    while (done() < chains) {
      const chain = this.waiting.shift();
      if (chain === undefined) yield "waiting";
      else records[chain] = yield* chainWork(sampler, sampling, chain, done);
    }
    return records;
  }

  close(): void {
    pools.delete(this);
    clearTimeout(this.timer);
    for (const { thread } of this.helpers) thread.stop();
  }
}

export const poolOf =
  (threads?: number) =>
  (problem: Problem, chains: number): ChainRunner =>
    new Pool(problem, chains, threads);
