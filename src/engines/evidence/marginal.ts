import { Random } from "../../math/random.ts";
import { logSumExp, variance } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import type { Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";

export interface Evidence {
  logMarginal: number;
  /** Its Monte Carlo error. */
  error: number;
}

const FEWEST = 500;
const MOST = 64_000;
const WANTED_ERROR = 0.01;

/**
 * The log marginal likelihood. `joint` integrates every coefficient and curve exactly, and the sampled hyperparameters
 * are integrated by importance sampling from the sampler's pseudo-targets. `budget` caps the number of samples.
 */
export function* logMarginalOf(tuned: Tuned, joint: Block, budget: number): Work<Evidence> {
  const slices = [...(tuned.noiseSlice ? [tuned.noiseSlice] : []), ...tuned.slices];
  const state = tuned.centre.clone();
  const { uniform } = new Random(0, "evidence");

  const logWeight = () => {
    let total = 0;
    // The curves share σ², so the first one's pseudo-target draws it for all.
    let noise: number | undefined;
    for (const slice of slices) {
      const { pseudoTarget, coordinates } = slice;
      const place = pseudoTarget.placeAt([uniform(), ...coordinates.axes.map(uniform)]);
      const last = place.at.length - 1;
      const hasNoise = coordinates.places[last] === 0;
      const isGiven = hasNoise && noise !== undefined;
      if (isGiven) total -= coordinates.axes[last].logPrior((place.at[last] = noise!));
      slice.move(state, place);
      total += slice.logPrior(place) + slice.logCell - pseudoTarget.logDensity(place, isGiven ? last : last + 1);
      if (hasNoise) noise = place.at[last];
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
