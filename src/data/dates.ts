import { utc } from "@date-fns/utc";
import { parse } from "date-fns/parse";
import { parseISO } from "date-fns/parseISO";

export type DateOrder = "dmy" | "mdy";

export const DAY = 86_400_000;
const ISO = /^\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d.*)?)?$/;
const TIME = /[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?$/i;
/** Two-digit years fall within fifty years of this one. */
const CENTURY_PIVOT = Date.UTC(2019, 0, 1);

/** Shapes of a date once its separators are spaces, each with the formats that it may be in. */
const SHAPES: [RegExp, (order: DateOrder) => string[]][] = [
  [/^\d{4} \d\d? \d\d?$/, () => ["yyyy M d"]],
  [/^\d\d? \d\d? \d{4}$/, (order) => [order === "dmy" ? "d M yyyy" : "M d yyyy"]],
  [/^\d\d? \d\d? \d\d$/, (order) => [order === "dmy" ? "d M yy" : "M d yy"]],
  [/^\d\d? [a-z]{3,9} \d{4}$/i, () => ["d MMM yyyy", "d MMMM yyyy"]],
  [/^\d\d? [a-z]{3} \d\d$/i, () => ["d MMM yy"]],
  [/^[a-z]{3,9} \d\d? \d{4}$/i, () => ["MMM d yyyy", "MMMM d yyyy"]],
  [/^[a-z]{3,9} \d{4}$/i, () => ["MMM yyyy", "MMMM yyyy"]],
];

/** Days since 1970-01-01, or NaN. A time with no zone is taken as UTC, so the machine's zone never matters. */
export function parseDate(text: string, order: DateOrder = "dmy"): number {
  if (ISO.test(text)) return parseISO(text.replace(/ ?UTC$/, "Z"), { in: utc }).getTime() / DAY;
  if (text.length > 40) return NaN;
  const [clock = "", hours = "0", minutes = "0", seconds = "0", half] = TIME.exec(text) ?? [];
  const day = text.slice(0, text.length - clock.length).replace(/[-/.,\s]+/g, " ");
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  for (const format of SHAPES.find(([shape]) => shape.test(day))?.[1](order) ?? []) {
    const midnight = parse(day, format, CENTURY_PIVOT, { in: utc }).getTime();
    if (!Number.isNaN(midnight))
      return (midnight + 1000 * (60 * (60 * hour + Number(minutes)) + Number(seconds))) / DAY;
  }
  return NaN;
}

export function dateOf(days: number): Date {
  return new Date(Math.round(days * DAY));
}

/** ISO 8601, with a time only where it is not midnight. */
export function printDate(days: number): string {
  const date = dateOf(days);
  if (Number.isNaN(date.getTime())) return String(days);
  return date.toISOString().replace("T00:00:00.000Z", "").replace(".000Z", "Z");
}
