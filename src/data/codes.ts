import { count, listOf, quote, type Warning } from "../ir/diagnostics.ts";

/** Numbers that surveys and loggers write for no value: nines and their neighbours, and the ends of number types. */
const CODE = /^-?(?:9*[6-9]|8{2,}|7{2,}|3276[78]|65535|214748364[78])(?:\.9+)?$|^-1$|e\+/;
/** A code is far from the rest once the gap to them is this many times their range. */
const FAR = 3;

function extentWithout(values: Float64Array, codes: readonly number[]): [number, number] {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    if (codes.includes(value)) continue;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return [least, most];
}

/** Names any values at the ends of a column's `range` that look like codes for a missing value. */
export function codeWarnings(name: string, values: Float64Array, range: readonly [number, number]): Warning[] {
  const isCode = (value: number) => CODE.test(String(value)) && (value < 0 || value >= 9);
  const peeled: number[] = [];
  let found: number[] = [];
  for (let ends = range; ends.some(isCode) && peeled.length < 6;) {
    peeled.push(...ends.filter(isCode));
    const [least, most] = (ends = extentWithout(values, peeled));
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
