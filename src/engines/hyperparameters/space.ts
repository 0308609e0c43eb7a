import { fail } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { Hyper } from "../../ir/problem.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import { solverMakerFor } from "../solvers/index.ts";
import type { Solver, SolverMaker } from "../solvers/solver.ts";
import { Axis } from "./axis.ts";

function numbersIn(solver: Solver | undefined): number {
  const columns = solver?.basis.columns ?? [];
  return columns.length * ((columns[0]?.length ?? 0) + 2 * columns.length);
}

/** A curve's solvers, each made once for its shape. */
class SolverCache {
  private readonly known = new Map<string, Solver>();
  private latest?: Solver;
  private held = 0;

  constructor(
    private readonly make: SolverMaker,
    private readonly label: string,
  ) {}

  has(shape: readonly number[]): boolean {
    return this.known.has(shape.join());
  }

  at(shape: readonly number[], tolerance: number): Solver {
    const known = this.known.get(shape.join());
    if (known) return known;
    // A solver grows while it is visited, so it is counted when the next is made.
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
    private readonly solvers: SolverCache,
  ) {}

  static of(system: System, curve: number): Space {
    const { amplitude, shape, label } = system.problem.curves[curve];
    const axes = shape.map((hyper) => new Axis(hyper));
    const noise = new Axis(system.problem.noise);
    return new Space(curve, noise, new Axis(amplitude), axes, new SolverCache(solverMakerFor(system, curve), label));
  }

  get hypers(): Hyper[] {
    return [this.amplitude, ...this.shape].map(({ hyper }) => hyper);
  }

  /** The same curve and its solvers, with other axes. */
  with(noise: Axis, [amplitude, ...shape]: Axis[]): Space {
    return new Space(this.curve, noise, amplitude, shape, this.solvers);
  }

  /** `position` is measured from each shape axis's centre. */
  private shapeAt(position: readonly number[]): number[] {
    return this.shape.map((axis, i) => axis.valueAt(axis.centre + position[i]));
  }

  solverAt(position: readonly number[], tolerance: number): Solver {
    return this.solvers.at(this.shapeAt(position), tolerance);
  }

  hasSolverAt(position: readonly number[]): boolean {
    return this.solvers.has(this.shapeAt(position));
  }

  release(position: readonly number[]): void {
    this.solvers.release(this.shapeAt(position));
  }

  logPriorAt(position: readonly number[]): number {
    return this.shape.reduce((total, axis, i) => total + axis.logPrior(axis.centre + position[i]), 0);
  }

  /** Moves the state to a solver and two coordinates, and returns the log prior of those two. */
  move(state: State, solver: Solver, noise: number, amplitude: number): number {
    state.solvers[this.curve] = solver;
    state.noise = this.noise.valueAt(noise);
    state.amplitudes[this.curve] = this.amplitude.valueAt(amplitude);
    return this.noise.logPrior(noise) + this.amplitude.logPrior(amplitude);
  }
}
