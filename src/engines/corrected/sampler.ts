import type { Random } from "../../math/random.ts";
import type { Block } from "../gaussian/block.ts";
import type { Reference } from "../hyper/slice.ts";
import { type Chain, Sampler } from "../sampler/sampler.ts";
import type { RowLikelihood } from "./likelihood.ts";
import { Predictors } from "./predictors.ts";
import { Steps } from "./steps.ts";

/** A move that is accepted less often than the first gets help, and labels below the second are moved one by one. */
const [NEEDS_HELP, HOPELESS] = [0.6, 0.25];

export interface CorrectedChain extends Chain {
  /** How many times each move has been accepted. */
  accepted: number[];
}

/** Samples any family's exact posterior: the Gaussian engine proposes under a stand-in, and Metropolis corrects. */
export class CorrectedSampler extends Sampler {
  /** `rates` are the moves' acceptance rates. While they are unknown, every step is taken. */
  constructor(
    private readonly gaussian: Sampler,
    private readonly rows: RowLikelihood,
    private readonly reference: Reference,
    private readonly rates?: readonly number[],
  ) {
    super(gaussian.system, gaussian.moves, gaussian.updates, gaussian.centre, gaussian.warnings);
  }

  override get work(): number {
    const passes = this.moves
      .map((_, i) => ((this.rates?.[i] ?? 0) < NEEDS_HELP ? 6 : 1))
      .reduce((a, b) => a + b, this.reference.varies ? 2 : 0);
    return super.work + 40 * passes * this.system.rows;
  }

  override start(random: Random): CorrectedChain {
    // A start far in the stand-in's tail could be one that no proposal ever leaves, so chains part from the centre.
    const state = this.centre.clone();
    const steps = new Steps(this.gaussian, new Predictors(this.system, this.rows), state, random);
    const accepted = this.moves.map(() => 0);
    return {
      state,
      accepted,
      sweep: () => this.advance(steps, accepted),
      predictors: () => steps.predictors.present.predictors,
    };
  }

  private isOnLabels({ members }: Block): boolean {
    return members.length === 1 && this.system.problem.curves[members[0]].structure.kind === "labels";
  }

  private advance(steps: Steps, accepted: number[]): void {
    this.moves.forEach((move, i) => {
      const rate = this.rates?.[i];
      const oneByOne = (rate ?? 0) < NEEDS_HELP && this.isOnLabels(move.block);
      if (!(oneByOne && rate !== undefined && rate < HOPELESS) && steps.metropolis(move)) accepted[i]++;
      if ((rate ?? 0) >= NEEDS_HELP) return;
      if (oneByOne) steps.labels(move.block);
      else steps.ellipse(move.block);
      for (const curve of move.curves) steps.amplitude(curve);
    });
    if (this.reference.varies) steps.family(this.reference);
  }
}
