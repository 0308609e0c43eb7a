import type { FamilyValues } from "../../ir/family.ts";
import type { Likelihood } from "../../ir/problem.ts";
import { findMode, type Mode } from "../../math/mode.ts";
import { Axis, NO_AXIS } from "../hyperparameters/axis.ts";

/** A family's likelihood over all the rows, as a function of their predictors and its own parameters. */
export class RowLikelihood {
  readonly axes: [Axis, Axis];
  readonly sizes: Float64Array;
  /** Responses with how many rows have each, for `logConstant`. A continuous family's must not depend on y, and is taken at 0. */
  private readonly tally = new Map<number, number>();

  constructor(
    readonly likelihood: Likelihood,
    readonly response: Float64Array,
  ) {
    const [first = NO_AXIS, second = NO_AXIS] = likelihood.parameters.map((hyper) => new Axis(hyper));
    this.axes = [first, second];
    this.sizes = likelihood.sizes ?? new Float64Array(response.length).fill(1);
    if (!likelihood.family.discrete) this.tally.set(0, response.length);
    else if (first.free) for (const y of response) this.tally.set(y, (this.tally.get(y) ?? 0) + 1);
  }

  get free(): [boolean, boolean] {
    return [this.axes[0].free, this.axes[1].free];
  }

  kernel(predictors: Float64Array, values: FamilyValues): number {
    const { response, sizes } = this;
    const { family } = this.likelihood;
    if (family.sumKernel) return family.sumKernel(response, predictors);
    let total = 0;
    for (let row = 0; row < response.length; row++)
      total += family.logKernel(response[row], predictors[row], sizes[row], values);
    return total;
  }

  /** Sets the family's parameters from their coordinates, and returns every term in them but the kernel. */
  move(values: Float64Array, first: number, second: number): number {
    values[0] = this.axes[0].valueAt(first);
    values[1] = this.axes[1].valueAt(second);
    let total = this.axes[0].logPrior(first) + this.axes[1].logPrior(second);
    for (const [y, rows] of this.tally) total += rows * this.likelihood.family.logConstant(y, 1, values);
    // Past this the terms cancel to rounding error.
    return Math.max(values[0] * +this.likelihood.family.discrete, values[1]) < 1e11 ? total : -Infinity;
  }

  coordinatesOf(values: FamilyValues): [number, number] {
    return [this.axes[0].coordinateOf(values[0]), this.axes[1].coordinateOf(values[1])];
  }

  /** Moves `values` to their most probable, given the predictors. */
  maximise(predictors: Float64Array, values: Float64Array): Mode {
    const logDensity = (first: number, second: number) =>
      this.move(values, first, second) + this.kernel(predictors, values);
    const mode = findMode(logDensity, { at: this.coordinatesOf(values), sd: [0.3, 0.3] }, this.free, 0.01);
    this.move(values, ...mode.at);
    return mode;
  }
}
