import type { Random } from "../../math/random.ts";
import { concatenate } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import type { Solver } from "../solvers/solver.ts";
import type { CurveSlice } from "./collapsed-slice.ts";
import type { Coupling } from "./coupling.ts";
import type { Correction } from "./correction.ts";

/** A block's deviates at any shape. Each term's are an endless sequence, of which only those in use have been drawn. */
class HeldDeviates {
  private readonly parts: Float64Array[];
  private laidOut: { layout: string; deviates: Float64Array };

  constructor(
    deviates: Float64Array,
    layout: readonly number[],
    private readonly random: Random,
  ) {
    let end = 0;
    this.parts = layout.map((length) => deviates.subarray(end, (end += length)));
    this.laidOut = { layout: layout.join(), deviates };
  }

  /** Has a coupling give one term's deviates instead, and returns what sets them for a solver. */
  couple(part: number, coupling: Coupling, from: Solver): (to: Solver) => void {
    const deviatesOf = coupling.hold(from, this.parts[part], this.random);
    return (to) => {
      this.parts[part] = deviatesOf(to);
      this.laidOut.layout = "";
    };
  }

  in(layout: readonly number[]): Float64Array {
    const { parts, random } = this;
    if (layout.join() === this.laidOut.layout) return this.laidOut.deviates;
    layout.forEach((length, i) => {
      const missing = length - parts[i].length;
      if (missing > 0) parts[i] = concatenate([parts[i], random.fillNormal(new Float64Array(missing))]);
    });
    const deviates = concatenate(parts.map((part, i) => part.subarray(0, layout[i])));
    this.laidOut = { layout: layout.join(), deviates };
    return deviates;
  }
}

/**
 * A slice step for hyperparameters φ that holds z in θ = μ(φ) + R(φ) z (Kleppe, 2019). Their density given z is the
 * working marginal times the ratio of the likelihoods, and that ratio changes little along the way.
 */
export function transport(
  correction: Correction,
  block: Block,
  slice: CurveSlice,
  random: Random,
  coupling?: Coupling,
): void {
  const { proposal } = correction;
  const { curve } = slice.space;
  const held = new HeldDeviates(correction.standardise(block, random.normal), block.layout(proposal), random);
  // A coupled curve is first in the focus.
  const carryTo = coupling && held.couple(1 + block.others.length, coupling, proposal.solvers[curve]);
  const gain = () => {
    carryTo?.(proposal.solvers[curve]);
    block.place(proposal, held.in(block.layout(proposal)));
    return correction.gain(block);
  };
  correction.settle(block, slice.step(proposal, block, random, gain));
}
