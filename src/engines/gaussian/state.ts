import { atLeast, copy } from "../../math/vectors.ts";
import type { Node } from "../structures/node.ts";

/** One value of every parameter. */
export class State {
  readonly linear: Float64Array;
  /** Each curve's coefficients, for its node. An array may be longer than they are. */
  readonly curves: Float64Array[];
  /** The parameters of a family other than the Gaussian. */
  readonly family = new Float64Array(2);
  private readonly counts: number[];

  constructor(
    linearCount: number,
    readonly nodes: Node[],
    readonly amplitudes: Float64Array,
    public noise: number,
  ) {
    this.linear = new Float64Array(linearCount);
    this.counts = nodes.map((node) => node.coefficientCount);
    this.curves = this.counts.map((count) => new Float64Array(count));
  }

  /** Room for a curve's coefficients at its present node. */
  roomFor(curve: number): Float64Array {
    this.counts[curve] = this.nodes[curve].coefficientCount;
    return (this.curves[curve] = atLeast(this.curves[curve], this.counts[curve]));
  }

  copyFrom(other: State, curves: Iterable<number> = other.nodes.keys()): this {
    this.noise = other.noise;
    copy(this.linear, 0, other.linear, 0, this.linear.length);
    for (const curve of curves) {
      this.nodes[curve] = other.nodes[curve];
      this.amplitudes[curve] = other.amplitudes[curve];
      copy(this.roomFor(curve), 0, other.curves[curve], 0, other.nodes[curve].coefficientCount);
    }
    return this;
  }

  /** A copy. A basis may have gained functions since its coefficients were set, and those get weight 0. */
  clone(): State {
    const clone = new State(this.linear.length, [...this.nodes], this.amplitudes.slice(), this.noise);
    clone.linear.set(this.linear);
    clone.family.set(this.family);
    clone.curves.forEach((curve, i) => curve.set(this.curves[i].subarray(0, Math.min(curve.length, this.counts[i]))));
    return clone;
  }

  valuesAtSites(curve: number, values?: Float64Array): Float64Array {
    return this.nodes[curve].basis.valuesOf(this.curves[curve], values);
  }
}
