// Outside the Gaussian family, a step proposes under a working likelihood and corrects to the true one.
import { addScaled, atLeast, indices } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import type { RowLikelihood, RowValues } from "./row-likelihood.ts";
import type { SpreadAxis } from "./spread-axis.ts";

/** A chain's predictors and family parameters, with the two parts of the log likelihood there. */
export interface Evaluated extends RowValues {
  kernel: number;
  constant: number;
  /** How far the mean's intercept lies above its state's. */
  shift: number;
}

export function evaluated(likelihood: RowLikelihood, at: RowValues, shift: number): Evaluated {
  return { ...at, shift, ...likelihood.parts(at) };
}

type Terms = Pick<Block, "members">;

/** Follows one predictor's rows in a chain, and in a proposal that differs from it in one block. */
export class Correction {
  /** Equal to `state` between steps. */
  readonly proposal: State;
  private readonly candidate: Evaluated;
  private rows: Float64Array;
  private readonly values: Float64Array[];
  private readonly proposedValues: Float64Array[];
  /** Room for a change or a gradient, in the linear coefficients and at each curve's sites. */
  private readonly spare: { linear: Float64Array; curves: Float64Array[]; rows: Float64Array };
  private deviates: Float64Array = new Float64Array(0);

  constructor(
    private readonly system: Pick<System, "rows" | "linear" | "source">,
    private readonly likelihood: RowLikelihood,
    private readonly present: Evaluated,
    private readonly predictor: number,
    readonly state: State,
    private readonly spread?: SpreadAxis,
  ) {
    this.proposal = state.clone();
    this.candidate = { ...present, predictors: [...present.predictors], parameters: present.parameters.slice() };
    this.rows = new Float64Array(system.rows);
    this.values = indices(state.solvers.length).map((curve) => state.valuesAtSites(curve));
    const atSites = () => this.values.map((values) => values.slice());
    this.proposedValues = atSites();
    this.spare = { linear: state.linear.slice(), curves: atSites(), rows: this.rows.slice() };
    this.followSpread();
  }

  /** Brings the working likelihood's σ² to the family's present spread, if it follows that. */
  followSpread(): void {
    if (this.spread)
      this.state.variances[0] = this.proposal.variances[0] = this.spread.noiseOf(this.present.parameters);
  }

  get #ownShift(): number {
    return this.predictor === 0 ? this.present.shift : 0;
  }

  /** What the coefficients' log prior gains by a shift of the intercept. */
  priorGain({ linear: coefficients }: State, shift: number): number {
    const { linear } = this.system;
    return shift && linear.logPrior(coefficients.with(0, coefficients[0] + shift)) - linear.logPrior(coefficients);
  }

  /** The predictor's rows with an amount added, in an array that the next proposal reuses. */
  shiftedBy(amount: number): Float64Array {
    const from = this.present.predictors[this.predictor];
    const { rows } = this;
    for (let row = 0; row < rows.length; row++) rows[row] = from[row] + amount;
    return rows;
  }

  /** Brings the candidate's rows to the proposal, changing only the terms that can differ. */
  #follow({ members }: Terms): void {
    const { system, state, proposal, spare, rows, present, candidate } = this;
    rows.set(present.predictors[this.predictor]);
    for (let i = 0; i < spare.linear.length; i++) spare.linear[i] = proposal.linear[i] - state.linear[i];
    system.linear.addTo(rows, 0, system.rows, spare.linear);
    for (const curve of members) {
      const change = spare.curves[curve];
      change.set(proposal.valuesAtSites(curve, this.proposedValues[curve]));
      addScaled(change, 0, this.values[curve], 0, -1, change.length);
      system.source.gather(curve, change, rows);
    }
    candidate.parameters.set(present.parameters);
    present.predictors.forEach((own, i) => (candidate.predictors[i] = i === this.predictor ? rows : own));
  }

  /** How much the log likelihood gains by the proposal, which differs in the coefficients and these terms. */
  exactGain(terms: Terms): number {
    this.#follow(terms);
    const { present, candidate, likelihood } = this;
    const movesSpread = this.proposal.noise !== this.state.noise;
    if (movesSpread) this.spread!.write(candidate.parameters, this.proposal.noise);
    if (movesSpread || this.predictor > 0) Object.assign(candidate, likelihood.parts(candidate));
    else [candidate.kernel, candidate.constant] = [likelihood.kernel(candidate), present.constant];
    const ofPrior = this.priorGain(this.proposal, this.#ownShift) - this.priorGain(this.state, this.#ownShift);
    const gain = candidate.kernel - present.kernel + (candidate.constant - present.constant) + ofPrior;
    return gain < Infinity ? gain : -Infinity;
  }

  /** The same, less what the working likelihood gains. */
  gain(block: Block): number {
    const exact = this.exactGain(block);
    const { response, weights } = this.system.source.regression;
    const from = this.present.predictors[this.predictor];
    const to = this.rows;
    const shift = this.#ownShift;
    let squares = 0;
    let halfFall = 0;
    for (let row = 0; row < to.length; row++) {
      const residual = response[row] + shift - from[row];
      const move = to[row] - from[row];
      squares += weights![row] * residual * residual;
      halfFall += weights![row] * move * (residual - move / 2);
    }
    // The working log likelihood is −(n log σ² + squares / σ²) / 2.
    const before = this.state.noise;
    const after = this.proposal.noise;
    const gain =
      exact - halfFall / after + (to.length * Math.log(after / before) + squares * (1 / after - 1 / before)) / 2;
    return gain < Infinity ? gain : -Infinity;
  }

  /** The gradient of that gain in the block's deviates. */
  gradient(block: Block, gradient: Float64Array): void {
    this.#follow(block);
    const { system, spare, rows } = this;
    const ownShift = this.#ownShift;
    const precision = 1 / this.state.noise;
    const { response, weights } = system.source.regression;
    const scores = this.likelihood.scores(this.candidate, this.predictor, spare.rows);
    for (let row = 0; row < rows.length; row++)
      scores[row] -= precision * weights![row] * (response[row] + ownShift - rows[row]);
    system.linear.project(scores, spare.linear);
    for (const curve of block.members) system.source.scatter(curve, scores, spare.curves[curve].fill(0));
    block.pullBack(this.proposal, spare.linear, spare.curves, gradient);
  }

  /** Moves the chain to the proposal whose gain was last found, or the proposal back. */
  settle({ members }: Terms, accepted: boolean): void {
    if (!accepted) return this.proposal.copyFrom(this.state, members);
    const { present, candidate, values, proposedValues, predictor } = this;
    this.state.copyFrom(this.proposal, members);
    [present.predictors[predictor], this.rows] = [this.rows, present.predictors[predictor]];
    present.parameters.set(candidate.parameters);
    ({ kernel: present.kernel, constant: present.constant } = candidate);
    for (const curve of members) [values[curve], proposedValues[curve]] = [proposedValues[curve], values[curve]];
  }

  /** The block's deviates z, given the other curves. The next call reuses the array. */
  standardise(block: Block, normal: () => number): Float64Array {
    const { proposal } = this;
    block.condition(proposal);
    const deviates = (this.deviates = atLeast(this.deviates, block.dimension(proposal)));
    block.standardise(proposal, deviates, normal);
    if (block.others.some((curve) => proposal.solvers[curve].dense().remainderCount > 0)) {
      block.place(proposal, deviates);
      this.settle(block, this.gain(block) > -Infinity);
    }
    return deviates;
  }
}
