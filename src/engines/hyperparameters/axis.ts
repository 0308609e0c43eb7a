import { DISTRIBUTIONS, supportOf, typicalOf } from "../../ir/distributions.ts";
import type { Hyper } from "../../ir/problem.ts";
import { POSITIVE, unbounding, type Unbounding } from "../../ir/ranges.ts";

/** How far a search without a prior may go from its start, in natural logs. */
const FLAT_REACH = 70;

/** A parameter as a coordinate on the whole line: its log, or its logit if it or its prior has two ends. */
export class Axis {
  readonly free: boolean;
  readonly centre: number = 0;
  private readonly fixed: number = NaN;
  /** The parameter is this power of what its prior is on. */
  private readonly power: number = 1;
  private readonly range = POSITIVE;
  private readonly map?: Unbounding;
  private readonly logDensity?: (x: number) => number;

  /** A `flat` axis has no prior. */
  constructor(
    readonly hyper: Hyper,
    flat = false,
  ) {
    this.free = hyper.step !== "fixed";
    if (hyper.step === "fixed") {
      this.fixed = hyper.value;
      return;
    }
    const { name, args } = hyper.prior;
    const range = (this.range = supportOf(hyper.prior, hyper.range));
    this.power = hyper.onRoot ? 2 : 1;
    this.map = unbounding(range);
    if (!flat) this.logDensity = DISTRIBUTIONS[name].logDensity(args[0], args[1], range);
    this.centre = this.power * this.map.coordinateOf(typicalOf(hyper.prior, range));
  }

  valueAt(coordinate: number): number {
    if (!this.map) return this.fixed;
    const own = this.map.valueAt(coordinate / this.power);
    return this.power === 1 ? own : own * own;
  }

  #ownOf(value: number): number {
    return this.power === 1 ? value : Math.sqrt(value);
  }

  coordinateOf(value: number): number {
    return this.map ? this.power * this.map.coordinateOf(this.#ownOf(value)) : 0;
  }

  /** The log prior density of the coordinate. */
  logPrior(coordinate: number): number {
    if (!this.map) return 0;
    if (!this.logDensity) return Math.abs(coordinate - this.centre) <= FLAT_REACH ? 0 : -Infinity;
    const own = coordinate / this.power;
    const density = this.logDensity(this.map.valueAt(own)) + this.map.logSlope(own) - (this.power - 1) * Math.LN2;
    return density < Infinity ? density : -Infinity;
  }

  /** The log prior density of a positive value's log, less a constant. */
  logDensityOfLog(value: number): number {
    const own = this.#ownOf(value);
    return own > this.range.min && own < this.range.max ? this.logDensity!(own) + Math.log(own) : -Infinity;
  }
}

export function fixedAt({ name, range }: Hyper, value: number): Hyper {
  return { name, range, step: "fixed", value };
}

/** The free ones among some parameters that are held in an array. */
export class Coordinates {
  readonly axes: Axis[];
  /** Where each one is in the array. */
  readonly places: number[];
  private readonly isRelative: boolean[];

  /** The coordinates of the `relative` axes are measured from the last one's, which makes two variances a ratio. */
  constructor(
    axes: readonly (Axis | undefined)[],
    places: readonly number[] = [...axes.keys()],
    relative: readonly Axis[] = [],
  ) {
    this.axes = axes.filter((axis): axis is Axis => axis?.free === true);
    this.places = places.filter((_, i) => axes[i]?.free);
    this.isRelative = this.axes.map((axis) => relative.includes(axis));
  }

  /** One axis's own coordinate. */
  own(at: readonly number[], i: number): number {
    return this.isRelative[i] ? at[i] + at[at.length - 1] : at[i];
  }

  /** The way back from each axis's own. */
  from(own: number[]): number[] {
    for (let i = 0; i < own.length; i++) if (this.isRelative[i]) own[i] -= own[own.length - 1];
    return own;
  }

  read(values: Float64Array): number[] {
    const own: number[] = [];
    for (let i = 0; i < this.axes.length; i++) own.push(this.axes[i].coordinateOf(values[this.places[i]]));
    return this.from(own);
  }

  logPrior(at: readonly number[]): number {
    let total = 0;
    for (let i = 0; i < at.length; i++) total += this.axes[i].logPrior(this.own(at, i));
    return total;
  }

  write(values: Float64Array, at: readonly number[]): void {
    for (let i = 0; i < at.length; i++) values[this.places[i]] = this.axes[i].valueAt(this.own(at, i));
  }

  /** The same, and returns the log prior there. */
  move(values: Float64Array, at: readonly number[]): number {
    this.write(values, at);
    return this.logPrior(at);
  }
}
