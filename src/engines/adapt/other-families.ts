import { type Grouping, planSteps } from "../../ir/plan.ts";
import type { Likelihood, Problem } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { mean, variance } from "../../math/statistics.ts";
import type { State } from "../blocks/state.ts";
import { PseudoTarget } from "../steps/pseudo-target.ts";
import { Sampler, type Tuned } from "../steps/sampler.ts";
import { groupingsOf } from "./blocking.ts";
import { freeze, Layout } from "./search.ts";
import type { Tuner } from "./tuner.ts";
import type { Work } from "../work.ts";
import { RowLikelihood } from "../steps/row-likelihood.ts";
import { predictorsAt } from "../steps/predictors.ts";
import { WorkingLikelihood } from "./working-likelihood.ts";

const MOST_ROUNDS = 40;
/** The most that a Newton step may move a log or a logit. */
const LONGEST_STEP = 3;
const PILOT_SWEEPS = 50;

class Preparation {
  private readonly rows: RowLikelihood;
  private readonly layout: Layout;
  private readonly values = new Float64Array(2);
  private predictors: Float64Array;
  private pseudoTarget!: PseudoTarget;

  constructor(
    private readonly problem: Problem,
    private readonly likelihood: Likelihood,
  ) {
    const rows = (this.rows = new RowLikelihood(likelihood, problem.response));
    this.layout = new Layout(problem);
    this.predictors = likelihood.start ?? problem.response.map((y, row) => likelihood.family.start(y, rows.sizes[row]));
    rows.move(this.values, rows.axes[0].centre, rows.axes[1].centre);
  }

  private get atMode(): Problem {
    return new WorkingLikelihood(this.rows).add(this.predictors, this.values).asProblem(this.problem, true);
  }

  /** Takes a Newton step to a fit of the working likelihood, and returns its squared length in posterior sds. */
  private stepTo({ system, state, moves }: Tuner): number {
    const longest = this.likelihood.family.link.name === "identity" ? Infinity : LONGEST_STEP;
    const before = this.predictors;
    const towards = (target: State) =>
      predictorsAt(system, target).map(
        (value, row) => before[row] + Math.max(-longest, Math.min(longest, value - before[row])),
      );
    this.predictors = towards(state);
    // A fitted mean lies closer to the rows than the truth does, and a scale estimated from it would shrink to nothing.
    const drawn = state.clone();
    const { normal } = new Random(0, "spread");
    for (const { block } of moves) {
      block.condition(drawn);
      block.draw(drawn, normal);
    }
    const mode = this.rows.maximise(towards(drawn), this.values);
    this.pseudoTarget = new PseudoTarget([{ ...mode, weight: 1 }], this.rows.free);
    return before.reduce(
      (total, value, row) => total + system.problem.weights![row] * (value - this.predictors[row]) ** 2,
      0,
    );
  }

  /** Finds the mode of the coefficients, at the hyperparameters that `searched` found or else at typical ones. */
  private *findMode(searched?: Tuner): Work<Tuner> {
    for (let round = 1; ; round++) {
      const tuner = yield* this.layout.tunerFor(this.atMode);
      if (searched) tuner.adopt(searched);
      tuner.backfit(tuner.spaces.length > 1 ? 6 : 1);
      const settled = this.stepTo(tuner) < (searched ? 3 : 1) && (searched || round > 2);
      if (settled || round === MOST_ROUNDS) return tuner;
      yield;
    }
  }

  private samplerOf(groupings: readonly Grouping[], tuned: Tuned): Sampler {
    tuned.centre.family.set(this.values);
    const family = { rows: this.rows, pseudoTarget: this.pseudoTarget };
    return new Sampler(planSteps(this.problem, groupings), { ...tuned, family });
  }

  /** A working likelihood averaged over draws fits a skewed posterior far better than one at its mode. */
  private *averaged({ system, moves, state }: Tuner): Work<Problem> {
    const blocks = moves.map(({ block }) => block);
    const chain = this.samplerOf(
      groupingsOf(moves).map((grouping) => ({ ...grouping, curves: [] })),
      { system, blocks, slices: [], centre: state, warnings: [] },
    ).start(new Random(0, "pilot"));
    const working = new WorkingLikelihood(this.rows);
    const places: [number, number][] = [];
    for (let sweep = -10; sweep < PILOT_SWEEPS; sweep++) {
      yield void chain.sweep();
      if (sweep < 0) continue;
      working.add(chain.predictors!(), chain.state.family);
      places.push(this.rows.coordinatesOf(chain.state.family));
    }
    const [mode] = this.pseudoTarget.components;
    const [first, second] = [0, 1].map((i) => places.map((place) => place[i]));
    const sd: [number, number] = [Math.max(mode.sd[0], Math.sqrt(variance(first))), mode.sd[1]];
    this.pseudoTarget = new PseudoTarget([{ ...mode, at: [mean(first), mean(second)], sd }], this.rows.free);
    this.rows.move(this.values, mean(first), mean(second));
    return working.asProblem(this.problem, false);
  }

  *sampler(): Work<Sampler> {
    yield* this.findMode();
    const { tuner: searched } = yield* this.layout.search(this.atMode, { roughly: true });
    this.stepTo(searched);
    const working = yield* this.averaged(yield* this.findMode(searched));
    const refined = yield* this.layout.search(working, { from: searched });
    const [groupings, tuned] = [groupingsOf(refined.tuner.moves), yield* freeze(refined)];
    const pilot = this.samplerOf(groupings, tuned);
    const chain = pilot.start(new Random(0, "pilot"));
    const accepted = groupings.map(() => 0);
    for (let sweep = 0; sweep < PILOT_SWEEPS; sweep++) {
      const outcomes = chain.sweep().filter((_, at) => pilot.steps[at].kind === "metropolis");
      yield void outcomes.forEach((outcome, i) => (accepted[i] += Number(outcome)));
    }
    const { rows } = tuned.system;
    return this.samplerOf(
      groupings.map((grouping, i) => ({ ...grouping, pilot: { acceptance: accepted[i] / PILOT_SWEEPS, rows } })),
      tuned,
    );
  }
}

export function prepareCorrectedSampler(problem: Problem, likelihood: Likelihood): Work<Sampler> {
  return new Preparation(problem, likelihood).sampler();
}
