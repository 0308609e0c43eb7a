// Turns the rows of a CSV file or a spreadsheet into columns: finds the header, and keeps only what is wanted.
import { count, fail, listOf, quote, type Warning } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { DecimalMark } from "../numbers.ts";
import { readingOf, type ReadingOptions } from "../reading.ts";
import { FILE_NOTES, type FileNotes, namesFor } from "../table.ts";
import { refuseGarbled } from "./bytes.ts";
import { Collector } from "./collector.ts";
import { markOfFile } from "./decimal-mark.ts";
import { findHeader, isBlank, namesIn, type Row, startsWithUnits, widthOf } from "./header.ts";
import { BOTTOM_ROWS, findSummaries, isSummaryLabel, TOP_ROWS } from "./totals.ts";

/** A column of plain numbers is a `Float64Array`, with NaN where a cell was empty. Any other keeps its cells. */
export type Columns = Record<string, Float64Array | unknown[]>;
export type FileColumns = Columns & { [FILE_NOTES]: FileNotes };

export interface GridOptions extends ReadingOptions {
  /** Read only these columns. The header is the row that holds most of them. */
  columns?: readonly string[];
  /** Keep rows of empty cells and of totals, so that predictions line up with the file. */
  everyRow?: boolean;
}

/** How a text file is laid out. A spreadsheet has none. */
export interface Layout {
  delimiter: string;
  rowNames: boolean;
}

/** Rows kept whole from the start, to compare a possible summary with. */
const USUAL_ROWS = 30;
/** Labels such as Total are looked for in the first columns of these first rows and of the last few, up to a number. */
const [LABEL_COLUMNS, LABELLED_ROWS, MOST_LABELLED] = [3, 20_000, 2000];

export class Grid {
  private readonly names: string[];
  private readonly width: number;
  private readonly mark?: DecimalMark;
  private readonly doubtPoints: boolean;
  private readonly hasUnits: boolean;
  private readonly collectors: Collector[];
  private rows = 0;
  private readonly first: Row[] = [];
  private readonly last: Row[] = [];
  private readonly labelled = new Map<number, string>();
  /** The rows still to come that are the header or above it, and the line that the next starts on. */
  private above: number;
  nextLine = 1;
  private headerLine = 1;
  /** Lone cells wait for a full row, since at the end they are notes. */
  private notes: { line: number; row: Row }[] = [];
  private blanks = 0;

  /** `opening` is the first rows, which are then given to `add` with the rest. */
  constructor(
    opening: readonly Row[],
    private readonly layout: Layout | undefined,
    private readonly options: GridOptions,
  ) {
    const { index } = findHeader(opening, options.columns);
    if (index < 0) fail("no-rows", "The file is empty.");
    this.hasUnits = startsWithUnits(opening.slice(index + 1), options.missing);
    this.above = index + 1 + Number(this.hasUnits);
    this.names = [...(layout?.rowNames ? [""] : []), ...namesIn(opening[index])];
    this.width = widthOf(this.names);
    if (this.width > LIMITS.columnsInData) fail("limit", `A file may have ${count(LIMITS.columnsInData, "column")}.`);
    const found = options.columns?.flatMap((name) => namesFor(name, this.names));
    if (found?.length !== options.columns?.length || !found) refuseGarbled(this.names.join(), () => "The header");
    const wanted = new Set(found ?? this.names);
    const positions = [...this.names.keys()].filter(
      (position) => this.names[position] !== "" && wanted.has(this.names[position]),
    );
    const commasBetween = layout?.delimiter === "," && this.width > 1;
    const toPredict = options.everyRow === true;
    const { mark, doubtPoints } = markOfFile(opening.slice(this.above), positions, { commasBetween, toPredict });
    this.doubtPoints = layout !== undefined && doubtPoints;
    this.mark = options.decimal ?? mark;
    this.collectors = positions.map((position) => {
      const name = this.names[position];
      if (this.names.indexOf(name) < position)
        fail("data", `The file has two columns named ${quote(name)}.`, undefined, "Rename one.");
      return new Collector(name, position, this.mark, options.missing ? "" : "NA");
    });
  }

