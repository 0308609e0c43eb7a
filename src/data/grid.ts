// Turns the rows of a CSV file or a spreadsheet into columns: finds the header, and keeps only what is wanted.
import { count, fail, quote, type Warning } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";
import type { Reading, ReadingOptions } from "./column.ts";
import { markShownBy } from "./numbers.ts";
import { FILE_NOTES, type FileNotes, tidyName } from "./table.ts";

export type Row = readonly unknown[];

/** A column of plain numbers is a `Float64Array`, with NaN where a cell was empty. Any other keeps its cells. */
export type Columns = Record<string, Float64Array | unknown[]>;

export interface GridOptions extends ReadingOptions {
  /** Read only these columns. The header is the row that holds most of them. */
  columns?: readonly string[];
  /** Keep rows of empty cells and of totals, so that predictions line up with the file. */
  everyRow?: boolean;
}

/** The header and the style of numbers are judged from this many rows. */
export const OPENING_ROWS = 200;

const isBlank = (cell: unknown) =>
  cell === null || cell === undefined || (typeof cell === "string" && cell.trim() === "");
const widthOf = (row: Row) => row.findLastIndex((cell) => !isBlank(cell)) + 1;
const namesIn = (row: Row) => row.map((cell) => (isBlank(cell) ? "" : tidyName(String(cell))));

/** The row that looks most like the header, with a score by which to compare ways of splitting a file. */
export function findHeader(rows: readonly Row[], wanted: readonly string[] = []): { index: number; score: number } {
  const names = new Set(wanted.map((name) => tidyName(name).toLowerCase()));
  const filled = rows.filter((row) => widthOf(row) > 0);
  const widest = Math.max(...filled.map(widthOf));
  const scores = rows.map((row) => {
    const width = widthOf(row);
    if (width === 0) return -Infinity;
    const matches = new Set(namesIn(row).filter((name) => names.has(name.toLowerCase()))).size;
    const fitting = filled.filter((other) => other.length >= width && widthOf(other) <= width).length / filled.length;
    const numeric = namesIn(row).filter((name) => /^[-+.]?\d/.test(name)).length / width;
    return (
      4 * matches - 1.5 * numeric + (fitting > 0.8 ? 1 : fitting) * (width > 1 ? 2 : 1) + (width === widest ? 0.1 : 0)
    );
  });
  const score = Math.max(...scores);
  return { index: score === -Infinity ? -1 : scores.indexOf(score), score };
}

function readingFrom(rows: readonly Row[], delimiter: string | undefined, options: ReadingOptions): Reading {
  const marked = rows
    .flatMap((row) => row.slice(0, 200))
    .filter((cell): cell is string => typeof cell === "string" && /\d[.,]\d/.test(cell));
  const shown = new Set(marked.flatMap((cell) => markShownBy(cell.trim()) ?? []));
  const evident = shown.size === 1 ? [...shown][0] : shown.size === 0 && delimiter === "," ? "." : undefined;
  return {
    decimal: options.decimal ?? evident,
    dates: options.dates,
    case: options.case,
    doubtPoints: delimiter === ";" || shown.has(","),
    zoneless: true,
  };
}

const [ZERO, NINE, MINUS, POINT] = [48, 57, 45, 46];

const FEW_LABELS = 100;

class Collector {
  private numbers = new Float64Array(1024);
  /** Takes over from `numbers` at the first cell that is not plainly one. */
  private cells?: unknown[];
  private readonly texts = new Map<string, string>();
  private length = 0;
  /** How the first few fractions were spelt, in case they are labels such as 1.1 and 1.10. */
  private readonly spellings = new Map<number, string>();

  constructor(
    readonly name: string,
    readonly position: number,
    private readonly mark: "." | "," | undefined,
  ) {}

  /** The number that a cell spells beyond doubt, or NaN. */
  private plain(cell: string): number {
    const first = cell.charCodeAt(0);
    if (first !== MINUS && !(first >= ZERO && first <= NINE)) return NaN;
    if (this.mark !== "." && cell.includes(".")) return NaN;
    const text = this.mark === "," ? cell.replace(",", ".") : cell;
    if (first === ZERO && text.length > 1 && text.charCodeAt(1) !== POINT) return NaN;
    const value = Number(text);
    return Math.abs(value) < 1e15 ? value : NaN;
  }

  /** At a second spelling of one fraction, the first is put back and both are kept as text. */
  private isRespelt(value: number, cell: string): boolean {
    const first = this.spellings.get(value) ?? this.spellings.set(value, cell).get(value);
    if (first === cell || this.texts.has(cell)) return first !== cell;
    this.cells = (this.cells ?? Array.from(this.numbers.subarray(0, this.length))).map((held) =>
      held === value ? first : held,
    );
    return true;
  }

