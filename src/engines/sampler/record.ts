import { count, fail } from "../../ir/diagnostics.ts";
import { INVERSE_LINKS } from "../../ir/family.ts";
import { LIMITS } from "../../ir/limits.ts";
import { sum } from "../../math/statistics.ts";
import { copy, dot, indices } from "../../math/vectors.ts";
import type { Chain, Sampler } from "./sampler.ts";

/** The most numbers kept for one draw of a curve that has a value at each site. */
const MOST_KEPT = 1000;

export const EXPECTED_EVERY = 5;

export interface CurveRecord {
  /** Each draw's point of the lattice. */
  point: Float64Array;
  amplitude: Float64Array;
  centre: Float64Array;
  /** A low-rank curve's weights, or another's distance from the sampler's centre at its knots. */
  kept: Float64Array | Float32Array;
  /** The sums of that distance and of its square, at every site. */
  sums: Float64Array;
  squares: Float64Array;
}

/** One chain's draws, as arrays that can cross between threads. */
export interface ChainRecord {
  linear: Float64Array;
  noise: Float64Array;
  /** The two parameters of another family, and the sum of some draws' expected responses. */
  family: Float64Array[];
  expected: Float64Array;
  curves: CurveRecord[];
}

export interface Knots {
  sites: number[];
  /** How many numbers of the state are kept at each. */
  order: number;
}

/** Every site if they are few. Otherwise sites evenly spread in both rank and distance, and no labels. */
export function knotsOf({ system, centre }: Sampler, curve: number): Knots | undefined {
  const { structure } = system.problem.curves[curve];
  if (structure.kind === "basis" || structure.kind === "kernel") return undefined;
  const [inputs] = system.sums[curve].sites.coordinates;
  const straight = structure.kind === "labels" || structure.covarianceBeyond !== undefined;
  const order = straight ? 1 : centre.nodes[curve].coefficientCount / inputs.length;
  const most = MOST_KEPT / order;
  if (inputs.length <= most) return { sites: indices(inputs.length), order };
  if (structure.kind === "labels") return { sites: [], order };
  const last = inputs.length - 1;
  const sites = [0];
  for (let site = 1; site < last; site++) {
    const previous = sites[sites.length - 1];
    const far = inputs[site + 1] - inputs[previous] > (4 * (inputs[last] - inputs[0])) / most;
    if (far || site - previous >= (2 * last) / most) sites.push(site);
  }
  return { sites: [...sites, last], order };
}

/** Refuses a run whose draws would not fit in memory. */
export function checkRoom(sampler: Sampler, draws: number): void {
  const widths = sampler.updates.map(({ reference }, curve) => {
    const knots = knotsOf(sampler, curve);
    return knots
      ? knots.sites.length * knots.order
      : Math.max(...reference.components.map(({ node }) => node.basis.size));
  });
  const most = Math.floor(LIMITS.numbers / 2 / (sum(widths) + sampler.system.linear.count + 1));
  if (draws > most) {
    fail(
      "limit",
      `There is room for ${count(most, "draw")} of this model, over all chains.`,
      undefined,
      "Ask for fewer draws.",
    );
  }
}

export class Recorder {
  private readonly record: ChainRecord;
  private readonly knots: (Knots | undefined)[];
  private readonly lengths: number[];
  private next = 0;

  constructor(
    private readonly sampler: Sampler,
    draws: number,
  ) {
    this.knots = sampler.updates.map((_, curve) => knotsOf(sampler, curve));
    this.lengths = this.knots.map(() => 0);
    const {
      rows,
      problem: { likelihood },
    } = sampler.system;
    const perDraw = () => new Float64Array(draws);
    const curves = this.knots.map((knots, curve) => {
      const { size } = sampler.centre.nodes[curve].basis;
      return {
        point: perDraw(),
        amplitude: perDraw(),
        centre: perDraw(),
        kept: knots ? new Float32Array(draws * knots.sites.length * knots.order) : new Float64Array(draws * (size + 8)),
        sums: new Float64Array(knots ? size * knots.order : 0),
        squares: new Float64Array(knots ? size : 0),
      };
    });
    this.record = {
      linear: new Float64Array(draws * sampler.system.linear.count),
      noise: perDraw(),
      family: [perDraw(), perDraw()],
      expected: new Float64Array(likelihood ? rows : 0),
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
      const { means, size } = state.nodes[curve].basis;
      record.point[draw] = this.sampler.updates[curve].indexIn(state);
      record.amplitude[draw] = state.amplitudes[curve];
      record.centre[draw] = dot(means, 0, state.curves[curve], 0, size);
      const knots = this.knots[curve];
      if (knots) this.addSites(curve, state.curves[curve], size, knots);
      else this.addWeights(curve, state.curves[curve], size);
    }
  }

  private addExpected(predictors: Float64Array): void {
    const { expected } = this.record;
    const { family, sizes } = this.sampler.system.problem.likelihood!;
    const toMean = INVERSE_LINKS[family.link];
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

  private addSites(curve: number, states: Float64Array, size: number, { sites, order }: Knots): void {
    const { sums, squares, kept } = this.record.curves[curve];
    const base = this.sampler.centre.curves[curve];
    for (let i = 0; i < size; i++) {
      const distance = states[i] - base[i];
      sums[i] += distance;
      squares[i] += distance * distance;
    }
    for (let i = size; i < sums.length; i++) sums[i] += states[i] - base[i];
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
