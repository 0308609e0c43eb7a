import { DISTRIBUTIONS } from "../../ir/distributions.ts";
import type { Hyper } from "../../ir/problem.ts";
import { logistic } from "../../math/special.ts";

/** How far a search without a prior may go from its start, in natural logs. */
const FLAT_REACH = 70;

/** A positive parameter as a coordinate on the whole line: its log, or its logit under a uniform prior. */
export class Axis {
  readonly free: boolean;
  readonly centre: number = 0;
  private readonly fixed: number = NaN;
  private readonly power: number = 1;
  private readonly bounds?: number[];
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
    const form = DISTRIBUTIONS[name];
    this.power = hyper.onRoot ? 2 : 1;
    if (name === "uniform") this.bounds = args;
    if (!flat) this.logDensity = form.logDensity(args[0], args[1]);
    this.centre = this.coordinateOf(form.typical(args[0], args[1]) ** this.power);
  }

  valueAt(coordinate: number): number {
    if (!this.free) return this.fixed;
    if (!this.bounds) return Math.exp(coordinate);
    return (this.bounds[0] + (this.bounds[1] - this.bounds[0]) * logistic(coordinate)) ** this.power;
  }

  coordinateOf(value: number): number {
    if (!this.free) return 0;
    if (!this.bounds) return Math.log(value);
    const share = (value ** (1 / this.power) - this.bounds[0]) / (this.bounds[1] - this.bounds[0]);
    const inside = Math.min(1 - 1e-15, Math.max(1e-15, share));
    return Math.log(inside / (1 - inside));
  }

  /** The log prior density of the coordinate. */
  logPrior(coordinate: number): number {
    if (!this.free) return 0;
    if (!this.logDensity) return Math.abs(coordinate - this.centre) <= FLAT_REACH ? 0 : -Infinity;
    if (this.bounds) return Math.log(logistic(coordinate) * logistic(-coordinate));
    const logValue = coordinate / this.power;
    const density = this.logDensity(Math.exp(logValue)) + logValue - (this.power - 1) * Math.LN2;
    return density < Infinity ? density : -Infinity;
  }
}

export function fixedAt({ name }: Hyper, value: number): Hyper {
  return { name, step: "fixed", value };
}

export const NO_AXIS = new Axis({ name: "", step: "fixed", value: 1 });
