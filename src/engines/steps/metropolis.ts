import type { Random } from "../../math/random.ts";
import type { Block } from "../blocks/block.ts";
import type { CurveSlice } from "./collapsed-slice.ts";
import type { Correction } from "./correction.ts";

/**
 * The Gaussian engine's own move as a proposal, with its slice steps either way round. That is reversible under the
 * working posterior, so only the likelihoods' ratio is left to correct. It returns the chance of acceptance.
 */
export function metropolis(
  correction: Correction,
  block: Block,
  slices: readonly CurveSlice[],
  random: Random,
): number {
  const { proposal } = correction;
  block.condition(proposal);
  for (const slice of slices.length > 1 && random.uniform() < 0.5 ? slices.toReversed() : slices)
    slice.step(proposal, block, random);
  block.draw(proposal, random.normal);
  const chance = Math.min(1, Math.exp(correction.gain(block)));
  correction.settle(block, random.uniform() < chance);
  return chance;
}
