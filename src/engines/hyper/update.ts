import type { Random } from "../../math/random.ts";
import { logSumExp, mean, sum, variance } from "../../math/statistics.ts";
import type { Block } from "../gaussian/block.ts";
import type { State } from "../gaussian/state.ts";
import type { Node } from "../structures/node.ts";
import { type Component, type Place, Reference } from "./slice.ts";
import type { Space } from "./space.ts";
import type { LiveVisit, Survey } from "./survey.ts";

export interface LatticePoint extends Component, Pick<LiveVisit, "node" | "position" | "logPrior"> {}

/** Averages surveys made at several values of the other curves, since the step must serve them all. */
function pool(surveys: readonly Survey[]): LatticePoint[] {
  const found = new Map<Node, { visits: LiveVisit[]; mass: number }>();
  for (const survey of surveys) {
    const support = survey.support();
    const total = logSumExp(support.map(({ score }) => score));
    for (const visit of support) {
      const entry = found.get(visit.node) ?? { visits: [], mass: 0 };
      entry.visits.push(visit);
      entry.mass += Math.exp(visit.score - total);
      found.set(visit.node, entry);
    }
  }
  const points = [...found.values()].map(({ visits, mass }): LatticePoint => {
    const centres = (i: number) => visits.map(({ spread }) => spread.at[i]);
    const width = (i: number) => Math.sqrt(mean(visits.map(({ spread }) => spread.sd[i] ** 2)) + variance(centres(i)));
    const { node, position, logPrior } = visits[0];
    const slope = mean(visits.map(({ peak }) => peak.slope));
    // A little flatter than measured, so that no point is proposed much more rarely than it should be.
    const weight = mass ** 0.9;
    return {
      node,
      position,
      logPrior,
      weight,
      slope,
      at: [mean(centres(0)), mean(centres(1))],
      sd: [width(0), width(1)],
    };
  });
  const order = (a: LatticePoint, b: LatticePoint) =>
    a.position.map((value, i) => value - b.position[i]).find(Boolean) ?? 0;
  return points.sort(order);
}

/** The slice step for one curve's shape and amplitude, and σ². */
export class HyperUpdate {
  readonly space: Space;
  readonly reference: Reference<LatticePoint>;
  /** The lattice's spacing along each axis of the shape. */
  readonly spacing: readonly number[];
  private readonly indexOfNode: Map<Node, number>;
  private readonly place: Place = { index: 0, first: 0, second: 0 };

  constructor(surveys: readonly Survey[]) {
    ({ space: this.space, spacing: this.spacing } = surveys[0]);
    this.reference = new Reference(pool(surveys), [this.space.noise.free, this.space.amplitude.free]);
    this.indexOfNode = new Map(this.reference.components.map(({ node }, index) => [node, index]));
  }

  /** The log volume of one lattice point's cell. */
  get logCell(): number {
    return sum(this.space.shape.map((axis, i) => (axis.free ? Math.log(this.spacing[i]) : 0)));
  }

  indexIn(state: State): number {
    return this.indexOfNode.get(state.nodes[this.space.curve])!;
  }

  /** Moves the state to `place`, and returns the log prior there. */
  move(state: State, { index, first, second }: Place): number {
    const { node, logPrior } = this.reference.components[index];
    return logPrior + this.space.move(state, node, first, second);
  }

  /** Starts a chain somewhere in the reference, which is wider than the posterior. */
  scatter(state: State, block: Block, { uniform }: Random): void {
    const inner = () => 0.02 + 0.96 * uniform();
    for (let tries = 0; tries < 100; tries++) {
      const logPrior = this.move(state, this.reference.placeAt(uniform(), inner(), inner(), this.place));
      if (logPrior + block.logMarginal(state) > -Infinity) return;
    }
  }

  step(state: State, block: Block, random: Random): void {
    const { place, reference, space } = this;
    if (!reference.varies) return;
    place.index = this.indexIn(state);
    place.first = space.noise.coordinateOf(state.noise);
    place.second = space.amplitude.coordinateOf(state.amplitudes[space.curve]);
    const logPrior =
      reference.components[place.index].logPrior +
      space.noise.logPrior(place.first) +
      space.amplitude.logPrior(place.second);
    const logTarget = (tried: Place) => this.move(state, tried) + block.logMarginal(state);
    reference.slice(place, logPrior + block.logMarginal(state), logTarget, random);
  }
}
