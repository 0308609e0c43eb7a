// Two values of a column between which to report a change.
import { DAY } from "./dates.ts";

export type Value = number | string;

const [WEEK, YEAR] = [7, 365.25];

export const sorted = (values: readonly Value[]) => values.toSorted((a, b) => (a < b ? -1 : Number(a > b)));
export const at = (values: readonly Value[], share: number) => values[Math.round(share * (values.length - 1))];

/** The quartiles or, where most rows have one value, that value and the middle of the rest. */
function quartilesOf(all: readonly Value[]): [Value, Value] {
  const [low, high] = [at(all, 0.25), at(all, 0.75)];
  if (low !== high) return [low, high];
  const [below, above] = [all.filter((value) => value < low), all.filter((value) => value > low)];
  return above.length >= below.length ? [low, at(above, 0.5) ?? low] : [at(below, 0.5), low];
}

const dayOf = (date: Value) => Date.parse(String(date).slice(0, 10)) / DAY;

/** The whole number of periods nearest to a gap that still fits in the room, or the gap if that is none. */
const inWhole = (gap: number, period: number, room: number) =>
  period * Math.min(Math.round(gap / period), Math.floor(room / period)) || gap;

/** Near the quartiles, but whole periods apart, and for dates whole years and weeks, so that a season does not pass for a trend. */
export function usualChange(values: readonly Value[], period?: number): [Value, Value] {
  const all = sorted(values);
  const [from, to] = quartilesOf(all);
  const last = all.at(-1)!;
  if (typeof from === "number") {
    const gap = Number(to) - from;
    const rounded = (value: number) =>
      Number(value.toFixed(Math.min(100, Math.max(0, 2 - Math.floor(Math.log10(gap))))));
    const start = rounded(from);
    return [start, rounded(period ? start + inWhole(gap, period, Number(last) - start) : Number(to))];
  }
  const room = dayOf(last) - dayOf(from);
  let days = inWhole(dayOf(to) - dayOf(from), Math.max(period ?? 0, YEAR), room);
  days = Math.round(
    period && period < YEAR - 1 && period > 1 ? inWhole(days, period, room) : inWhole(days, WEEK, room),
  );
  return days > 0
    ? [from, new Date(DAY * (dayOf(from) + days)).toISOString().slice(0, 10) + from.slice(10)]
    : [from, to];
}