  push(cell: unknown): void {
    const value = typeof cell === "string" ? this.plain(cell) : typeof cell === "number" ? cell : NaN;
    const respelt =
      this.spellings.size < FEW_LABELS && typeof cell === "string" && value % 1 && this.isRespelt(value, cell);
    if ((!Number.isNaN(value) && !respelt) || cell === "" || cell === "NA" || cell === null || cell === undefined) {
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
    // One copy of each text. A slice of the file would keep its whole chunk alive.
    if (!this.texts.has(cell)) this.texts.set(structuredClone(cell), structuredClone(cell));
    this.cells.push(this.texts.get(cell));
  }

  finish(): Float64Array | unknown[] {
    return this.cells ?? this.numbers.subarray(0, this.length);
  }
}

const TOTAL = /^(?:grand |sub)?totals?:?$/i;

export class Grid {
  private readonly names: string[];
  private readonly width: number;
  private readonly reading: Reading;
  private readonly collectors: Collector[];
  private readonly warnings: Warning[] = [];
  private rows = 0;
  private line = 0;
  private readonly headerLine: number;
  /** The last full row, and any lone cells after it. They wait, since at the end they may be a total and notes. */
  private held?: Row;
  private notes: { line: number; row: Row }[] = [];
  private blanks = 0;

  /** `opening` is the first rows, which are then given to `add` with the rest. */
  constructor(
    opening: readonly Row[],
    private readonly delimiter: string | undefined,
    private readonly options: GridOptions,
  ) {
    const { index } = findHeader(opening, options.columns);
    if (index < 0) fail("no-rows", "The file is empty.");
    this.headerLine = index + 1;
    this.width = widthOf(opening[index]);
    if (this.width > LIMITS.columnsInData) fail("limit", `A file may have ${count(LIMITS.columnsInData, "column")}.`);
    this.names = namesIn(opening[index]);
    const reading = (this.reading = readingFrom(opening.slice(index + 1), delimiter, options));
    const mark = reading.decimal ?? (reading.doubtPoints ? undefined : ".");
    const wanted = new Set(options.columns?.map(tidyName) ?? this.names);
    this.collectors = this.names.flatMap((name, position) => {
      if (name === "" || !wanted.has(name)) return [];
      if (this.names.indexOf(name) < position)
        fail("data", `The file has two columns named ${quote(name)}.`, undefined, "Rename one.");
      return [new Collector(name, position, mark)];
    });
  }

  get nextLine(): number {
    return this.line + 1;
  }

  private refuseWidth(line: number, row: Row): never {
    const cells = count(row.length < this.width ? row.length : widthOf(row), "cell");
    const advice = `Give every row one cell for each column, and put quotes round any cell that holds ${quote(this.delimiter ?? ",")}.`;
    fail(
      "ragged",
      `Line ${line} has ${cells}, and the header on line ${this.headerLine} has ${this.width}.`,
      undefined,
      advice,
    );
  }

  private keep(row: Row): void {
    for (const collector of this.collectors) collector.push(row[collector.position]);
    if (++this.rows > LIMITS.rows)
      fail("limit", `A file may have ${count(LIMITS.rows, "row")}.`, undefined, "Fit a sample.");
  }

  private release(): void {
    if (this.held) this.keep(this.held);
    for (const { line, row } of this.notes) {
      if (row.length < this.width) this.refuseWidth(line, row);
      this.keep(row);
    }
    for (; this.blanks > 0; this.blanks--) if (this.held || this.width > 1) this.keep([]);
    if (this.notes.length > 0) this.notes = [];
  }

  add(row: Row): void {
    if (++this.line <= this.headerLine) return;
    const { width } = this;
    if (row.length !== width || isBlank(row[width - 1])) {
      const filled = widthOf(row);
      // An empty line is a row of a file that has one column.
      if (filled === 0)
        return void (this.blanks += Number(width === 1 || (this.options.everyRow === true && row.length >= width)));
      const isNote = filled === 1 && width > 1 && typeof row[0] === "string" && /^#|\p{L}.*[\s:]/u.test(row[0].trim());
      if (isNote) return void this.notes.push({ line: this.line, row });
      if (filled > width || row.length < width) this.refuseWidth(this.line, row);
    }
    this.release();
    this.held = row;
  }

  finish(): Columns {
    const { held, notes } = this;
    const isTotal = (cell: unknown) => typeof cell === "string" && TOTAL.test(cell.trim());
    const skip = (what: string) =>
      this.warnings.push({ code: "footer", message: `Left out ${what} at the end of the file.` });
    if (held && !this.options.everyRow && isTotal(held.find((cell) => !isBlank(cell)))) skip("a row of totals");
    else if (held) this.keep(held);
    if (notes.length > 0) skip(`${count(notes.length, "line")} of notes, from line ${notes[0].line},`);
    const fileNotes: FileNotes = {
      reading: this.reading,
      names: this.names.filter(Boolean),
      rows: this.rows,
      warnings: this.warnings,
    };
    return {
      ...Object.fromEntries(this.collectors.map((collector) => [collector.name, collector.finish()])),
      [FILE_NOTES]: fileNotes,
    };
  }
}
