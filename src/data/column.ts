import type { ColumnKind } from "../ir/design.ts";
import { fail, quote } from "../ir/diagnostics.ts";
import { type DateOrder, DAY, offsetOf, parseDate, printDate } from "./dates.ts";
import { refuseRespelt, settleCase, tidyLabel } from "./labels.ts";
import { type DecimalMark, markShownBy, parseNumber } from "./numbers.ts";

/** Settles what a column's own cells leave open. */
export interface ReadingOptions {
  /** Whether 1,234 and 1.234 are about one or about a thousand. */
  decimal?: DecimalMark;
  /** Whether 01/02/2024 is in February or January. */
  dates?: DateOrder;
  /** Whether labels that differ only in case are one group or two. */
  case?: "fold" | "keep";
}

export interface Reading extends ReadingOptions {
  /** Whether 1.234 is as doubtful as 1,234, as it is in a file of semicolons. */
  doubtPoints?: boolean;
  /** Whether a `Date` is a reading of a clock and not an instant, as it is in a spreadsheet. */
  zoneless?: boolean;
}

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

export interface Column extends Values {
  reading: string;
}

const MISSING = /^(?:|NA|N\/A|n\/a|#N\/A|<NA>|NaN|nan|NULL|null|\\N|\.)$/;
/** Among labels, these could be meant. */
const MISSING_VALUE = /^(?:na|n\/a|n\.a\.?|#na|nan|nat|null|none|nil|missing|unknown|[-–—?]|--|\.\.)$/i;
const [TRUE, FALSE] = [/^(?:true|t|yes|y)$/i, /^(?:false|f|no|n)$/i];
const COMMA_NUMBERS = "numbers with a decimal comma";
const NOUNS = { number: "a number", boolean: "true or false", date: "a date" };

/** A column's cells: those that came typed as values, and the rest as indices into the distinct texts. */
class Cells {
  readonly values: Float64Array;
  readonly codes: Int32Array;
  readonly texts: string[] = [];
  /** The kinds of the typed cells. */
  readonly kinds = new Set<ColumnKind>();

  constructor(
    readonly name: string,
    cells: ArrayLike<unknown>,
    allAsText: boolean,
  ) {
    const values = (this.values = new Float64Array(cells.length).fill(NaN));
    const codes = (this.codes = new Int32Array(cells.length).fill(-1));
    const known = new Map<unknown, number>();
    let numbers = false;
    for (let row = 0; row < cells.length; row++) {
      const cell = cells[row];
      if (typeof cell === "number" && !allAsText) {
        values[row] = cell;
        numbers ||= !Number.isNaN(cell);
      } else if (cell instanceof Date && !allAsText) {
        values[row] = cell.getTime() / DAY;
        this.kinds.add("date");
      } else if (cell !== null && cell !== undefined) {
        let code = known.get(cell);
        if (code === undefined) {
          const text = this.textOf(cell, row);
          known.set(cell, (code = MISSING.test(text) && cell !== "NA" ? -1 : this.texts.push(text) - 1));
        }
        codes[row] = code;
      }
    }
    if (numbers) this.kinds.add("number");
  }

  private textOf(cell: unknown, row: number): string {
    if (cell instanceof Date) return printDate(cell.getTime() / DAY);
    if (typeof cell === "string") return cell.trim();
    if (typeof cell === "number" || typeof cell === "boolean" || typeof cell === "bigint") return String(cell);
    const held = Array.isArray(cell) ? "a list" : "an object";
    fail("bad-cell", `Row ${row + 1} of column ${quote(this.name)} holds ${held}, not one value.`);
  }

  where(text: string): string {
    return `Row ${this.codes.indexOf(this.texts.indexOf(text)) + 1} of column ${quote(this.name)} holds ${quote(text)}`;
  }

  /** The values, with each text replaced by its entry in `parsed`. */
  with(parsed: readonly number[]): Float64Array {
    const { values, codes } = this;
    for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) values[row] = parsed[codes[row]];
    return values;
  }
}

interface Parser {
  parse(text: string): number;
  reading: string;
}

function numberParser(cells: Cells, texts: string[], { decimal, doubtPoints }: Reading): Parser {
  const marked = texts.filter((text) => /[.,]/.test(text));
  let mark = decimal;
  for (const text of marked) {
    const shown = markShownBy(text);
    if (!shown) continue;
    mark = shown;
    break;
  }
  const doubtful = mark
    ? undefined
    : marked.find((text) => (doubtPoints || text.includes(",")) && parseNumber(text, "."));
  if (doubtful) {
    const message = `${cells.where(doubtful)}, which could be ${parseNumber(doubtful, ".")} or ${parseNumber(doubtful, ",")}.`;
    fail("ambiguous", message, undefined, 'Name the decimal mark with --decimal "." or --decimal ",".');
  }
  const reading =
    mark === ","
      ? COMMA_NUMBERS
      : marked.some((text) => text.includes(","))
        ? "numbers with commas between thousands"
        : "numbers";
  return { parse: (text) => parseNumber(text, mark ?? "."), reading };
}

function dateParser(cells: Cells, texts: string[], { dates }: Reading): Parser {
  const numeric = texts.filter((text) => /^\d\d?\W+\d/.test(text));
  const failures = (order: DateOrder) => numeric.filter((text) => Number.isNaN(parseDate(text, order))).length;
  const lead = dates ? 0 : failures("mdy") - failures("dmy");
  const doubtful =
    !dates && lead === 0 && numeric.find((text) => Math.abs(parseDate(text, "dmy") - parseDate(text, "mdy")) > 0);
  if (doubtful) {
    const [dayFirst, monthFirst] = (["dmy", "mdy"] as const).map((order) => printDate(parseDate(doubtful, order)));
    const message = `${cells.where(doubtful)}, which could be ${dayFirst} or ${monthFirst}.`;
    fail("ambiguous", message, undefined, "Say --dates dmy if the day comes first, or --dates mdy if the month does.");
  }
  const order = dates ?? (lead < 0 ? "mdy" : "dmy");
  const reading = numeric.length > 0 ? `dates, ${order === "dmy" ? "day" : "month"} first` : "dates";
  return { parse: (text) => parseDate(text, order), reading };
}

const booleanParser: Parser = {
  parse: (text) => (TRUE.test(text) || text === "1" ? 1 : FALSE.test(text) || text === "0" ? 0 : NaN),
  reading: "true (1) or false (0)",
};

const isNumber = (text: string) => !Number.isNaN(parseNumber(text, ".")) || !Number.isNaN(parseNumber(text, ","));
const isDate = (text: string) => !Number.isNaN(parseDate(text, "dmy")) || !Number.isNaN(parseDate(text, "mdy"));
const isBinary = (value: number) => value === 0 || value === 1 || Number.isNaN(value);

/** One number or date makes a column one of numbers or dates, so that a bad cell is an error and not a new level. */
function guessKind(cells: Cells, texts: string[]): ColumnKind {
  // T and F beside Y and N are more likely codes of four things.
  const mixesLetters = [/^[tf]$/i, /^[yn]$/i].every((pair) => texts.some((text) => pair.test(text)));
  const words = !mixesLetters && texts.some((text) => TRUE.test(text) || FALSE.test(text));
  if (words && texts.every((text) => booleanParser.parse(text) >= 0) && cells.values.every(isBinary)) return "boolean";
  if (cells.kinds.has("date")) return "date";
  const first = texts.find((text) => isNumber(text) || (/\d/.test(text) && isDate(text)));
  if (first !== undefined && !isNumber(first)) return "date";
  return first !== undefined || cells.kinds.has("number") || texts.length === 0 ? "number" : "text";
}

/** The text NA is a label such as North America, unless the others are numbers, dates, or true and false. */
function isNaMissing({ texts }: Cells): boolean {
  const others = texts.includes("NA") ? texts.filter((text) => text !== "NA") : [];
  return others.length > 0 && others.every((text) => isNumber(text) || isDate(text) || booleanParser.parse(text) >= 0);
}

function offsetsOf({ texts, codes, kinds }: Cells, { zoneless }: Reading): Float64Array | undefined {
  const written = texts.map(offsetOf);
  const ofTyped = kinds.has("date") && !zoneless ? 0 : NaN;
  if ([ofTyped, ...written].every(Number.isNaN)) return undefined;
  return new Float64Array(codes.length).map((_, row) => written[codes[row]] ?? ofTyped);
}

function readLabels(cells: Cells, options: Reading): Column {
  if (options.case !== "fold") refuseRespelt(cells.name, cells.texts);
  const labels = settleCase(cells.name, cells.texts.map(tidyLabel), options.case);
  const missing = isNaMissing(cells) ? "NA" : undefined;
  const codes = new Map([...new Set(labels)].filter((label) => label !== missing).map((label, code) => [label, code]));
  const values = cells.with(labels.map((label) => codes.get(label) ?? NaN));
  return { kind: "text", values, levels: [...codes.keys()], reading: "labels" };
}

/** Reads cells as the kind that is `wanted`, or as what they look like. */
export function readColumn(
  name: string,
  raw: ArrayLike<unknown>,
  wanted: ColumnKind | undefined,
  options: Reading,
): Column {
  if (raw instanceof Float64Array && (wanted ?? "number") === "number")
    return { kind: "number", values: raw, reading: options.decimal === "," ? COMMA_NUMBERS : "numbers" };
  const cells = new Cells(name, raw, wanted === "text");
  const texts = cells.texts.filter((text) => !MISSING_VALUE.test(text));
  const kind = wanted ?? guessKind(cells, texts);
  if (kind === "text") return readLabels(cells, options);

  const stray = kind === "date" ? cells.kinds.has("number") : cells.kinds.has("date");
  if (stray || (kind === "boolean" && !cells.values.every(isBinary))) {
    const isStray = (cell: unknown) =>
      typeof cell === "number"
        ? kind !== "number" && !Number.isNaN(cell) && (stray || !isBinary(cell))
        : cell instanceof Date && kind !== "date";
    const row = Array.from(raw).findIndex(isStray);
    const held = raw[row] instanceof Date ? "a date" : `the number ${cells.values[row]}`;
    fail("bad-cell", `Row ${row + 1} of column ${quote(name)} holds ${held}, where ${NOUNS[kind]} is expected.`);
  }
  const parser =
    kind === "boolean" ? booleanParser : (kind === "date" ? dateParser : numberParser)(cells, texts, options);
  const parsed = cells.texts.map((text) => {
    const value =
      wanted === "number" && /^(?:true|false)$/i.test(text) ? booleanParser.parse(text) : parser.parse(text);
    if (!Number.isNaN(value) || MISSING_VALUE.test(text)) return value;
    const advice = "Correct the cell, or empty it to drop the row. If the column holds labels, wrap it in factor().";
    return fail(
      "bad-cell",
      `${cells.where(text)}, which is not ${NOUNS[kind]}.`,
      undefined,
      wanted ? undefined : advice,
    );
  });
  return {
    kind,
    values: cells.with(parsed),
    reading: parser.reading,
    spelling: kind === "boolean" ? cells.texts[parsed.indexOf(1)] : undefined,
    offsets: kind === "date" ? offsetsOf(cells, options) : undefined,
  };
}
