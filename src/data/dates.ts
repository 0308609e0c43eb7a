import { utc } from "@date-fns/utc";
import { parseISO } from "date-fns/parseISO";

export type DateOrder = "dmy" | "mdy";

export const DAY = 86_400_000;
const ISO = /^\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d[\d:.,]*)?)?$/;
const TIME = /[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?$/i;
const ZONE = /(?<=:\d\d(?:[.,]\d+)?) ?(?:Z|UTC|([+-])([01]?\d)(?::?([0-5]\d))?)$/;
const MONTHS = "january february march april may june july august september october november december".split(" ");

/** Shapes of a date once its separators are spaces. One has a `first` and a `second`, whose order is open. */
const SHAPES = [
  /^(?<year>\d{4}) (?<month>\d\d?) (?<day>\d\d?)$/,
  /^(?<first>\d\d?) (?<second>\d\d?) (?<year>\d\d|\d{4})$/,
  /^(?<day>\d\d?) (?<month>[a-z]{3,9}) (?<year>\d\d|\d{4})$/,
  /^(?<month>[a-z]{3,9}) (?:(?<day>\d\d?) )?(?<year>\d{4})$/,
];

/** Rewrites a date in ISO 8601, without checking that there is such a day. */
function toIso(text: string, order: DateOrder): string {
  const [clock = "", hours = "0", minutes = "00", seconds = "00", half] = TIME.exec(text) ?? [];
  const words = text
    .slice(0, text.length - clock.length)
    .toLowerCase()
    .replace(/[-/.,\s]+/g, " ");
  const parts = SHAPES.map((shape) => shape.exec(words)?.groups).find(Boolean);
  if (!parts) return "";
  const {
    year,
    first,
    second,
    day = (order === "dmy" ? first : second) ?? "1",
    month = order === "dmy" ? second : first,
  } = parts;
  const padded = (value: string | number) => String(value).padStart(2, "0");
  const fullYear = year.length === 4 ? year : `${Number(year) < 69 ? 20 : 19}${year}`;
  const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  return `${fullYear}-${padded(monthNumber)}-${padded(day)}T${padded(hour)}:${minutes}:${seconds}`;
}

/** How far a stamp says that its clock is ahead of UTC, in days, or NaN if it does not say. */
export function offsetOf(text: string): number {
  const [zone, sign, hours = 0, minutes = 0] = ZONE.exec(text) ?? [];
  return zone ? ((sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes))) / 1440 : NaN;
}

/** Days since 1970-01-01, or NaN. A time with no zone is taken as UTC, so the machine's zone never matters. */
export function parseDate(text: string, order: DateOrder = "dmy"): number {
  if (text.length > 40) return NaN;
  const local = text.replace(ZONE, "");
  const iso = ISO.test(local) ? local : toIso(local, order);
  return iso ? (parseISO(iso, { in: utc }).getTime() - Math.round((offsetOf(text) || 0) * DAY)) / DAY : NaN;
}

export function dateOf(days: number): Date {
  return new Date(Math.round(days * DAY));
}

/** ISO 8601 on a clock `offset` days ahead of UTC, or with NaN on a clock of no zone. Midnight is left out if it can be. */
export function printDate(days: number, offset = 0): string {
  const date = dateOf(days + (offset || 0));
  if (Number.isNaN(date.getTime())) return String(days);
  const text = date.toISOString().replace(/(?:\.000)?Z/, "");
  if (offset) return `${text}${offset < 0 ? "-" : "+"}${dateOf(Math.abs(offset)).toISOString().slice(11, 16)}`;
  return text.endsWith("T00:00:00") ? text.slice(0, -9) : offset === 0 ? `${text}Z` : text;
}
