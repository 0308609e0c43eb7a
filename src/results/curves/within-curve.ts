import type { ExpansionDraws, GroupedDraws, SiteDraws } from "../../ir/posterior.ts";
import { type Hyperparameters, type KernelStructure, type MarkovStructure, type Point } from "../../ir/prior.ts";
import { stateCovariance } from "../../ir/structure.ts";
import type { Range } from "../../ir/ranges.ts";
import { evenlySpaced, sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { Combination } from "../combination.ts";
import type { Curve } from "./curve.ts";
import { ExpansionCurve } from "./expansion-curve.ts";
import { MarkovCurve } from "./markov-curve.ts";
import { amplitudeByShape } from "./shapes.ts";

/** Labels' curves are made when they are asked for, and this many are kept. */
const MOST_KEPT = 2000;
const LANDMARKS = 40;

type Covariance = (a: Point, b: Point, hyper: Hyperparameters) => number;

const inputsOf = (x: Point) => Array.from(x).slice(0, -1);

/** A curve for each label. A point's last number is its label, and a negative one was not fitted and has only the prior. */
class WithinCurve implements Curve {
  private readonly kept = new Map<number, Curve>();
  private readonly amplitudes: Float64Array;

  constructor(
    draws: GroupedDraws | SiteDraws,
    private readonly hypers: readonly Hyperparameters[],
    private readonly domain: readonly Range[],
    private readonly covariance: Covariance,
    private readonly make: (label: number) => Curve,
  ) {
    this.amplitudes = amplitudeByShape(draws);
  }

  #curveOf(label: number): Curve {
    const { kept } = this;
    if (!kept.has(label) && kept.size === MOST_KEPT) kept.clear();
    return kept.getOrInsertComputed(label, () => this.make(label));
  }

  get isRough(): boolean | undefined {
    return this.#curveOf(0).isRough;
  }

  landmarks(input: number): number[] {
    return evenlySpaced(this.domain[input].min, this.domain[input].max, LANDMARKS);
  }

  covers(): boolean {
    return true;
  }

  remainder(a: Point, b: Point): number {
    const label = a[a.length - 1];
    const first = inputsOf(a);
    const second = inputsOf(b);
    if (label !== b[b.length - 1]) return 0;
    if (label >= 0) return this.#curveOf(label).remainder(first, second);
    return sum(this.hypers.map((hyper, i) => this.amplitudes[i] * this.covariance(first, second, hyper)));
  }

  addTo(combination: Combination, x: Point, weight: number): void {
    const label = x[x.length - 1];
    if (label >= 0) this.#curveOf(label).addTo(combination, inputsOf(x), weight, true);
    else combination.remainder += weight * weight * this.remainder(x, x);
  }
}

/** `every` is the fit's stride through the draws, which is a multiple of this term's. */
export function kernelWithin(
  draws: GroupedDraws,
  kernel: KernelStructure,
  hypers: readonly Hyperparameters[],
  domain: readonly Range[],
  every: number,
): Curve {
  const ofKept = (values: Float64Array) => values.filter((_, draw) => draw % draws.every === 0);
  const shape = ofKept(draws.shape);
  const amplitude = ofKept(draws.amplitude);
  const centre = new Float64Array(shape.length);
  let starts: number[][] | undefined;
  const startsOf = (ranks: number[]) =>
    ranks.reduce((ends, rank) => (ends.push(ends[ends.length - 1] + rank), ends), [0]);
  const make = (label: number) => {
    starts ??= draws.expansions.map((own) => startsOf(own.map(({ rank }) => rank)));
    const expansions = draws.expansions.map((own) => own[label]);
    const weights = new Float64Array(sum(shape.map((at) => expansions[at].rank)));
    for (let draw = 0, from = 0, to = 0; draw < shape.length; from += starts[shape[draw++]].at(-1)!) {
      const ends = starts[shape[draw]];
      for (let i = ends[label]; i < ends[label + 1]; i++) weights[to++] = draws.weights[from + i];
    }
    const own: ExpansionDraws = {
      kind: "expansion",
      shapes: draws.shapes,
      shape,
      amplitude,
      centre,
      expansions,
      weights,
    };
    return new ExpansionCurve(own, kernel, hypers, centre, domain, every / draws.every);
  };
  return new WithinCurve(draws, hypers, domain, (a, b, hyper) => kernel.covariance(a, b, hyper), make);
}

export function markovCovariance(structure: MarkovStructure, origin: number): Covariance {
  return (a, b, hyper) => {
    const earlier = stateCovariance(structure, hyper, Math.abs(Math.min(a[0], b[0]) - origin));
    return sum(structure.step(Math.abs(a[0] - b[0]), hyper).transition[0].map((weight, i) => weight * earlier[i][0]));
  };
}

export function markovWithin(
  draws: SiteDraws,
  structure: MarkovStructure,
  hypers: readonly Hyperparameters[],
  domain: readonly Range[],
  every: number,
): Curve {
  const { sites, mean, deviations, starts } = draws;
  const centre = new Float64Array(Math.ceil(draws.shape.length / every));
  const make = (label: number) => {
    const from = starts![label];
    const to = starts![label + 1];
    const places = indices(mean.length / sites.length).flatMap((i) =>
      indices(to - from).map((site) => i * sites.length + from + site),
    );
    const kept = new Float32Array((deviations.length / mean.length) * places.length);
    for (let start = 0, at = 0; start < deviations.length; start += mean.length)
      for (const place of places) kept[at++] = deviations[start + place];
    const own = {
      ...draws,
      sites: sites.subarray(from, to),
      mean: Float64Array.from(places, (place) => mean[place]),
      deviations: kept,
    };
    return new MarkovCurve(own, structure, hypers, centre, every);
  };
  return new WithinCurve(draws, hypers, domain, markovCovariance(structure, domain[0].min), make);
}
