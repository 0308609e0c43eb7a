import type { Frame } from "../compile/design/frame.ts";
import { sampleOf } from "../math/statistics.ts";
import { addCombination } from "../math/vectors.ts";
import { Combination } from "./combination.ts";
import type { Run } from "./covariances.ts";
import type { Fitted } from "./fitted.ts";
import { NEGLIGIBLE, remainderNoise } from "./joint.ts";

const NOISE_ROWS = 5000;

/** A weighted sum of rows' predictors, with each curve's remainder drawn jointly over the rows of all the frames. */
export class PredictorSum {
  readonly row = new Combination();
  private readonly part = new Combination();
  private readonly noises: ((x: number[]) => Float64Array)[];
  private readonly totals = new Map<Run, number[]>();
  private readonly ofNoises = new Map<Float64Array, number>();

  constructor(
    private readonly fitted: Fitted,
    frames: readonly Frame[],
    rows: readonly number[],
  ) {
    const pointsOf = (curve: number) => {
      const own = rows.filter((row) => frames.some((frame) => fitted.weightOf(frame, curve, row)));
      // A curve's noise is made at a sample of the points, but each label needs its own.
      const some =
        fitted.record.design.curves[curve].within === undefined
          ? [...sampleOf(Float64Array.from(own), NOISE_ROWS)]
          : own;
      return frames.flatMap((frame) =>
        some.flatMap((row) =>
          fitted.weightOf(frame, curve, row) ? [Array.from(fitted.pointOf(frame, curve, row))] : [],
        ),
      );
    };
    this.noises = fitted.curves.map((_, curve) => remainderNoise(fitted, curve, () => pointsOf(curve)));
  }

  /** Moves `row` to a row of a frame, and returns its variance. */
  moveTo(frame: Frame, row: number): number {
    this.fitted.combine(frame, row, this.row);
    return this.row.variance(this.fitted.covariances);
  }

  /** Adds `scale` times the present row's deviations from its mean. */
  add(frame: Frame, row: number, scale: number, variance: number): void {
    const { fitted, part, totals, ofNoises } = this;
    this.row.addWeightsTo(totals, scale);
    if (!(this.row.remainder > NEGLIGIBLE * variance)) return;
    fitted.curves.forEach((curve, i) => {
      const weight = fitted.weightOf(frame, i, row);
      const point = Array.from(fitted.pointOf(frame, i, row));
      if (weight !== 0) curve.addTo(part.clear(), point, 1);
      if (weight === 0 || !(part.remainder > 0)) return;
      const noise = this.noises[i](point);
      ofNoises.set(noise, (ofNoises.get(noise) ?? 0) + scale * weight * Math.sqrt(part.remainder));
    });
  }

  /** Adds the sum to some draws and starts again, if it has more than `least` parts. */
  flush(draws: Float64Array, least = 0): Float64Array {
    if (this.totals.size <= least) return draws;
    const parts = [...this.totals].flatMap(([{ vectors }, weights]) =>
      vectors.map(({ deviations }, i) => [deviations, weights[i]] as const),
    );
    parts.push(...this.ofNoises);
    addCombination(
      draws,
      parts.map(([column]) => column),
      parts.map(([, weight]) => weight),
    );
    this.totals.clear();
    this.ofNoises.clear();
    return draws;
  }
}
