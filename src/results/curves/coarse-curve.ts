import type { Margins, SiteDraws } from "../../ir/posterior.ts";
import type { Point } from "../../ir/prior.ts";
import { lastAtMost, mean } from "../../math/statistics.ts";
import { type Combination, Vector } from "../combination.ts";
import type { Curve } from "./curve.ts";
import type { MarkovCurve } from "./markov-curve.ts";
import { drawsAtSite } from "./site-draws.ts";

/**
 * A long Markov curve from a fit in format 1, which has draws at evenly spread knots and margins at every input. A point
 * between knots has its own mean and variance, and takes its correlations from a line through the knots on either side.
 */
export class CoarseCurve implements Curve {
  private readonly atKnots: MarkovCurve;
  private readonly atInputs: MarkovCurve;
  private readonly centreMean: number;
  /** For each knot, the variance of its draws and of the next knot's, and their covariance. */
  private readonly moments: number[][] = [];

  constructor(
    private readonly draws: SiteDraws,
    private readonly margins: Margins,
    curveOf: (draws: SiteDraws) => MarkovCurve,
    centre: Float64Array,
  ) {
    [this.atKnots, this.atInputs] = [curveOf(draws), curveOf({ ...draws, sites: margins.sites })];
    this.centreMean = mean(centre);
  }

  get isRough(): boolean {
    return this.atKnots.isRough;
  }

  landmarks(): Float64Array {
    return this.margins.sites;
  }

  covers(): boolean {
    return true;
  }

  /** The knot before `x`, if there are inputs between it and the next. */
  #gapOf(x: number): number | undefined {
    const { sites } = this.draws;
    const knot = lastAtMost(sites, x);
    const inputs = this.margins.sites;
    return inputs[lastAtMost(inputs, sites[knot]) + 1] < sites[knot + 1] && knot >= 0 ? knot : undefined;
  }

  #between(values: Float64Array, x: number): number {
    const { sites } = this.margins;
    const site = lastAtMost(sites, x);
    return values[site] + ((x - sites[site]) / (sites[site + 1] - sites[site])) * (values[site + 1] - values[site]);
  }

  /** The variance at `x` that the line misses. */
  #missed(x: number): number {
    const { sites } = this.draws;
    const knot = this.#gapOf(x);
    if (knot === undefined) return 0;
    if (!this.moments[knot]) {
      const [own, next] = [knot, knot + 1].map((at) => new Vector(drawsAtSite(this.draws, at, 0, 1)));
      this.moments[knot] = [own.covariance(own), next.covariance(next), own.covariance(next)];
    }
    const [left, right, both] = this.moments[knot];
    const share = (x - sites[knot]) / (sites[knot + 1] - sites[knot]);
    const ofLine = (1 - share) ** 2 * left + 2 * share * (1 - share) * both + share ** 2 * right;
    return Math.max(0, this.#between(this.margins.variance, x) - ofLine);
  }

  /** What the line misses is shared by points closer than the inputs are, so that it adds nothing to a slope. */
  remainder(a: Point, b: Point): number {
    const isClose = Math.abs(a[0] - b[0]) < this.draws.meanGap / 2;
    return this.atInputs.remainder(a, b) + (isClose ? (this.#missed(a[0]) + this.#missed(b[0])) / 2 : 0);
  }

  addTo(combination: Combination, x: Point, weight: number, exactly = false): void {
    const knot = this.#gapOf(x[0]);
    if (knot === undefined) return this.atKnots.addTo(combination, x, weight, exactly);
    const exactMean = combination.mean + weight * (this.#between(this.margins.mean, x[0]) - this.centreMean);
    this.atKnots.addLine(combination, knot, x[0], weight);
    combination.mean = exactMean;
    combination.remainder += weight * weight * Math.max(0, this.remainder(x, x));
  }
}
