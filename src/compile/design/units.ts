import { fail } from "../../ir/diagnostics.ts";
import { printExpression, printNumber } from "../../ir/print.ts";
import { quantileInPlace, sortedDistinct } from "../../math/statistics.ts";
import type { CurveTerm } from "../resolve/terms.ts";

const CYCLES = [
  ["days(1)", 1],
  ["days(7)", 7],
  ["years(1)", 365.2425],
] as const;
/** The usual gap between dates is judged from this many rows. */
const JUDGED_ROWS = 10_000;

/** Refuses a span of dates on numbers, and a bare period on dates that was more likely counted in rows than in days. */
export function checkUnits(
  { name, inputs, call }: CurveTerm,
  dates: boolean[],
  period: number | undefined,
  values: Float64Array,
): void {
  if (call.duration && !dates.includes(true)) {
    const message = `${printExpression(call.duration)} is a span of dates, and ${name} is not a curve in dates.`;
    fail("not-date", message, call.duration.span, "Give a plain number, in the input's own units.");
  }
  if (period === undefined || !dates[0] || call.duration) return;
  const sorted = sortedDistinct(values.subarray(0, JUDGED_ROWS));
  const gap = quantileInPlace(
    sorted.subarray(1).map((value, i) => value - sorted[i]),
    0.5,
  );
  const isNear = (span: number) => CYCLES.find(([, days]) => Math.abs(span / days - 1) < 0.03)?.[0];
  // A year or a week is meant in days, and so is a day unless there are no times within one.
  if (gap === 1 || (isNear(period) && period >= 2 * gap)) return;
  const meant = isNear(period * gap) ?? isNear(period / 24);
  if (!meant && !(period < 2 * gap)) return;
  const message = `A period on dates is in days, so ${name} would repeat every ${period} days, with its dates ${printNumber(gap, 3)} days apart.`;
  fail(
    "not-date",
    message,
    inputs[0].span,
    `Write period=${meant ?? "years(1)"}, or period=days(${period}) if that is meant.`,
  );
}
