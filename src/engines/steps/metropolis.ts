import type { Random } from "../../math/random.ts";
import { indices } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import type { State } from "../blocks/state.ts";
import type { CurveSlice } from "./collapsed-slice.ts";
import type { Correction } from "./correction.ts";
import type { LogRatio } from "./log-ratio.ts";

export interface Proposer {
  block: Block;
  slices: readonly CurveSlice[];
}

const eitherWay = <Item>(items: readonly Item[], { uniform }: Random) =>
  items.length > 1 && uniform() < 0.5 ? items.toReversed() : items;

/** The Gaussian engine's own move, with its slice steps either way round. That is reversible under the working posterior. */
function propose(proposal: State, { block, slices }: Proposer, random: Random): void {
  block.condition(proposal);
  for (const slice of eitherWay(slices, random)) slice.step(proposal, block, random);
  block.draw(proposal, random.normal);
}

/** Only the likelihoods' ratio is left to correct. It returns the chance of acceptance. */
export function metropolis(
  correction: Correction,
  block: Block,
  slices: readonly CurveSlice[],
  random: Random,
): number {
  propose(correction.proposal, { block, slices }, random);
  const chance = Math.min(1, Math.exp(correction.gain(block)));
  correction.settle(block, random.uniform() < chance);
  return chance;
}

/** The same for every block at once, with `dimension` of the family's parameters drawn afresh. */
export function sweepMetropolis(
  state: State,
  parameters: Float64Array,
  dimension: number,
  proposers: readonly Proposer[],
  logRatio: LogRatio,
  random: Random,
) {
  const proposal = state.clone();
  const proposed = parameters.slice();
  const all = indices(state.solvers.length);
  let present = logRatio.at(state, indices(dimension).fill(0), parameters);
  return (): number => {
    for (const proposer of eitherWay(proposers, random)) propose(proposal, proposer, random);
    const tried = logRatio.at(proposal, indices(dimension).map(random.normal), proposed);
    const chance = Math.min(1, Math.exp(tried - present)) || 0;
    if (random.uniform() < chance) {
      state.copyFrom(proposal, all);
      parameters.set(proposed);
      present = tried;
    } else proposal.copyFrom(state, all);
    return chance;
  };
}
