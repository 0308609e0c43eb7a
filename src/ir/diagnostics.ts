import { distance } from "fastest-levenshtein";
import type { Code } from "./codes.ts";

/** A place in the model text. Offsets count from 0 and `end` is exclusive; lines and columns count from 1. */
export interface Span {
  start: number;
  end: number;
  line: number;
  column: number;
}

/** A fault or a warning. */
export interface Diagnostic {
  /** Stays the same from one version to the next, where the message may not. */
  code: Code;
  message: string;
  span?: Span;
  suggestion?: string;
  /** The row of the data that it is about, counted from 1. */
  row?: number;
  /** The name of the column that it is about. */
  column?: string;
  /** Where it is about several rows, all of them. */
  rows?: number[];
}

/** A place in the data. */
export type CellPlace = Pick<Diagnostic, "row" | "column">;

/** Something to know of a result, which did not prevent it. */
export type Warning = Diagnostic;

const FRAME_WIDTH = 100;

/** Shows control characters as escapes, so that a user's text cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function frame(source: string, span: Span): string {
  const lineStart = span.start - span.column + 1;
  const from = Math.max(lineStart, span.start - FRAME_WIDTH / 2);
  const line = source.slice(from, from + FRAME_WIDTH + FRAME_WIDTH / 2).split(/[\r\n]/, 1)[0];
  const shown = (text: string) => printable(text.replaceAll("\t", " "));
  const width = (text: string) => shown(text).replace(/[\p{sc=Han}\p{sc=Hang}\p{sc=Hira}\p{sc=Kana}]/gu, "  ").length;
  const indent = " ".repeat(width(line.slice(0, span.start - from)));
  const marks = "^".repeat(Math.max(1, width(line.slice(span.start - from, span.end - from))));
  const number = String(span.line);
  return `  ${number} | ${shown(line)}\n  ${" ".repeat(number.length)} | ${indent}${marks}`;
}

/** A diagnostic as text that is safe in a terminal. With the model's `source`, it has a code frame. */
export function formatDiagnostic({ message, span, suggestion }: Diagnostic, source?: string): string {
  const place = span ? `line ${span.line}, column ${span.column}: ` : "";
  const lines = [place + printable(message)];
  if (span && source !== undefined) lines.push(frame(source, span));
  if (suggestion) lines.push(`  ${printable(suggestion)}`);
  return lines.join("\n");
}

/** A fault in a model, its data or a saved fit. */
export class HalflineError extends Error {
  override readonly name = "HalflineError";

  /** With the model's `source`, the message shows each place in a code frame. */
  constructor(
    readonly diagnostics: Diagnostic[],
    readonly source?: string,
  ) {
    super(diagnostics.map((diagnostic) => formatDiagnostic(diagnostic, source)).join("\n\n"));
  }
}

export function failAt(place: CellPlace, code: Code, message: string, span?: Span, suggestion?: string): never {
  throw new HalflineError([{ code, message, ...(span && { span }), ...(suggestion && { suggestion }), ...place }]);
}

export function fail(code: Code, message: string, span?: Span, suggestion?: string): never {
  failAt({}, code, message, span, suggestion);
}

const MOST_REPORTED = 20;

/** Gathers the faults of independent checks, so that one run reports them all. */
export class Faults {
  private readonly found: Diagnostic[] = [];

  constructor(private readonly source?: string) {}

  attempt<T>(check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      if (!(error instanceof HalflineError)) throw error;
      const same = (a: Diagnostic, b: Diagnostic) => a.message === b.message && a.span?.start === b.span?.start;
      this.found.push(...error.diagnostics.filter((fresh) => !this.found.some((known) => same(known, fresh))));
      if (this.found.length >= MOST_REPORTED) this.throwIfAny();
      return undefined;
    }
  }

  /** Runs `check` on every item, and keeps the results of those that pass. */
  each<T, R>(items: readonly T[], check: (item: T) => R): R[] {
    return items.flatMap((item) => this.attempt(() => [check(item)]) ?? []);
  }

  throwIfAny(): void {
    if (this.found.length === 0) return;
    const inOrder = this.found.toSorted((a, b) => (a.span?.start ?? 0) - (b.span?.start ?? 0));
    throw new HalflineError(inOrder, this.source);
  }
}

/** Runs a phase whose faults point into `source`, and gives them their code frames. */
export function withSource<T>(source: string, phase: (faults: Faults) => T): T {
  const faults = new Faults(source);
  const result = faults.attempt(() => phase(faults));
  faults.throwIfAny();
  return result as T;
}

export function quote(text: string): string {
  return `"${text.length > 60 ? `${text.slice(0, 57)}…` : text}"`;
}

/** "a, b and c", cut short after a dozen. */
export function listOf(items: readonly string[], conjunction = "and"): string {
  if (items.length > 12) return `${items.slice(0, 10).join(", ")} ${conjunction} ${items.length - 10} more`;
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;
}

export function count(number: number, noun: string): string {
  return `${String(number).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${number === 1 ? "" : "s"}`;
}

/** The candidate that `word` is most likely a slip for, within `slips` edits. */
export function nearest(
  word: string,
  candidates: readonly string[],
  slips = Math.floor(word.length / 3),
): string | undefined {
  const letters = (text: string) => text.split("").sort().join("");
  const typed = word.toLowerCase();
  let best: string | undefined;
  let least = slips + 1;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    if (Math.abs(known.length - typed.length) >= least) continue;
    const edits = Math.min(distance(typed, known), letters(typed) === letters(known) ? 0.9 : Infinity);
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** "Did you mean …?" if a candidate is close, and otherwise the list of them, called `kind`. */
export function suggest(word: string, candidates: readonly string[], kind: string): string {
  const close = nearest(word, candidates);
  if (close !== undefined) return `Did you mean ${quote(close)}?`;
  return candidates.length > 0 ? `The ${kind} are ${listOf(candidates)}.` : `There are no ${kind}.`;
}
