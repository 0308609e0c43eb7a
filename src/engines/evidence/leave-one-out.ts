import { LOG_TWO_PI } from "../../math/special.ts";
import { sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import { workOf } from "../blocks/cost.ts";
import { residualsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";

/** How many passes over the rows `heldOutDensities` makes. */
function passesOf(joint: Block, state: State): number {
  const focus = state.solvers[joint.focus];
  return joint.marginalTerms(state).denseCount + (focus && !focus.variances ? focus.innovationCount : 0);
}

/** Numbers that may be held, and the settings of the hyperparameters that importance sampling needs and can use. */
const MOST_HELD = 3e7;
const [FEWEST_SETTINGS, MOST_SETTINGS] = [200, 1000];

/** At how many settings `heldOutDensities` can be had within `budget` multiplications, or 0 if too few. */
export function affordableSettings(system: System, joint: Block, centre: State, budget: number): number {
  const { solvers } = centre;
  const passWork =
    system.rows * (10 + system.linear.count + 10 * solvers.length) +
    sum(solvers.map(({ isLowRank, basis }, i) => (isLowRank ? basis.size * system.sums[i].sites.count : 0)));
  const work = workOf(system, joint, centre) + passesOf(joint, centre.clone()) * passWork;
  const affordable = Math.min(budget / work, MOST_HELD / system.rows);
  // With a value at each site, one row can matter too much for plain importance sampling, so more work is worth it.
  const fewest = FEWEST_SETTINGS / (solvers.some(({ variances }) => variances) ? 4 : 1);
  return affordable >= fewest ? Math.min(MOST_SETTINGS, Math.floor(affordable)) : 0;
}

/** Each row's log density given all the others and the state's hyperparameters, in closed form. */
export function heldOutDensities(system: System, joint: Block, state: State): Float64Array {
  joint.draw(state);
  const residuals = residualsAt(system, state);

  // A draw is linear in its normal numbers, so setting each to 1 in turn gives the fitted values' variance.
  const variances = new Float64Array(system.rows);
  for (const pass of indices(passesOf(joint, state))) {
    let asked = 0;
    joint.draw(state, () => (asked++ === pass ? 1 : 0));
    residualsAt(system, state).forEach((moved, row) => (variances[row] += (moved - residuals[row]) ** 2));
  }
  const atSites = joint.focusVariances(state);
  if (atSites) {
    const { first, weights } = system.stencilOf(joint.focus);
    weights.forEach((weight, row) => (variances[row] += weight * weight * atSites[first[row]]));
  }

  return residuals.map((residual, row) => {
    const noise = state.noise / (system.problem.weights?.[row] ?? 1);
    const left = Math.max(1e-14, 1 - variances[row] / noise);
    return -(LOG_TWO_PI + Math.log(noise / left) + (residual * residual) / (noise * left)) / 2;
  });
}
