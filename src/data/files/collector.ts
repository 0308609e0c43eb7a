import { quote } from "../../ir/diagnostics.ts";
import type { DecimalMark } from "../numbers.ts";
import { refuseGarbled } from "./bytes.ts";

/** Stands for an NA that was in quotes, which is a label where a bare one is missing. */
export const QUOTED_NA = "\ue000NA";

const [ZERO, NINE, MINUS] = [48, 57, 45];
const EXACT_DIGITS = 15;
const FEW_LABELS = 100;
const DITTO = /^["〃]$/;

/** Digits over a power of ten, or NaN. Both are exact, so the quotient is `Number`'s (Clinger, 1990), in a third of its time. */
function shortDecimal(cell: string, mark: number | undefined): number {
  const start = cell.charCodeAt(0) === MINUS ? 1 : 0;
  let digits = 0;
  let divisor = 0;
  for (let at = start; at < cell.length; at++) {
    const code = cell.charCodeAt(at);
    if (code >= ZERO && code <= NINE) {
      digits = 10 * digits + (code - ZERO);
      divisor *= 10;
    } else if (code === mark && divisor === 0 && at > start) divisor = 1;
    else return NaN;
  }
  return cell.length > start ? (start ? -digits : digits) / (divisor || 1) : NaN;
}

/** Gathers one column of a file, as numbers for as long as its cells plainly are. */
export class Collector {
  private numbers = new Float64Array(1024);
  /** Takes over from `numbers` at the first cell that is not plainly one. */
  private cells?: unknown[];
  private readonly texts = new Map<string, string>();
  private length = 0;
  /** How the first few fractions were spelt, in case they are labels such as 1.1 and 1.10. */
  private readonly spellings = new Map<number, string>();

  /** Without a `mark`, every fraction is kept as text. `blank` is a text that is missing. */
  constructor(
    readonly name: string,
    readonly position: number,
    private readonly mark: DecimalMark | undefined,
    private readonly blank: string,
  ) {}

  /** The number that a cell spells beyond doubt, or NaN. */
  #plain(cell: string): number {
    const first = cell.charCodeAt(0);
    if (first !== MINUS && !(first >= ZERO && first <= NINE)) return NaN;
    const mark = this.mark?.charCodeAt(0);
    if (first === ZERO && cell.length > 1 && cell.charCodeAt(1) !== mark) return NaN;
    const short = cell.length <= EXACT_DIGITS ? shortDecimal(cell, mark) : NaN;
    if (!Number.isNaN(short) || (this.mark !== "." && cell.includes("."))) return short;
    const value = Number(this.mark === "," ? cell.replace(",", ".") : cell);
    return Math.abs(value) < 1e15 ? value : NaN;
  }

  /** At a second spelling of one fraction, the first is put back and both are kept as text. */
  #isRespelt(value: number, cell: string): boolean {
    const first = this.spellings.getOrInsert(value, cell);
    if (first === cell) return false;
    this.cells = (this.cells ?? Array.from(this.numbers.subarray(0, this.length))).map((held) =>
      held === value ? first : held,
    );
    return true;
  }

  push(cell: unknown): void {
    const known = this.cells && this.texts.get(cell as string);
    if (known) return void this.cells!.push(known);
    const value = typeof cell === "string" ? this.#plain(cell) : typeof cell === "number" ? cell : NaN;
    const respelt =
      this.spellings.size < FEW_LABELS &&
      typeof cell === "string" &&
      Math.floor(value) < value &&
      this.#isRespelt(value, cell);
    if (
      (!Number.isNaN(value) && !respelt) ||
      cell === "" ||
      cell === this.blank ||
      cell === null ||
      cell === undefined
    ) {
      if (this.cells) return void this.cells.push(value);
      if (this.length === this.numbers.length) {
        const grown = new Float64Array(Math.ceil(1.5 * this.length));
        grown.set(this.numbers);
        this.numbers = grown;
      }
      this.numbers[this.length++] = value;
      return;
    }
    this.cells ??= Array.from(this.numbers.subarray(0, this.length));
    if (typeof cell !== "string") return void this.cells.push(cell);
    if (DITTO.test(cell)) return void this.cells.push(this.cells.at(-1));
    refuseGarbled(cell, () => `Row ${this.cells!.length + 1} of column ${quote(this.name)}`);
    // One copy of each text. A slice of the file would keep its whole chunk alive.
    const copy = structuredClone(cell);
    const text = copy === QUOTED_NA ? "NA" : copy;
    this.texts.set(copy, text);
    this.cells.push(text);
  }

  finish(): Float64Array | unknown[] {
    return this.cells ?? this.numbers.subarray(0, this.length);
  }
}
