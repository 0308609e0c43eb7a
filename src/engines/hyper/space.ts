import { fail } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { Hyper } from "../../ir/problem.ts";
import type { State } from "../gaussian/state.ts";
import type { System } from "../gaussian/system.ts";
import { nodeMakerFor } from "../structures/index.ts";
import type { Node, NodeMaker } from "../structures/node.ts";
import { Axis } from "./axis.ts";

function numbersIn(node: Node | undefined): number {
  const columns = node?.basis.columns ?? [];
  return columns.length * ((columns[0]?.length ?? 0) + 2 * columns.length);
}

/** A curve's nodes, each made once for its shape. */
class Nodes {
  private readonly known = new Map<string, Node>();
  private latest?: Node;
  private held = 0;

  constructor(
    private readonly make: NodeMaker,
    private readonly label: string,
  ) {}

  has(shape: readonly number[]): boolean {
    return this.known.has(shape.join());
  }

  at(shape: readonly number[], tolerance: number): Node {
    const known = this.known.get(shape.join());
    if (known) return known;
    // A node grows while it is visited, so it is counted when the next is made.
    if ((this.held += numbersIn(this.latest)) > LIMITS.numbers) {
      const advice = "Fix some of its hyperparameters, or give it fewer inputs.";
      fail("limit", `${this.label} needs more memory than a fit may use.`, undefined, advice);
    }
    this.known.set(shape.join(), (this.latest = this.make(shape, tolerance)));
    return this.latest;
  }

  release(shape: readonly number[]): void {
    this.held -= numbersIn(this.known.get(shape.join()));
    this.known.delete(shape.join());
  }
}

/** The parameters that are updated together for one curve: σ², its amplitude and its shape. */
export class Space {
  constructor(
    readonly curve: number,
    readonly noise: Axis,
    readonly amplitude: Axis,
    readonly shape: readonly Axis[],
    private readonly nodes: Nodes,
  ) {}

  static of(system: System, curve: number): Space {
    const { amplitude, shape, label } = system.problem.curves[curve];
    const axes = shape.map((hyper) => new Axis(hyper));
    const noise = new Axis(system.problem.noise);
    return new Space(curve, noise, new Axis(amplitude), axes, new Nodes(nodeMakerFor(system, curve), label));
  }

  get hypers(): Hyper[] {
    return [this.amplitude, ...this.shape].map(({ hyper }) => hyper);
  }

  /** The same curve and its nodes, with other axes. */
  with(noise: Axis, [amplitude, ...shape]: Axis[]): Space {
    return new Space(this.curve, noise, amplitude, shape, this.nodes);
  }

  /** `position` is measured from each shape axis's centre. */
  private shapeAt(position: readonly number[]): number[] {
    return this.shape.map((axis, i) => axis.valueAt(axis.centre + position[i]));
  }

  nodeAt(position: readonly number[], tolerance: number): Node {
    return this.nodes.at(this.shapeAt(position), tolerance);
  }

  hasNodeAt(position: readonly number[]): boolean {
    return this.nodes.has(this.shapeAt(position));
  }

  release(position: readonly number[]): void {
    this.nodes.release(this.shapeAt(position));
  }

  logPriorAt(position: readonly number[]): number {
    return this.shape.reduce((total, axis, i) => total + axis.logPrior(axis.centre + position[i]), 0);
  }

  /** Moves the state to a node and two coordinates, and returns the log prior of those two. */
  move(state: State, node: Node, noise: number, amplitude: number): number {
    state.nodes[this.curve] = node;
    state.noise = this.noise.valueAt(noise);
    state.amplitudes[this.curve] = this.amplitude.valueAt(amplitude);
    return this.noise.logPrior(noise) + this.amplitude.logPrior(amplitude);
  }
}
