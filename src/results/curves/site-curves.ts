import type { SiteDraws } from "../../ir/posterior.ts";
import type { Hyperparameters, MarkovStructure, Point } from "../../ir/prior.ts";
import { lastAtMost, sum } from "../../math/statistics.ts";
import { type Combination, Vector } from "../combination.ts";
import { Bridge } from "./bridge.ts";
import type { Curve } from "./curve.ts";
import { addSample, Interpolant, type Sample } from "./interpolant.ts";
import { amplitudeByShape } from "./shapes.ts";

/** The draws of one number of the state at one knot. */
function knotDraws(
  { sites, knots, mean, deviations, shape }: SiteDraws,
  knot: number,
  derivative: number,
): Float64Array {
  const stride = deviations.length / shape.length;
  const centre = mean[derivative * sites.length + knots[knot]];
  const draws = new Float64Array(shape.length);
  for (let draw = 0; draw < draws.length; draw++)
    draws[draw] = centre + deviations[draw * stride + derivative * knots.length + knot];
  return draws;
}

/** Independent effects. An input is a label's index, and a negative one is a label that was not fitted. */
export class LabelCurve implements Curve {
  private readonly vectors: Vector[] = [];
  private readonly amplitude: number;

  constructor(private readonly draws: SiteDraws) {
    this.amplitude = sum(amplitudeByShape(draws));
  }

  covers(): boolean {
    return true;
  }

  remainder(a: Point, b: Point): number {
    if (a[0] !== b[0]) return 0;
    return a[0] < 0 ? this.amplitude : this.draws.knots.length > 0 ? 0 : this.draws.variance[a[0]];
  }

  addTo(combination: Combination, x: Point, weight: number): void {
    const label = x[0];
    combination.remainder += weight * weight * this.remainder(x, x);
    if (label < 0) return;
    if (this.draws.knots.length === 0) combination.mean += weight * this.draws.mean[label];
    else combination.add((this.vectors[label] ??= new Vector(knotDraws(this.draws, label, 0))), weight);
  }
}

const between = (values: ArrayLike<number>, left: number, share: number) =>
  values[left] + share * (values[left + 1] - values[left]);

/**
 * A curve under a Markov prior. Where draws were kept only at knots, a point between them has its own exact mean and
 * variance, and takes its correlation with everything else from the knots on either side.
 */
export class MarkovCurve implements Curve {
  private readonly amplitudes: Float64Array;
  private readonly last: number;
  private readonly vectors: Vector[] = [];
  private readonly interpolant: Interpolant;
  private readonly centreMean: number;
  /** The variance of each knot's draws before centring, and its covariance with the next knot's. */
  private readonly moments: [number, number][] = [];

  constructor(
    private readonly draws: SiteDraws,
    private readonly structure: MarkovStructure,
    private readonly hypers: readonly Hyperparameters[],
    private readonly centre: Float64Array,
  ) {
    const { sites } = draws;
    this.amplitudes = amplitudeByShape(draws);
    this.last = sites.length - 1;
    this.centreMean = sum(centre) / centre.length;
    // Past each end, cells double in width.
    const beyond = (cells: number) => this.meanGap * (2 ** cells - 1);
    const edge = (root: number) =>
      root < 0
        ? sites[0] - beyond(-root)
        : root > this.last
          ? sites[this.last] + beyond(root - this.last)
          : sites[root];
    this.interpolant = new Interpolant((x) => this.sample(x), edge);
  }

  get isRough(): boolean {
    return !this.structure.covarianceBeyond && this.draws.mean.length === this.draws.sites.length;
  }

  private get meanGap(): number {
    return (this.draws.sites[this.last] - this.draws.sites[0]) / this.last;
  }

  covers(): boolean {
    return true;
  }

  private vectorAt(knot: number): Vector {
    return (this.vectors[knot] ??= new Vector(
      knotDraws(this.draws, knot, 0).map((value, draw) => value - this.centre[draw]),
    ));
  }

  /** The site before `x`, or the first if none is; how far `x` is from it; and the gap that `x` is in. */
  private place(x: number): { site: number; distance: number; gap: number; backwards: boolean } {
    const { sites } = this.draws;
    const site = lastAtMost(sites, x);
    if (site < 0) return { site: 0, distance: sites[0] - x, gap: Infinity, backwards: true };
    return {
      site,
      distance: x - sites[site],
      gap: site < this.last ? sites[site + 1] - sites[site] : Infinity,
      backwards: false,
    };
  }

