import type { Code } from "../ir/codes.ts";
import type { ColumnKind } from "../ir/design.ts";
import { failAt, quote } from "../ir/diagnostics.ts";
import { DAY, printDate } from "./dates.ts";
import { parseNumber } from "./numbers.ts";
import type { ReadingOptions } from "./reading.ts";

const MISSING = /^(?:NA|N\/A|n\/a|#N\/A|<NA>|NaN|nan|NULL|null|\\N|\.)$/;
/** Among labels, these could be meant. */
const MISSING_VALUE = /^(?:na|n\/a|n\.a\.?|#na|nan|nat|null|none|nil|missing|unknown|[-–—?]|--|\.\.)$/i;
const FORMULA_ERROR = /^#(?:REF!|DIV\/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#{3,})$/;
/** How an accounting format pads the dash that it writes for zero. */
const PADDED_DASH = /^ +- {2,}$/;

export const isMissingValue = (text: string) => MISSING.test(text) || MISSING_VALUE.test(text);

/** The codes for a missing value that are numbers. */
export function numericCodes(missing: ReadingOptions["missing"] = []): number[] {
  return missing.flatMap(
    (code) => [parseNumber(String(code), "."), parseNumber(String(code), ",")].find(Number.isFinite) ?? [],
  );
}

/** A column's cells: those that came typed as values, and the rest as indices into the distinct texts. */
export class Cells {
  readonly values: Float64Array;
  readonly codes: Int32Array;
  readonly texts: string[] = [];
  /** The kinds of the typed cells. */
  readonly kinds = new Set<ColumnKind>();
  private readonly missing?: Set<string>;

  constructor(
    readonly name: string,
    cells: ArrayLike<unknown>,
    allAsText: boolean,
    missing: ReadingOptions["missing"],
  ) {
    this.missing = missing && new Set([...missing, ...numericCodes(missing)].map((code) => String(code).trim()));
    const values = (this.values = new Float64Array(cells.length).fill(NaN));
    const codes = (this.codes = new Int32Array(cells.length).fill(-1));
    const known = new Map<unknown, number>();
    let numbers = false;
    for (let row = 0; row < cells.length; row++) {
      const cell = cells[row];
      if (typeof cell === "number" && !allAsText) {
        values[row] = this.missing?.has(String(cell)) ? NaN : cell;
        numbers ||= !Number.isNaN(values[row]);
      } else if (cell instanceof Date && !allAsText) {
        values[row] = cell.getTime() / DAY;
        this.kinds.add("date");
      } else if (cell !== null && cell !== undefined && !Number.isNaN(cell)) {
        codes[row] = known.get(cell) ?? known.getOrInsert(cell, this.#addText(cell, row));
      }
    }
    if (numbers) this.kinds.add("number");
  }

  /** The code of a new cell, which is −1 if it is missing. */
  #addText(cell: unknown, row: number): number {
    const text = this.#textOf(cell, row);
    if (text === "" || (this.missing?.has(text) ?? (MISSING.test(text) && cell !== "NA"))) return -1;
    if (!FORMULA_ERROR.test(text)) return this.texts.push(text) - 1;
    const advice = `Correct the formula, or say { missing: [${quote(text)}] } to drop such rows.`;
    this.refuse(row, "bad-cell", `the spreadsheet error ${text}`, advice);
  }

  #textOf(cell: unknown, row: number): string {
    if (cell instanceof Date) return printDate(cell.getTime() / DAY);
    if (typeof cell === "string") return PADDED_DASH.test(cell) ? "0" : cell.trim();
    if (typeof cell === "number" || typeof cell === "boolean" || typeof cell === "bigint") return String(cell);
    const held = Array.isArray(cell) ? "a list" : "an object";
    this.refuse(row, "bad-cell", `${held}, not one value`);
  }

  /** Whether a text is missing among values, though it could be a label among labels. */
  isBlankValue(text: string): boolean {
    return !this.missing && MISSING_VALUE.test(text);
  }

  /** The texts that should be values. */
  get filled(): string[] {
    return this.texts.filter((text) => !this.isBlankValue(text));
  }

  /** `held` says what a row holds. */
  refuse(row: number, code: Code, held: string, advice?: string): never {
    const message = `Row ${row + 1} of column ${quote(this.name)} holds ${held}.`;
    failAt({ row: row + 1, column: this.name }, code, message, undefined, advice);
  }

  /** The same for the first row that has a text, with what follows it in the message. */
  refuseText(text: string, code: Code, rest: string, advice?: string): never {
    this.refuse(this.codes.indexOf(this.texts.indexOf(text)), code, `${quote(text)}, ${rest}`, advice);
  }

  /** The values, with each text replaced by its entry in `parsed`. */
  with(parsed: readonly number[]): Float64Array {
    const { values, codes } = this;
    for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) values[row] = parsed[codes[row]];
    return values;
  }
}

/** How a column's texts become values, with what was settled in choosing that. */
export interface Parser extends Pick<ReadingOptions, "decimal" | "dates"> {
  parse(text: string): number;
  unit?: string;
  /** In words: the cells, and one of them. */
  reading: string;
  noun: string;
}
