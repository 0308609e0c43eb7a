import { covering } from "../../math/mode.ts";
import type { Random } from "../../math/random.ts";
import { logSumExp, sum } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import type { State } from "../blocks/state.ts";
import type { Coordinates } from "../hyperparameters/axis.ts";
import type { HyperGrid, LiveGridPoint } from "../hyperparameters/grid.ts";
import type { Space } from "../hyperparameters/space.ts";
import type { Solver } from "../solvers/solver.ts";
import { type Component, type Place, PseudoTarget } from "./pseudo-target.ts";

/** A chain starts no further out in the pseudo-target than this quantile, and tries this many times for a finite density. */
const OUTERMOST_START = 0.02;
const MOST_STARTS = 100;
/** A grid's weights are flattened to span this much in their logs, so that no point is proposed much too rarely. */
const WEIGHTS_SPAN = 7.2;
/** Its outskirts begin this share of the way down. */
const OUTSKIRTS = 0.6;

/** A slice step for some of a state's variances, with a block integrated out. */
export class CollapsedSlice<C extends Component = Component> {
  constructor(
    readonly coordinates: Coordinates,
    readonly pseudoTarget: PseudoTarget<C>,
  ) {}

  /** The log volume that one component stands for. */
  get logCell(): number {
    return 0;
  }

  indexIn(_state: State): number {
    return 0;
  }

  placeIn(state: State): Place {
    return { index: this.indexIn(state), at: this.coordinates.read(state.variances) };
  }

  logPrior({ at }: Place): number {
    return this.coordinates.logPrior(at);
  }

  move(state: State, { at }: Place): void {
    this.coordinates.write(state.variances, at);
  }

  /** Starts a chain somewhere in the pseudo-target, which is wider than the posterior. */
  scatter(state: State, block: Block, { uniform }: Random): void {
    const inner = () => OUTERMOST_START + (1 - 2 * OUTERMOST_START) * uniform();
    const centre = this.placeIn(state);
    for (let tries = 0; tries < MOST_STARTS; tries++) {
      const place = this.pseudoTarget.placeAt([uniform(), ...this.coordinates.axes.map(inner)]);
      this.move(state, place);
      if (this.logPrior(place) + block.logMarginal(state) > -Infinity) return;
    }
    this.move(state, centre);
    block.logMarginal(state);
  }

  /** `gain` is any further term of the log density, less its present value. It says whether the state moved. */
  step(state: State, block: Block, random: Random, gain?: () => number): boolean {
    const from = this.placeIn(state);
    const logTarget = (place: Place) => {
      this.move(state, place);
      const collapsed = this.logPrior(place) + block.logMarginal(state);
      return gain && collapsed > -Infinity ? collapsed + gain() : collapsed;
    };
    const moved = this.pseudoTarget.slice(from, this.logPrior(from) + block.logMarginal(state), logTarget, random);
    if (!moved) this.move(state, from);
    return moved !== undefined;
  }
}

export type GridComponent = Component & Pick<LiveGridPoint, "solver" | "position" | "logPrior">;

/** Averages grids made at several values of the other curves, since the step must serve them all. */
export function pool(grids: readonly HyperGrid[]): GridComponent[] {
  const found = new Map<Solver, { visits: LiveGridPoint[]; mass: number }>();
  for (const grid of grids) {
    const support = grid.support();
    const total = logSumExp(support.map(({ score }) => score));
    for (const visit of support) {
      const entry = found.get(visit.solver) ?? { visits: [], mass: 0 };
      entry.visits.push(visit);
      entry.mass += Math.exp(visit.score - total);
      found.set(visit.solver, entry);
    }
  }
  const points = [...found.values()].map(({ visits, mass }): GridComponent => {
    const { solver, position, logPrior } = visits[0];
    return {
      solver,
      position,
      logPrior,
      weight: mass ** (WEIGHTS_SPAN / grids[0].precision.depth),
      ...covering(visits.map(({ spread }) => spread)),
    };
  });
  const order = (a: GridComponent, b: GridComponent) =>
    a.position.map((value, i) => value - b.position[i]).find(Boolean) ?? 0;
  return points.sort(order);
}

/** The same for σ² and all of one curve's hyperparameters. Each component is a point of the grid over its shape. */
export class CurveSlice extends CollapsedSlice<GridComponent> {
  readonly space: Space;
  /** The grid's spacing along each axis of the shape. */
  readonly spacing: number[];
  private readonly indexOfSolver: Map<Solver, number>;

  constructor(
    grid: Pick<HyperGrid, "space" | "spacing">,
    components: readonly GridComponent[],
    coordinates = grid.space.coordinates,
  ) {
    super(coordinates, new PseudoTarget(components));
    ({ space: this.space, spacing: this.spacing } = grid);
    this.indexOfSolver = new Map(this.pseudoTarget.components.map(({ solver }, index) => [solver, index]));
  }

  override get logCell(): number {
    return sum(this.space.shape.map((axis, i) => (axis.free ? Math.log(this.spacing[i]) : 0)));
  }

  override indexIn(state: State): number {
    return this.indexOfSolver.get(state.solvers[this.space.curve])!;
  }

  isOnOutskirts({ index }: Place): boolean {
    const weights = this.pseudoTarget.components.map(({ weight }) => weight);
    return Math.log(Math.max(...weights) / weights[index]) > OUTSKIRTS * WEIGHTS_SPAN;
  }

  override logPrior(place: Place): number {
    return this.pseudoTarget.components[place.index].logPrior + super.logPrior(place);
  }

  override move(state: State, place: Place): void {
    state.solvers[this.space.curve] = this.pseudoTarget.components[place.index].solver;
    super.move(state, place);
  }
}
