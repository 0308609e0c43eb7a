import type { SiteDraws } from "../../ir/posterior.ts";
import type { Point } from "../../ir/prior.ts";
import { mean } from "../../math/statistics.ts";
import { type Combination, Vector } from "../combination.ts";
import type { Curve } from "./curve.ts";
import { drawsAtSite } from "./site-draws.ts";

/** Independent effects. An input is a label's index, and a negative one is a label that was not fitted. */
export class LabelCurve implements Curve {
  private readonly vectors: Vector[] = [];
  private readonly amplitude: number;

  constructor(
    private readonly draws: SiteDraws,
    private readonly every: number,
  ) {
    this.amplitude = mean(draws.amplitude);
  }

  landmarks(): number[] {
    return [];
  }

  covers(): boolean {
    return true;
  }

  remainder(a: Point, b: Point): number {
    if (a[0] !== b[0]) return 0;
    return a[0] < 0 ? this.amplitude : (this.draws.margins?.variance[a[0]] ?? 0);
  }

  addTo(combination: Combination, x: Point, weight: number): void {
    const { draws } = this;
    const label = x[0];
    combination.remainder += weight * weight * this.remainder(x, x);
    if (label < 0) return;
    if (draws.margins) combination.mean += weight * draws.margins.mean[label];
    else combination.add((this.vectors[label] ??= new Vector(drawsAtSite(draws, label, 0, this.every))), weight);
  }
}
