import { addScaled, indices } from "../../math/vectors.ts";
import { residualsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import { gather } from "../statistics/stencils.ts";
import type { System } from "../statistics/system.ts";
import type { RowLikelihood } from "./row-likelihood.ts";

/** The rows' linear predictors at one state, with the two log likelihoods there. */
export interface Evaluated {
  predictors: Float64Array;
  exact: number;
  working: number;
}

export function predictorsAt(system: System, state: State): Float64Array {
  return residualsAt(system, state).map((residual, row) => system.problem.response[row] - residual);
}

/** Follows a chain's predictors, and those of one candidate, changing only the terms that differ. */
export class Predictors {
  present!: Evaluated;
  candidate: Evaluated;
  private values: Float64Array[] = [];
  private readonly candidateValues: Float64Array[];
  private readonly changes: Float64Array[];
  private readonly linearChange: Float64Array;

  constructor(
    private readonly system: System,
    readonly rows: RowLikelihood,
  ) {
    this.candidate = { predictors: new Float64Array(system.rows), exact: 0, working: 0 };
    this.candidateValues = system.sums.map(({ sites }) => new Float64Array(sites.count));
    this.changes = this.candidateValues.map((values) => values.slice());
    this.linearChange = new Float64Array(system.linear.count);
  }

  reset(state: State): void {
    this.values = indices(state.solvers.length).map((curve) => state.valuesAtSites(curve));
    this.present = this.score({ predictors: predictorsAt(this.system, state), exact: 0, working: 0 }, state);
  }

  private score(evaluated: Evaluated, state: State): Evaluated {
    const { predictors } = evaluated;
    const { response, weights } = this.system.problem;
    let total = 0;
    for (let row = 0; row < predictors.length; row++) total -= weights![row] * (response[row] - predictors[row]) ** 2;
    evaluated.working = total / 2;
    evaluated.exact = this.rows.kernel(predictors, state.family);
    return evaluated;
  }

  /** Moves the candidate's predictors to `proposal`, which differs from `state` only in the coefficients and `curves`. */
  shift(state: State, proposal: State, curves: readonly number[]): Float64Array {
    const { system, linearChange } = this;
    const { predictors } = this.candidate;
    predictors.set(this.present.predictors);
    for (let i = 0; i < linearChange.length; i++) linearChange[i] = proposal.linear[i] - state.linear[i];
    system.linear.addTo(predictors, 0, system.rows, linearChange);
    for (const curve of curves) {
      const change = this.changes[curve];
      change.set(proposal.valuesAtSites(curve, this.candidateValues[curve]));
      addScaled(change, 0, this.values[curve], 0, -1, change.length);
      gather(system.stencilOf(curve), system.sums[curve].sites.width, system.rows, change, predictors);
    }
    return predictors;
  }

  /** Scores a proposal, and returns how much more the true likelihood gains by it than the working likelihood does. */
  propose(state: State, proposal: State, curves: readonly number[]): number {
    this.shift(state, proposal, curves);
    const { exact, working } = this.score(this.candidate, state);
    return exact - this.present.exact - (working - this.present.working);
  }

  accept(curves: readonly number[]): void {
    [this.present, this.candidate] = [this.candidate, this.present];
    for (const curve of curves)
      [this.values[curve], this.candidateValues[curve]] = [this.candidateValues[curve], this.values[curve]];
  }
}
