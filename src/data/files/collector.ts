import { quote } from "../../ir/diagnostics.ts";
import type { DecimalMark } from "../numbers.ts";
import { refuseGarbled } from "./bytes.ts";

/** Stands for an NA that was in quotes, which is a label where a bare one is missing. */
export const QUOTED_NA = "\ue000NA";

const [ZERO, NINE, MINUS, POINT] = [48, 57, 45, 46];
const FEW_LABELS = 100;
const DITTO = /^["〃]$/;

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
  private plain(cell: string): number {
    const first = cell.charCodeAt(0);
    if (first !== MINUS && !(first >= ZERO && first <= NINE)) return NaN;
    if (this.mark !== "." && cell.includes(".")) return NaN;
    const text = this.mark === "," ? cell.replace(",", ".") : cell;
    if (first === ZERO && text.length > 1 && text.charCodeAt(1) !== POINT) return NaN;
    if (text.length === 1) return first === MINUS ? NaN : first - ZERO;
    const value = Number(text);
    return Math.abs(value) < 1e15 ? value : NaN;
  }

  /** At a second spelling of one fraction, the first is put back and both are kept as text. */
  private isRespelt(value: number, cell: string): boolean {
    const first = this.spellings.get(value) ?? this.spellings.set(value, cell).get(value);
    if (first === cell) return false;
    this.cells = (this.cells ?? Array.from(this.numbers.subarray(0, this.length))).map((held) =>
      held === value ? first : held,
    );
    return true;
  }

  push(cell: unknown): void {
    const known = this.cells && this.texts.get(cell as string);
    if (known) return void this.cells!.push(known);
    const value = typeof cell === "string" ? this.plain(cell) : typeof cell === "number" ? cell : NaN;
    const respelt =
      this.spellings.size < FEW_LABELS &&
      typeof cell === "string" &&
      Math.floor(value) < value &&
      this.isRespelt(value, cell);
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
