// The average over many rows of a change in the expected response. Each row's response is split into a line in its
// predictor, whose average costs no pass over the draws, and what that leaves, which a sample of the rows can give.
import type { Frame } from "../../compile/design/frame.ts";
import { sampleOf } from "../../math/statistics.ts";
import type { Fitted } from "../fitted.ts";
import { PredictorSum } from "../predictor-sum.ts";
import type { Transform } from "../scales.ts";
import { refuse } from "./contrast.ts";

const SAMPLED_ROWS = 1000;
/** Running totals are turned into draws once there are this many, since a surface has new draws for every row. */
const MOST_TOTALS = 2000;
/** The three-point Gauss–Hermite rule lies this many sds either side. */
const REACH = Math.sqrt(3);

/** The frames' responses with their `signs`, averaged over some rows in proportion to their sizes. */
export function averageContrast(
  fitted: Fitted,
  frames: Frame[],
  transform: Transform | undefined,
  rows: number[],
  sizes?: Float64Array,
  signs = [-1, 1],
): Float64Array {
  const [total, draws, shown] = [0, 1, 2].map(() => new Float64Array(fitted.drawCount));
  const predictors = new PredictorSum(fitted, frames, rows);
  const nodes = new Float64Array(3);
  const whole = rows.reduce((size, row) => size + (sizes?.[row] ?? 1), 0);
  const shareOf = (row: number, side: number) => (signs[side] * (sizes?.[row] ?? 1)) / whole;
  const transformed = (values: Float64Array, frame: Frame, row: number) => {
    const fault = transform?.apply(values, frame, row);
    return fault ? refuse(fault) : values;
  };
  const isSplit = !transform || (rows.length > 2 * SAMPLED_ROWS && !transform.readsRow);
  const lineAt = (frame: Frame, row: number) => {
    const variance = predictors.moveTo(frame, row);
    const { mean } = predictors.row;
    if (!isSplit || !transform) return { variance, level: isSplit ? mean : 0, slope: Number(isSplit) };
    const reach = REACH * Math.sqrt(variance);
    for (let i = 0; i < 3; i++) nodes[i] = mean + (i - 1) * reach;
    const [below, middle, above] = transformed(nodes, frame, row);
    return { variance, level: (below + 4 * middle + above) / 6, slope: (above - below) / (2 * reach) || 0 };
  };

  const sample = !transform ? [] : isSplit ? sampleOf(Float64Array.from(rows), SAMPLED_ROWS) : rows;
  for (const row of sample) {
    frames.forEach((frame, side) => {
      const { variance, level, slope } = lineAt(frame, row);
      predictors.add(frame, row, 1, variance);
      predictors.flush(draws.fill(0));
      const { mean } = predictors.row;
      const share = (shareOf(row, side) * rows.length) / sample.length;
      for (let draw = 0; draw < draws.length; draw++) shown[draw] = mean + draws[draw];
      transformed(shown, frame, row);
      for (let draw = 0; draw < draws.length; draw++)
        total[draw] += share * (shown[draw] - level - slope * draws[draw]);
    });
  }
  let mean = 0;
  for (const row of isSplit ? rows : []) {
    for (let side = 0; side < 2; side++) {
      const { variance, level, slope } = lineAt(frames[side], row);
      mean += shareOf(row, side) * level;
      predictors.add(frames[side], row, shareOf(row, side) * slope, variance);
    }
    predictors.flush(total, MOST_TOTALS);
  }
  return predictors.flush(total).map((value) => value + mean);
}
