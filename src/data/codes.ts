import { count, listOf, quote, type Warning } from "../ir/diagnostics.ts";

/** Numbers that surveys and loggers write for no value: nines and their neighbours, and the ends of number types. */
const CODE = /^-?(?:9*[6-9]|8{2,}|7{2,}|3276[78]|65535|214748364[78])(?:\.9+)?$|^-1$|e\+/;
/** A code is far from the rest once the gap to them is this many times their range. */
const FAR = 3;

function extentWithout(
  values: Float64Array,
  codes: readonly number[],
  [least, most] = [Infinity, -Infinity],
): [number, number] {
  for (const value of values) {
    if (codes.includes(value)) continue;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return [least, most];
}

/** Names any values at the ends of a column's `range` that look like codes for a missing value. New rows are judged with the `fitted` range. */
export function codeWarnings(
  name: string,
  values: Float64Array,
  range: readonly [number, number],
  fitted?: [number, number],
): Warning[] {
  const isCode = (value: number) => CODE.test(String(value)) && (value < 0 || value >= 9);
  const peeled: number[] = [];
  let found: number[] = [];
  for (let ends = range; ends.some(isCode) && peeled.length < 6;) {
    peeled.push(...ends.filter(isCode));
    const [least, most] = (ends = extentWithout(values, peeled, fitted));
    // Among amounts that are never negative, −999 stands out however wide their range is.
    const isFar = (code: number) =>
      Math.max(least - code, code - most) > FAR * (most - least) || (code <= -9 && least >= 0 && most > 20);
    if (least < most && peeled.some(isFar)) found = peeled.filter(isFar);
  }
  if (found.length === 0) return [];
  const rows = values.filter((value) => found.includes(value)).length;
  return [
    {
      code: "missing-code",
      message: `Column ${quote(name)} has ${listOf(found.map(String), "or")} in ${count(rows, "row")}, far from its other values. It is used as a number.`,
      suggestion: `If it means that the value is missing, say { missing: [${found.map((code) => `"${code}"`).join(", ")}] }.`,
    },
  ];
}

/** Ways to write a month as one number, each giving its year and its month. */
const MONTH_FORMS: ((value: number) => [number, number])[] = [
  (value) => [Math.floor(value / 100), value % 100],
  (value) => [Math.floor(value), 100 * (value % 1)],
  (value) => [1e4 * (value % 1), Math.floor(value)],
];

/** Says so if numbers are all months such as 202312, 2023.12 or 12.2023, which jump at each new year. */
export function monthWarnings(name: string, values: Float64Array): Warning[] {
  const isWithin = (part: number, least: number, most: number) =>
    Math.abs(part - Math.round(part)) < 1e-6 && part > least - 0.5 && part < most + 0.5;
  const form = MONTH_FORMS.find((split) =>
    values.every((value) => isWithin(split(value)[0], 1900, 2100) && isWithin(split(value)[1], 1, 12)),
  );
  if (!form || values.every((value) => Math.abs(form(value)[0] - form(values[0])[0]) < 0.5)) return [];
  return [
    {
      code: "months-as-numbers",
      message: `Column ${quote(name)} looks like months, as in ${values[0]}, and is used as a number, which jumps at each new year.`,
      suggestion: "Write them as dates, such as 2023-12.",
    },
  ];
}

/** A spreadsheet's day numbers for 1970 and 2050. */
const SERIALS = [25_569, 54_789];

/** Says so if a column that is named as a date holds a spreadsheet's day numbers. */
export function serialWarnings(name: string, [least, most]: readonly [number, number]): Warning[] {
  if (!/(?<![a-z])(?:date|datum|fecha)/i.test(name) || least < SERIALS[0] || most > SERIALS[1]) return [];
  return [
    {
      code: "dates-as-numbers",
      message: `Column ${quote(name)} looks like a spreadsheet's day numbers, as in ${least}, and is used as a number.`,
      suggestion: "Format its cells as dates, and save it again.",
    },
  ];
}
