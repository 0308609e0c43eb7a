import { fail, quote } from "../ir/diagnostics.ts";
import { looksLikeCode, parseNumber } from "./numbers.ts";

/** One spelling for labels that differ only in spacing, Unicode form or how a number is written. */
export function tidyLabel(text: string): string {
  const label = text.normalize().replace(/\s+/g, " ").trim();
  const number = /^-?\d*\.?\d+$/.test(label) && !looksLikeCode(label) ? parseNumber(label, ".") : NaN;
  return Number.isNaN(number) ? label : String(number);
}

/** Two spellings of one fraction, such as sections 1.1 and 1.10, may be one label or two. */
export function refuseRespelt(column: string, texts: readonly string[]): void {
  const spellings = new Map<number, string>();
  for (const text of texts.filter((candidate) => /^\d+\.0*[1-9]\d*$/.test(candidate))) {
    const other = spellings.get(Number(text)) ?? text;
    const advice = 'Say { case: "fold" } if they are one group. If they are two, put a letter before each.';
    if (other !== text)
      fail(
        "ambiguous",
        `Column ${quote(column)} has both ${quote(other)} and ${quote(text)}, which are the same number.`,
        undefined,
        advice,
      );
    spellings.set(Number(text), text);
  }
}

function byCodePoint(a: string, b: string): number {
  for (let i = 0; i < Math.min(a.length, b.length); i++) {
    if (a[i] !== b[i]) return a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}

/** As numbers if all are numbers, and otherwise by lower-cased code point, whatever the locale. */
export function sortLevels(levels: readonly string[]): string[] {
  const numeric = levels.every((level) => !Number.isNaN(parseNumber(level, ".")));
  const keys = levels.map((level) => ({
    level,
    number: numeric ? parseNumber(level, ".") : 0,
    lower: level.toLowerCase(),
  }));
  keys.sort((a, b) => a.number - b.number || byCodePoint(a.lower, b.lower) || byCodePoint(a.level, b.level));
  return keys.map(({ level }) => level);
}

/** What is left of a label without its case, the width of its letters or a closing full stop. */
export function folded(label: string): string {
  return label
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=\p{L})\.$/u, "");
}

const TRUTHS = new Map([
  ["1", "true"],
  ["yes", "true"],
  ["0", "false"],
  ["no", "false"],
]);

/** The same, with every spelling of true, and of false, made one. */
export function loosely(label: string): string {
  return TRUTHS.get(folded(label)) ?? folded(label);
}

/** Merges labels that differ only in such ways if asked to, and otherwise refuses to guess. */
export function settleCase(column: string, labels: readonly string[], choice: "fold" | "keep" | undefined): string[] {
  if (choice === "keep") return [...labels];
  const spellings = new Map<string, string>();
  for (const label of labels.toSorted(byCodePoint)) {
    const other = spellings.get(folded(label)) ?? label;
    if (other !== label && !choice) {
      const message = `Column ${quote(column)} has both ${quote(other)} and ${quote(label)}, which differ only in ${other.toLowerCase() === label.toLowerCase() ? "case" : "how they are typed"}.`;
      fail(
        "ambiguous",
        message,
        undefined,
        'Say { case: "fold" } if they are one group, or { case: "keep" } if they are two.',
      );
    }
    spellings.set(folded(label), other);
  }
  return labels.map((label) => spellings.get(folded(label))!);
}
