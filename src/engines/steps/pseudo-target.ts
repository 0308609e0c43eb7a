import type { Mode } from "../../math/mode.ts";
import type { Random } from "../../math/random.ts";
import { student4 } from "../../math/special.ts";
import { lastAtMost, sum } from "../../math/statistics.ts";

export interface Component extends Pick<Mode, "at" | "sd" | "slope"> {
  weight: number;
}

/** A point of a pseudo-target's space: one of its components, and two coordinates. */
export interface Place {
  index: number;
  first: number;
  second: number;
}

const MOST_SHRINKS = 100;

/**
 * A frozen approximation to a posterior over a discrete index and two coordinates: a weight for each index, and
 * Student t distributions for the coordinates. It only guides the sampler, so a poor one costs time and not accuracy.
 */
export class PseudoTarget<C extends Component = Component> {
  private readonly starts: Float64Array;
  private readonly widths: Float64Array;

  constructor(
    readonly components: readonly C[],
    private readonly free: readonly [boolean, boolean],
  ) {
    const total = sum(components.map(({ weight }) => weight));
    this.widths = Float64Array.from(components, ({ weight }) => weight / total);
    let reached = 0;
    this.starts = this.widths.map((width) => (reached += width) - width);
    this.starts[0] = 0;
  }

  /** Whether there is anything to sample. */
  get varies(): boolean {
    return this.free[0] || this.free[1] || this.components.length > 1;
  }

  /** Moves `place` to these quantiles. */
  placeAt(index: number, first: number, second: number, place: Place): Place {
    place.index = lastAtMost(this.starts, index);
    const { at, sd } = this.components[place.index];
    place.first = at[0] + (this.free[0] ? sd[0] * student4.quantile(first) : 0);
    place.second = this.secondAt(second, place);
    return place;
  }

  /** A quantile of the second coordinate, given the rest of `place`. */
  secondAt(quantile: number, { index, first }: Place): number {
    const { at, sd, slope } = this.components[index];
    return at[1] + (this.free[1] ? slope * (first - at[0]) + sd[1] * student4.quantile(quantile) : 0);
  }

  private firstScore({ index, first }: Place): number {
    const { at, sd } = this.components[index];
    return (first - at[0]) / sd[0];
  }

  private secondScore({ index, first, second }: Place): number {
    const { at, sd, slope } = this.components[index];
    return (second - at[1] - slope * (first - at[0])) / sd[1];
  }

  /** With `givenFirst`, the first coordinate's own factor is left out. */
  logDensity(place: Place, givenFirst = false): number {
    const { sd } = this.components[place.index];
    let density = this.widths[place.index];
    if (this.free[0] && !givenFirst) density *= student4.density(this.firstScore(place)) / sd[0];
    if (this.free[1]) density *= student4.density(this.secondScore(place)) / sd[1];
    return Math.log(density);
  }

  /**
   * One slice step in the pseudo-target's quantiles (Heiner, Johnson, Christensen and Dahl, 2024). The first proposal is
   * a fresh draw from the pseudo-target, and later ones close in on `from`, where the log target is `present`.
   */
  slice(
    from: Place,
    present: number,
    logTarget: (place: Place) => number,
    { uniform }: Random,
  ): Place & { logTarget: number } {
    const { index } = from;
    const place = { index, first: from.first, second: from.second, logTarget: present };
    const level = present - this.logDensity(place) + Math.log(uniform());
    const atIndex = this.starts[index] + uniform() * this.widths[index];
    const atFirst = student4.cdf(this.firstScore(place));
    const atSecond = student4.cdf(this.secondScore(place));
    let [indexLow, indexHigh, firstLow, firstHigh, secondLow, secondHigh] = [0, 1, 0, 1, 0, 1];
    for (let shrinks = 0; shrinks < MOST_SHRINKS; shrinks++) {
      const tryIndex = indexLow + uniform() * (indexHigh - indexLow);
      const tryFirst = firstLow + uniform() * (firstHigh - firstLow);
      const trySecond = secondLow + uniform() * (secondHigh - secondLow);
      this.placeAt(tryIndex, tryFirst, trySecond, place);
      place.logTarget = logTarget(place);
      if (place.logTarget - this.logDensity(place) > level) return place;
      if (tryIndex < atIndex) indexLow = tryIndex;
      else indexHigh = tryIndex;
      if (tryFirst < atFirst) firstLow = tryFirst;
      else firstHigh = tryFirst;
      if (trySecond < atSecond) secondLow = trySecond;
      else secondHigh = trySecond;
    }
    return { ...from, logTarget: present };
  }
}
