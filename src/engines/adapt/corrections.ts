// Chooses, from pilot runs, how each block is moved under a likelihood that is not Gaussian.
import { isLatent } from "../../ir/links.ts";
import { type Correction, type Grouping, isSampled, UNTUNED } from "../../ir/plan.ts";
import type { Problem } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import type { Sampler } from "../steps/sampler.ts";
import type { Work } from "../work.ts";

const PILOT_ROUNDS = 3;
const PILOT_SWEEPS = 20;
/** With less acceptance than this, fresh draws cost more than they give. */
const LEAST_FRESH = 0.65;
/** With few rows a posterior's tails can outweigh the working likelihood's and hold a chain, so fresh draws get some help. */
const FEW_ROWS = 400;
/** The share of Hamiltonian steps that may be refused. Refusals fall with the square of the leapfrogs. */
const REFUSED = 0.2;
const MOST_LEAPFROGS = 24;
/** A pilot seldom sees the far tail of a separated coefficient, where fewer than this would stick. */
const SEPARATED_LEAPFROGS = 3;

/** Every transport places its whole block. Beside a far larger basis a curve mixes best of all, and takes only a share of them. */
const MAJOR_RANK = 100;
const MAJOR_TIMES = 3;
const MINOR_SHARE = 0.5;

/** The leapfrogs that would have the right share refused, though at most half or twice as many as now. */
function betterLeapfrogs(leapfrogs: number, acceptance: number): number {
  const factor = Math.min(2, Math.max(0.5, Math.sqrt(Math.max(0, 1 - acceptance) / REFUSED)));
  return Math.min(MOST_LEAPFROGS, Math.ceil(factor * leapfrogs));
}

/** Only odds can grow without bound at little cost, and only curves whose whole prior scales can follow them. */
function canStretch({ family, predictors: [{ curves }] }: Problem): boolean {
  const scales = ({ amplitudes, structure, constrained }: (typeof curves)[number]) =>
    !constrained && amplitudes.every(isSampled) && !(structure.kind === "markov" && structure.absoluteStart);
  return isLatent(family.link) && family.parameters.length === 0 && curves.every(scales);
}

export function* tuneCorrections(
  problem: Problem,
  groupings: readonly Grouping[],
  samplerOf: (groupings: readonly Grouping[], stretches: boolean) => Sampler,
): Work<Sampler> {
  const samplerWith = (corrections: readonly Correction[], stretches = false) =>
    samplerOf(
      groupings.map((grouping, i) => ({ ...grouping, correction: corrections[i] })),
      stretches,
    );
  const random = new Random(0, "pilot");
  const fresh = groupings.map(() => 0);
  let corrections = groupings.map(({ block }) => ({
    ...UNTUNED,
    transports: problem.predictors[block.predictor].curves.map(() => 0),
  }));
  let chain = samplerWith(corrections).start(random);
  for (let round = 0; round < PILOT_ROUNDS; round++) {
    const accepted = groupings.map(() => 0);
    const pilot = samplerWith(corrections);
    chain = pilot.continueFrom(chain.states, random, chain.parameters);
    for (let sweep = 0; sweep < PILOT_SWEEPS; sweep++) {
      // Each grouping has a step that proposes under the working likelihood, and then one that follows the true one.
      const chances = chain.sweep() as number[];
      groupings.forEach((_, i) => {
        fresh[i] += chances[2 * i] / (PILOT_ROUNDS * PILOT_SWEEPS);
        accepted[i] += chances[2 * i + 1] / PILOT_SWEEPS;
      });
      yield;
    }
    corrections = corrections.map((own, i) => ({ ...own, leapfrogs: betterLeapfrogs(own.leapfrogs, accepted[i]) }));
  }
  const { rows, approximation, predictors } = samplerWith(corrections);
  // Fresh draws seldom reach a separated coefficient's far tail, and leapfrogs stick at its steep side, so it takes both.
  const { isSeparated } = problem.predictors[0].linear;
  const tuned = corrections.map(({ leapfrogs }, i) => {
    const afresh = fresh[i] >= LEAST_FRESH;
    const chance = afresh ? Math.min(1, ((1 - fresh[i]) * FEW_ROWS) / rows) : 1;
    const { predictor, curves } = groupings[i].block;
    const { solvers } = predictors[predictor].centre;
    const largest = Math.max(...curves.map((curve) => solvers[curve].rank));
    const transports = solvers.map(
      ({ rank }) => (largest > MAJOR_RANK + MAJOR_TIMES * rank ? MINOR_SHARE : 1) * chance,
    );
    return isSeparated
      ? { afresh: true, leapfrogs: Math.max(leapfrogs, SEPARATED_LEAPFROGS), chance: 1, transports }
      : { afresh, leapfrogs, chance, transports };
  });
  return samplerWith(tuned, !approximation && canStretch(problem) && fresh.some((own) => own < LEAST_FRESH));
}
