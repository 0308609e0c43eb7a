import Papa from "papaparse";
import { fail } from "../ir/diagnostics.ts";
import { type Columns, findHeader, Grid, type GridOptions, OPENING_ROWS } from "./grid.ts";

export interface DelimitedOptions extends GridOptions {
  /** Left out, it is whichever of comma, semicolon, tab, bar and space gives the best header. */
  delimiter?: string;
}

const DELIMITERS = [",", ";", "\t", "|", " "];
const OPENING_CHARACTERS = 1 << 16;
/** A row longer than this is a quote that was never closed. */
const LONGEST_ROW = 1 << 22;

function split(text: string, delimiter: string, isLast: boolean, preview = 0): Papa.ParseResult<string[]> {
  return new Papa.Parser({ delimiter, newline: "\n", preview }).parse(text, 0, !isLast) as Papa.ParseResult<string[]>;
}

/** Reads CSV and its kin a chunk at a time, so that a large file is never held whole. */
export class DelimitedReader {
  private pending = "";
  private afterReturn = false;
  private opened?: { grid: Grid; delimiter: string };

  constructor(private readonly options: DelimitedOptions) {}

  private open(isLast: boolean): { grid: Grid; delimiter: string } {
    const { options } = this;
    const candidates = (options.delimiter ? [options.delimiter] : DELIMITERS).map((delimiter) => {
      const rows = split(this.pending, delimiter, isLast, OPENING_ROWS).data;
      // A space splits many a header by accident, so it must do clearly better.
      return { delimiter, rows, score: findHeader(rows, options.columns).score - (delimiter === " " ? 3 : 0) };
    });
    const { delimiter, rows } = candidates.reduce((best, candidate) =>
      candidate.score > best.score ? candidate : best,
    );
    return { grid: new Grid(rows, delimiter, options), delimiter };
  }

  private drain(isLast: boolean): Grid {
    const { grid, delimiter } = (this.opened ??= this.open(isLast));
    const { data, errors, meta } = split(this.pending, delimiter, isLast);
    this.pending = this.pending.slice(meta.cursor);
    const broken = errors.find(({ row = 0 }) => isLast || row < data.length);
    if (broken || this.pending.length > LONGEST_ROW) {
      const advice = "Close the quote, and double any quote that is inside a cell.";
      fail(
        "quotes",
        `A quoted cell on line ${grid.nextLine + (broken?.row ?? data.length)} does not end where it should.`,
        undefined,
        advice,
      );
    }
    for (const row of data) grid.add(row);
    return grid;
  }

  write(chunk: string): this {
    const text = this.afterReturn && chunk.startsWith("\n") ? chunk.slice(1) : chunk;
    this.afterReturn = chunk.endsWith("\r");
    this.pending += text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
    const hasOpening = () =>
      this.pending.length > LONGEST_ROW ||
      (this.pending.length >= OPENING_CHARACTERS && this.pending.split("\n", 20).length === 20);
    if (this.opened || hasOpening()) this.drain(false);
    return this;
  }

  finish(): Columns {
    return this.drain(true).finish();
  }
}
