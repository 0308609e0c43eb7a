import type { Hyper } from "../../ir/problem.ts";
import { Axis } from "../hyperparameters/axis.ts";

/**
 * A family's spread parameter, held as the σ² of the working likelihood: log σ² = slope × (its coordinate − reference).
 * The working posterior then widens with the true one, and a transport step can move the spread as a Gaussian's σ².
 */
export class SpreadAxis extends Axis {
  /** `place` is where the parameter is among the family's. */
  constructor(
    hyper: Hyper,
    private readonly place: number,
    private readonly reference: number,
    private readonly slope: number,
  ) {
    super(hyper);
  }

  override valueAt(coordinate: number): number {
    return Math.exp(this.slope * (coordinate - this.reference));
  }

  override coordinateOf(noise: number): number {
    return this.reference + Math.log(noise) / this.slope;
  }

  noiseOf(parameters: Float64Array): number {
    return this.valueAt(super.coordinateOf(parameters[this.place]));
  }

  write(parameters: Float64Array, noise: number): void {
    parameters[this.place] = super.valueAt(this.coordinateOf(noise));
  }
}
