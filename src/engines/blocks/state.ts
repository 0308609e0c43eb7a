import { atLeast, copy } from "../../math/vectors.ts";
import type { Solver } from "../solvers/solver.ts";
import type { System } from "../statistics/system.ts";

/** Where a curve's amplitudes and correlations are among a state's `variances`. */
export function placesOf({ curves }: System, curve: number): number[] {
  const counts = curves.map(({ amplitudes, correlations }) => amplitudes.length + correlations.length);
  const start = counts.slice(0, curve).reduce((total, count) => total + count, 1);
  return Array.from({ length: counts[curve] }, (_, i) => start + i);
}

/** The ramps that a constrained curve is the sum of. */
export interface Mixture {
  readonly members: readonly number[];
  readonly weights: readonly number[];
}

/** One value of every parameter of a predictor. */
export class State {
  readonly linear: Float64Array;
  /** Each curve's coefficients, for its solver. An array may be longer than they are. */
  readonly curves: Float64Array[];
  /** Each curve's part of `variances`. */
  readonly amplitudes: Float64Array[];
  /** At the place of each constrained curve. */
  readonly mixtures: Mixture[] = [];
  private readonly counts: number[];

  /** `variances` has σ², and then each curve's amplitudes and correlations. */
  constructor(
    private readonly system: System,
    readonly solvers: Solver[],
    readonly variances: Float64Array,
  ) {
    this.linear = new Float64Array(system.linear.count);
    this.counts = solvers.map((solver) => solver.coefficientCount);
    this.curves = this.counts.map((count) => new Float64Array(count));
    let end = 1;
    this.amplitudes = system.curves.map(({ amplitudes, correlations }) =>
      variances.subarray(end, (end += amplitudes.length + correlations.length)),
    );
  }

  get noise(): number {
    return this.variances[0];
  }

  /** Room for a curve's coefficients at its present solver. */
  roomFor(curve: number): Float64Array {
    this.counts[curve] = this.solvers[curve].coefficientCount;
    return (this.curves[curve] = atLeast(this.curves[curve], this.counts[curve]));
  }

  /** Takes another's variances and linear coefficients, and some of its curves. */
  copyFrom(other: State, curves: readonly number[]): void {
    copy(this.variances, 0, other.variances, 0, this.variances.length);
    copy(this.linear, 0, other.linear, 0, this.linear.length);
    for (const curve of curves) {
      this.solvers[curve] = other.solvers[curve];
      this.mixtures[curve] = other.mixtures[curve];
      copy(this.roomFor(curve), 0, other.curves[curve], 0, other.solvers[curve].coefficientCount);
    }
  }

  /** A copy. A basis may have gained functions since its coefficients were set, and those get weight 0. */
  clone(): State {
    const clone = new State(this.system, [...this.solvers], this.variances.slice());
    clone.linear.set(this.linear);
    clone.mixtures.push(...this.mixtures);
    clone.curves.forEach((curve, i) => curve.set(this.curves[i].subarray(0, Math.min(curve.length, this.counts[i]))));
    return clone;
  }

  valuesAtSites(curve: number, values?: Float64Array): Float64Array {
    return this.solvers[curve].basis.valuesOf(this.curves[curve], values);
  }
}
