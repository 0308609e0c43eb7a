import { count, fail } from "../../ir/diagnostics.ts";
import { scoresOf } from "../../ir/family.ts";
import type { Estimated, ExpansionDraws, Posterior } from "../../ir/posterior.ts";
import type { Problem, Sampling } from "../../ir/problem.ts";
import { printNumber } from "../../ir/print.ts";
import { mean, sum } from "../../math/statistics.ts";
import { addScaled } from "../../math/vectors.ts";
import { INTERPOLATION_BUDGET } from "../adapt/resolution.ts";
import { blockOf } from "../blocks/cost.ts";
import { checkedRows, predictorsOf, squaredResiduals } from "../blocks/residuals.ts";
import { placesOf } from "../blocks/state.ts";
import type { Terms } from "../statistics/sums.ts";
import type { Sampler, Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";
import {
  byQuantity,
  collectCurve,
  collectHypers,
  collectLinear,
  collectVariances,
  hyperDraws,
  parameterOf,
} from "./collect.ts";
import { changeOf, constrainedEdf } from "./constrained.ts";
import { splitEffects } from "./effects.ts";
import { type ChainRecord, EXPECTED_EVERY, type PredictorRecord } from "./record.ts";
import { storageOf } from "./storage.ts";

const EDF_DRAWS = 40;
/** The step in an amplitude's log for that slope, and the weight left on the coefficients' prior, which makes it flat. */
const EDF_STEP = 0.05;
const FLAT = 1e-6;
const CHECKED_DRAWS = 2;

/** A curve's effective degrees of freedom are the slope of the log determinant in the log of its amplitude. Correlated effects have one for each. */
function* degreesOfFreedom(tuned: Tuned, chains: PredictorRecord[], curve: number, column: number): Work<number> {
  const { system, blocks, centre } = tuned;
  const block = blockOf(system, centre, blocks.findLast(({ members }) => members.includes(curve))!.members, FLAT);
  if (block.holdsNoise) block.condition(centre);
  const slopes: number[] = [];
  for (const state of hyperDraws(tuned, chains, EDF_DRAWS)) {
    const amplitude = state.amplitudes[curve][column];
    const [above, below] = [EDF_STEP, -EDF_STEP].map((step) => {
      state.amplitudes[curve][column] = amplitude * Math.exp(step);
      return block.marginalTerms(state).logDeterminant;
    });
    if (Number.isFinite(above - below)) slopes.push((above - below) / (2 * EDF_STEP));
    yield;
  }
  return Math.max(0, mean(slopes) || 0) + centre.solvers[curve].unpenalised;
}

interface Summarised {
  draws: Pick<Posterior, "coefficients" | "parameters" | "curves" | "edf">;
  means: Terms;
}

/** One predictor's draws, and the posterior means of its terms. Correlated errors are part of what a fit misses, so theirs are 0. */
function* summarisePredictor(tuned: Tuned, chains: PredictorRecord[], { draws, seed }: Sampling): Work<Summarised> {
  const linear = collectLinear(tuned, chains);
  const curves = storageOf(tuned, chains.length * draws).map((storage, curve) =>
    collectCurve(tuned, chains, curve, storage),
  );
  const { system } = tuned;
  const constrained = tuned.constrained.map((regression, curve) => {
    const own = curves[curve].draws as ExpansionDraws;
    const noise = mean(collectVariances(tuned, chains)[0]);
    return { edf: constrainedEdf(regression, own, noise), change: changeOf(regression, own) };
  });
  const edf: number[] = [];
  for (const [curve, { amplitudes }] of system.curves.entries())
    for (const column of amplitudes.keys())
      edf.push(constrained[curve]?.edf ?? (yield* degreesOfFreedom(tuned, chains, curve, column)));
  const split = curves.flatMap(({ draws: own }, curve) => {
    const width = system.curves[curve].amplitudes.length;
    if (own.kind !== "sites" || width === 1) return own;
    const variances = collectVariances(tuned, chains);
    return splitEffects(
      own,
      placesOf(system, curve).map((place) => variances[place]),
      width,
    );
  });
  const parameters = curves.flatMap((_, curve) =>
    collectHypers(tuned, chains, curve, seed).concat(constrained[curve]?.change ?? []),
  );
  return {
    draws: { coefficients: linear.draws, parameters, curves: split, edf },
    means: {
      linear: linear.means,
      curves: curves.map(({ atSites }, curve) => (system.curves[curve].isErrors ? atSites.fill(0) : atSites)),
    },
  };
}

/** The rows' mean expected responses under a family other than the Gaussian. */
function expectedResponses(
  { family, approximation, predictors: [{ system }] }: Sampler,
  chains: ChainRecord[],
  terms: Terms,
): Float64Array {
  // A posterior that is that nearly normal is so narrow that its mean serves.
  if (approximation)
    return family!.likelihood.addExpected(
      { predictors: [predictorsOf(system, terms)], parameters: family!.centre },
      new Float64Array(system.rows),
    );
  const count = chains.length * Math.ceil(chains[0].draws / EXPECTED_EVERY);
  const means = new Float64Array(chains[0].expected.length);
  for (const { expected } of chains) addScaled(means, 0, expected, 0, 1 / count, means.length);
  return means;
}

function approximationsOf({ predictors, approximation }: Sampler): string[] {
  const ofCurves = predictors.flatMap(({ system: { curves, sums } }) =>
    sums.flatMap(({ sites }, curve) =>
      sites.chords
        ? `${curves[curve].label} is held at ${sites.count} points, which miss under ${INTERPOLATION_BUDGET} squared noise sds over all the rows`
        : [],
    ),
  );
  if (!approximation?.error) return ofCurves;
  const { error, sample } = approximation;
  const corrected = sample ? `, corrected in a sample of ${count(sample.rows, "row")}` : "";
  return [
    ...ofCurves,
    `every row counts through a normal approximation to its likelihood${corrected}, which moves no mean by more than about ${printNumber(error, 2)} sds`,
  ];
}

export function* summariseChains(
  { response, parameters, isConjugate, familyUse: { levels } }: Problem,
  sampler: Sampler,
  chains: ChainRecord[],
  sampling: Sampling,
): Work<Estimated> {
  const [tuned] = sampler.predictors;
  const { rows, remote } = tuned.system;
  const records = chains.map(({ predictors }) => predictors[0]);
  const parts: Summarised[] = [];
  for (const [i, own] of sampler.predictors.entries()) {
    const ofChains = chains.map(({ predictors }) => predictors[i]);
    parts.push(yield* summarisePredictor(own, ofChains, sampling));
  }
  const familyDraws = isConjugate
    ? collectVariances(tuned, records)
    : byQuantity(
        chains.map((chain) => chain.parameters),
        parameters.length,
      );
  const ofFamily = parameters.flatMap((hyper, i) =>
    hyper ? parameterOf(hyper, hyper, () => familyDraws[i].slice()) : [],
  );
  const means = isConjugate ? undefined : expectedResponses(sampler, chains, parts[0].means);
  const scores = levels && scoresOf(levels);
  const squares = means
    ? sum(means.map((value, row) => ((scores?.[response[row]] ?? response[row]) - value) ** 2))
    : yield* squaredResiduals(tuned.system, parts[0].means);
  if (!Number.isFinite(squares)) {
    const advice = "Check the data for extreme values, and the priors for their units.";
    fail("numerical", "The sampler lost its precision on these data.", undefined, advice);
  }
  const posterior = {
    coefficients: parts.flatMap(({ draws }) => draws.coefficients),
    curves: parts.flatMap(({ draws }) => draws.curves),
    edf: parts.flatMap(({ draws }) => draws.edf),
    chains: sampling.chains,
    draws: sampling.draws,
    thin: sampling.thin ?? 1,
    parameters: [...ofFamily, ...parts.flatMap(({ draws }) => draws.parameters)],
    rmse: Math.sqrt(squares / rows),
  };
  const draws = chains.slice(0, CHECKED_DRAWS).map(({ predictors }, chain) => ({
    predictors: predictors.map(({ checked }) => checked),
    parameters: Float64Array.from(parameters, (_, i) => familyDraws[i][(chain + 1) * sampling.draws - 1]),
  }));
  const warnings = sampler.predictors.flatMap((predictor) => predictor.warnings);
  return {
    posterior,
    steps: sampler.steps,
    approximations: approximationsOf(sampler),
    warnings,
    atRows: { rows: remote ? [] : checkedRows(rows), draws, means },
    otherRows: remote && ((curve) => remote.otherRows(curve)),
  };
}
