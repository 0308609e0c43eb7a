import type { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import type { State } from "../blocks/state.ts";
import { MixtureChain } from "../constraints/mixture.ts";
import type { RampRegression } from "../constraints/regression.ts";
import type { Correction } from "./correction.ts";
import { sliceAboutZero } from "./stretch.ts";

/** The moves in a step. */
export const MOVES = 120;
/** Where a working likelihood fits poorly, the moves are corrected in this many runs, under a power of it down to the second figure. */
export const [SHORT_RUNS, LEAST_POWER] = [4, 0.1];
/** A chain starts by raising the likelihood's power to 1 over this many steps. */
const ANNEALING = 40;

export class ConstrainedStep {
  private readonly chain: MixtureChain;
  private readonly terms: { members: number[] };

  constructor(private readonly regression: RampRegression) {
    this.chain = new MixtureChain(regression);
    this.terms = { members: [regression.curve] };
  }

  /** Under the system's Gaussian likelihood. */
  step(state: State, random: Random, power = 1): void {
    this.chain.enter(state, power).run(MOVES, random).leave(state);
  }

  /** Finds that posterior from the prior. */
  start(state: State, random: Random): void {
    const { amplitude, curve, system } = this.regression;
    const typical = (state.amplitudes[curve][0] = amplitude.valueAt(amplitude.centre));
    const information = 1 + (typical * sum(system.sums[curve].weights)) / state.noise;
    for (let step = ANNEALING; step >= 0; step--) this.step(state, random, information ** (-step / ANNEALING));
  }

  /** Proposes under a power of the working likelihood, and returns the chance of acceptance. */
  corrected(correction: Correction, random: Random, moves = MOVES, power = 1): number {
    const { proposal, state } = correction;
    const { linear } = this.regression.system;
    const before = this.chain.enter(proposal, power).logLikelihood;
    this.chain.run(moves, random).leave(proposal);
    const gain = correction.exactGain(this.terms) + linear.logPrior(proposal.linear) - linear.logPrior(state.linear);
    const chance = Math.min(1, Math.exp(gain - (this.chain.logLikelihood - before))) || 0;
    correction.settle(this.terms, random.uniform() < chance);
    return chance;
  }

  /** Reaches tails that the working likelihood does not: by short runs under flatter ones, and by a slice step for the curve's scale. */
  widely(correction: Correction, random: Random): number {
    const { proposal } = correction;
    const { amplitude, curve, system } = this.regression;
    for (let run = 0; run < SHORT_RUNS; run++)
      this.corrected(correction, random, MOVES / SHORT_RUNS, LEAST_POWER ** random.uniform());
    if (!amplitude.free) return 1;
    this.chain.enter(proposal);
    // The weights' prior and their Jacobian cancel.
    const logPrior = () =>
      amplitude.logDensityOfLog(proposal.amplitudes[curve][0]) + system.linear.logPrior(proposal.linear);
    const logTarget = (logScale: number) => {
      this.chain.leave(proposal, Math.exp(logScale));
      return logPrior() + correction.exactGain(this.terms);
    };
    correction.settle(this.terms, sliceAboutZero(logPrior(), logTarget, random));
    return 1;
  }
}
