import { failAt, quote } from "../ir/diagnostics.ts";
import type { Cells, Parser } from "./cells.ts";
import { parseHours } from "./dates.ts";
import { type DecimalMark, isAmount, markShownBy, parseAmount, unitOf } from "./numbers.ts";
import type { Reading } from "./reading.ts";

export const isTime = (text: string) => !Number.isNaN(parseHours(text));

export function describeNumbers(noun: string, mark: DecimalMark | undefined): string {
  return mark === "," ? `${noun} with a decimal comma` : noun;
}

/** A column's decimal mark: the one given or the file's, or else the one its cells show, or else the fit's. */
function settleMark(cells: Cells, texts: string[], { decimal, fitted, doubtPoints }: Reading): DecimalMark | undefined {
  const mark = decimal ?? markShownBy(texts).mark ?? fitted?.decimal;
  const doubtful = !mark && texts.find((text) => (doubtPoints ? /[.,]/ : /,/).test(text) && parseAmount(text, "."));
  if (!doubtful) return mark;
  const doubt = `which could be ${parseAmount(doubtful, ".")} or ${parseAmount(doubtful, ",")}`;
  cells.refuseText(doubtful, "ambiguous", doubt, 'Name the decimal mark with { decimal: "." } or { decimal: "," }.');
}

/** The one currency or percent sign of a column. Money may go without its sign, but 5 beside 5% is a doubt. */
function settleUnit(cells: Cells, texts: string[], { fitted }: Reading): string {
  const first = texts.find((text) => unitOf(text) && isAmount(text));
  if (first === undefined) return "";
  const unit = unitOf(first);
  const isOdd = (text: string) => unitOf(text) !== unit && (unitOf(text) || (unit === "%" && /[1-9]/.test(text)));
  const odd = texts.find((text) => isOdd(text) && isAmount(text));
  const bare = unit === "%" ? cells.values.findIndex(Boolean) : -1;
  if (odd === undefined && bare < 0) return unit;
  if (fitted && unit !== fitted.unit)
    cells.refuseText(first, "ambiguous", "which is not in the unit that was fitted", "Write every cell in one unit.");
  const rest = `and another row holds ${quote(first)}`;
  const advice = "Write every cell in one unit.";
  if (odd !== undefined) cells.refuseText(odd, "ambiguous", rest, advice);
  cells.refuse(bare, "ambiguous", `${cells.values[bare]}, ${rest}`, advice);
}

/** Beside 1:00:45, a time such as 58:10 is more likely minutes than hours. */
function refuseMixedTimes(cells: Cells, texts: string[]): void {
  const [short, long] = [/^\d+:\d\d$/, /^\d+:\d\d:[\d.,]+$/].map((shape) => texts.filter((text) => shape.test(text)));
  const longest = long.reduce((most, text) => Math.max(most, parseInt(text)), -1);
  if (longest < 0 || short.length === 0 || short.some((text) => parseInt(text) <= longest)) return;
  const doubt = `which could be hours or minutes beside ${quote(long[0])}`;
  cells.refuseText(short[0], "ambiguous", doubt, "Write every time as hours:minutes:seconds.");
}

/** Refuses new values in another currency than the fit's, or that have lost their percent sign. */
export function refuseOtherUnit(name: string, values: Float64Array, unit = "", fitted: Reading["fitted"]): void {
  if (!fitted?.unit || unit === fitted.unit) return;
  const largest = Math.max(1, ...(fitted.range ?? []).map((end) => 2 * Math.abs(end)));
  const bare = fitted.unit === "%" ? values.find((value) => Math.abs(value) > largest) : undefined;
  if (unit === "" && bare === undefined) return;
  const message = `Column ${quote(name)} was fitted in ${fitted.unit}, and now ${unit ? `is in ${unit}` : `holds ${bare}`}.`;
  failAt(
    { column: name },
    "ambiguous",
    message,
    undefined,
    unit ? "Convert it." : `Write ${bare}%, or ${bare! / 100}.`,
  );
}

export function numberParser(cells: Cells, reading: Reading): Parser {
  const texts = cells.filled;
  if (texts.length > 0 && isTime(texts[0]) && !cells.kinds.has("number")) {
    refuseMixedTimes(cells, texts);
    return { parse: parseHours, reading: "times, in hours", noun: "a time" };
  }
  const decimal = settleMark(cells, texts, reading);
  const unit = settleUnit(cells, texts, reading);
  const isMoney = unit !== "" && unit !== "%";
  const isZero = (text: string) => isMoney && text === "-";
  const notes = [
    ...(unit === "%" ? ["as fractions, so that 5% is 0.05"] : []),
    ...(decimal !== "," && texts.some((text) => text.includes(",")) ? ["with commas between thousands"] : []),
    ...(cells.texts.some(isZero) ? ["with a dash for zero"] : []),
  ];
  return {
    parse: (text) => (isZero(text) ? 0 : parseAmount(text, decimal ?? ".")),
    decimal,
    unit: unit || undefined,
    reading: [
      describeNumbers(isMoney ? `amounts in ${unit}` : unit ? "percentages" : "numbers", decimal),
      ...notes,
    ].join(" "),
    noun: decimal ? `a number with a decimal ${decimal === "," ? "comma" : "point"}` : "a number",
  };
}
