import { fail } from "../../ir/diagnostics.ts";
import type { Estimated } from "../../ir/posterior.ts";
import type { Problem, Sampling } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { mean, sum } from "../../math/statistics.ts";
import { addScaled, concatenate } from "../../math/vectors.ts";
import { prepareCorrectedSampler } from "../adapt/other-families.ts";
import { Block } from "../blocks/block.ts";
import { checkedRows, squaredResiduals } from "../blocks/residuals.ts";
import type { Work } from "../work.ts";
import { collectCurve, collectHypers, collectLinear, hyperDraws, parameterOf } from "./collect.ts";
import { type ChainRecord, EXPECTED_EVERY, Recorder } from "./record.ts";
import { prepareGaussianSampler } from "../adapt/search.ts";
import type { Sampler } from "../steps/sampler.ts";
import { storageOf } from "./storage.ts";

const EDF_DRAWS = 40;
const CHECKED_DRAWS = 2;
/** Sweeps run in batches of about this many milliseconds between yields. */
const BATCH_TIME = 5;

export function prepareSampler(problem: Problem): Work<Sampler> {
  return problem.likelihood ? prepareCorrectedSampler(problem, problem.likelihood) : prepareGaussianSampler(problem);
}

/** A chain depends only on the sampler, the seed and its number, so it is the same on any thread. It yields the share done. */
export function* runChain(sampler: Sampler, sampling: Sampling, chain: number): Generator<number, ChainRecord> {
  const { seed, draws, warmup, thin = 1 } = sampling;
  const random = new Random(seed, `chain ${chain}`);
  const running = sampler.start(random);
  const recorder = new Recorder(sampler, sampling, chain);
  const sweeps = (warmup + draws) * thin;
  const advance = (from: number, to: number) => {
    for (let sweep = from + 1; sweep <= to; sweep++) {
      running.sweep();
      if (sweep > warmup * thin && sweep % thin === 0) recorder.add(running);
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

/** A curve's effective degrees of freedom are the slope of the log determinant in the log of its amplitude. */
function* degreesOfFreedom(sampler: Sampler, chains: ChainRecord[], curve: number): Work<number> {
  const { system, blocks } = sampler.tuned;
  const { members } = blocks.findLast((block) => block.members.includes(curve))!;
  const block = new Block(system, members, 1e-6);
  const slopes: number[] = [];
  for (const state of hyperDraws(sampler, chains, EDF_DRAWS)) {
    const amplitude = state.amplitudes[curve];
    const [above, below] = [0.05, -0.05].map((step) => {
      state.amplitudes[curve] = amplitude * Math.exp(step);
      return block.marginalTerms(state).logDeterminant;
    });
    if (Number.isFinite(above - below)) slopes.push((above - below) / 0.1);
    yield;
  }
  const { structure } = system.problem.curves[curve];
  const { coefficientCount, basis } = sampler.centre.solvers[curve];
  const freeAtStart = structure.kind === "markov" && structure.absoluteStart ? coefficientCount / basis.size - 1 : 0;
  return Math.max(0, mean(slopes) || 0) + freeAtStart;
}

/** The rows' mean expected responses under a family other than the Gaussian. */
function expectedResponses(chains: ChainRecord[]): Float64Array {
  const count = chains.length * Math.ceil(chains[0].noise.length / EXPECTED_EVERY);
  const means = new Float64Array(chains[0].expected.length);
  for (const { expected } of chains) addScaled(means, 0, expected, 0, 1 / count, means.length);
  return means;
}

export function* summariseChains(
  problem: Problem,
  sampler: Sampler,
  chains: ChainRecord[],
  sampling: Sampling,
): Work<Estimated> {
  const { system } = sampler;
  const { likelihood, response } = problem;
  const linear = collectLinear(sampler, chains);
  const curves = storageOf(sampler, sampling.chains * sampling.draws).map((knots, curve) =>
    collectCurve(sampler, chains, curve, knots),
  );
  const ofFamily = (likelihood?.parameters ?? [problem.noise]).map((hyper, i) =>
    parameterOf(hyper, hyper, () => concatenate(chains.map((chain) => (likelihood ? chain.family[i] : chain.noise)))),
  );
  const means = expectedResponses(chains);
  const squares = likelihood
    ? sum(means.map((value, row) => (response[row] - value) ** 2))
    : squaredResiduals(system, { linear: linear.means, curves: curves.map(({ atSites }) => atSites) });
  if (!Number.isFinite(squares)) {
    fail(
      "numerical",
      "The sampler lost its precision on these data.",
      undefined,
      "Check the data for extreme values, and the priors for their units.",
    );
  }
  const edf: number[] = [];
  for (const curve of problem.curves.keys()) edf.push(yield* degreesOfFreedom(sampler, chains, curve));
  const posterior = {
    chains: sampling.chains,
    draws: sampling.draws,
    thin: sampling.thin ?? 1,
    coefficients: linear.draws,
    parameters: [
      ...ofFamily,
      ...problem.curves.flatMap((_, curve) => collectHypers(sampler, chains, curve, sampling.seed)),
    ],
    curves: problem.curves.map((_, curve) => curves[curve].draws),
    edf,
    rmse: Math.sqrt(squares / system.rows),
  };
  const draws = chains.slice(0, CHECKED_DRAWS).map(({ checked }, chain) => ({
    predictors: checked,
    values: ofFamily.map(({ values }) => values[((chain + 1) * sampling.draws - 1) % values.length]),
  }));
  const atRows = { rows: checkedRows(system.rows), draws, means: likelihood && means };
  return { posterior, steps: sampler.steps, warnings: sampler.tuned.warnings, atRows };
}
