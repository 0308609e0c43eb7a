import { fail } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import { hypersOf } from "../../ir/plan.ts";
import type { Form } from "../../ir/prior.ts";
import type { Hyper } from "../../ir/problem.ts";
import type { Spread } from "../../math/mode.ts";
import { isNarrow } from "../blocks/narrow.ts";
import { placesOf, type State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import { solverMakerFor } from "../solvers/index.ts";
import type { Solver, SolverMaker } from "../solvers/solver.ts";
import { Axis, Coordinates } from "./axis.ts";

/** A curve's solvers, each made once for its shape. */
class SolverCache {
  private readonly known = new Map<string, Solver>();
  private latest?: Solver;
  private held = 0;

  constructor(
    private readonly make: SolverMaker,
    private readonly label: string,
    private readonly sites: number,
  ) {}

  #numbersIn(solver: Solver | undefined): number {
    return solver ? solver.rank * (this.sites + 2 * solver.basis.size) : 0;
  }

  has(shape: readonly number[]): boolean {
    return this.known.has(shape.join());
  }

  at(shape: readonly number[], tolerance: number): Solver {
    const known = this.known.get(shape.join());
    if (known) return known;
    // A solver grows while it is visited, so it is counted when the next is made.
    if ((this.held += this.#numbersIn(this.latest)) > LIMITS.numbers) {
      const advice = "Fix some of its hyperparameters, or give it fewer inputs.";
      fail("limit", `${this.label} needs more memory than a fit may use.`, undefined, advice);
    }
    this.known.set(shape.join(), (this.latest = this.make(shape, tolerance)));
    return this.latest;
  }

  release(shape: readonly number[]): void {
    this.held -= this.#numbersIn(this.known.get(shape.join()));
    this.known.delete(shape.join());
  }
}

/** A ratio is taken this many sds from the mode, with an sd counted as at most `WIDEST`. */
const HIGH_RATIO = 2;
const WIDEST = 1.25;

/** Errors and random effects can stand in for the noise from any share of it. A curve's small share is only its degrees of freedom, which grow slowly. */
const BENDS_LIKE_NOISE = 0.02;
const BENDS_AS_CURVE = 0.4;

/** The parameters that are updated together for one curve: σ², its amplitudes and correlations, and its shape. */
export class Space {
  /** Those that are continuous and free, with amplitudes as ratios to σ², which is last. The shape lies on a grid. */
  readonly coordinates: Coordinates;
  readonly amplitudes: readonly Axis[];
  readonly shape: readonly Axis[];
  readonly forms: readonly Form[];

  /** `axes` are the curve's own, in the order of `hypersOf`. */
  constructor(
    private readonly system: System,
    readonly curve: number,
    readonly noise: Axis | undefined,
    readonly axes: readonly Axis[],
    private readonly solvers: SolverCache,
  ) {
    const places = placesOf(system, curve);
    this.amplitudes = axes.slice(0, system.curves[curve].amplitudes.length);
    this.coordinates = new Coordinates(
      [...axes.slice(0, places.length), noise],
      [...places, 0],
      noise?.free ? this.amplitudes : [],
    );
    this.shape = axes.slice(places.length);
    this.forms = system.curves[curve].forms ?? [];
  }

  static of(system: System, curve: number): Space {
    const solvers = new SolverCache(
      solverMakerFor(system, curve),
      system.curves[curve].label,
      system.sums[curve].sites.count,
    );
    const axes = hypersOf(system.curves[curve]).map((hyper) => new Axis(hyper));
    const noise = system.noise && !isNarrow(system, curve) ? new Axis(system.noise) : undefined;
    return new Space(system, curve, noise, axes, solvers);
  }

  get hypers(): Hyper[] {
    return this.axes.map(({ hyper }) => hyper);
  }

  /** For a `Spread`, if the first coordinate is a ratio to the last, which is σ². */
  get bendsFrom(): number | undefined {
    if (!this.noise?.free || !this.amplitudes[0].free) return undefined;
    const { system, curve } = this;
    return system.curves[curve].isErrors || system.sums[curve].sites.labels ? BENDS_LIKE_NOISE : BENDS_AS_CURVE;
  }

  /** The same curve and its solvers, with other axes. */
  with(noise: Axis | undefined, axes: readonly Axis[]): Space {
    return new Space(this.system, this.curve, noise, axes, this.solvers);
  }

  /** Some coordinates, with those of the amplitudes or of σ² changed. */
  changed(at: readonly number[], change: (axis: Axis, at: number, i: number) => number): number[] {
    const isVariance = (axis: Axis) => axis === this.noise || this.amplitudes.includes(axis);
    const { coordinates } = this;
    const ownOf = (i: number) => coordinates.own(at, i);
    return coordinates.from(
      coordinates.axes.map((axis, i) => (isVariance(axis) ? change(axis, ownOf(i), i) : ownOf(i))),
    );
  }

  /** A high value of the amplitude over σ². Times a prior variance, it is what the data could see of that variance. */
  highRatio({ at, sd }: Pick<Spread, "at" | "sd">, state: State): number {
    const variances = state.variances.slice();
    const reach = (axis: Axis, i: number) => (axis === this.noise ? -Math.min(sd[i], 1) : Math.min(sd[i], WIDEST));
    this.coordinates.write(
      variances,
      this.changed(at, (axis, own, i) => own + HIGH_RATIO * reach(axis, i)),
    );
    return variances[placesOf(this.system, this.curve)[0]] / variances[0];
  }

  /** The position of the prior's centre, in its first form. A position has each shape axis's distance from that, and then any form's index. */
  get origin(): number[] {
    return [...this.shape.map(() => 0), ...(this.forms.length > 0 ? [0] : [])];
  }

  #shapeAt(position: readonly number[]): number[] {
    return position.map((at, i) => this.shape[i]?.valueAt(this.shape[i].centre + at) ?? at);
  }

  solverAt(position: readonly number[], tolerance: number): Solver {
    return this.solvers.at(this.#shapeAt(position), tolerance);
  }

  hasSolverAt(position: readonly number[]): boolean {
    return this.solvers.has(this.#shapeAt(position));
  }

  release(position: readonly number[]): void {
    this.solvers.release(this.#shapeAt(position));
  }

  logPriorAt(position: readonly number[]): number {
    return this.shape.reduce(
      (total, axis, i) => total + axis.logPrior(axis.centre + position[i]),
      Math.log(this.forms[position[this.shape.length]]?.weight ?? 1),
    );
  }

  /** Moves the state to a solver and some coordinates, and returns the log prior of those. */
  move(state: State, solver: Solver, at: readonly number[]): number {
    state.solvers[this.curve] = solver;
    return this.coordinates.move(state.variances, at);
  }
}
