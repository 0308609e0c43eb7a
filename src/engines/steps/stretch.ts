import type { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { State } from "../blocks/state.ts";
import type { LinearTerms } from "../statistics/linear.ts";
import type { CurveSlice } from "./collapsed-slice.ts";
import type { Correction } from "./correction.ts";

/** The width of the window in log c that the slice starts from. */
const WINDOW = 2;
const MOST_SHRINKS = 50;

/** A slice step from 0, where the log target is `height`. It says whether the last value that it tried is the new one. */
export function sliceAboutZero(height: number, logTarget: (at: number) => number, { uniform }: Random): boolean {
  const level = height + Math.log(uniform());
  let low = -WINDOW * uniform();
  let high = low + WINDOW;
  for (let shrinks = 0; shrinks < MOST_SHRINKS; shrinks++) {
    const tried = low + (high - low) * uniform();
    if (logTarget(tried) > level) return true;
    if (tried < 0) low = tried;
    else high = tried;
  }
  return false;
}

/**
 * A slice step for c in θ → cθ, with every amplitude times c². Where the outcome is nearly decided the likelihood barely
 * minds how steep the predictor is, and a working likelihood, which is frozen at one steepness, cannot follow that.
 */
export function stretch(correction: Correction, linear: LinearTerms, slices: readonly CurveSlice[], random: Random) {
  const { state, proposal } = correction;
  const all = { members: indices(slices.length) };
  // A curve's prior and its Jacobian cancel.
  const logPrior = (own: State, logStretch: number) =>
    linear.logPrior(own.linear) +
    linear.count * logStretch +
    sum(
      slices.map(({ space }, curve) =>
        sum(space.amplitudes.map((axis, i) => axis.logDensityOfLog(own.amplitudes[curve][i]))),
      ),
    );
  const logTarget = (tried: number) => {
    const c = Math.exp(tried);
    for (let i = 0; i < linear.count; i++) proposal.linear[i] = c * state.linear[i] + (c - 1) * linear.origin[i];
    slices.forEach(({ space }, curve) => {
      const from = state.curves[curve];
      const to = proposal.curves[curve];
      for (let i = 0; i < state.solvers[curve].coefficientCount; i++) to[i] = c * from[i];
      space.amplitudes.forEach((_, i) => (proposal.amplitudes[curve][i] = c * c * state.amplitudes[curve][i]));
    });
    return logPrior(proposal, tried) + correction.exactGain(all);
  };
  correction.settle(all, sliceAboutZero(logPrior(state, 0), logTarget, random));
}
