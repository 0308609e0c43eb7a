import { atLeast, copy } from "../../math/vectors.ts";
import type { Solver } from "../solvers/solver.ts";

/** One value of every parameter. */
export class State {
  readonly linear: Float64Array;
  /** Each curve's coefficients, for its solver. An array may be longer than they are. */
  readonly curves: Float64Array[];
  /** The parameters of a family other than the Gaussian. */
  readonly family = new Float64Array(2);
  private readonly counts: number[];

  constructor(
    linearCount: number,
    readonly solvers: Solver[],
    readonly amplitudes: Float64Array,
    public noise: number,
  ) {
    this.linear = new Float64Array(linearCount);
    this.counts = solvers.map((solver) => solver.coefficientCount);
    this.curves = this.counts.map((count) => new Float64Array(count));
  }

  /** Room for a curve's coefficients at its present solver. */
  roomFor(curve: number): Float64Array {
    this.counts[curve] = this.solvers[curve].coefficientCount;
    return (this.curves[curve] = atLeast(this.curves[curve], this.counts[curve]));
  }

  copyFrom(other: State, curves: Iterable<number> = other.solvers.keys()): this {
    this.noise = other.noise;
    copy(this.linear, 0, other.linear, 0, this.linear.length);
    for (const curve of curves) {
      this.solvers[curve] = other.solvers[curve];
      this.amplitudes[curve] = other.amplitudes[curve];
      copy(this.roomFor(curve), 0, other.curves[curve], 0, other.solvers[curve].coefficientCount);
    }
    return this;
  }

  /** A copy. A basis may have gained functions since its coefficients were set, and those get weight 0. */
  clone(): State {
    const clone = new State(this.linear.length, [...this.solvers], this.amplitudes.slice(), this.noise);
    clone.linear.set(this.linear);
    clone.family.set(this.family);
    clone.curves.forEach((curve, i) => curve.set(this.curves[i].subarray(0, Math.min(curve.length, this.counts[i]))));
    return clone;
  }

  valuesAtSites(curve: number, values?: Float64Array): Float64Array {
    return this.solvers[curve].basis.valuesOf(this.curves[curve], values);
  }
}
