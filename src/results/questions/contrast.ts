import type { Frame } from "../../compile/design/frame.ts";
import { fail } from "../../ir/diagnostics.ts";
import { quantileInPlace } from "../../math/statistics.ts";
import { addScaled } from "../../math/vectors.ts";
import { Combination } from "../combination.ts";
import type { Fault, Fitted } from "../fitted.ts";
import type { Transform } from "../scales.ts";

const ROUNDING = 16 * Number.EPSILON;

/** The draws of one row under a second frame less the same row under a first. */
export class Contrast {
  private readonly combinations = [new Combination(), new Combination()];
  /** The first side, after a call with a transform. */
  readonly before: Float64Array;
  private readonly after: Float64Array;

  /** `transform` takes each side to the response's scale. */
  constructor(
    private readonly fitted: Fitted,
    private readonly frames: readonly Frame[],
    private readonly transform: Transform | undefined,
  ) {
    [this.before, this.after] = [new Float64Array(fitted.drawCount), new Float64Array(fitted.drawCount)];
  }

  /** How much the transform stretches the predictor of the last row. */
  stretchAt(row: number): number {
    const [high, low] = [0.5, -0.5].map((move) => {
      const draw = Float64Array.of(this.combinations[0].mean + move);
      this.transform?.apply(draw, this.frames[0], row);
      return draw[0];
    });
    return this.transform ? high - low : 1;
  }

  /** The variances of the two sides' remainders, and of their difference. */
  #remainders(row: number): [number, number, number] {
    const { fitted, frames } = this;
    const totals: [number, number, number] = [0, 0, 0];
    fitted.curves.forEach((curve, i) => {
      const [v, w] = frames.map((frame) => fitted.weightOf(frame, i, row));
      const [a, b] = frames.map((frame) => Array.from(fitted.pointOf(frame, i, row)));
      const same = v === w && a.every((value, input) => value === b[input]);
      if ((v === 0 && w === 0) || (same && !this.transform)) return;
      const first = v && v * v * curve.remainder(a, a);
      const second = same ? first : w && w * w * curve.remainder(b, b);
      totals[0] += first;
      totals[1] += second;
      if (!same) totals[2] += first + second - (v && w && 2 * v * w * curve.remainder(a, b));
    });
    return totals;
  }

  /** The result is reused by the next call. It is a reason instead if the row cannot be predicted. */
  at(row: number): Float64Array | Fault {
    const { fitted, combinations, before, after, transform } = this;
    const fault =
      fitted.combine(this.frames[0], row, combinations[0], true) ??
      fitted.combine(this.frames[1], row, combinations[1], true);
    if (fault) return fault;
    combinations[0].writeDraws(before);
    combinations[1].writeDraws(after);
    const [first, second, ofDifference] = this.#remainders(row).map((value) => Math.max(0, value));
    // The part of the first side's remainder that moves with the difference, and the part that both sides share.
    const along = ofDifference > 0 ? (second - first - ofDifference) / (2 * Math.sqrt(ofDifference)) : 0;
    const shared = Math.sqrt(Math.max(0, first - along * along));
    addScaled(after, 0, fitted.noise(0), 0, Math.sqrt(ofDifference), after.length);
    for (const side of transform ? [before, after] : []) {
      addScaled(side, 0, fitted.noise(0), 0, along, side.length);
      addScaled(side, 0, fitted.noise(1), 0, shared, side.length);
    }
    const later = transform?.apply(before, this.frames[0], row) ?? transform?.apply(after, this.frames[1], row);
    // Where a constrained curve is level, all that is left is rounding error, and its sign must not show.
    const isConstrained = fitted.record.design.curves.some(({ constrained }) => constrained);
    const rounding = isConstrained ? ROUNDING * quantileInPlace(before.map(Math.abs), 0.99) : 0;
    for (let draw = 0; draw < after.length; draw++) {
      const change = after[draw] - before[draw];
      after[draw] = Math.abs(change) < rounding ? 0 : change;
    }
    return later ?? after;
  }
}

/** Turns the draws of a change into those of a ratio, in place. */
export function asRatio(change: Float64Array, before: Float64Array): Float64Array {
  if (!before.every((value) => value > 0))
    fail(
      "value",
      "The expected response before the change may be zero or less, so it has no ratio.",
      undefined,
      "Ask for the difference.",
    );
  for (let draw = 0; draw < change.length; draw++) change[draw] = 1 + change[draw] / before[draw];
  return change;
}

const UNCHANGED: Transform = { readsRow: false, apply: () => undefined };

/** Gives a row's contrast, or refuses with the reason that there is none. */
export function contrastOf(
  fitted: Fitted,
  frames: readonly Frame[],
  transform: Transform | undefined,
  isRatio = false,
): (row: number) => Float64Array {
  const contrast = new Contrast(fitted, frames, transform ?? (isRatio ? UNCHANGED : undefined));
  return (row) => {
    const draws = contrast.at(row);
    return typeof draws === "string" ? refuse(draws) : isRatio ? asRatio(draws, contrast.before) : draws;
  };
}

export function refuse(fault: Fault): never {
  const reason = fault === "missing" ? "a term is not finite" : "a curve's input is outside the range of its prior";
  fail("value", `The model has no prediction at these values: ${reason}.`);
}
