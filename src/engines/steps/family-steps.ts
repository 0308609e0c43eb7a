import type { Random } from "../../math/random.ts";
import { dot } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import type { State } from "../blocks/state.ts";
import type { Place, PseudoTarget } from "./pseudo-target.ts";
import type { System } from "../statistics/system.ts";
import type { CollapsedSlice } from "./collapsed-slice.ts";
import type { Predictors } from "./predictors.ts";

const MOST_SHRINKS = 60;

/** target ← centre + a × (first − centre) + b × (second − centre), over the coefficients and some curves. */
function blend(
  target: State,
  centre: State,
  a: number,
  first: State,
  b: number,
  second: State,
  curves: readonly number[],
  withLinear = true,
): void {
  const mix = (pick: (state: State) => Float64Array, length: number) => {
    const [to, from, x, y] = [pick(target), pick(centre), pick(first), pick(second)];
    for (let i = 0; i < length; i++) to[i] = from[i] + a * (x[i] - from[i]) + b * (y[i] - from[i]);
  };
  if (withLinear) mix(({ linear }) => linear, target.linear.length);
  for (const curve of curves) mix((state) => state.curves[curve], target.solvers[curve].coefficientCount);
}

/** The steps of one chain under a family's true likelihood. Each leaves the exact posterior unchanged. */
export class FamilySteps {
  /** Equal to `state` between steps. */
  private readonly proposal: State;
  private readonly spares: [State, State];

  constructor(
    private readonly system: System,
    private readonly slices: readonly CollapsedSlice[],
    readonly predictors: Predictors,
    private readonly state: State,
    private readonly random: Random,
  ) {
    this.proposal = state.clone();
    this.spares = [state.clone(), state.clone()];
    predictors.reset(state);
  }

  private settle(accepted: boolean, curves: readonly number[]): boolean {
    if (accepted) this.predictors.accept(curves);
    if (accepted) this.state.copyFrom(this.proposal, curves);
    else this.proposal.copyFrom(this.state, curves);
    return accepted;
  }

  /** For a proposal that is reversible under the working likelihood's posterior, only the likelihoods' ratio is left to correct. */
  private correct(curves: readonly number[]): boolean {
    return this.settle(
      this.predictors.propose(this.state, this.proposal, curves) > Math.log(this.random.uniform()),
      curves,
    );
  }

  /** The Gaussian engine's own move, accepted or not. Its slice steps run either way round, to be reversible. */
  metropolis(block: Block, curves: readonly number[], carried?: Block): boolean {
    const order = curves.length > 1 && this.random.uniform() < 0.5 ? curves.toReversed() : curves;
    block.condition(this.proposal);
    for (const curve of order) this.slices[curve].step(this.proposal, block, this.random);
    block.draw(this.proposal, this.random.normal);
    if (carried) this.carry(carried);
    return this.correct(block.members);
  }

  /** Sets the proposal's effects to u + E(u | proposal) − E(u | state), which is a shift and so has Jacobian 1. */
  private carry(labels: Block): void {
    const { state, proposal } = this;
    const [before, after] = [state, proposal].map((from, i) => {
      const mean = this.spares[i].copyFrom(from);
      labels.condition(mean);
      labels.drawGivenLinear(mean);
      return mean;
    });
    blend(proposal, before, 1, state, 1, after, labels.members, false);
  }

  /** Elliptical slice sampling about the working likelihood's conditional posterior. It always moves, however poor that is. */
  ellipse(block: Block): void {
    const { state, proposal, random } = this;
    const { members } = block;
    const [centre, other] = this.spares.map((spare) => spare.copyFrom(state));
    block.condition(state);
    block.draw(centre);
    block.draw(other, random.normal);
    const level = Math.log(random.uniform());
    let angle = 2 * Math.PI * random.uniform();
    let [low, high] = [angle - 2 * Math.PI, angle];
    for (let shrinks = 0; shrinks < MOST_SHRINKS; shrinks++) {
      blend(proposal, centre, Math.cos(angle), state, Math.sin(angle), other, members);
      if (this.predictors.propose(state, proposal, members) > level) return void this.settle(true, members);
      if (angle < 0) low = angle;
      else high = angle;
      angle = low + (high - low) * random.uniform();
    }
    this.settle(false, members);
  }

