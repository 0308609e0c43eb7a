import { mean } from "../../math/statistics.ts";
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

/** An estimate with the draws behind it. They are not enumerable, so JSON leaves them out. */
export interface Answer extends Estimate {
  probabilityPositive: number;
  readonly draws: Float64Array;
}

export const shareAbove = (draws: Float64Array) => mean(draws.map((value) => Number(value > 0)));

/** Spreading an answer would lose its draws, so `more` gives its other fields. */
export function answerOf<More>(
  fitted: Fitted,
  draws: Float64Array,
  options: QuestionOptions,
  more: More,
): Answer & More {
  const estimate = fitted.summariser(levelOf(fitted, options))(draws.slice());
  return withDraws({ ...estimate, probabilityPositive: shareAbove(draws), ...more }, () => draws);
}

export function withDraws<Fields extends object, Draws>(
  fields: Fields,
  get: () => Draws,
): Fields & { readonly draws: Draws } {
  let draws: Draws | undefined;
  return Object.defineProperty(fields, "draws", { get: () => (draws ??= get()) }) as Fields & { draws: Draws };
}
