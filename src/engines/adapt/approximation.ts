// With many rows the working posterior is nearly the true one. If the log of their ratio has sd s, then to first order
// no posterior mean is off by more than s sds. This measures s, and corrects the sampler only as far as it must.
import { approximateSteps, type Grouping, isSampled } from "../../ir/plan.ts";
import type { Problem } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { sum, variance } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { predictorsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import type { TunedFamily } from "../steps/family-slice.ts";
import { LogRatio } from "../steps/log-ratio.ts";
import { RowSample } from "../steps/row-sample.ts";
import { type Approximation, Sampler, type Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";

/** It is tried with at least this many rows, and `ROWS_PER_NUMBER` for each coefficient and label. */
const FEWEST_ROWS = 4000;
const ROWS_PER_NUMBER = 100;
/** The sd of a log ratio that may be left uncorrected, and the most that one Metropolis step for a whole sweep can correct. */
const NEGLIGIBLE = 0.05;
const CORRECTABLE = 0.6;
/** It is measured over this many draws. */
const DRAWS = 100;
/** Draws that are taken to all the rows, to find those that matter. Steps that follow a sample's ratio need the surer count. */
const SCOUTS = { bySweeps: 3, bySteps: 16 };
/** A row whose log or logit has this sd stands for itself alone. Counted more than once, its remainder could outgrow the whole working likelihood. */
const WIDE = 0.5;
/** Σ weight × sd³ over the wide rows is 1/√k for a level with k events. Past this, the true posterior has tails that working draws never show. */
const MOST_SKEW = 0.75;
const ROWS_TO_MEASURE = 6000;
const FEWEST_SAMPLED = 1000;
/** A row is sure to be taken at this rate. The scale of the rates is lowered until it falls by less than the second factor. */
const SURE = 1.5;
const SETTLED = 0.9;
const MOST_ROUNDS = 20;
/** Where every step reads a sample, that starts at this many rows, and is tried with this many in all. */
const ROWS_FOR_STEPS = 2000;
const FEWEST_FOR_STEPS = 10_000;

export function mayApproximate({ family, response, predictors: [{ curves, linear }, ...others] }: Problem): boolean {
  const labels = curves.map(({ structure, context }) => (structure.kind === "labels" ? context.inputs[0].max : 0));
  const isPlain = !curves.some(({ constrained, within, isErrors }) => constrained ?? within ?? isErrors);
  const fewest = Math.max(FEWEST_ROWS, ROWS_PER_NUMBER * (linear.columns.length + sum(labels)));
  return isPlain && others.length === 0 && !family.cuts && response.length >= fewest;
}

/** A sample says too little of a family's own parameters. */
export function maySampleRows(problem: Problem): boolean {
  const { family, parameters, response } = problem;
  const isPlain =
    mayApproximate(problem) && !family.isLocation && !family.positiveInformation && !parameters.some(isSampled);
  return isPlain && response.length >= FEWEST_FOR_STEPS;
}

/** Each row's root mean square distance from the centre, over some draws. */
function sdsAbout(centre: Float64Array, draws: readonly State[], predictorsOf: (state: State) => Float64Array) {
  const squares = new Float64Array(centre.length);
  for (const state of draws) {
    const rows = predictorsOf(state);
    for (let row = 0; row < rows.length; row++) squares[row] += (rows[row] - centre[row]) * (rows[row] - centre[row]);
  }
  for (let row = 0; row < squares.length; row++) squares[row] = Math.sqrt(squares[row] / draws.length);
  return squares;
}

/** A row's part in the log ratio is about its weight times the cube of its sd. A wide one's is taken as infinite. */
function importances(system: System, centre: Float64Array, scouts: readonly State[], wide: number): Float64Array {
  const { weights } = system.source.regression;
  const sizes = sdsAbout(centre, scouts, (state) => predictorsAt(system, state));
  for (let row = 0; row < sizes.length; row++) {
    const sd = sizes[row];
    sizes[row] = sd > wide ? Infinity : weights![row] * sd * sd * sd;
  }
  return sizes;
}

/** About `wanted` rows, half of them by importance and half evenly, and all the wide ones. With room for over half the rows, it takes them all. */
function sampleRows(importance: Float64Array, wanted: number): [taken: number[], multiples: Float64Array] {
  const { length } = importance;
  // A row that is sure to be taken uses no more of the sample, however important it is.
  let usual = Infinity;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const most = (2 * SURE * length * usual) / wanted;
    let total = 0;
    for (let row = 0; row < length; row++) if (importance[row] < Infinity) total += Math.min(most, importance[row]);
    const before = usual;
    usual = total / length || Number.MIN_VALUE;
    if (usual > SETTLED * before) break;
  }
  const { uniform } = new Random(0, "rows");
  const [taken, multiples]: number[][] = [[], []];
  // Rows are taken at the arrivals of a Poisson process, which no cycle in their order can bias.
  for (let row = 0, wait = -Math.log(uniform()); row < length; row++) {
    let rate = ((wanted / length) * (1 + importance[row] / usual)) / 2;
    if (rate > SURE || 2 * wanted > length) rate = Infinity;
    if ((wait -= rate) > 0) continue;
    wait = -Math.log(uniform());
    taken.push(row);
    multiples.push(-1 / Math.expm1(-rate));
  }
  return [taken, Float64Array.from(multiples)];
}

/** The rows that would bring a sample's error well within the bound. */
const enough = (rows: number, error: number) => rows * (error / (0.8 * NEGLIGIBLE)) ** 2;

/** Finds how few rows will serve a frozen working posterior. */
export class RowSampling {
  private readonly random = new Random(0, "measure");
  private readonly atCentre: Float64Array;
  private readonly wide: number;

  constructor(
    private readonly problem: Problem,
    private readonly groupings: readonly Grouping[],
    private readonly tuned: Tuned,
    private readonly family: TunedFamily,
  ) {
    this.atCentre = predictorsAt(tuned.system, tuned.centre);
    // A location is in the response's units, and has no sparse levels.
    this.wide = problem.family.isLocation ? Infinity : WIDE;
  }

  #working(approximation: Approximation): Sampler {
    const steps = approximateSteps(this.problem, this.groupings, approximation.sample?.rows);
    return new Sampler(steps, [this.tuned], this.family, approximation);
  }

  #drawsOf(sampler: Sampler, count = DRAWS): State[] {
    const chain = sampler.start(this.random);
    return indices(count).map(() => (chain.sweep(), chain.states[0].clone()));
  }

  /** Scouts for the rows that matter, and gives a way to samples of any size. */
  #samples(scouts: number): (wanted: number) => RowSample {
    const { system } = this.tuned;
    const importance = importances(
      system,
      this.atCentre,
      this.#drawsOf(this.#working({ error: 0 }), scouts),
      this.wide,
    );
    return (wanted) => new RowSample(system, this.family.likelihood, ...sampleRows(importance, wanted));
  }

  /** The log ratio's sd over some draws, and the part of it that is the sample's own error. */
  *#measure(sample: RowSample, draws: readonly State[]): Work<Required<Approximation> & { sd: number }> {
    const { tuned, family, random } = this;
    const logRatio = new LogRatio(tuned.system, family, tuned.centre, this.atCentre, sample);
    const [ratios, differences]: number[][] = [[], []];
    for (const state of draws) {
      ratios.push(logRatio.at(state, indices(family.pseudoTarget.dimension).map(random.normal), family.centre.slice()));
      yield void differences.push(logRatio.halfDifference);
    }
    const [sd, error] = [ratios, differences].map((own) => Math.sqrt(variance(own)));
    return { sample, logRatio, sd, error };
  }

  /** A sampler that keeps to the working posterior, if that is near enough to the true one. */
  *bySweeps(): Work<Sampler | undefined> {
    const sampleOf = this.#samples(SCOUTS.bySweeps);
    const draws = this.#drawsOf(this.#working({ error: 0 }));
    let wanted = ROWS_TO_MEASURE;
    const sample = sampleOf(wanted);
    const { weights } = sample.source.regression;
    const sds = sdsAbout(sample.pick(this.atCentre), draws.slice(DRAWS / 2), (state) => sample.predictorsAt(state));
    if (sum(sds.map((sd, i) => (sd > this.wide ? weights![i] * sd ** 3 : 0))) > MOST_SKEW) return undefined;
    let found = yield* this.#measure(sample, draws);
    // Sampling the rows only adds to the sd, so it is still a bound.
    if (found.sd <= NEGLIGIBLE) return this.#working({ error: found.sd });
    do {
      if (!(found.sd ** 2 - found.error ** 2 <= CORRECTABLE ** 2)) return undefined;
      wanted = Math.max(FEWEST_SAMPLED, found.error > 0 ? enough(wanted, found.error) : wanted / 4);
      found = yield* this.#measure(sampleOf(wanted), draws);
    } while (found.error > NEGLIGIBLE);
    return this.#working(found);
  }

  /** The true likelihood's own steps, as `tune` gives them, on a sample. It suits a few skewed directions, such as a level with no events. */
  *bySteps(tune: (approximation: Approximation) => Work<Sampler>): Work<Sampler | undefined> {
    const sampleOf = this.#samples(SCOUTS.bySteps);
    for (let wanted = ROWS_FOR_STEPS; ;) {
      const sample = sampleOf(wanted);
      if (2 * sample.rows > this.problem.response.length) return undefined;
      const sampler = yield* tune({ error: 0, sample });
      const { error } = yield* this.#measure(sample, this.#drawsOf(sampler));
      if (error <= NEGLIGIBLE) return new Sampler(sampler.steps, [this.tuned], this.family, { error, sample });
      // The error falls faster than its square root as more rows become sure.
      wanted = Math.min(2 * wanted, enough(wanted, error));
    }
  }
}