  /** Random-walk steps on an amplitude: five that hold the curve, if its coefficients are independent, and one that stretches it along. */
  amplitude(curve: number): void {
    const { state, proposal, random, predictors } = this;
    const axis = this.slices[curve].space.amplitude;
    const { structure } = this.system.problem.curves[curve];
    const count = state.solvers[curve].coefficientCount;
    const propose = (sd: number) => {
      const from = axis.coordinateOf(state.amplitudes[curve]);
      const to = from + sd * random.normal();
      return { value: axis.valueAt(to), gain: axis.logPrior(to) - axis.logPrior(from) - Math.log(random.uniform()) };
    };
    if (state.solvers[curve].isLowRank || structure.kind === "labels") {
      const squares = dot(state.curves[curve], 0, state.curves[curve], 0, count);
      const logDensity = (variance: number) => -(count * Math.log(variance) + squares / variance) / 2;
      for (let step = 0; step < 5; step++) {
        const { value, gain } = propose(3 / Math.sqrt(count + 1));
        if (gain + logDensity(value) > logDensity(state.amplitudes[curve]))
          proposal.amplitudes[curve] = state.amplitudes[curve] = value;
      }
    } else if (structure.kind === "markov" && structure.absoluteStart) return;

    const { value, gain } = propose(2 * 0.02 ** random.uniform());
    const stretch = Math.sqrt(value / state.amplitudes[curve]);
    proposal.amplitudes[curve] = value;
    for (let i = 0; i < count; i++) proposal.curves[curve][i] *= stretch;
    predictors.propose(state, proposal, [curve]);
    this.settle(gain + predictors.candidate.exact > predictors.present.exact, [curve]);
  }

  /** Many labels cannot all be accepted at once. The coefficients move with the effects in tow, then each effect alone. */
  labels(block: Block): void {
    const { state, proposal, random, predictors } = this;
    const { members, focus } = block;
    const [before, after] = this.spares.map((spare) => spare.copyFrom(state));
    block.condition(state);
    block.drawGivenLinear(before);
    block.draw(after, random.normal);
    block.drawGivenLinear(after);
    blend(proposal, before, 1, state, 1, after, members);
    this.correct(members);

    block.drawGivenLinear(proposal, random.normal);
    const { system } = this;
    const [from, to] = [predictors.present.predictors, predictors.shift(state, proposal, members)];
    const { response, sizes, likelihood } = predictors.rows;
    const { logKernel } = likelihood.family;
    const { first } = system.stencilOf(focus);
    const gains = new Float64Array(state.solvers[focus].coefficientCount);
    for (let row = 0; row < system.rows; row++) {
      const working =
        system.problem.weights![row] *
        (to[row] - from[row]) *
        (system.problem.response[row] - (to[row] + from[row]) / 2);
      gains[first[row]] +=
        logKernel(response[row], to[row], sizes[row], state.family) -
        logKernel(response[row], from[row], sizes[row], state.family) -
        working;
    }
    gains.forEach((gain, label) => {
      if (!(gain > Math.log(random.uniform()))) proposal.curves[focus][label] = state.curves[focus][label];
    });
    predictors.propose(state, proposal, members);
    this.settle(true, members);
  }

  /** A slice step on the family's own parameters. */
  family(pseudoTarget: PseudoTarget): void {
    const { state, predictors } = this;
    const { rows, present } = predictors;
    const [first, second] = rows.coordinatesOf(state.family);
    const here = rows.move(state.family, first, second) + present.exact;
    const logTarget = (place: Place) =>
      rows.move(state.family, place.first, place.second) + rows.kernel(present.predictors, state.family);
    const next = pseudoTarget.slice({ index: 0, first, second }, here, logTarget, this.random);
    present.exact = next.logTarget - rows.move(state.family, next.first, next.second);
    this.proposal.family.set(state.family);
  }
}
