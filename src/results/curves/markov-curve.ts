import type { SiteDraws } from "../../ir/posterior.ts";
import { type Hyperparameters, type MarkovStructure, type Point } from "../../ir/prior.ts";
import { covarianceOffChord } from "../../ir/structure.ts";
import { lastAtMost, sum } from "../../math/statistics.ts";
import { type Combination, Vector } from "../combination.ts";
import { Bridge, bridgeCovariance, type Place } from "./bridge.ts";
import type { Curve } from "./curve.ts";
import { addSample, Interpolant, type Sample } from "./interpolant.ts";
import { amplitudeByShape } from "./shapes.ts";
import { drawsAtSite } from "./site-draws.ts";

/** A curve under a Markov prior: its draws at the sites, and between and beyond them the prior given those. */
export class MarkovCurve implements Curve {
  private byShape?: Float64Array;
  private amplitude?: number;
  private bridged?: ReturnType<typeof bridgeCovariance>;
  private readonly last: number;
  private readonly vectors: Vector[] = [];
  private readonly interpolant: Interpolant;

  /** `centre` has one draw in `every`. */
  constructor(
    private readonly draws: SiteDraws,
    private readonly structure: MarkovStructure,
    private readonly hypers: readonly Hyperparameters[],
    private readonly centre: Float64Array,
    private readonly every: number,
  ) {
    const { sites, meanGap } = draws;
    this.last = sites.length - 1;
    // Past each end, cells double in width.
    const beyond = (cells: number) => meanGap * (2 ** cells - 1);
    const edge = (root: number) =>
      root < 0
        ? sites[0] - beyond(-root)
        : root > this.last
          ? sites[this.last] + beyond(root - this.last)
          : sites[root];
    this.interpolant = new Interpolant((x) => this.#sample(x), edge);
  }

  get isRough(): boolean {
    return !this.structure.covarianceBeyond && this.draws.mean.length === this.draws.sites.length;
  }

  landmarks(): Float64Array {
    return this.draws.sites;
  }

  covers(): boolean {
    return true;
  }

  /** Adds `weight` times the straight line through a site and the next, at `x`. */
  addLine(combination: Combination, site: number, x: number, weight: number): void {
    const { sites } = this.draws;
    const share = (x - sites[site]) / (sites[site + 1] - sites[site]);
    if (share !== 1) combination.add(this.#vectorAt(site), weight * (1 - share));
    if (share !== 0) combination.add(this.#vectorAt(site + 1), weight * share);
  }

  #vectorAt(site: number): Vector {
    return (this.vectors[site] ??= new Vector(
      drawsAtSite(this.draws, site, 0, this.every).map((value, draw) => value - this.centre[draw]),
    ));
  }

  /** The site before `x`, or the first if none is; how far `x` is from it; and the gap that `x` is in. */
  #place(x: number): Place & { site: number; backwards: boolean } {
    const { sites } = this.draws;
    const site = lastAtMost(sites, x);
    if (site < 0) return { x, site: 0, distance: sites[0] - x, gap: Infinity, backwards: true };
    return {
      x,
      site,
      distance: x - sites[site],
      gap: site < this.last ? sites[site + 1] - sites[site] : Infinity,
      backwards: false,
    };
  }

  /** Each draw's mean at `x`, given its states at the sites on either side. */
  #sample(x: number): Sample {
    const { draws, structure, every } = this;
    const { site, distance, gap, backwards } = this.#place(x);
    const weights = this.hypers.map((hyper) => new Bridge(structure, hyper, gap).weights(distance));
    const values = this.centre.map((centre) => -centre);
    for (const side of gap < Infinity && distance > 0 ? [0, 1] : [0]) {
      for (let derivative = 0; derivative < weights[0][0].length; derivative++) {
        // Seen backwards the process is the same, with its slope reversed.
        const sign = backwards && derivative === 1 ? -1 : 1;
        const byShape = Float64Array.from(weights, (own) => sign * own[side][derivative]);
        const states = drawsAtSite(draws, site + side, derivative, every);
        for (let draw = 0; draw < values.length; draw++)
          values[draw] += byShape[draws.shape[draw * every]] * states[draw];
      }
    }
    return { vector: new Vector(values), remainder: Math.max(0, this.remainder([x], [x])) };
  }

  remainder(a: Point, b: Point): number {
    const { structure } = this;
    const amplitudes = (this.byShape ??= amplitudeByShape(this.draws));
    const first = this.#place(a[0]);
    const second = this.#place(b[0]);
    if (first.site !== second.site || first.backwards !== second.backwards || first.distance * second.distance === 0)
      return 0;
    if (structure.covarianceBeyond) {
      const { bends, meanGap } = this.draws;
      const covariance =
        first.gap < Infinity
          ? covarianceOffChord(structure, first.distance, second.distance, first.gap, bends?.[first.site] ?? 0)
          : structure.covarianceBeyond(first.distance, second.distance, meanGap);
      return (this.amplitude ??= sum(amplitudes)) * covariance;
    }
    this.bridged ??= bridgeCovariance(structure, this.hypers, amplitudes);
    return this.bridged(first, second);
  }

  addTo(combination: Combination, point: Point, weight: number, exactly = false): void {
    const { sites, meanGap } = this.draws;
    const x = point[0];
    const before = lastAtMost(sites, x);
    const inside = before >= 0 && before < this.last;
    if (x === sites[before]) return combination.add(this.#vectorAt(before), weight);
    if (this.structure.covarianceBeyond) {
      this.addLine(combination, Math.max(0, Math.min(this.last - 1, before)), x, weight);
      if (!inside || this.draws.bends)
        combination.remainder += weight * weight * Math.max(0, this.remainder(point, point));
      return;
    }
    if (exactly) return addSample(combination, this.#sample(x), weight);
    const cellsPast = (end: number) => Math.floor(Math.log2(1 + Math.abs(x - sites[end]) / meanGap));
    const root = inside ? before : before < 0 ? -1 - cellsPast(0) : before + cellsPast(before);
    this.interpolant.addTo(combination, x, root, weight);
  }
}
