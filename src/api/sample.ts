import type { Bound } from "../compile/bind.ts";
import { Outgrown } from "../engines/adapt/resolution.ts";
import type { ChainRecord } from "../engines/chains/record.ts";
import { prepareSampler, runChain } from "../engines/chains/run.ts";
import { summariseChains } from "../engines/chains/summarise.ts";
import type { Remote } from "../engines/statistics/sums.ts";
import type { Sampler } from "../engines/steps/sampler.ts";
import { checkRoom } from "../engines/chains/storage.ts";
import { smooth } from "../engines/smoothers/run.ts";
import type { Work } from "../engines/work.ts";
import type { Estimated } from "../ir/posterior.ts";
import type { Problem, Sampling } from "../ir/problem.ts";
import { indices } from "../math/vectors.ts";
import { recordOf } from "../results/finish.ts";
import { Fit } from "../results/fit.ts";
import type { FitRecord } from "../results/record.ts";
import { asPart } from "./pace.ts";
import { type Binding, fittedText } from "./request.ts";

/** A fit with the working that led to it. A kernel smoother has no sampler. */
export interface Run {
  fit: Fit;
  record: FitRecord;
  sampler?: Sampler;
  chains?: ChainRecord[];
}

/** A run is repeated with more sweeps to a draw if any parameter's effective share of the draws is below the first. */
const LEAST_SHARE = 0.15;
const WANTED_SHARE = 0.35;
const MOST_THIN = 32;
/** Multiplications that a repeat may take: about half a minute's, or a tenth of that if the model needs changing. */
const MOST_WORK = 2e10;
/** A run that has not converged may take this many times as much, though only to reach the least share. */
const TO_CONVERGE = 10;
const MISFITS = ["overdispersion", "rank-limit", "uneven-noise", "constraint"];
/** With fewer draws than this in all, mixing cannot be judged. */
const FEWEST_JUDGED = 1000;

/** Of the progress, tuning takes the first share. A run takes the second of what is left, since it may be repeated. */
const TUNING_SHARE = 0.3;
const RUN_SHARE = 0.9;

/** The sweeps for each draw that a run should have had. It depends on the draws alone, so a seed still repeats it. */
function betterThin({ fit, record: { posterior, warnings } }: Run, sweepWork: number): number {
  const { chains, draws, thin } = posterior;
  if (chains * draws < FEWEST_JUDGED) return thin;
  const needsChanging = warnings.some(({ code }) => MISFITS.includes(code));
  const share = Math.min(...Object.values(fit.parameters).map(({ ess }) => ess ?? Infinity)) / (chains * draws);
  const doubtful = draws >= FEWEST_JUDGED && fit.warnings.length > warnings.length;
  if (share >= LEAST_SHARE && !doubtful) return thin;
  const affordable = (needsChanging ? MOST_WORK / 10 : MOST_WORK) / (sweepWork * chains * draws);
  const thinFor = (target: number) => Math.ceil(thin * Math.max(2, target / share));
  const least = thinFor(LEAST_SHARE);
  const allowed = doubtful && least <= TO_CONVERGE * affordable ? Math.max(least, affordable) : affordable;
  const wanted = Math.min(MOST_THIN, Math.floor(allowed), thinFor(WANTED_SHARE));
  return wanted >= 2 * thin ? wanted : thin;
}

/** What runs the chains. */
export interface ChainRunner {
  run(sampler: Sampler, sampling: Sampling): Work<ChainRecord[]>;
  close(): void;
}

const ALONE: ChainRunner = {
  *run(sampler, sampling) {
    const records: ChainRecord[] = [];
    for (const chain of indices(sampling.chains)) records.push(yield* chainWork(sampler, sampling, chain, () => chain));
    return records;
  },
  close() {},
};

/** One chain, which reports its progress among all of them. `done` gives how many others are. */
export function* chainWork(sampler: Sampler, sampling: Sampling, chain: number, done: () => number): Work<ChainRecord> {
  const work = runChain(sampler, sampling, chain);
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    yield { phase: "sampling", fraction: (done() + step.value) / sampling.chains };
  }
}

interface Surroundings {
  /** Left out, the chains run in turn on this thread. */
  poolOf?: (problem: Problem, chains: number) => ChainRunner;
  /** With this, the bound rows only sketch the data. */
  remoteOf?: (bound: Bound) => Remote;
}

export function* sample(binding: Binding, surroundings: Surroundings = {}): Work<Run> {
  const { request, library, spec, bound } = binding;
  const { poolOf, remoteOf } = surroundings;
  const { settings } = spec;
  const { problem, table, dropped } = bound;
  const { chains, draws, seed, level } = settings;
  const finish = (estimated: Estimated): Run => {
    const record = recordOf({ model: fittedText(request), seed, level }, bound, estimated, library);
    return { record, fit: new Fit(record, library, remoteOf ? undefined : { table, dropped }) };
  };
  if (bound.smoothing) return finish(yield* smooth(bound.smoothing));

  const pool = poolOf?.(problem, chains) ?? ALONE;
  try {
    const sampler = yield* asPart(prepareSampler(problem, remoteOf?.(bound)), 0, TUNING_SHARE);
    const ofRoom = sampler.predictors.flatMap((tuned) => checkRoom(tuned, chains * draws));
    for (let [{ thin }, done] = [settings, TUNING_SHARE]; ;) {
      const sampling = { ...settings, thin };
      const records = yield* asPart(pool.run(sampler, sampling), done, (done += RUN_SHARE * (1 - done)));
      const estimated = yield* summariseChains(problem, sampler, records, sampling);
      yield;
      const run = {
        ...finish({ ...estimated, warnings: [...estimated.warnings, ...ofRoom] }),
        sampler,
        chains: records,
      };
      yield;
      thin = settings.thin ?? betterThin(run, sampler.work);
      if (thin === run.record.posterior.thin) return run;
    }
  } catch (error) {
    if (!(error instanceof Outgrown)) throw error;
    pool.close();
    return yield* sample({ ...binding, bound: bound.refined(error.labels) }, surroundings);
  } finally {
    pool.close();
  }
}
