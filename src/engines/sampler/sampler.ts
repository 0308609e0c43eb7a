import type { Warning } from "../../ir/diagnostics.ts";
import type { CurveProblem, Problem } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import { chooseSites, type Sites } from "../gaussian/sites.ts";
import type { State } from "../gaussian/state.ts";
import { System } from "../gaussian/system.ts";
import { HyperUpdate } from "../hyper/update.ts";
import type { Work } from "../work.ts";
import { firstResolution, patternsLeft, raiseResolutions, type Resolution, resolutionWarnings } from "./resolution.ts";
import { type Move, workOf } from "./schedule.ts";
import { Tuner } from "./tuner.ts";

/** Draws of the other curves at which each curve's reference is measured, and the sweeps between them. */
const PILOT_SURVEYS = 5;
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
    readonly updates: readonly HyperUpdate[],
    /** The posterior's mode, roughly. */
    readonly centre: State,
    readonly warnings: Warning[],
  ) {}

  /** Roughly the multiplications in a sweep. */
  get work(): number {
    const { system, centre } = this;
    const rotations = centre.nodes.map(({ basis }) => (basis.columns ? 4 * basis.size ** 2 : 0));
    return sum([
      ...rotations,
      ...this.moves.map(({ block, curves }) => (1 + 2 * curves.length) * workOf(system, block, centre)),
    ]);
  }

  start(random: Random): Chain {
    const state = this.centre.clone();
    for (const { block, curves } of this.moves) {
      block.condition(state);
      for (const curve of curves) this.updates[curve].scatter(state, block, random);
      block.draw(state, random.normal);
    }
    return { state, sweep: () => this.sweep(state, random) };
  }

  apply({ block, curves }: Move, state: State, random: Random): void {
    block.condition(state);
    for (const curve of curves) this.updates[curve].step(state, block, random);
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

/** With several curves, each one's posterior moves with the others, so its reference is pooled over a pilot run. */
export function* freeze({ tuner, warnings }: Searched): Work<Sampler> {
  const { system, moves, state } = tuner;
  const surveys = tuner.surveys.map((survey) => [survey]);
  const sampler = () => {
    const updates = surveys.map((made) => new HyperUpdate(made));
    return new Sampler(system, moves, updates, state, warnings);
  };
  if (surveys.length === 1) return sampler();

  const random = new Random(0, "pilot");
  let pilotState = state;
  for (let round = 0; round < PILOT_SURVEYS; round++) {
    const pilot = sampler();
    pilotState = pilotState.clone();
    for (let sweep = 0; sweep < PILOT_SWEEPS; sweep++) yield void pilot.sweep(pilotState, random);
    for (const [curve, made] of surveys.entries()) {
      const survey = tuner.surveyOf(curve, pilotState.clone());
      yield* survey.resume(made[0]);
      yield* survey.fill();
      made.push(survey);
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
   * where a search of a like problem ended, and can stop `roughly`, without filling in the lattice.
   */
  *search(problem: Problem, { from, roughly = false }: { from?: Tuner; roughly?: boolean } = {}): Work<Searched> {
    for (let earlier = from; ; earlier = undefined) {
      const tuner = yield* this.tunerFor(problem);
      yield* earlier ? tuner.resume(earlier) : tuner.search(roughly);
      const { system, state, surveys } = tuner;
      const patterns = patternsLeft(system, state);
      if (raiseResolutions(system, patterns, surveys, this.resolutions)) continue;
      return { tuner, warnings: [...tuner.warnings, ...resolutionWarnings(system, surveys, patterns)] };
    }
  }
}
