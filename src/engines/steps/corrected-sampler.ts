import type { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import type { PseudoTarget } from "./pseudo-target.ts";
import { type Chain, Sampler } from "./sampler.ts";
import type { RowLikelihood } from "./row-likelihood.ts";
import { Predictors } from "./predictors.ts";
import { FamilySteps } from "./family-steps.ts";

/** A move that is accepted less often than the first always gets help, and below the second is not tried on labels. */
const [NEEDS_HELP, HOPELESS] = [0.6, 0.25];
/** With few rows a posterior's tails can outweigh the working likelihood's and hold a chain, and help costs little. */
const FEW_ROWS = 400;

export interface CorrectedChain extends Chain {
  /** How many times each move has been accepted. */
  accepted: number[];
}

/** Samples any family's exact posterior: the Gaussian engine proposes under a working likelihood, and Metropolis corrects. */
export class CorrectedSampler extends Sampler {
  /** `rates` are the moves' acceptance rates. While they are unknown, every step is taken. */
  constructor(
    private readonly gaussian: Sampler,
    private readonly rows: RowLikelihood,
    private readonly pseudoTarget: PseudoTarget,
    private readonly rates?: readonly number[],
  ) {
    super(gaussian.system, gaussian.moves, gaussian.slices, gaussian.centre, gaussian.warnings);
  }

  /** The chance that a move is followed by the steps that need no acceptance. */
  private helpFor(move: number): number {
    const rate = this.rates?.[move] ?? 0;
    return rate < NEEDS_HELP || this.isOnLabels(this.moves[move].block)
      ? 1
      : Math.min(1, ((1 - rate) * FEW_ROWS) / this.system.rows);
  }

  override get work(): number {
    const passes = sum(this.moves.map((_, move) => 1 + 5 * this.helpFor(move))) + (this.pseudoTarget.varies ? 2 : 0);
    return super.work + 40 * passes * this.system.rows;
  }

  override start(random: Random): CorrectedChain {
    // A start far in the working likelihood's tail could be one that no proposal ever leaves, so chains part from the centre.
    const state = this.centre.clone();
    const steps = new FamilySteps(this.gaussian, new Predictors(this.system, this.rows), state, random);
    const accepted = this.moves.map(() => 0);
    return {
      state,
      accepted,
      sweep: () => this.advance(steps, accepted, random),
      predictors: () => steps.predictors.present.predictors,
    };
  }

  private isOnLabels({ members }: Block): boolean {
    return members.length === 1 && this.system.problem.curves[members[0]].structure.kind === "labels";
  }

  private advance(steps: FamilySteps, accepted: number[], { uniform }: Random): void {
    this.moves.forEach((move, i) => {
      const oneByOne = this.isOnLabels(move.block);
      if (!(oneByOne && (this.rates?.[i] ?? 1) < HOPELESS) && steps.metropolis(move)) accepted[i]++;
      if (uniform() > this.helpFor(i)) return;
      if (oneByOne) steps.labels(move.block);
      else steps.ellipse(move.block);
      for (const curve of move.curves) steps.amplitude(curve);
    });
    if (this.pseudoTarget.varies) steps.family(this.pseudoTarget);
  }
}
