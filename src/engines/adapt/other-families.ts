// Fits each predictor's working likelihood to the posterior, and then tunes the steps that correct for it.
import { type Correction, type Grouping, planSteps } from "../../ir/plan.ts";
import type { Problem, Regression } from "../../ir/problem.ts";
import { covering, type Spread } from "../../math/mode.ts";
import { Random } from "../../math/random.ts";
import { extent, sum } from "../../math/statistics.ts";
import { predictorsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import { FOR_SAMPLING } from "../hyperparameters/grid.ts";
import type { TunedFamily } from "../steps/family-slice.ts";
import { PseudoTarget } from "../steps/pseudo-target.ts";
import { RowLikelihood, type RowValues } from "../steps/row-likelihood.ts";
import { type Approximation, Sampler, type Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";
import { mayApproximate, maySampleRows, RowSampling } from "./approximation.ts";
import { groupingsOf } from "./blocking.ts";
import { tuneCorrections } from "./corrections.ts";
import { freeze, Layout, type Searched } from "./search.ts";
import { tuneTransports } from "./transports.ts";
import type { Tuner } from "./tuner.ts";
import { WorkingLikelihood } from "./working-likelihood.ts";

const MOST_NEWTON_STEPS = 40;
/** The most that a Newton step may move a log or a logit. */
const LONGEST_STEP = 3;
/** Sweeps that a working likelihood is averaged over, and those that come first. */
const AVERAGED_SWEEPS = 30;
const SETTLING_SWEEPS = 6;
const AVERAGING: Correction = { afresh: false, leapfrogs: 4, chance: 1 };
/** The working likelihood and the hyperparameters are fitted in turn, until a turn raises the log density by less than this. */
const LEAST_RISE = 0.2;
const MOST_TURNS = 8;
/** A grid that the true posterior leans out of is made twice as deep, up to this depth. */
const DEEPEST = 64;
/** The intercept follows parameters that add this share to its variance. */
const LEAST_LEAN = 0.1;

/** With twice this many rows, the first Newton steps are taken on about this many. */
const ROWS_TO_START = 30_000;
/** With n rows, a Newton step whose squared length in sds is under √n times this ends well within an sd of the mode. */
const NEAR_MODE = 0.3;
const OPPOSITE_PAIRS = 2;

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

  #atMode(predictor: number): Regression {
    const isPlain = mayApproximate(this.problem) && !this.problem.family.positiveInformation;
    return new WorkingLikelihood(this.likelihood, predictor, isPlain).add(this.at).asRegression(true);
  }

  /** Takes a Newton step to a fit of one working likelihood, and returns its squared length in posterior sds. */
  #stepTo(tuner: Tuner, predictor: number): number {
    const { at, likelihood } = this;
    const { system, state } = tuner;
    const longest = predictor === 0 && this.problem.family.isLocation ? Infinity : LONGEST_STEP;
    const before = at.predictors[predictor];
    const { weights } = system.source.regression;
    const towards = (target: State) => {
      const rows = predictorsAt(system, target);
      for (let row = 0; row < rows.length; row++)
        rows[row] = before[row] + Math.max(-longest, Math.min(longest, rows[row] - before[row]));
      return rows;
    };
    // A fitted mean lies closer to the rows than the truth does, and a scale estimated from it would shrink to nothing.
    const drawn = state.clone();
    tuner.backfit(1, drawn, new Random(0, "spread").normal);
    const isNeeded = likelihood.coordinates.axes.length > 0;
    this.spread = likelihood.maximise(
      isNeeded ? { ...at, predictors: at.predictors.with(predictor, towards(drawn)) } : at,
      this.spread,
    );
    const after = (at.predictors[predictor] = towards(state));
    let length = 0;
    for (let row = 0; row < after.length; row++) length += weights![row] * (after[row] - before[row]) ** 2;
    return length;
  }

  /** Finds the mode of the coefficients, at the hyperparameters that `searched` found or else at typical ones. */
  *#findMode(searched?: readonly Tuner[]): Work<Tuner[]> {
    const rows = this.problem.response.length;
    const isLarge = mayApproximate(this.problem) && !this.problem.family.isLocation;
    const stride = searched || !isLarge ? 1 : Math.max(1, Math.floor(rows / ROWS_TO_START));
    // A scan needs the weights only roughly, and many rows make any step long in sds.
    const near = searched ? 3 : isLarge ? rows / 100 : 1;
    for (let round = 1; ; round++) {
      const tuners: Tuner[] = [];
      let length = 0;
      for (const [i, layout] of this.layouts.entries()) {
        const tuner = (tuners[i] = yield* layout.tunerFor({ ...this.#atMode(i), stride }));
        if (searched) tuner.adopt(searched[i]);
        else tuner.backfit();
        yield void (length += this.#stepTo(tuner, i));
      }
      if ((length < near && (near > 1 || round > 2)) || round === MOST_NEWTON_STEPS) return tuners;
    }
  }

  get #family(): TunedFamily {
    const { likelihood, spread, at, lean } = this;
    return {
      likelihood,
      pseudoTarget: new PseudoTarget([{ ...spread, weight: 1 }]),
      centre: at.parameters,

      lean,
    };
  }

  #samplerOf(
    groupings: readonly Grouping[],
    tuned: readonly Tuned[],
    stretches = false,
    approximation?: Approximation,
  ): Sampler {
    return new Sampler(planSteps(this.problem, groupings, stretches), tuned, this.#family, approximation);
  }

  /** Averaged over draws at the present hyperparameters, working likelihoods fit a skewed posterior far better than at its mode. */
  *#averaged(tuners: readonly Tuner[], isPlain: boolean): Work<Regression[]> {
    const { likelihood } = this;
    const chain = this.#samplerOf(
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
    const working = tuners.map((_, i) => new WorkingLikelihood(likelihood, i, isPlain));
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
  *#settle(scanned: readonly Tuner[], isPlain: boolean): Work<Searched[]> {
    const { layouts } = this;
    let tuners = yield* this.#findMode(scanned);
    let climbed = scanned;
    for (let turn = 1; ; turn++) {
      const working = yield* this.#averaged(tuners, isPlain);
      tuners = yield* each(layouts, (layout, i) => layout.tunerFor(working[i]));
      const rise = sum(yield* each(tuners, (tuner, i) => tuner.climb(climbed[i])));
      climbed = tuners;
      if (rise < LEAST_RISE || turn === MOST_TURNS)
        return yield* each(layouts, (layout, i) => layout.search(working[i], { from: [climbed[i], scanned[i]] }));
    }
  }

  /** Lets the intercept follow the family's parameters, if they explain enough of it. */
  #findLean({ system }: Tuner): void {
    const { likelihood, at, spread } = this;
    if (spread.at.length === 0 || !system.linear.hasIntercept) return;
    const unit = sum(system.source.regression.weights!) ** -0.5;
    const { sd, slopes } = likelihood.spreadWithShift(at, spread, unit);
    const lean = slopes.pop()!;
    if (!(sum(lean.map((slope, i) => (slope * sd[i]) ** 2)) > LEAST_LEAN * sd.at(-1)! ** 2)) return;
    this.lean = lean.map((slope) => unit * slope);
    this.spread = { at: spread.at, slopes, sd: spread.sd.map((own, i) => Math.max(own, sd[i])) };
  }

  /** Taylor's expansion, averaged over pairs of draws on either side of the mode. That takes up the posterior's skew. */
  #expansionAbout(tuner: Tuner): Regression {
    const { at } = this;
    const { normal } = new Random(0, "pairs");
    const drawn = tuner.state.clone();
    const working = new WorkingLikelihood(this.likelihood, 0, true);
    const [centre] = at.predictors;
    for (let pair = 0; pair < OPPOSITE_PAIRS; pair++) {
      tuner.backfit(undefined, drawn, normal);
      const rows = predictorsAt(tuner.system, drawn);
      working.add({ ...at, predictors: [rows] });
      for (let row = 0; row < rows.length; row++) rows[row] = 2 * centre[row] - rows[row];
      working.add({ ...at, predictors: [rows] });
    }
    return working.asRegression(false);
  }

  /** A sampler of the working posterior, if that is near enough to the true one. */
  *#approximate(scanned: Tuner, distance: number): Work<Sampler | undefined> {
    const [layout] = this.layouts;
    const { likelihood } = this;
    const { family } = this.problem;
    // No Gaussian fits a row whose density curves upwards.
    if (family.positiveInformation && extent(likelihood.inRows(family.information, this.at))[0] < 0) return undefined;
    let tuner = scanned;
    for (let turn = 0; distance > NEAR_MODE * Math.sqrt(this.problem.response.length); turn++) {
      if (turn === MOST_TURNS) return undefined;
      tuner = yield* layout.tunerFor(new WorkingLikelihood(likelihood, 0, true).add(this.at).asRegression(false));
      tuner.adopt(scanned);
      distance = this.#stepTo(tuner, 0);
    }
    const searched = yield* layout.search(this.#expansionAbout(tuner), { from: [scanned, scanned] });
    const tuned = yield* freeze(searched);
    return yield* new RowSampling(this.problem, groupingsOfAll([searched.tuner]), tuned, this.#family).bySweeps();
  }

  /** The true likelihood's own steps: on all the rows or, if so few will serve, `onSample`. That needs a plain working likelihood. */
  *#corrected(scanned: readonly Tuner[], onSample: boolean): Work<Sampler | undefined> {
    const { problem } = this;
    const searched = yield* this.#settle(scanned, onSample);
    this.#findLean(searched[0].tuner);
    const groupings = groupingsOfAll(searched.map(({ tuner }) => tuner));
    for (let { depth } = FOR_SAMPLING; ; depth *= 2) {
      const tuned = yield* each(searched, (own) => freeze(own, depth));
      const tune = (approximation?: Approximation) =>
        tuneCorrections(problem, groupings, (own, stretches) => this.#samplerOf(own, tuned, stretches, approximation));
      const sampler = yield* onSample
        ? new RowSampling(problem, groupings, tuned[0], this.#family).bySteps(tune)
        : tune();
      if (!sampler) return undefined;
      const refined = yield* tuneTransports(sampler, depth < DEEPEST);
      if (refined) return refined;
    }
  }

  *sampler(): Work<Sampler> {
    const { problem } = this;
    yield* this.#findMode();
    const scanned: Tuner[] = [];
    for (const [i, layout] of this.layouts.entries()) {
      scanned.push((yield* layout.search(this.#atMode(i), { roughly: true })).tuner);
      const distance = this.#stepTo(scanned[i], i);
      const approximate = mayApproximate(problem) && (yield* this.#approximate(scanned[i], distance));
      if (approximate) return approximate;
    }
    const sampled = maySampleRows(problem) ? yield* this.#corrected(scanned, true) : undefined;
    return sampled ?? (yield* this.#corrected(scanned, false))!;
  }
}

export function prepareCorrectedSampler(problem: Problem): Work<Sampler> {
  return new Preparation(problem).sampler();
}
