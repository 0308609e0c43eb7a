import type { Sampling } from "../../ir/problem.ts";
import { addCombination, copy, dot } from "../../math/vectors.ts";
import { checkedRows, predictorsOfChecked } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import type { Knots, Solver } from "../solvers/solver.ts";
import type { Chain, Sampler, Tuned } from "../steps/sampler.ts";
import { type Storage, storageOf } from "./storage.ts";

/** The rows' expected responses are averaged over one draw in this many. */
export const EXPECTED_EVERY = 5;

export interface CurveRecord {
  /** Each draw's point of the grid. */
  point: Float64Array;
  centre: Float64Array;
  /** A low-rank curve's weights, or another's distance from the sampler's centre at its knots. */
  kept: Float64Array | Float32Array;
  /** The sums of that distance over all the draws, at every site. */
  sums: Float64Array;
}

export interface PredictorRecord {
  /** Each draw's in turn. */
  linear: Float64Array;
  variances: Float64Array;
  curves: CurveRecord[];
  /** The last draw's values, at the rows whose residuals are checked. */
  checked: Float64Array;
}

/** One chain's draws, as arrays that can cross between threads. */
export interface ChainRecord {
  draws: number;
  predictors: PredictorRecord[];
  /** Outside the Gaussian family: each draw's parameters in turn, and the sum of some draws' expected responses. */
  parameters: Float64Array;
  expected: Float64Array;
}

class PredictorRecorder {
  private readonly record: Omit<PredictorRecord, "checked">;
  private readonly storage: Storage[];
  private readonly lengths: number[];

  /** `earlier` is how many draws the chains before this one have. */
  constructor(
    private readonly tuned: Tuned,
    { chains, draws }: Sampling,
    private readonly earlier: number,
  ) {
    const { linear, variances } = tuned.centre;
    this.storage = storageOf(tuned, chains * draws);
    this.lengths = this.storage.map(() => 0);
    const perDraw = (count = 1) => new Float64Array(draws * count);
    const curves = this.storage.map(({ knots, width, every }, curve) => ({
      point: perDraw(),
      centre: perDraw(),
      kept: new (knots || tuned.system.curves[curve].within ? Float32Array : Float64Array)(
        Math.ceil(draws / every) * width,
      ),
      sums: new Float64Array(knots ? knots.inputs.length * knots.order : 0),
    }));
    this.record = { linear: perDraw(linear.length), variances: perDraw(variances.length), curves };
  }

  add(state: State, draw: number, shift: number): void {
    const { linear, variances, curves } = this.record;
    copy(linear, draw * state.linear.length, state.linear, 0, state.linear.length);
    if (shift) linear[draw * state.linear.length] += shift;
    copy(variances, draw * state.variances.length, state.variances, 0, state.variances.length);
    for (let curve = 0; curve < curves.length; curve++) {
      const record = curves[curve];
      const { means, size } = state.solvers[curve].basis;
      record.point[draw] = this.tuned.slices[curve].indexIn(state);
      record.centre[draw] = dot(means, 0, state.curves[curve], 0, size);
      const { knots, every } = this.storage[curve];
      const isKept = (this.earlier + draw) % every === 0;
      if (knots) this.#addSites(curve, state.curves[curve], knots, isKept);
      else if (isKept) this.#addWeights(curve, state.curves[curve], state.solvers[curve]);
    }
  }

  #addWeights(curve: number, coefficients: Float64Array, { basis: { size }, eigenbasis }: Solver): void {
    const { kept } = this.record.curves[curve];
    const weights = eigenbasis ? new Float64Array(size) : coefficients;
    if (eigenbasis) addCombination(weights, eigenbasis.vectors, coefficients);
    for (let i = 0, at = this.lengths[curve]; i < size; i++) kept[at++] = weights[i];
    this.lengths[curve] += size;
  }

  #addSites(curve: number, states: Float64Array, { sites, inputs }: Knots, isKept: boolean): void {
    const { sums, kept } = this.record.curves[curve];
    const base = this.tuned.centre.curves[curve];
    for (let i = 0; i < sums.length; i++) sums[i] += states[i] - base[i];
    if (!isKept) return;
    let at = this.lengths[curve];
    for (let start = 0; start < sums.length; start += inputs.length) {
      for (const site of sites) kept[at++] = states[start + site] - base[start + site];
    }
    this.lengths[curve] = at;
  }

  /** `rows` are the predictor's values at `last`, if the chain has them. */
  finish(last: State, rows: Float64Array | undefined): PredictorRecord {
    const { system } = this.tuned;
    this.record.curves.forEach((record, curve) => (record.kept = record.kept.subarray(0, this.lengths[curve])));
    const checked = rows
      ? Float64Array.from(checkedRows(system.rows), (row) => rows[row])
      : predictorsOfChecked(system, last);
    return { ...this.record, checked };
  }
}

export class Recorder {
  private readonly predictors: PredictorRecorder[];
  private readonly parameters: Float64Array;
  private readonly expected: Float64Array;
  private draws = 0;

  constructor(
    private readonly sampler: Sampler,
    private readonly chain: Chain,
    sampling: Sampling,
    number: number,
  ) {
    this.predictors = sampler.predictors.map(
      (tuned) => new PredictorRecorder(tuned, sampling, number * sampling.draws),
    );
    this.parameters = new Float64Array(sampling.draws * (chain.parameters?.length ?? 0));
    this.expected = new Float64Array(chain.rows?.predictors[0].length ?? 0);
  }

  add(): void {
    const draw = this.draws++;
    const { states, parameters, rows } = this.chain;
    for (let i = 0; i < states.length; i++) this.predictors[i].add(states[i], draw, rows && i === 0 ? rows.shift : 0);
    if (parameters) this.parameters.set(parameters, draw * parameters.length);
    if (rows && draw % EXPECTED_EVERY === 0) this.sampler.family!.likelihood.addExpected(rows, this.expected);
  }

  finish(): ChainRecord {
    const { draws, parameters, expected } = this;
    const { states, rows } = this.chain;
    const predictors = this.predictors.map((recorder, i) => recorder.finish(states[i], rows?.predictors[i]));
    return { draws, predictors, parameters, expected };
  }
}
