import type { Problem, Sampling } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import { prepareCorrectedSampler } from "../adapt/other-families.ts";
import { prepareGaussianSampler } from "../adapt/search.ts";
import type { Remote } from "../statistics/sums.ts";
import type { Sampler } from "../steps/sampler.ts";
import type { Work } from "../work.ts";
import { type ChainRecord, Recorder } from "./record.ts";

/** Sweeps run in batches of about this many milliseconds between yields. */
const BATCH_TIME = 5;

/** Tuning usually yields about this often for each curve, and `YIELDS_PER_PREDICTOR` more for a working likelihood. */
const YIELDS_PER_CURVE = 60;
const YIELDS_PER_PREDICTOR = 200;

/** Its progress is a half after the usual amount of work, and goes on towards 1. */
export function* prepareSampler(problem: Problem, remote?: Remote): Work<Sampler> {
  const { predictors, isConjugate } = problem;
  const tuning = isConjugate ? prepareGaussianSampler(problem, remote) : prepareCorrectedSampler(problem);
  const usual = sum(
    predictors.map(({ curves }) => YIELDS_PER_CURVE * curves.length + (isConjugate ? 1 : YIELDS_PER_PREDICTOR)),
  );
  for (let done = 1; ; done++) {
    const step = tuning.next();
    if (step.done) return step.value;
    yield step.value ?? { phase: "preparing", fraction: done / (done + usual) };
  }
}

/** A chain depends only on the sampler, the seed and its number, so it is the same on any thread. It yields the share done. */
export function* runChain(sampler: Sampler, sampling: Sampling, chain: number): Generator<number, ChainRecord> {
  const { seed, draws, warmup, thin = 1 } = sampling;
  const random = new Random(seed, `chain ${chain}`);
  const running = sampler.start(random);
  const recorder = new Recorder(sampler, running, sampling, chain);
  const sweeps = (warmup + draws) * thin;
  const advance = (from: number, to: number) => {
    for (let sweep = from + 1; sweep <= to; sweep++) {
      running.sweep();
      if (sweep > warmup * thin && sweep % thin === 0) recorder.add();
    }
  };
  for (let done = 0, batch = 1; done < sweeps;) {
    const started = performance.now();
    advance(done, (done = Math.min(sweeps, done + batch)));
    if (performance.now() - started < BATCH_TIME / 2) batch *= 2;
    yield done / sweeps;
  }
  return recorder.finish();
}
