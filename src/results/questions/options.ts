import type { Warning } from "../../ir/diagnostics.ts";
import { mean } from "../../math/statistics.ts";
import type { Estimate } from "../estimate.ts";
import type { Fitted } from "../fitted.ts";
import { checkLevel, isUnstable, unstableWarning } from "../predict/predict.ts";
import type { Scale } from "../scales.ts";
import type { Setting } from "../scenario.ts";

/** The options of every question. */
export interface QuestionOptions {
  /** The probability inside intervals, if not the fit's own. */
  level?: number;
  /** The response's scale, unless the link's is asked for or, under a log or a square root, the column's own. */
  scale?: Scale;
  /** Values for other columns, which are otherwise typical ones. */
  given?: Setting;
}

/** The options of a question about a change. */
export interface ChangeOptions extends QuestionOptions {
  /** Whether the answer is the expected response after over that before, and not their difference. */
  ratio?: boolean;
}

export function levelOf(fitted: Fitted, { level = fitted.record.level }: QuestionOptions): number {
  return checkLevel(level);
}

/** An estimate with the draws behind it. They are not enumerable, so JSON leaves them out. */
export interface Answer extends Estimate {
  /** For a ratio, the probability that it is above 1. */
  probabilityPositive: number;
  readonly draws: Float64Array;
}

export const shareAbove = (draws: Float64Array, { ratio }: ChangeOptions = {}) =>
  mean(draws.map((value) => Number(value > (ratio ? 1 : 0))));

/** Spreading an answer would lose its draws, so `more` gives its other fields. */
export function answerOf<More extends { warnings?: Warning[] }>(
  fitted: Fitted,
  draws: Float64Array,
  options: ChangeOptions,
  more: More,
): Answer & More {
  const level = levelOf(fitted, options);
  const estimate = fitted.summariser(level)(draws.slice());
  if (options.ratio && isUnstable(estimate.mean, estimate.upper, level))
    more.warnings?.push(unstableWarning("the ratio"));
  return withDraws({ ...estimate, probabilityPositive: shareAbove(draws, options), ...more }, () => draws);
}

export function withDraws<Fields extends object, Draws>(
  fields: Fields,
  get: () => Draws,
): Fields & { readonly draws: Draws } {
  let draws: Draws | undefined;
  return Object.defineProperty(fields, "draws", { get: () => (draws ??= get()) }) as Fields & { draws: Draws };
}
