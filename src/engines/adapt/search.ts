// Lays out the curves' sites, finds the posterior on them, and freezes what was found into a sampler.
import type { Warning } from "../../ir/diagnostics.ts";
import { planSteps } from "../../ir/plan.ts";
import type { Predictor, Problem, Regression } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import type { State } from "../blocks/state.ts";
import { FOR_SAMPLING, type HyperGrid } from "../hyperparameters/grid.ts";
import { chooseSites } from "../statistics/layout/choose.ts";
import type { LinearTerms } from "../statistics/linear.ts";
import { Rows } from "../statistics/rows.ts";
import type { Sites } from "../statistics/sites.ts";
import type { Remote } from "../statistics/sums.ts";
import { System } from "../statistics/system.ts";
import { CurveSlice, pool } from "../steps/collapsed-slice.ts";
import { Sampler, type Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";
import { groupingsOf } from "./blocking.ts";
import { constrain } from "./constraining.ts";
import {
  firstResolution,
  patternsLeft,
  Outgrown,
  outgrownCurves,
  raiseResolutions,
  rankWarning,
  type Resolution,
} from "./resolution.ts";
import { Tuner } from "./tuner.ts";

/** Draws of the other curves at which each curve's pseudo-target is measured, and the sweeps between them. */
const PILOT_GRIDS = 5;
const PILOT_SWEEPS = 8;

const EXACT_FIT: Warning = {
  code: "exact-fit",
  message: "The model fits the response to within rounding error, so sigma and the intervals reflect only that.",
  suggestion: "Check that the response is not computed from the terms.",
};

/** Where a search ended, with anything that it could not do. */
export interface Searched {
  tuner: Tuner;
  warnings: Warning[];
}

/** With several curves, each one's posterior moves with the others, so its pseudo-target is pooled over a pilot run. */
export function* freeze({ tuner, warnings }: Searched, depth = FOR_SAMPLING.depth): Work<Tuned> {
  const { system, moves, state: centre, constrained, unconstrained } = tuner;
  function* again(earlier: HyperGrid, state: State): Work<HyperGrid> {
    const grid = tuner.gridOf(earlier.space.curve, state.clone(), depth);
    yield* grid.resume(earlier);
    yield* grid.fill();
    return grid;
  }
  const grids: HyperGrid[][] = [];
  for (const grid of tuner.grids)
    grids.push([
      depth > FOR_SAMPLING.depth && unconstrained.includes(grid.space.curve) ? yield* again(grid, centre) : grid,
    ]);
  system.pairs.functions = grids.map(([grid]) => sum(grid.support().map(({ rank }) => rank)));
  const blocks = moves.map(({ block }) => block);
  const noiseSlice = unconstrained.length === 0 || tuner.hasNarrow ? tuner.noiseSlice() : undefined;
  const tuned = () => ({
    system,
    blocks,
    constrained,
    slices: grids.map((made) => new CurveSlice(made[0], pool(made))),
    noiseSlice,
    centre,
    warnings,
  });
  if (unconstrained.length === 0 || grids.length === 1) return tuned();

  const outline = { parameters: [system.noise], predictors: [system], isConjugate: true };
  const steps = planSteps(outline, groupingsOf(moves, 0));
  const random = new Random(0, "pilot");
  let pilotState = centre;
  let moving = unconstrained;
  for (let round = 0; round < PILOT_GRIDS && moving.length > 0; round++) {
    pilotState = pilotState.clone();
    const pilot = new Sampler(steps, [tuned()]).continueFrom([pilotState], random);
    for (let sweep = 0; sweep < PILOT_SWEEPS; sweep++) yield void pilot.sweep();
    if (round === 0)
      moving = moving.filter((curve) => tuner.gridOf(curve, pilotState.clone()).differsFrom(grids[curve][0]));
    for (const curve of moving) grids[curve].push(yield* again(grids[curve][0], pilotState));
  }
  return tuned();
}

export function* prepareGaussianSampler(problem: Problem, remote?: Remote): Work<Sampler> {
  const { predictors, response, sizes, parameters } = problem;
  const regression = { ...predictors[0], response, weights: sizes, noise: parameters[0] };
  const searched = yield* new Layout(regression, remote?.rows ?? response.length, remote).search(regression);
  return new Sampler(planSteps(problem, groupingsOf(searched.tuner.moves, 0)), [yield* freeze(searched)]);
}

/** The sites of a predictor's curves, which are laid again only when their resolution changes. */
export class Layout {
  private readonly resolutions: Resolution[];
  private readonly laid: { cells: string; sites?: Sites }[] = [];
  private system?: System;

  constructor(
    { curves }: Predictor,
    rows: number,
    private readonly remote?: Remote,
  ) {
    this.resolutions = curves.map((curve) => firstResolution(curve, rows));
  }

  #sourceOf(regression: Regression, linear: LinearTerms) {
    const { weights } = regression;
    const cells = this.resolutions.map((own) => own.cells);
    if (this.remote) return this.remote.laid(regression, linear, cells);
    return new Rows(
      regression,
      linear,
      this.laid.map(({ sites }) => (weights && sites!.under?.(weights)) ?? sites!),
    );
  }

  *tunerFor(regression: Regression, fitsExactly = false): Work<Tuner> {
    for (const [i, { cells }] of this.resolutions.entries()) {
      if (this.laid[i]?.cells === cells.join()) continue;
      this.system = undefined;
      const sites = this.remote ? undefined : chooseSites(regression.curves[i], cells);
      yield void (this.laid[i] = { cells: cells.join(), sites });
    }
    if (this.system?.summed.regression !== regression || this.system.fitsExactly !== fitsExactly)
      this.system = yield* System.build(regression, (linear) => this.#sourceOf(regression, linear), fitsExactly);
    return new Tuner(this.system, this.resolutions);
  }

  /**
   * Searches a regression, again at a finer resolution for as long as the data ask for one. It can start `from` where
   * searches of a like one ended, and can stop `roughly`, without filling in the grid.
   */
  *search(
    regression: Regression,
    { from, roughly = false }: { from?: Parameters<Tuner["resume"]>; roughly?: boolean } = {},
  ): Work<Searched> {
    for (let [earlier, fitsExactly] = [from, false]; ; earlier = undefined) {
      const tuner = yield* this.tunerFor(regression, fitsExactly);
      if ((yield* earlier ? tuner.resume(...earlier) : tuner.search(roughly)) === "exact") {
        fitsExactly = true;
        continue;
      }
      const { system, state, grids } = tuner;
      const patterns = yield* patternsLeft(system, state);
      if (raiseResolutions(system, patterns, grids, this.resolutions)) continue;
      const ofFit = fitsExactly ? [EXACT_FIT] : [];
      const outgrown = outgrownCurves(system, grids, patterns);
      const replaceable = outgrown.filter(({ hasFiner }) => hasFiner);
      if (replaceable.length > 0) throw new Outgrown(replaceable.map(({ label }) => label));
      if (!roughly) yield* constrain(tuner);
      return { tuner, warnings: [...tuner.warnings, ...ofFit, ...outgrown.map(rankWarning)] };
    }
  }
}
