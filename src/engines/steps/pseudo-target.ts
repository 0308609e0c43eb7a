import { centreOf, pointAt, type Spread } from "../../math/mode.ts";
import type { Random } from "../../math/random.ts";
import { student4 } from "../../math/special.ts";
import { lastAtMost, sum } from "../../math/statistics.ts";

export interface Component extends Spread {
  weight: number;
}

/** A point of a pseudo-target's space: one of its components, and some coordinates. */
export interface Place {
  index: number;
  at: number[];
}

const MOST_SHRINKS = 100;

/**
 * A frozen approximation to a posterior over a discrete index and a few coordinates: a weight for each index, and
 * Student t distributions for the coordinates. It only guides the sampler, so a poor one costs time and not accuracy.
 */
export class PseudoTarget<C extends Component = Component> {
  readonly dimension: number;
  private readonly starts: Float64Array;
  private readonly widths: Float64Array;
  /** In quantiles, the index's first: the present point, the box round it, and the point that is tried. */
  private readonly box: Record<"present" | "low" | "high" | "tried", Float64Array>;
  /** The coordinates of the place that was last made or measured, in sds from their centres. */
  private readonly scores: Float64Array;

  constructor(readonly components: readonly C[]) {
    const total = sum(components.map(({ weight }) => weight));
    this.widths = Float64Array.from(components, ({ weight }) => weight / total);
    let reached = 0;
    this.starts = this.widths.map((width) => (reached += width) - width);
    this.starts[0] = 0;
    this.dimension = components[0].at.length;
    const room = () => new Float64Array(this.dimension + 1);
    this.box = { present: room(), low: room(), high: room(), tried: room() };
    this.scores = room();
  }

  /** Whether there is anything to sample. */
  get varies(): boolean {
    return this.dimension > 0 || this.components.length > 1;
  }

  /** The place at some quantiles, the index's first. */
  placeAt(quantiles: ArrayLike<number>): Place {
    const index = lastAtMost(this.starts, quantiles[0]);
    const component = this.components[index];
    const at = component.at.slice();
    for (let i = 0; i < at.length; i++)
      at[i] = centreOf(component, i, at) + component.sd[i] * (this.scores[i] = student4.quantile(quantiles[i + 1]));
    return { index, at };
  }

  /** The coordinates at some distances, in sds, from their centres in the first component. */
  atScores(scores: readonly number[]): number[] {
    const [component] = this.components;
    return pointAt(
      component,
      scores.map((score, i) => score * component.sd[i]),
    );
  }

  #logDensityAtScores(index: number, count = this.dimension): number {
    const { sd } = this.components[index];
    let density = this.widths[index];
    for (let i = 0; i < count; i++) density *= student4.density(this.scores[i]) / sd[i];
    return Math.log(density);
  }

  /** Of the index and the first `count` coordinates. */
  logDensity({ index, at }: Place, count = this.dimension): number {
    const component = this.components[index];
    for (let i = 0; i < count; i++) this.scores[i] = (at[i] - centreOf(component, i, at)) / component.sd[i];
    return this.#logDensityAtScores(index, count);
  }

  /**
   * One slice step in the pseudo-target's quantiles (Heiner, Johnson, Christensen and Dahl, 2024). The first proposal is
   * a fresh draw from the pseudo-target, and later ones close in on `from`, where the log target is `height`.
   * It returns the place at which it last asked for the target, or nothing if it must stay where it was.
   */
  slice(from: Place, height: number, logTarget: (place: Place) => number, { uniform }: Random): Place | undefined {
    const { present, low, high, tried } = this.box;
    const level = height - this.logDensity(from) + Math.log(uniform());
    for (let i = 0; i < present.length; i++) {
      present[i] =
        i === 0 ? this.starts[from.index] + uniform() * this.widths[from.index] : student4.cdf(this.scores[i - 1]);
      low[i] = 0;
      high[i] = 1;
    }
    for (let shrinks = 0; shrinks < MOST_SHRINKS; shrinks++) {
      for (let i = 0; i < tried.length; i++) tried[i] = low[i] + uniform() * (high[i] - low[i]);
      const place = this.placeAt(tried);
      if (level + this.#logDensityAtScores(place.index) < logTarget(place)) return place;
      for (let i = 0; i < tried.length; i++) (tried[i] < present[i] ? low : high)[i] = tried[i];
    }
    return undefined;
  }
}
