import Papa from "papaparse";
import { fail } from "../../ir/diagnostics.ts";
import { QUOTED_NA } from "./collector.ts";
import { type FileColumns, Grid, type GridOptions } from "./grid.ts";
import { findHeader, hasRowNames, OPENING_ROWS } from "./header.ts";

export interface DelimitedOptions extends GridOptions {
  /** Left out, it is whichever of comma, semicolon, tab, bar and space gives the best header. */
  delimiter?: string;
}

interface Dialect {
  delimiter: string;
  /** Whether a run of spaces is one delimiter, as in columns that are lined up. */
  aligned?: boolean;
  /** Whether a cell that is only a quote is a ditto mark. */
  dittos?: boolean;
}

const DELIMITERS = [",", ";", "\t", "|", " "];
const OPENING_CHARACTERS = 1 << 16;
/** A row longer than this is a quote that was never closed. */
const LONGEST_ROW = 1 << 22;

function occurrences(text: string, part: string): number {
  let found = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) found++;
  return found;
}

/** Rewrites whole lines as standard CSV. Doing so twice changes nothing. */
function standardised(lines: string, { delimiter, aligned, dittos }: Dialect): string {
  let text = aligned
    ? lines.replace(/^[ \t]+|[ \t]+$/gm, "").replace(/("[^"]*")|[ \t]+/g, (_, quoted?: string) => quoted ?? " ")
    : lines;
  if (dittos)
    text = text.replace(/"/g, (quote, at: number) =>
      [text[at - 1], text[at + 1]].every((side) => !side || side === delimiter || side === "\n") ? "〃" : quote,
    );
  return text.includes('NA"') ? text.replace(/(?<!")"NA"(?!")/g, `"${QUOTED_NA}"`) : text;
}

/** Parses the whole lines of some text. */
function split(pending: string, dialect: Dialect, isLast: boolean, preview = 0) {
  const end = isLast ? pending.length : pending.lastIndexOf("\n") + 1;
  const text = standardised(pending.slice(0, end), dialect);
  const { delimiter } = dialect;
  // Papa's "fast mode" splits each line with `split`, which is the slower way in V8.
  const parsed = new Papa.Parser({ delimiter, newline: "\n", preview, fastMode: false }).parse(
    text,
    0,
    !isLast,
  ) as Papa.ParseResult<string[]>;
  const { data: rows, errors, meta } = parsed;
  const lines =
    text.includes('"') && (isLast || occurrences(text, "\n") > rows.length)
      ? rows.map((row) => row.reduce((total, cell) => total + (cell.includes("\n") ? occurrences(cell, "\n") : 0), 1))
      : undefined;
  // A stray pair of quotes swallows lines that each have a whole row's delimiters.
  const isSwallowing = (row: string[]) =>
    row.length > 1 &&
    row
      .join(delimiter)
      .split("\n")
      .every((line) => occurrences(line, delimiter) === row.length - 1);
  const swallowing =
    lines?.findIndex((taken, i) => taken > (rows[i].length > 2 ? 1 : 2) && isSwallowing(rows[i])) ?? -1;
  const rest = text.slice(meta.cursor) + pending.slice(end);
  const unclosed =
    errors.find(({ row = 0 }) => isLast || row < rows.length)?.row ??
    (rest.length > LONGEST_ROW ? rows.length : undefined);
  return { rows, lines, rest, broken: swallowing >= 0 ? swallowing : unclosed };
}

/** The same, with lone quotes as ditto marks if that mends a fault. */
function splitLeniently(pending: string, dialect: Dialect, isLast: boolean, preview = 0): ReturnType<typeof split> {
  const strict = split(pending, dialect, isLast, preview);
  const lenient = strict.broken === undefined ? strict : split(pending, { ...dialect, dittos: true }, isLast, preview);
  return lenient.broken === undefined ? lenient : strict;
}

/** Reads CSV and its kin a chunk at a time, so that a large file is never held whole. */
export class DelimitedReader {
  private pending = "";
  private afterReturn = false;
  private opened?: { grid: Grid; dialect: Dialect };

  constructor(private readonly options: DelimitedOptions) {}

  #open(isLast: boolean): { grid: Grid; dialect: Dialect } {
    const { options, pending } = this;
    const dialects: Dialect[] = (options.delimiter ? [options.delimiter] : DELIMITERS).flatMap((delimiter) =>
      delimiter === " " ? [{ delimiter }, { delimiter, aligned: true }] : { delimiter },
    );
    const candidates = dialects.map((dialect) => {
      const { rows, broken } = splitLeniently(pending, dialect, isLast, OPENING_ROWS);
      const { index, score } = findHeader(rows, options.columns);
      // Among commas, an extra cell in every row is more often a decimal comma than a name, unless it is in quotes.
      const rowNames =
        index >= 0 &&
        hasRowNames(rows[index], rows.slice(index + 1)) &&
        (dialect.delimiter !== "," || /\n"/.test(pending));
      // A space splits many a header by accident, so it must do clearly better.
      const doubt = (dialect.delimiter === " " ? 3 : 0) + (broken === index ? 3 : 0);
      return { dialect, rows, rowNames, score: score + Number(rowNames) - doubt };
    });
    const { dialect, rows, rowNames } = candidates.reduce((best, candidate) =>
      candidate.score > best.score ? candidate : best,
    );
    return { grid: new Grid(rows, { delimiter: dialect.delimiter, rowNames }, options), dialect };
  }

  #drain(isLast: boolean): Grid {
    const { grid, dialect } = (this.opened ??= this.#open(isLast));
    const { rows, lines, rest, broken = Infinity } = splitLeniently(this.pending, dialect, isLast);
    this.pending = rest;
    for (let i = 0; i < Math.min(rows.length, broken); i++) grid.add(rows[i], lines?.[i]);
    if (broken === Infinity) return grid;
    const advice = "Close the quote, and double any quote that is inside a cell.";
    fail("quotes", `A quoted cell on line ${grid.nextLine} does not end where it should.`, undefined, advice);
  }

  write(chunk: string): this {
    const text = this.afterReturn && chunk.startsWith("\n") ? chunk.slice(1) : chunk;
    this.afterReturn = chunk.endsWith("\r");
    this.pending += text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
    const hasOpening = () =>
      this.pending.length > LONGEST_ROW ||
      (this.pending.length >= OPENING_CHARACTERS && this.pending.split("\n", 20).length === 20);
    if (this.opened || hasOpening()) this.#drain(false);
    return this;
  }

  finish(): FileColumns {
    return this.#drain(true).finish();
  }
}
