import type { Estimate } from "../estimate.ts";
import type { Fitted } from "../fitted.ts";
import { checkLevel } from "../predict/predict.ts";
import type { Scale } from "../scales.ts";
import type { Setting } from "../scenario.ts";

export interface QuestionOptions {
  level?: number;
  /** The response's scale, unless the link's is asked for or, under a log or a square root, the column's own. */
  scale?: Scale;
  /** Values for other columns, which are otherwise typical ones. */
  given?: Setting;
}

export function levelOf(fitted: Fitted, { level = fitted.record.level }: QuestionOptions): number {
  return checkLevel(level);
}

export function estimateOf(fitted: Fitted, draws: Float64Array, options: QuestionOptions): Estimate {
  return fitted.summariser(levelOf(fitted, options))(draws);
}
