import { DATE_ORDERS, type DateOrder } from "../ir/design.ts";
import { listOf } from "../ir/diagnostics.ts";
import type { Cells, Parser } from "./cells.ts";
import { dateOf, dateParser, offsetOf, parseDate, printDate } from "./dates.ts";
import type { Reading } from "./reading.ts";

export const isDate = (text: string) =>
  /\d/.test(text) && DATE_ORDERS.some((order) => !Number.isNaN(parseDate(text, order)));

/** Whether texts are years such as 2010-11, which could pass for months. */
export function areSplitYears(texts: readonly string[]): boolean {
  const isSplit = (text: string) => /^\d{4}-\d\d$/.test(text) && (parseInt(text) + 1) % 100 === Number(text.slice(5));
  return texts.length > 1 && texts.every(isSplit);
}

/** Whether a number has the digits of a day from 1800 to 2199. */
export const mayBeCompact = (value: number) => value > 1.8e7 && value < 2.2e7 && value % 1 === 0;

/** Numbers such as 20240128 as days, or NaN. */
export function compactDays(numbers: Float64Array): Float64Array {
  const parse = dateParser("ymd");
  return numbers.map((value) => (mayBeCompact(value) ? parse(String(value)) : NaN));
}

/** The same, if every one is a date. */
export function compactDates(numbers: Float64Array): Float64Array | undefined {
  if (!numbers.every((value) => Number.isNaN(value) || mayBeCompact(value))) return undefined;
  const days = compactDays(numbers);
  return days.every((day, row) => Number.isNaN(day) === Number.isNaN(numbers[row])) ? days : undefined;
}

const FIRST = { dmy: "day", mdy: "month", ymd: "year" };

/** How long a run of dates is, and how often it turns back. */
function untidiness(days: readonly number[]): [number, number] {
  const steps = days.slice(1).map((day, i) => day - days[i]);
  const forwards = steps.filter((step) => step > 0).length;
  const backwards = steps.filter((step) => step < 0).length;
  return [days.reduce((a, b) => Math.max(a, b)) - days.reduce((a, b) => Math.min(a, b)), Math.min(forwards, backwards)];
}

/** The order that reads most of some dates, which must be the only one or the fit's. */
function settleOrder(cells: Cells, texts: string[], { fitted }: Reading): DateOrder {
  const all = DATE_ORDERS.map((order) => {
    const days = texts.map(dateParser(order));
    return { order, days, failures: days.filter(Number.isNaN).length };
  });
  const best = all.filter(({ failures }) => failures === Math.min(...all.map((other) => other.failures)));
  if (best.some(({ order }) => order === fitted?.dates)) return fitted!.dates!;
  const [usual] = best;
  // Most dates with two-digit years can be read year first, which is a doubt only where it gives a tidier series.
  const isRival = ({ order, days }: typeof usual) =>
    order !== "ymd" || untidiness(days).some((measure, i) => measure < untidiness(usual.days)[i]);
  const rivals = best.filter((other) => other === usual || isRival(other));
  const at = texts.findIndex((_, i) => rivals.some(({ days }) => Math.abs(days[i] - usual.days[i]) > 0));
  if (at < 0) return usual.order;
  const doubt = `which could be ${listOf([...new Set(rivals.map(({ days }) => printDate(days[at])))], "or")}`;
  const choices = rivals.map(({ order }) => `{ dates: "${order}" } if the ${FIRST[order]} comes first`);
  cells.refuseText(texts[at], "ambiguous", doubt, `Say ${listOf(choices, "or")}.`);
}

/** Jan-24 is a month of a year, unless the numbers run within each month as days do. */
function refuseYearless(cells: Cells, texts: string[]): void {
  const parts = texts.map((text) => text.split(/[-/]/));
  const repeats = (part: number) => parts.filter((own, i) => own[part] === parts[i - 1]?.[part]).length;
  if (repeats(0) <= repeats(1) || parts.some(([, number]) => Number(number) > 31)) return;
  const doubt = `which could be a month of a year, or a date with no year`;
  cells.refuseText(
    texts[0],
    "ambiguous",
    doubt,
    "Write each date with a four-digit year, or wrap the column in factor().",
  );
}

/** Two-digit years that fall on both sides of the pivot, as 65 and 75 do, are likelier to be one run than two. */
function refuseTwoCenturies(cells: Cells, texts: string[], order: DateOrder): void {
  const short = texts.filter((text) => !/\d{4}/.test(text));
  const years = short.map(dateParser(order)).map((days) => dateOf(days).getUTCFullYear());
  const late = years.findIndex((year) => year >= 2050);
  if (late < 0 || !years.some((year) => year < 2000)) return;
  const doubt = `which could be in ${years[late] - 100} or ${years[late]}`;
  cells.refuseText(short[late], "ambiguous", doubt, "Write each date with a four-digit year.");
}

export function datesParser(cells: Cells, reading: Reading): Parser {
  const texts = cells.filled;
  const open = texts.filter((text) => /^\d\d?\W+\d/.test(text));
  const months = texts.filter((text) => /^[a-z]+[-/]\d\d$/i.test(text));
  if (!reading.fitted) refuseYearless(cells, months);
  const dates = open.length > 0 ? (reading.dates ?? settleOrder(cells, open, reading)) : undefined;
  refuseTwoCenturies(cells, open, dates ?? "dmy");
  const example = months.length > 0 ? `, with ${months[0]} as ${printDate(parseDate(months[0]))}` : "";
  return {
    parse: dateParser(dates ?? "dmy"),
    dates,
    reading: `dates${dates ? `, ${FIRST[dates]} first` : example}`,
    noun: "a date",
  };
}

export function offsetsOf({ texts, codes, kinds }: Cells, { zoneless }: Reading): Float64Array | undefined {
  const written = texts.map(offsetOf);
  const ofTyped = kinds.has("date") && !zoneless ? 0 : NaN;
  if ([ofTyped, ...written].every(Number.isNaN)) return undefined;
  return new Float64Array(codes.length).map((_, row) => written[codes[row]] ?? ofTyped);
}
