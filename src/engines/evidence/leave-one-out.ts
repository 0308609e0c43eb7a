import { LOG_TWO_PI } from "../../math/special.ts";
import { sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import { workOf } from "../blocks/cost.ts";
import { residualsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";

/**
 * For each of a block's deviates, the pass over the rows in which it is set to 1, or −1 if its solver has its variances.
 * No row has two labels of one term, so their deviates can share passes.
 */
function passesOf(
  joint: Block,
  { solvers }: State,
  layout: readonly number[],
): { ofDeviate: Int32Array; count: number } {
  const ofDeviate = new Int32Array(sum(layout)).fill(-1);
  let count = sum(layout.slice(0, joint.others.length + 1));
  ofDeviate.set(indices(count));
  let at = count;
  for (const curve of joint.focus.curves) {
    const solver = solvers[curve];
    const labels = solver.labelsOfInnovations();
    const first = count;
    const taken = new Int32Array(labels.length);
    if (!solver.variances)
      labels.forEach((label, i) => (count = Math.max(count, 1 + (ofDeviate[at + i] = first + taken[label]++))));
    at += labels.length;
  }
  return { ofDeviate, count };
}

/** Numbers that may be held, and the settings of the hyperparameters that importance sampling needs and can use. */
const MOST_HELD = 3e7;
const FEWEST_SETTINGS = 200;
const MOST_SETTINGS = 1000;

/** At how many settings `heldOutDensities` can be had within `budget` multiplications, or 0 if too few. */
export function affordableSettings(system: System, joint: Block, centre: State, budget: number): number {
  const { solvers } = centre;
  const passWork =
    system.rows * (10 + system.linear.count + 10 * solvers.length) +
    sum(solvers.map(({ rank }, i) => rank * system.sums[i].sites.count));
  const work = workOf(joint, centre) + passesOf(joint, centre, joint.layout(centre)).count * passWork;
  const affordable = Math.min(budget / work, MOST_HELD / system.rows);
  // With a value at each site, one row can matter too much for plain importance sampling, so more work is worth it.
  const fewest = FEWEST_SETTINGS / (solvers.some(({ basis }) => !basis.columns) ? 4 : 1);
  return affordable >= fewest ? Math.min(MOST_SETTINGS, Math.floor(affordable)) : 0;
}

/** Each row's log density given all the others and the state's hyperparameters, in closed form. */
export function heldOutDensities(system: System, joint: Block, state: State): Float64Array {
  joint.draw(state);
  const residuals = residualsAt(system, state);

  // A draw is linear in its deviates, so setting each to 1 in turn gives the fitted values' variance.
  const variances = new Float64Array(system.rows);
  const { ofDeviate, count } = passesOf(joint, state, joint.layout(state));
  const deviates = new Float64Array(ofDeviate.length);
  for (const pass of indices(count)) {
    for (let i = 0; i < deviates.length; i++) deviates[i] = Number(ofDeviate[i] === pass);
    joint.place(state, deviates);
    residualsAt(system, state).forEach((moved, row) => (variances[row] += (moved - residuals[row]) ** 2));
  }
  const atSites = joint.focus.lowestVariances();
  if (atSites) {
    // The sites that a row takes are as good as perfectly correlated.
    const sds = new Float64Array(system.rows);
    system.source.gather(joint.focus.curves[0], atSites.map(Math.sqrt), sds);
    sds.forEach((sd, row) => (variances[row] += state.noise * sd * sd));
  }

  return residuals.map((residual, row) => {
    const noise = state.noise / (system.source.regression.weights?.[row] ?? 1);
    const left = Math.max(1e-14, 1 - variances[row] / noise);
    return -(LOG_TWO_PI + Math.log(noise / left) + (residual * residual) / (noise * left)) / 2;
  });
}
