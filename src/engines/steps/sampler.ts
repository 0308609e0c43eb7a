import type { Warning } from "../../ir/diagnostics.ts";
import type { CurveProblem, Problem } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import { chooseSites, type Sites } from "../statistics/sites.ts";
import type { State } from "../blocks/state.ts";
import { System } from "../statistics/system.ts";
import { CollapsedSlice } from "./collapsed-slice.ts";
import type { Work } from "../work.ts";
import {
  firstResolution,
  patternsLeft,
  raiseResolutions,
  type Resolution,
  resolutionWarnings,
} from "../adapt/resolution.ts";
import { type Move, workOf } from "../adapt/blocking.ts";
import { Tuner } from "../adapt/tuner.ts";

/** Draws of the other curves at which each curve's pseudo-target is measured, and the sweeps between them. */
const PILOT_GRIDS = 5;
const PILOT_SWEEPS = 8;

export interface Chain {
  state: State;
  sweep(): void;
  /** The rows' linear predictors, where the sampler has them. */
  predictors?(): Float64Array;
}

/** A Markov chain's moves, tuned and then frozen. Tuning does not depend on the seed. */
export class Sampler {
  constructor(
    readonly system: System,
    readonly moves: readonly Move[],
    readonly slices: readonly CollapsedSlice[],
    /** The posterior's mode, roughly. */
    readonly centre: State,
    readonly warnings: Warning[],
  ) {}

  /** Roughly the multiplications in a sweep. */
  get work(): number {
    const { system, centre } = this;
    const rotations = centre.solvers.map(({ basis }) => (basis.columns ? 4 * basis.size ** 2 : 0));
    return sum([
      ...rotations,
      ...this.moves.map(({ block, curves }) => (1 + 2 * curves.length) * workOf(system, block, centre)),
    ]);
  }

  start(random: Random): Chain {
    const state = this.centre.clone();
    for (const { block, curves } of this.moves) {
      block.condition(state);
      for (const curve of curves) this.slices[curve].scatter(state, block, random);
      block.draw(state, random.normal);
    }
    return { state, sweep: () => this.sweep(state, random) };
  }

  apply({ block, curves }: Move, state: State, random: Random): void {
    block.condition(state);
    for (const curve of curves) this.slices[curve].step(state, block, random);
    block.draw(state, random.normal);
  }

  sweep(state: State, random: Random): void {
    for (const move of this.moves) this.apply(move, state, random);
  }
}

/** Where a search ended, with anything that it could not do. */
export interface Searched {
  tuner: Tuner;
  warnings: Warning[];
}

/** With several curves, each one's posterior moves with the others, so its pseudo-target is pooled over a pilot run. */
export function* freeze({ tuner, warnings }: Searched): Work<Sampler> {
  const { system, moves, state } = tuner;
  const grids = tuner.grids.map((grid) => [grid]);
  const sampler = () => {
    const slices = grids.map((made) => new CollapsedSlice(made));
    return new Sampler(system, moves, slices, state, warnings);
  };
  if (grids.length === 1) return sampler();

  const random = new Random(0, "pilot");
  let pilotState = state;
  for (let round = 0; round < PILOT_GRIDS; round++) {
    const pilot = sampler();
    pilotState = pilotState.clone();
    for (let sweep = 0; sweep < PILOT_SWEEPS; sweep++) yield void pilot.sweep(pilotState, random);
    for (const [curve, made] of grids.entries()) {
      const grid = tuner.gridOf(curve, pilotState.clone());
      yield* grid.resume(made[0]);
      yield* grid.fill();
      made.push(grid);
    }
  }
  return sampler();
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
