import type { Sampling } from "../../ir/problem.ts";
import { copy, dot } from "../../math/vectors.ts";
import { checkedRows, predictorsOfChecked } from "../blocks/residuals.ts";
import type { Chain, Sampler } from "../steps/sampler.ts";
import { type Knots, storageOf } from "./storage.ts";

export const EXPECTED_EVERY = 5;

export interface CurveRecord {
  /** Each draw's point of the grid. */
  point: Float64Array;
  amplitude: Float64Array;
  centre: Float64Array;
  /** A low-rank curve's weights, or another's distance from the sampler's centre at its knots. */
  kept: Float64Array | Float32Array;
  /** The sums of that distance over all the draws, at every site. */
  sums: Float64Array;
}

/** One chain's draws, as arrays that can cross between threads. */
export interface ChainRecord {
  linear: Float64Array;
  noise: Float64Array;
  /** The two parameters of another family. */
  family: Float64Array[];
  /** The sum of some draws' expected responses. */
  expected: Float64Array;
  /** The last draw's predictors, at the rows whose residuals are checked. */
  checked: Float64Array;
  curves: CurveRecord[];
}

export class Recorder {
  private readonly record: ChainRecord;
  private readonly knots: (Knots | undefined)[];
  private readonly lengths: number[];
  private next = 0;
  /** How many draws the chains before this one have. */
  private readonly earlier: number;

  constructor(
    private readonly sampler: Sampler,
    { chains, draws }: Sampling,
    chain: number,
  ) {
    this.earlier = chain * draws;
    this.knots = storageOf(sampler, chains * draws);
    this.lengths = this.knots.map(() => 0);
    const {
      rows,
      problem: { likelihood },
    } = sampler.system;
    const perDraw = () => new Float64Array(draws);
    const curves = this.knots.map((knots, curve) => {
      const { size } = sampler.centre.solvers[curve].basis;
      return {
        point: perDraw(),
        amplitude: perDraw(),
        centre: perDraw(),
        kept: knots
          ? new Float32Array(Math.ceil(draws / knots.every) * knots.sites.length * knots.order)
          : new Float64Array(draws * (size + 8)),
        sums: new Float64Array(knots ? size * knots.order : 0),
      };
    });
    this.record = {
      linear: new Float64Array(draws * sampler.system.linear.count),
      noise: perDraw(),
      family: [perDraw(), perDraw()],
      expected: new Float64Array(likelihood ? rows : 0),
      checked: new Float64Array(0),
      curves,
    };
  }

  add({ state, predictors }: Chain): void {
    const draw = this.next++;
    const { linear, noise, family, curves } = this.record;
    copy(linear, draw * state.linear.length, state.linear, 0, state.linear.length);
    noise[draw] = state.noise;
    family[0][draw] = state.family[0];
    family[1][draw] = state.family[1];
    if (predictors && draw % EXPECTED_EVERY === 0) this.addExpected(predictors());
    for (let curve = 0; curve < curves.length; curve++) {
      const record = curves[curve];
      const { means, size } = state.solvers[curve].basis;
      record.point[draw] = this.sampler.slices[curve].indexIn(state);
      record.amplitude[draw] = state.amplitudes[curve];
      record.centre[draw] = dot(means, 0, state.curves[curve], 0, size);
      const knots = this.knots[curve];
      if (knots) this.addSites(curve, state.curves[curve], size, knots, draw);
      else this.addWeights(curve, state.curves[curve], size);
    }
    if (this.next < noise.length) return;
    const { system } = this.sampler;
    const all = predictors?.();
    this.record.checked = all
      ? Float64Array.from(checkedRows(system.rows), (row) => all[row])
      : predictorsOfChecked(system, state);
  }

  private addExpected(predictors: Float64Array): void {
    const { expected } = this.record;
    const { family, sizes } = this.sampler.system.problem.likelihood!;
    const toMean = family.link.inverse;
    const trials = family.size === "trials" ? sizes : undefined;
    for (let row = 0; row < expected.length; row++)
      expected[row] += toMean ? toMean(predictors[row]) * (trials ? trials[row] : 1) : predictors[row];
  }

  private addWeights(curve: number, weights: Float64Array, rank: number): void {
    const record = this.record.curves[curve];
    const length = this.lengths[curve];
    if (length + rank > record.kept.length) {
      const grown = new Float64Array(2 * (length + rank));
      grown.set(record.kept);
      record.kept = grown;
    }
    copy(record.kept as Float64Array, length, weights, 0, rank);
    this.lengths[curve] += rank;
  }

  private addSites(
    curve: number,
    states: Float64Array,
    size: number,
    { sites, order, every }: Knots,
    draw: number,
  ): void {
    const { sums, kept } = this.record.curves[curve];
    const base = this.sampler.centre.curves[curve];
    for (let i = 0; i < sums.length; i++) sums[i] += states[i] - base[i];
    if ((this.earlier + draw) % every !== 0) return;
    let at = this.lengths[curve];
    for (let start = 0; start < order * size; start += size) {
      for (const site of sites) kept[at++] = states[start + site] - base[start + site];
    }
    this.lengths[curve] = at;
  }

  finish(): ChainRecord {
    this.record.curves.forEach((record, curve) => (record.kept = record.kept.subarray(0, this.lengths[curve])));
    return this.record;
  }
}
