// Fits each predictor's working likelihood to the posterior, and then tunes the steps that correct for it.
import { type Correction, type Grouping, planSteps } from "../../ir/plan.ts";
import type { Problem, Regression } from "../../ir/problem.ts";
import { covering, type Spread } from "../../math/mode.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import type { State } from "../blocks/state.ts";
import { FOR_SAMPLING } from "../hyperparameters/grid.ts";
import { predictorsAt } from "../steps/correction.ts";
import { PseudoTarget } from "../steps/pseudo-target.ts";
import { RowLikelihood, type RowValues } from "../steps/row-likelihood.ts";
import { Sampler, type Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";
import { groupingsOf } from "./blocking.ts";
import { keepsToGrids, tuneCorrections } from "./corrections.ts";
import { freeze, Layout, type Searched } from "./search.ts";
import type { Tuner } from "./tuner.ts";
import { WorkingLikelihood } from "./working-likelihood.ts";

const MOST_NEWTON_STEPS = 40;
/** The most that a Newton step may move a log or a logit. */
const LONGEST_STEP = 3;
/** Sweeps that a working likelihood is averaged over, and those that come first. */
const [AVERAGED_SWEEPS, SETTLING_SWEEPS] = [30, 6];
const AVERAGING: Correction = { afresh: false, leapfrogs: 4, chance: 1, transports: 0 };
/** The working likelihood and the hyperparameters are fitted in turn, until a turn raises the log density by less than this. */
const [LEAST_RISE, MOST_TURNS] = [0.2, 8];
/** A grid that the true posterior leans out of is made twice as deep, up to this depth. */
const DEEPEST = 64;
/** The intercept follows parameters that add this share to its variance. */
const LEAST_LEAN = 0.1;

function* each<Item, Result>(items: readonly Item[], work: (item: Item, i: number) => Work<Result>): Work<Result[]> {
  const results: Result[] = [];
  for (const [i, item] of items.entries()) results.push(yield* work(item, i));
  return results;
}

const groupingsOfAll = (tuners: readonly Tuner[]) => tuners.flatMap(({ moves }, i) => groupingsOf(moves, i));

class Preparation {
  private readonly likelihood: RowLikelihood;
  private readonly layouts: Layout[];
  /** The best guess so far, and where the family's parameters lie about it. */
  private readonly at: RowValues;
  private spread!: Spread;
  private lean?: number[];

  constructor(private readonly problem: Problem) {
    const { family, response, predictors } = problem;
    const likelihood = (this.likelihood = new RowLikelihood(problem));
    this.layouts = predictors.map((predictor) => new Layout(predictor, response.length));
    this.at = {
      predictors: predictors.map(
        ({ start }) => start ?? response.map((y, row) => family.start(y, likelihood.sizes[row])),
      ),
      parameters: likelihood.typicalParameters(),
    };
  }

  private atMode(predictor: number): Regression {
    return new WorkingLikelihood(this.likelihood, predictor).add(this.at).asRegression(true);
  }

  /** Takes a Newton step to a fit of one working likelihood, and returns its squared length in posterior sds. */
  private stepTo({ system, state, moves }: Tuner, predictor: number): number {
    const { at } = this;
    const longest = predictor === 0 && this.problem.family.isLocation ? Infinity : LONGEST_STEP;
    const before = at.predictors[predictor];
    const towards = (target: State) =>
      predictorsAt(system, target).map(
        (value, row) => before[row] + Math.max(-longest, Math.min(longest, value - before[row])),
      );
    // A fitted mean lies closer to the rows than the truth does, and a scale estimated from it would shrink to nothing.
    const drawn = state.clone();
    const { normal } = new Random(0, "spread");
    for (const { block } of moves) {
      block.condition(drawn);
      block.draw(drawn, normal);
    }
    this.spread = this.likelihood.maximise({ ...at, predictors: at.predictors.with(predictor, towards(drawn)) });
    const after = (at.predictors[predictor] = towards(state));
    return sum(system.source.regression.weights!.map((weight, row) => weight * (after[row] - before[row]) ** 2));
  }

  /** Finds the mode of the coefficients, at the hyperparameters that `searched` found or else at typical ones. */
  private *findMode(searched?: readonly Tuner[]): Work<Tuner[]> {
    for (let round = 1; ; round++) {
      const tuners: Tuner[] = [];
      let length = 0;
      for (const [i, layout] of this.layouts.entries()) {
        const tuner = (tuners[i] = yield* layout.tunerFor(this.atMode(i)));
        if (searched) tuner.adopt(searched[i]);
        else tuner.backfit();
        yield void (length += this.stepTo(tuner, i));
      }
      if ((searched ? length < 3 : length < 1 && round > 2) || round === MOST_NEWTON_STEPS) return tuners;
    }
  }

  private samplerOf(groupings: readonly Grouping[], tuned: readonly Tuned[], stretches = false): Sampler {
    const { likelihood, spread, at } = this;
    const pseudoTarget = new PseudoTarget([{ ...spread, weight: 1 }]);
    return new Sampler(planSteps(this.problem, groupings, stretches), tuned, {
      likelihood,
      pseudoTarget,
      centre: at.parameters,
      lean: this.lean,
    });
  }

  /** Averaged over draws at the present hyperparameters, working likelihoods fit a skewed posterior far better than at its mode. */
  private *averaged(tuners: readonly Tuner[]): Work<Regression[]> {
    const { likelihood } = this;
    const chain = this.samplerOf(
      groupingsOfAll(tuners).map(({ block }) => ({ block, curves: [], correction: AVERAGING })),
      tuners.map(({ system, moves, state, constrained }) => {
        return {
          system,
          constrained,
          blocks: moves.map(({ block }) => block),
          slices: [],
          centre: state,
          warnings: [],
        };
      }),
    ).start(new Random(0, "pilot"));
    const working = tuners.map((_, i) => new WorkingLikelihood(likelihood, i));
    const places: Spread[] = [];
    for (let sweep = -SETTLING_SWEEPS; sweep < AVERAGED_SWEEPS; sweep++) {
      yield void chain.sweep();
      if (sweep < 0) continue;
      for (const own of working) own.add(chain.rows!);
      const at = likelihood.coordinates.read(chain.rows!.parameters);
      places.push({ at, sd: at.map(() => 0), slopes: this.spread.slopes });
    }
    const { at, sd } = covering(places);
    this.spread = { ...this.spread, at, sd: sd.map((own, i) => Math.max(own, this.spread.sd[i])) };
    likelihood.coordinates.write(this.at.parameters, at);
    return working.map((own) => own.asRegression(false));
  }

  /** Averages the working likelihoods and climbs on them in turn, and then maps the posterior under the last. */
  private *settle(scanned: readonly Tuner[]): Work<Searched[]> {
    const { layouts } = this;
    let [tuners, climbed] = [yield* this.findMode(scanned), scanned];
    for (let turn = 1; ; turn++) {
      const working = yield* this.averaged(tuners);
      tuners = yield* each(layouts, (layout, i) => layout.tunerFor(working[i]));
      const rise = sum(yield* each(tuners, (tuner, i) => tuner.climb(climbed[i])));
      climbed = tuners;
      if (rise < LEAST_RISE || turn === MOST_TURNS)
        return yield* each(layouts, (layout, i) => layout.search(working[i], { from: [climbed[i], scanned[i]] }));
    }
  }

  /** Lets the intercept follow the family's parameters, if they explain enough of it. */
  private findLean({ system }: Tuner): void {
    const { likelihood, at, spread } = this;
    if (spread.at.length === 0 || !system.linear.hasIntercept) return;
    const unit = sum(system.source.regression.weights!) ** -0.5;
    const { sd, slopes } = likelihood.spreadWithShift(at, spread, unit);
    const lean = slopes.pop()!;
    if (!(sum(lean.map((slope, i) => (slope * sd[i]) ** 2)) > LEAST_LEAN * sd.at(-1)! ** 2)) return;
    this.lean = lean.map((slope) => unit * slope);
    this.spread = { at: spread.at, slopes, sd: spread.sd.map((own, i) => Math.max(own, sd[i])) };
  }

  *sampler(): Work<Sampler> {
    yield* this.findMode();
    const scanned: Tuner[] = [];
    for (const [i, layout] of this.layouts.entries()) {
      scanned.push((yield* layout.search(this.atMode(i), { roughly: true })).tuner);
      this.stepTo(scanned[i], i);
    }
    const searched = yield* this.settle(scanned);
    this.findLean(searched[0].tuner);
    const groupings = groupingsOfAll(searched.map(({ tuner }) => tuner));
    for (let { depth } = FOR_SAMPLING; ; depth *= 2) {
      const tuned = yield* each(searched, (own) => freeze(own, depth));
      const sampler = yield* tuneCorrections(this.problem, groupings, (own, stretches) =>
        this.samplerOf(own, tuned, stretches),
      );
      if (depth >= DEEPEST || (yield* keepsToGrids(sampler))) return sampler;
    }
  }
}

export function prepareCorrectedSampler(problem: Problem): Work<Sampler> {
  return new Preparation(problem).sampler();
}
