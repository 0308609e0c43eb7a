import type { ExpansionDraws } from "../../ir/posterior.ts";
import type { Point } from "../../ir/prior.ts";
import { QuadraticSpline } from "../../math/spline.ts";
import { type Combination, thinned, Vector } from "../combination.ts";
import type { Curve } from "./curve.ts";

/** A constrained curve. Nothing is interpolated or left out, so each draw keeps its constraint at every input. */
export class SplineCurve implements Curve {
  private readonly spline: QuadraticSpline;
  private made?: Vector[];

  constructor(
    private readonly draws: ExpansionDraws,
    private readonly knots: readonly number[],
    private readonly centre: Float64Array,
    private readonly every: number,
  ) {
    this.spline = new QuadraticSpline(knots);
  }

  /** Each B-spline's coefficient, less the centre. */
  #coefficients(): Vector[] {
    const { size, unitOfRise } = this.spline;
    const { weights } = this.draws;
    const reached = this.centre.map((centre) => -centre);
    return Array.from({ length: size }, (_, i) => {
      for (let draw = 0; draw < reached.length; draw++)
        reached[draw] += (i > 0 ? unitOfRise : 1) * weights[draw * size + i];
      // Moving a thinned draw to the mean of them all could break its constraint.
      return new Vector(thinned(reached, this.every, false).slice());
    });
  }

  landmarks(): readonly number[] {
    return this.knots;
  }

  covers(): boolean {
    return true;
  }

  remainder(): number {
    return 0;
  }

  addTo(combination: Combination, x: Point, weight: number): void {
    const vectors = (this.made ??= this.#coefficients());
    const { first, weights } = this.spline.at(x[0]);
    for (let i = 0; i < weights.length; i++) combination.add(vectors[first + i], weight * weights[i]);
  }
}
