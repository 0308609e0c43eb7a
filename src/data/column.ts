import type { ColumnKind } from "../ir/design.ts";
import { quote } from "../ir/diagnostics.ts";
import { Cells, numericCodes, type Parser } from "./cells.ts";
import { areSplitYears, compactDates, datesParser, isDate, offsetsOf } from "./date-column.ts";
import { refuseRespelt, settleCase, tidyLabel } from "./labels.ts";
import { describeNumbers, isTime, numberParser } from "./number-column.ts";
import { isAmount } from "./numbers.ts";
import type { Reading } from "./reading.ts";

/** Values of one kind. Missing ones are NaN, dates are days, and text is an index into `levels`. */
export interface Values {
  kind: ColumnKind;
  values: Float64Array;
  levels?: string[];
  /** For true and false, how the data spell true. */
  spelling?: string;
  /** For labels, whether those that differ only in case must be kept apart. */
  keepsCase?: boolean;
  /** For dates, the offset from UTC that each was written with, if any was. */
  offsets?: Float64Array;
  /** For dates, the local clock's readings, where they are not `values`. */
  local?: Float64Array;
}

/** Applies a change, such as a choice of rows, to the instants and the local times alike. */
export function mapValues<Given extends Values>(given: Given, change: (values: Float64Array) => Float64Array): Given {
  return { ...given, values: change(given.values), local: given.local && change(given.local), offsets: undefined };
}

export interface Column extends Values, Pick<Parser, "reading" | "decimal" | "dates" | "unit"> {}

const TRUE = /^(?:true|t|yes|y)$/i;
const FALSE = /^(?:false|f|no|n)$/i;
const NOUNS = { number: "a number", boolean: "true or false", date: "a date" };

const booleanParser: Parser = {
  parse: (text) => (TRUE.test(text) || text === "1" ? 1 : FALSE.test(text) || text === "0" ? 0 : NaN),
  reading: "true (1) or false (0)",
  noun: NOUNS.boolean,
};

const isBinary = (value: number) => value === 0 || value === 1 || Number.isNaN(value);
const isNumber = (text: string) => isAmount(text) || isTime(text);

/** One number or date makes a column one of numbers or dates, so that a bad cell is an error and not a new level. */
function guessKind(cells: Cells): ColumnKind {
  const texts = cells.filled;
  // T and F beside Y and N are more likely codes of four things.
  const mixesLetters = [/^[tf]$/i, /^[yn]$/i].every((pair) => texts.some((text) => pair.test(text)));
  const words = !mixesLetters && texts.some((text) => TRUE.test(text) || FALSE.test(text));
  if (words && texts.every((text) => booleanParser.parse(text) >= 0) && cells.values.every(isBinary)) return "boolean";
  if (cells.kinds.has("date")) return "date";
  if (areSplitYears(texts)) return "text";
  const first = texts.find((text) => /\p{Nd}/u.test(text) && (isNumber(text) || isDate(text)));
  if (first !== undefined && !isNumber(first)) return "date";
  return first !== undefined || cells.kinds.has("number") || texts.length === 0 ? "number" : "text";
}

/** The text NA is a label such as North America, unless the others are numbers, dates, or true and false. */
function isNaMissing(cells: Cells): boolean {
  const others = cells.texts.includes("NA") && cells.isBlankValue("NA") ? cells.filled : [];
  return others.length > 0 && others.every((text) => isNumber(text) || isDate(text) || booleanParser.parse(text) >= 0);
}

function readLabels(cells: Cells, options: Reading): Column {
  if (options.case !== "fold") refuseRespelt(cells.name, cells.texts);
  const labels = settleCase(cells.name, cells.texts.map(tidyLabel), options.case);
  const missing = isNaMissing(cells) ? "NA" : undefined;
  const codes = new Map([...new Set(labels)].filter((label) => label !== missing).map((label, code) => [label, code]));
  const values = cells.with(labels.map((label) => codes.get(label) ?? NaN));
  return { kind: "text", values, levels: [...codes.keys()], reading: "labels" };
}

/** Refuses a typed cell of another kind than its column's. */
function refuseStrays(cells: Cells, raw: ArrayLike<unknown>, kind: keyof typeof NOUNS): void {
  const stray = kind === "date" ? cells.kinds.has("number") : cells.kinds.has("date");
  if (!stray && (kind !== "boolean" || cells.values.every(isBinary))) return;
  const isStray = (cell: unknown, row: number) =>
    typeof cell === "number"
      ? kind !== "number" && !Number.isNaN(cells.values[row]) && (stray || !isBinary(cell))
      : cell instanceof Date && kind !== "date";
  const row = Array.from(raw).findIndex(isStray);
  const held = raw[row] instanceof Date ? "a date" : `the number ${cells.values[row]}`;
  cells.refuse(row, "bad-cell", `${held}, where ${NOUNS[kind]} is expected`);
}

/** It never gives the caller's own array, since what is known of a column is kept by its identity, and that one may be filled again. */
function withoutCodes(values: Float64Array, { missing }: Reading): Float64Array {
  const codes = numericCodes(missing);
  return codes.length > 0 ? values.map((value) => (codes.includes(value) ? NaN : value)) : values.subarray();
}

/** Reads cells as the kind that is `wanted`, or as what they look like. */
export function readColumn(
  name: string,
  raw: ArrayLike<unknown>,
  wanted: ColumnKind | undefined,
  options: Reading,
): Column {
  const { decimal } = options;
  if (raw instanceof Float64Array && (wanted ?? "number") === "number")
    return {
      kind: "number",
      values: withoutCodes(raw, options),
      reading: describeNumbers("numbers", decimal),
      decimal,
    };
  const cells = new Cells(name, raw, wanted === "text", options.missing);
  const kind = wanted ?? guessKind(cells);
  if (kind === "text") return readLabels(cells, options);
  const days = wanted === "date" && cells.kinds.has("number") && compactDates(cells.values);
  if (days) cells.values.set(days);
  else refuseStrays(cells, raw, kind);

  const parser = kind === "boolean" ? booleanParser : (kind === "date" ? datesParser : numberParser)(cells, options);
  const parsed = cells.texts.map((text) => {
    const value =
      wanted === "number" && /^(?:true|false)$/i.test(text) ? booleanParser.parse(text) : parser.parse(text);
    if (!Number.isNaN(value) || cells.isBlankValue(text)) return value;
    const advice = `Correct the cell, or say { missing: [${quote(text)}] } to drop such rows. If the column holds labels, wrap it in factor().`;
    return cells.refuseText(text, "bad-cell", `which is not ${parser.noun}`, wanted ? undefined : advice);
  });
  return {
    kind,
    values: kind === "number" ? withoutCodes(cells.with(parsed), options) : cells.with(parsed),
    reading: parser.reading,
    decimal: parser.decimal,
    unit: parser.unit,
    dates: parser.dates,
    spelling: kind === "boolean" ? cells.texts[parsed.indexOf(1)] : undefined,
    offsets: kind === "date" ? offsetsOf(cells, options) : undefined,
  };
}
