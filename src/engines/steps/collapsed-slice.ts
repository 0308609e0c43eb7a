import type { Random } from "../../math/random.ts";
import { logSumExp, mean, sum, variance } from "../../math/statistics.ts";
import type { Block } from "../blocks/block.ts";
import type { State } from "../blocks/state.ts";
import type { Solver } from "../solvers/solver.ts";
import { type Component, type Place, PseudoTarget } from "./pseudo-target.ts";
import type { Space } from "../hyperparameters/space.ts";
import type { LiveGridPoint, HyperGrid } from "../hyperparameters/grid.ts";

export interface SliceComponent extends Component, Pick<LiveGridPoint, "solver" | "position" | "logPrior"> {}

/** Averages grids made at several values of the other curves, since the step must serve them all. */
function pool(grids: readonly HyperGrid[]): SliceComponent[] {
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
  const points = [...found.values()].map(({ visits, mass }): SliceComponent => {
    const centres = (i: number) => visits.map(({ spread }) => spread.at[i]);
    const width = (i: number) => Math.sqrt(mean(visits.map(({ spread }) => spread.sd[i] ** 2)) + variance(centres(i)));
    const { solver, position, logPrior } = visits[0];
    const slope = mean(visits.map(({ mode }) => mode.slope));
    // A little flatter than measured, so that no point is proposed much more rarely than it should be.
    const weight = mass ** 0.9;
    return {
      solver,
      position,
      logPrior,
      weight,
      slope,
      at: [mean(centres(0)), mean(centres(1))],
      sd: [width(0), width(1)],
    };
  });
  const order = (a: SliceComponent, b: SliceComponent) =>
    a.position.map((value, i) => value - b.position[i]).find(Boolean) ?? 0;
  return points.sort(order);
}

/** The slice step for one curve's shape and amplitude, and σ². */
export class CollapsedSlice {
  readonly space: Space;
  readonly pseudoTarget: PseudoTarget<SliceComponent>;
  /** The grid's spacing along each axis of the shape. */
  readonly spacing: readonly number[];
  private readonly indexOfSolver: Map<Solver, number>;
  private readonly place: Place = { index: 0, first: 0, second: 0 };

  constructor(grids: readonly HyperGrid[]) {
    ({ space: this.space, spacing: this.spacing } = grids[0]);
    this.pseudoTarget = new PseudoTarget(pool(grids), [this.space.noise.free, this.space.amplitude.free]);
    this.indexOfSolver = new Map(this.pseudoTarget.components.map(({ solver }, index) => [solver, index]));
  }

  /** The log volume of one grid point's cell. */
  get logCell(): number {
    return sum(this.space.shape.map((axis, i) => (axis.free ? Math.log(this.spacing[i]) : 0)));
  }

  indexIn(state: State): number {
    return this.indexOfSolver.get(state.solvers[this.space.curve])!;
  }

  /** Moves the state to `place`, and returns the log prior there. */
  move(state: State, { index, first, second }: Place): number {
    const { solver, logPrior } = this.pseudoTarget.components[index];
    return logPrior + this.space.move(state, solver, first, second);
  }

  /** Starts a chain somewhere in the pseudo-target, which is wider than the posterior. */
  scatter(state: State, block: Block, { uniform }: Random): void {
    const inner = () => 0.02 + 0.96 * uniform();
    for (let tries = 0; tries < 100; tries++) {
      const logPrior = this.move(state, this.pseudoTarget.placeAt(uniform(), inner(), inner(), this.place));
      if (logPrior + block.logMarginal(state) > -Infinity) return;
    }
  }

  step(state: State, block: Block, random: Random): void {
    const { place, pseudoTarget, space } = this;
    if (!pseudoTarget.varies) return;
    place.index = this.indexIn(state);
    place.first = space.noise.coordinateOf(state.noise);
    place.second = space.amplitude.coordinateOf(state.amplitudes[space.curve]);
    const logPrior =
      pseudoTarget.components[place.index].logPrior +
      space.noise.logPrior(place.first) +
      space.amplitude.logPrior(place.second);
    const logTarget = (tried: Place) => this.move(state, tried) + block.logMarginal(state);
    this.move(state, pseudoTarget.slice(place, logPrior + block.logMarginal(state), logTarget, random));
  }
}