  /** Each draw's mean at `x`, given its states at the knots on either side. */
  private sample(x: number): Sample {
    const { draws, structure } = this;
    const { site, distance, gap, backwards } = this.place(x);
    const knot = lastAtMost(draws.knots, site);
    const weights = this.hypers.map((hyper) => new Bridge(structure, hyper, gap).weights(distance));
    const values = this.centre.map((centre) => -centre);
    for (const side of gap < Infinity && distance > 0 ? [0, 1] : [0]) {
      for (let derivative = 0; derivative < weights[0][0].length; derivative++) {
        // Seen backwards the process is the same, with its slope reversed.
        const sign = backwards && derivative === 1 ? -1 : 1;
        const states = knotDraws(draws, knot + side, derivative);
        for (let draw = 0; draw < values.length; draw++)
          values[draw] += sign * weights[draws.shape[draw]][side][derivative] * states[draw];
      }
    }
    return { vector: new Vector(values), remainder: Math.max(0, this.bridged(x, x)) };
  }

  /** The covariance that is left at two points once the states at the sites are known. */
  private bridged(a: number, b: number): number {
    const { structure, amplitudes } = this;
    const [first, second] = [this.place(a), this.place(b)];
    if (first.site !== second.site || first.backwards !== second.backwards || first.distance * second.distance === 0)
      return 0;
    if (structure.covarianceBeyond) {
      return first.gap < Infinity
        ? 0
        : sum(amplitudes) * structure.covarianceBeyond(first.distance, second.distance, this.meanGap);
    }
    const covariance = (hyper: Hyperparameters) =>
      new Bridge(structure, hyper, first.gap).covariance(first.distance, second.distance);
    return this.hypers.reduce((total: number, hyper, i) => total + amplitudes[i] * covariance(hyper), 0);
  }

  /** The variance at `x` that a straight line between the draws at two knots misses. */
  private missed(x: number): number {
    const { sites, knots, variance } = this.draws;
    const site = lastAtMost(sites, x);
    const knot = lastAtMost(knots, site);
    if (site < 0 || site === this.last || knots[knot + 1] - knots[knot] === 1) return 0;
    for (const at of [knot, knot + 1]) {
      if (this.moments[at]) continue;
      const [own, next] = [at, Math.min(at + 1, knots.length - 1)].map((k) => new Vector(knotDraws(this.draws, k, 0)));
      this.moments[at] = [own.covariance(own), own.covariance(next)];
    }
    const share = (x - sites[knots[knot]]) / (sites[knots[knot + 1]] - sites[knots[knot]]);
    const [[left, both], [right]] = [this.moments[knot], this.moments[knot + 1]];
    const ofLine = (1 - share) ** 2 * left + 2 * share * (1 - share) * both + share ** 2 * right;
    return Math.max(0, between(variance, site, (x - sites[site]) / (sites[site + 1] - sites[site])) - ofLine);
  }

  remainder(a: Point, b: Point): number {
    const together = lastAtMost(this.draws.sites, a[0]) === lastAtMost(this.draws.sites, b[0]);
    return together ? this.bridged(a[0], b[0]) + Math.sqrt(this.missed(a[0]) * this.missed(b[0])) : 0;
  }

  addTo(combination: Combination, point: Point, weight: number, exactly = false): void {
    const { sites, knots, mean } = this.draws;
    const x = point[0];
    const before = lastAtMost(sites, x);
    const site = Math.max(0, Math.min(this.last - 1, before));
    const knot = lastAtMost(knots, site);
    const inside = x >= sites[0] && x <= sites[this.last];
    const onSite = x === sites[before];
    const straight = this.structure.covarianceBeyond !== undefined;
    if (!straight && !onSite && (!inside || knots[knot + 1] - knots[knot] === 1)) {
      if (exactly) return addSample(combination, this.sample(x), weight);
      const cellsPast = (end: number) => Math.floor(Math.log2(1 + Math.abs(x - sites[end]) / this.meanGap));
      return this.interpolant.addTo(
        combination,
        x,
        inside ? site : before < 0 ? -1 - cellsPast(0) : before + cellsPast(before),
        weight,
      );
    }
    const share = (x - sites[knots[knot]]) / (sites[knots[knot + 1]] - sites[knots[knot]]);
    const exactMean =
      combination.mean +
      weight * (between(mean, site, (x - sites[site]) / (sites[site + 1] - sites[site])) - this.centreMean);
    combination.add(this.vectorAt(knot), weight * (1 - share));
    combination.add(this.vectorAt(knot + 1), weight * share);
    combination.mean = exactMean;
    combination.remainder +=
      weight * weight * (this.missed(x) + (onSite || (straight && inside) ? 0 : Math.max(0, this.bridged(x, x))));
  }
}
