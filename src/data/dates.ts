import type { DateOrder } from "../ir/design.ts";

export const DAY = 86_400_000;
const ZONE = /(?<=:\d\d(?:[.,]\d+)?(?:\s?[ap]m)?) ?(?:Z|UTC|GMT|(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?)$/i;
const TIME = /(?:^|[T\s,]+|(?<=[a-z]\d{4}):)(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s?(?:([ap])\.?m\.?)?$/i;
/** Two-digit years run from this one to 2068. */
const FIRST_SHORT_YEAR = 69;
const MONTHS = "january february march april may june july august september october november december".split(" ");

/** The order of the fields in each shape of date, where 9 is one or two digits, Y is four and a is a word. */
const ORDERS = new Map<string, string | Record<DateOrder, string>>([
  ["Y 9 9", "ymd"],
  ["9 9 Y", { dmy: "dmy", mdy: "mdy", ymd: "" }],
  ["9 9 9", { dmy: "dmy", mdy: "mdy", ymd: "ymd" }],
  ["9 a Y", "dmy"],
  ["9 a 9", "dmy"],
  ["a 9 Y", "mdy"],
  ["Y a 9", "ymd"],
  ["Y 9", "ym"],
  ["9 Y", "my"],
  ["Y a", "ym"],
  ["a Y", "my"],
  ["a 9", "my"],
]);

/** In other spellings, such as May 5 or 3-2010, these shapes are more often labels. */
const ONLY_AS = new Map([
  ["a 9", /[-/]\d\d$/],
  ["Y 9", /^\d{4}[-M]\d\d$/],
  ["9 Y", /^\d\d?\/(?:19|20)\d\d$/],
]);

/** When a day of ISO 8601 starts in UTC, in milliseconds, or NaN if the calendar has no such day. */
function startOf(day: string): number {
  const start = new Date(day);
  return start.toJSON()?.startsWith(day) ? start.getTime() : NaN;
}

function parseDay(text: string, order: DateOrder): number {
  const words = text
    .toLowerCase()
    .replace(/^(\d{4})m(?=\d)/, "$1-")
    .replace(/^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|(?<=sep)t\b/g, "")
    .replace(/[-/.,\s年月日년월일]+|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)/g, " ")
    .trim();
  const shape = words
    .replace(/[a-z]{3,}/g, "a")
    .replace(/\d{4}/g, "Y")
    .replace(/\d\d?/g, "9");
  if (shape === "YY") return startOf(words.replace(/(....)(..)/, "$1-$2-"));
  const orders = ORDERS.get(shape);
  const fields = typeof orders === "object" ? orders[order] : orders;
  if (!fields || ONLY_AS.get(shape)?.test(text) === false) return NaN;
  const [year, month, day = "1"] = ["y", "m", "d"].map((field) => words.split(" ")[fields.indexOf(field)]);
  const century = year.length > 2 ? 0 : Number(year) < FIRST_SHORT_YEAR ? 2000 : 1900;
  const number = Number(month) || MONTHS.findIndex((name) => month === name || month === name.slice(0, 3)) + 1;
  const padded = (value: number | string, length = 2) => String(value).padStart(length, "0");
  return startOf(`${padded(century + Number(year), 4)}-${padded(number)}-${padded(day)}`);
}

function hoursIn([, hours, minutes, seconds = "0", half]: RegExpExecArray): number {
  if (half && Number(hours) > 12) return NaN;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  return hour + Number(minutes) / 60 + Number(seconds.replace(",", ".")) / 3600;
}

/** A time of day or a duration, in hours, or NaN. */
export function parseHours(text: string): number {
  const time = /^\d/.test(text) && TIME.exec(text);
  return time && time.index === 0 ? hoursIn(time) : NaN;
}

const offsetIn = ([, sign, hours = "0", minutes = "0"]: RegExpExecArray) =>
  ((sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes))) / 1440;

/** How far a stamp says that its clock is ahead of UTC, in days, or NaN if it does not say. */
export function offsetOf(text: string): number {
  const zone = ZONE.exec(text);
  return zone ? offsetIn(zone) : NaN;
}

/**
 * Gives days since 1970-01-01, or NaN. A time with no zone is taken as UTC, so the machine's zone never matters.
 * Stamps share their days, so each day is parsed once.
 */
export function dateParser(order: DateOrder): (text: string) => number {
  const days = new Map<string, number>();
  const spelt = (text: string) => {
    const time = TIME.exec(text);
    const day = text.slice(0, time?.index);
    const hours = time ? hoursIn(time) : 0;
    if (!days.has(day)) days.set(day, parseDay(day, order));
    return hours <= 24 ? days.get(day)! + Math.round((hours * DAY) / 24) : NaN;
  };
  return (text) => {
    if (text.length > 50) return NaN;
    const zone = ZONE.exec(text);
    return (zone ? spelt(text.slice(0, zone.index)) - Math.round(offsetIn(zone) * DAY) : spelt(text)) / DAY;
  };
}

export const parseDate = (text: string, order: DateOrder = "dmy") => dateParser(order)(text);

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