  #refuseWidth(line: number, row: Row): never {
    const cells = count(row.length < this.width ? row.length : widthOf(row), "cell");
    const advice = `Give every row one cell for each column, and put quotes round any cell that holds ${quote(this.layout?.delimiter ?? ",")}.`;
    fail(
      "ragged",
      `Line ${line} has ${cells}, and the header on line ${this.headerLine} has ${this.width}.`,
      undefined,
      advice,
    );
  }

  #noteLabel(row: Row, index: number): void {
    const label = row.slice(0, LABEL_COLUMNS).find(isSummaryLabel);
    if (label !== undefined && this.labelled.size < MOST_LABELLED) this.labelled.set(index, label.trim());
  }

  #keep(row: Row): void {
    for (const collector of this.collectors) collector.push(row[collector.position]);
    if (this.rows < USUAL_ROWS) this.first.push(row);
    if (this.rows < LABELLED_ROWS) this.#noteLabel(row, this.rows);
    this.last[this.rows % BOTTOM_ROWS] = row;
    if (++this.rows > LIMITS.rows)
      fail("limit", `A file may have ${count(LIMITS.rows, "row")}.`, undefined, "Fit a sample.");
  }

  #release(): void {
    for (const { line, row } of this.notes) {
      if (row.length < this.width) this.#refuseWidth(line, row);
      this.#keep(row);
    }
    for (; this.blanks > 0; this.blanks--) if (this.rows > 0 || this.width > 1) this.#keep([]);
    this.notes = [];
  }

  /** `lines` is how many the row takes in the file. */
  add(given: Row, lines = 1): void {
    const line = this.nextLine;
    this.nextLine += lines;
    if (this.above > 0) {
      if (--this.above === Number(this.hasUnits)) this.headerLine = line;
      return;
    }
    const { width } = this;
    const { everyRow = false } = this.options;
    // Cells under no name, in a row that is as long as the header, are notes beside the table.
    const row =
      given.length > width && (!this.layout || given.length === this.names.length) ? given.slice(0, width) : given;
    if (row.length !== width || isBlank(row[width - 1])) {
      const filled = widthOf(row);
      // An empty line is a row of a file that has one column.
      if (filled === 0) return void (this.blanks += Number(width === 1 || (everyRow && row.length >= width)));
      const isLone = filled === 1 && width > 1 && typeof row[0] === "string";
      if (isLone && /^#|\p{L}.*[\s:]/u.test((row[0] as string).trim())) return void this.notes.push({ line, row });
      if (filled > width || row.length < width) this.#refuseWidth(line, row);
    }
    // Files that were joined repeat their header.
    if (row[width - 1] === this.names[width - 1] && width > 1 && namesIn(row).join() === this.names.join()) return;
    if (this.notes.length > 0 || this.blanks > 0) this.#release();
    this.#keep(row);
  }

  #summaryRows(columns: (Float64Array | unknown[])[]): number[] {
    const { rows, first, last, labelled } = this;
    for (let row = Math.max(0, rows - BOTTOM_ROWS); row < rows; row++) this.#noteLabel(last[row % BOTTOM_ROWS], row);
    const usual = first.slice(
      rows > 2 * TOP_ROWS + BOTTOM_ROWS ? TOP_ROWS : 0,
      rows > 2 * TOP_ROWS + BOTTOM_ROWS ? rows - BOTTOM_ROWS : rows,
    );
    return findSummaries(
      columns,
      rows,
      { rowAt: (row) => first[row] ?? last[row % BOTTOM_ROWS], usual, labelled },
      this.mark ?? ".",
    );
  }

  finish(): FileColumns {
    const { options, layout, mark } = this;
    // A full row is one to predict, even if it looks like a note, unless its text would stand where a value is wanted.
    const amongLabels = (row: Row) => /^\p{L}/u.test(String(this.first[0]?.[0])) && !/[#:]/.test(String(row[0]));
    const isRow = ({ row }: { row: Row }) =>
      row.length >= this.width && (this.collectors[0]?.position !== 0 || amongLabels(row));
    while (options.everyRow && this.blanks === 0 && this.notes.length > 0 && isRow(this.notes[0]))
      this.#keep(this.notes.shift()!.row);
    const warnings: Warning[] = [];
    const all = this.collectors.map((collector) => collector.finish());
    const found = this.#summaryRows(all);
    const summaries = options.everyRow ? [] : found;
    // Among rows to predict, a total keeps its place, and its label among numbers or dates is no value.
    const isWord = (cell: unknown) => typeof cell === "string" && /^\p{L}/u.test(cell);
    for (const row of options.everyRow ? found : [])
      for (const cells of all) if (isSummaryLabel(cells[row]) && !isWord(cells[row > 0 ? 0 : 1])) cells[row] = NaN;
    if (this.hasUnits) warnings.push({ code: "footer", message: "Left out the line under the header, as units." });
    if (summaries.length > 0) {
      const rows = `${summaries.length > 1 ? "rows" : "row"} ${listOf(summaries.map((row) => String(row + 1)))}`;
      const message = `Left out ${rows} of the data, as a total or summary of the others.`;
      warnings.push({
        code: "footer",
        message,
        suggestion: "To keep such rows, read the file with the everyRow option.",
      });
    }
    if (this.notes.length > 0) {
      const message = `Left out ${count(this.notes.length, "line")} of notes, from line ${this.notes[0].line}, at the end of the file.`;
      warnings.push({ code: "footer", message });
    }
    const left = new Set(summaries);
    const kept = all.map((cells) =>
      left.size > 0 ? cells.filter((_: unknown, row: number) => !left.has(row)) : cells,
    );
    const isObvious = options.decimal !== undefined || (mark === "." && layout?.delimiter === ",");
    return {
      ...Object.fromEntries(this.collectors.map(({ name }, i) => [name, kept[i]])),
      [FILE_NOTES]: {
        reading: { ...readingOf({ ...options, decimal: mark }), doubtPoints: this.doubtPoints, zoneless: true },
        names: this.names.filter(Boolean),
        rows: this.rows - left.size,
        warnings,
        guessed: mark && !isObvious ? { decimal: mark } : {},
      },
    };
  }
}
