import { Random } from "../../math/random.ts";
import { logSumExp, variance } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import type { Sampler } from "../steps/sampler.ts";
import type { Work } from "../work.ts";

export interface Evidence {
  logMarginal: number;
  /** Its Monte Carlo error. */
  error: number;
}

const [FEWEST, MOST] = [500, 64_000];
const WANTED_ERROR = 0.01;

/**
 * The log marginal likelihood. `joint` integrates every coefficient and curve exactly, and the sampled hyperparameters
 * are integrated by importance sampling from the sampler's pseudo-targets. `budget` caps the number of samples.
 */
export function* logMarginalOf({ slices, centre }: Sampler, joint: Block, budget: number): Work<Evidence> {
  const state = centre.clone();
  const { uniform } = new Random(0, "evidence");
  const place = { index: 0, first: 0, second: 0 };

  const logWeight = () => {
    let total = 0;
    let noise = 0;
    for (const [curve, slice] of slices.entries()) {
      const { pseudoTarget, space } = slice;
      pseudoTarget.placeAt(uniform(), uniform(), uniform(), place);
      // The curves share σ², so the first one's pseudo-target draws it for all.
      if (curve === 0) noise = place.first;
      else place.second = pseudoTarget.secondAt(uniform(), Object.assign(place, { first: noise }));
      total += slice.move(state, place) + slice.logCell - pseudoTarget.logDensity(place, curve > 0);
      if (curve > 0) total -= space.noise.logPrior(noise);
    }
    const weight = total + joint.logMarginal(state);
    return weight < Infinity ? weight : -Infinity;
  };
  if (!slices.some(({ pseudoTarget }) => pseudoTarget.varies)) return { logMarginal: logWeight(), error: 0 };

  const weights: number[] = [];
  for (let wanted = FEWEST; ; wanted *= 2) {
    while (weights.length < wanted) yield void weights.push(logWeight());
    const logMarginal = logSumExp(weights) - Math.log(wanted);
    const error = Math.sqrt(variance(weights.map((weight) => Math.exp(weight - logMarginal))) / wanted);
    if (error < WANTED_ERROR || 2 * wanted > Math.min(MOST, budget)) return { logMarginal, error };
  }
}
