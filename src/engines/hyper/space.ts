import { fail } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { Hyper } from "../../ir/problem.ts";
import type { State } from "../gaussian/state.ts";
import type { System } from "../gaussian/system.ts";
import { nodeMakerFor } from "../structures/index.ts";
import type { Node, NodeMaker } from "../structures/node.ts";
import { Axis } from "./axis.ts";

function remembering(make: NodeMaker, label: string): NodeMaker {
  const nodes = new Map<string, Node>();
  let latest: Node | undefined;
  let held = 0;
  return (shape, tolerance) => {
    const key = shape.join();
    if (!nodes.has(key)) {
      // A node grows while it is visited, so it is counted when the next is made.
      const { columns = [] } = latest?.basis ?? {};
      if ((held += columns.length * ((columns[0]?.length ?? 0) + 2 * columns.length)) > LIMITS.numbers) {
        fail(
          "limit",
          `${label} needs more memory than a fit may use.`,
          undefined,
          "Fix some of its hyperparameters, or give it fewer inputs.",
        );
      }
      nodes.set(key, (latest = make(shape, tolerance)));
    }
    return nodes.get(key)!;
  };
}

/** The parameters that are updated together for one curve: σ², its amplitude and its shape. */
export class Space {
  constructor(
    readonly curve: number,
    readonly noise: Axis,
    readonly amplitude: Axis,
    readonly shape: readonly Axis[],
    private readonly makeNode: NodeMaker,
  ) {}

  static of(system: System, curve: number): Space {
    const { amplitude, shape, label } = system.problem.curves[curve];
    const axes = shape.map((hyper) => new Axis(hyper));
    const noise = new Axis(system.problem.noise);
    return new Space(curve, noise, new Axis(amplitude), axes, remembering(nodeMakerFor(system, curve), label));
  }

  get hypers(): Hyper[] {
    return [this.amplitude, ...this.shape].map(({ hyper }) => hyper);
  }

  /** The same curve and its nodes, with other axes. */
  with(noise: Axis, [amplitude, ...shape]: Axis[]): Space {
    return new Space(this.curve, noise, amplitude, shape, this.makeNode);
  }

  /** `position` is measured from each shape axis's centre. */
  nodeAt(position: readonly number[], tolerance: number): Node {
    return this.makeNode(
      this.shape.map((axis, i) => axis.valueAt(axis.centre + position[i])),
      tolerance,
    );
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
