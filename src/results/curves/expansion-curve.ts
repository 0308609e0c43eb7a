import { featuresOf } from "../../engines/solvers/low-rank/features.ts";
import type { ExpansionDraws } from "../../ir/posterior.ts";
import { type BasisStructure, type Hyperparameters, type KernelStructure, type Point } from "../../ir/prior.ts";
import { phaseOf } from "../../ir/structure.ts";
import type { Range } from "../../ir/ranges.ts";
import { evenlySpaced, sum } from "../../math/statistics.ts";
import { addScaled, dot } from "../../math/vectors.ts";
import { type Combination, thinned, Vector } from "../combination.ts";
import type { Curve } from "./curve.ts";
import { addSample, Interpolant, type Sample } from "./interpolant.ts";
import { amplitudeByShape } from "./shapes.ts";

/** A curve under a basis or kernel prior. */
export class ExpansionCurve implements Curve {
  private readonly amplitudes: Float64Array;
  private mainShape?: number;
  private room?: Float64Array[];
  private featuresAt?: ReturnType<typeof featuresOf>[];
  private readonly origin: number;
  private cellWidth = NaN;
  private readonly interpolant: Interpolant;

  constructor(
    private readonly draws: ExpansionDraws,
    private readonly structure: BasisStructure | KernelStructure,
    private readonly hypers: readonly Hyperparameters[],
    private readonly centre: Float64Array,
    private readonly domain: readonly Range[],
    private readonly every: number,
  ) {
    this.amplitudes = amplitudeByShape(draws);
    this.origin = domain[0].min;
    this.interpolant = new Interpolant(
      (x) => this.#sample([x]),
      (root) => this.origin + root * this.cellWidth,
    );
  }

  /** A width within which nothing can hide from the interpolant's checks. */
  #finestFeature({ min, max }: Range): number {
    const { structure, draws } = this;
    // Shapes that are seldom drawn may be far rougher than the rest, and the checks catch what they add.
    const counts = new Float64Array(draws.shapes.length);
    for (const shape of draws.shape) counts[shape]++;
    const isCommon = (_: unknown, shape: number) => counts[shape] >= 0.2 * Math.max(...counts);
    if (structure.kind === "basis")
      return (max - min) / Math.max(4, ...draws.expansions.filter(isCommon).map(({ rank }) => rank));
    const hypers = this.hypers.filter(isCommon);
    const correlated = (distance: number) =>
      hypers.every(
        (hyper) =>
          structure.covariance([max], [max - distance], hyper) >= 0.3 * structure.covariance([max], [max], hyper),
      );
    let width = Math.min(max - min, structure.period ?? Infinity) / 4;
    while (width > 1e-12 * (max - min) && ![1, 0.62, 0.27].every((share) => correlated(share * width))) width /= 2;
    return width;
  }

  landmarks(input: number): ArrayLike<number> {
    const { expansions, shape } = this.draws;
    const { rank, pivots } = expansions[shape.toSorted()[shape.length >> 1]];
    const { min, max } = this.domain[input];
    return pivots.length > 0
      ? Float64Array.from(pivots, (pivot) => pivot[input]).sort()
      : evenlySpaced(min, max, rank + 2);
  }

  #features(x: Point, room?: Float64Array[]): Float64Array[] {
    this.featuresAt ??= this.draws.expansions.map((own, i) => featuresOf(this.structure, this.hypers[i], own));
    return this.featuresAt.map((at, i) => at(x, room?.[i]));
  }

  /** The draws along some features, less `centres` times the centre. */
  #drawsAlong(features: readonly Float64Array[], centres: number): Float64Array {
    const { shape, weights } = this.draws;
    const values = new Float64Array(shape.length);
    for (let draw = 0, at = 0; draw < values.length; draw++) {
      const own = features[shape[draw]];
      values[draw] = dot(own, 0, weights, at, own.length) - centres * this.centre[draw];
      at += own.length;
    }
    return thinned(values, this.every);
  }

  #sample(x: Point): Sample {
    const features = (this.room = this.#features(x, this.room));
    return {
      vector: new Vector(this.#drawsAlong(features, 1)),
      remainder: Math.max(0, this.remainder(x, x, features, features)),
    };
  }

  sumOver(points: readonly Point[], weights: Float64Array): { draws: Float64Array; remainders: number[] } {
    const totals = this.draws.expansions.map(({ rank }) => new Float64Array(rank));
    const remainders = points.map((x, point) => {
      const features = (this.room = this.#features(x, this.room));
      features.forEach((own, shape) => addScaled(totals[shape], 0, own, 0, weights[point], own.length));
      return this.remainder(x, x, features, features);
    });
    return { draws: this.#drawsAlong(totals, sum(weights)), remainders };
  }

  remainder(a: Point, b: Point, atA = this.#features(a), atB = this.#features(b)): number {
    const { structure, amplitudes } = this;
    if (structure.kind === "basis") return 0;
    const left = (hyper: Hyperparameters, i: number) =>
      structure.covariance(a, b, hyper) - dot(atA[i], 0, atB[i], 0, atA[i].length);
    return this.hypers.reduce((total: number, hyper, i) => total + amplitudes[i] * left(hyper, i), 0);
  }

  /** The prior's own, at the shape that carries most of the amplitude. */
  roughCorrelation(a: Point, b: Point): number {
    const { structure, amplitudes } = this;
    if (structure.kind === "basis") return 0;
    const hyper = this.hypers[(this.mainShape ??= amplitudes.indexOf(Math.max(...amplitudes)))];
    return (
      structure.covariance(a, b, hyper) /
      (Math.sqrt(structure.covariance(a, a, hyper) * structure.covariance(b, b, hyper)) || 1)
    );
  }

  covers(x: Point): boolean {
    const support = this.structure.kind === "basis" ? this.structure.support : undefined;
    return !support || (x[0] >= support[0] && x[0] <= support[1]);
  }

  addTo(combination: Combination, x: Point, weight: number, exactly = false): void {
    if (exactly || x.length > 1) return addSample(combination, this.#sample(x), weight);
    const period = this.structure.kind === "kernel" ? this.structure.period : undefined;
    this.cellWidth ||= this.#finestFeature(this.domain[0]);
    const at = period ? phaseOf(x[0], this.origin, period) : x[0];
    this.interpolant.addTo(combination, at, Math.floor((at - this.origin) / this.cellWidth), weight);
  }
}
