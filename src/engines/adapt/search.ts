// Lays out the curves' sites, finds the posterior on them, and freezes what was found into a sampler.
import type { Warning } from "../../ir/diagnostics.ts";
import { planSteps } from "../../ir/plan.ts";
import type { CurveProblem, Problem } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { chooseSites, type Sites } from "../statistics/sites.ts";
import { System } from "../statistics/system.ts";
import { CollapsedSlice } from "../steps/collapsed-slice.ts";
import { Sampler, type Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";
import { groupingsOf } from "./blocking.ts";
import { firstResolution, patternsLeft, raiseResolutions, type Resolution, resolutionWarnings } from "./resolution.ts";
import { Tuner } from "./tuner.ts";

/** Draws of the other curves at which each curve's pseudo-target is measured, and the sweeps between them. */
const PILOT_GRIDS = 5;
const PILOT_SWEEPS = 8;

/** Where a search ended, with anything that it could not do. */
export interface Searched {
  tuner: Tuner;
  warnings: Warning[];
}

/** With several curves, each one's posterior moves with the others, so its pseudo-target is pooled over a pilot run. */
export function* freeze({ tuner, warnings }: Searched): Work<Tuned> {
  const { system, moves, state: centre } = tuner;
  const grids = tuner.grids.map((grid) => [grid]);
  const blocks = moves.map(({ block }) => block);
  const tuned = () => ({ system, blocks, slices: grids.map((made) => new CollapsedSlice(made)), centre, warnings });
  if (grids.length === 1) return tuned();

  const steps = planSteps({ ...system.problem, likelihood: undefined }, groupingsOf(moves));
  const random = new Random(0, "pilot");
  let pilotState = centre;
  for (let round = 0; round < PILOT_GRIDS; round++) {
    pilotState = pilotState.clone();
    const pilot = new Sampler(steps, tuned()).continueFrom(pilotState, random);
    for (let sweep = 0; sweep < PILOT_SWEEPS; sweep++) yield void pilot.sweep();
    for (const [curve, made] of grids.entries()) {
      const grid = tuner.gridOf(curve, pilotState.clone());
      yield* grid.resume(made[0]);
      yield* grid.fill();
      made.push(grid);
    }
  }
  return tuned();
}

export function* prepareGaussianSampler(problem: Problem): Work<Sampler> {
  const searched = yield* new Layout(problem).search(problem);
  return new Sampler(planSteps(problem, groupingsOf(searched.tuner.moves)), yield* freeze(searched));
}

/** Stands in where a model has no curve, so that σ² and the coefficients need no path of their own. */
function noCurve(rows: number): CurveProblem {
  return {
    label: "",
    structure: { kind: "basis", size: 0, evaluate: () => 0, variance: () => 0 },
    inputs: [new Float64Array(rows)],
    scales: [{ min: 0, max: 1, spread: 1, occupied: 1, distinct: 1, firstGap: 1 }],
    amplitude: { name: "", step: "fixed", value: 0 },
    shape: [],
    nameShape: () => ({}),
  };
}

/** The curves of a problem with their sites, which are laid again only when their resolution changes. */
export class Layout {
  readonly curves: CurveProblem[];
  readonly resolutions: Resolution[];
  private readonly laid: { cells: string; sites: Sites }[] = [];

  constructor({ curves, response }: Problem) {
    this.curves = curves.length > 0 ? curves : [noCurve(response.length)];
    this.resolutions = this.curves.map((curve) => firstResolution(curve, response.length));
  }

  *tunerFor(problem: Problem): Work<Tuner> {
    for (const [i, { cells }] of this.resolutions.entries()) {
      if (this.laid[i]?.cells !== cells.join())
        yield void (this.laid[i] = { cells: cells.join(), sites: chooseSites(this.curves[i], cells) });
    }
    const sites = this.laid.map((laid) => laid.sites);
    return new Tuner(yield* System.build({ ...problem, curves: this.curves }, sites), this.resolutions);
  }

  /**
   * Searches a Gaussian problem, again at a finer resolution for as long as the data ask for one. It can start `from`
   * where a search of a like problem ended, and can stop `roughly`, without filling in the grid.
   */
  *search(problem: Problem, { from, roughly = false }: { from?: Tuner; roughly?: boolean } = {}): Work<Searched> {
    for (let earlier = from; ; earlier = undefined) {
      const tuner = yield* this.tunerFor(problem);
      yield* earlier ? tuner.resume(earlier) : tuner.search(roughly);
      const { system, state, grids } = tuner;
      const patterns = patternsLeft(system, state);
      if (raiseResolutions(system, patterns, grids, this.resolutions)) continue;
      return { tuner, warnings: [...tuner.warnings, ...resolutionWarnings(system, grids, patterns)] };
    }
  }
}
