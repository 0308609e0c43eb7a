import type { Estimate } from "../estimate.ts";
import type { Fitted } from "../fitted.ts";
import { checkLevel } from "../predict/predict.ts";
import type { Setting } from "../scenario.ts";

export interface QuestionOptions {
  level?: number;
  /** The response's scale unless the link's is asked for. */
  scale?: "response" | "link";
  /** Values for other columns, which are otherwise typical ones. */
  given?: Setting;
}

export function levelOf(fitted: Fitted, { level = fitted.record.level }: QuestionOptions): number {
  return checkLevel(level);
}

export function estimateOf(fitted: Fitted, draws: Float64Array, options: QuestionOptions): Estimate {
  return fitted.summariser(levelOf(fitted, options))(draws);
}
