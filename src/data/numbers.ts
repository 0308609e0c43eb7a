export type DecimalMark = "." | ",";

const PLAIN = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$/;
const SPACERS = " '’\u00a0\u202f\u2009";

function pattern(mark: DecimalMark, grouping: string): RegExp {
  // Groups of three, or of two and then three as in India.
  const grouped = `[1-9]\\d{0,2}(?:[${grouping}]\\d{3})+|[1-9]\\d?(?:[${grouping}]\\d{2})+[${grouping}]\\d{3}`;
  return new RegExp(`^[-+]?(?:(?:\\d+|${grouped})(?:[${mark}]\\d*)?|[${mark}]\\d+)(?:[eE][-+]?\\d+)?$`);
}

const PATTERNS = { ".": pattern(".", `,${SPACERS}`), ",": pattern(",", `.${SPACERS}`) };

/** The number that `text` spells with this decimal mark, or NaN. */
export function parseNumber(text: string, mark: DecimalMark): number {
  if (mark === "." && PLAIN.test(text)) return Number(text);
  const signed = text.replace(/[−–]/g, "-").replace(/[＋-９]/g, (wide) => wide.normalize("NFKC"));
  if (!PATTERNS[mark].test(signed)) return NaN;
  return Number(signed.replace(mark === "." ? /[^\d.eE+-]/g : /[^\d,eE+-]/g, "").replace(",", "."));
}

const UNIT = /(?:[A-Z]{1,2}(?=\$))?\p{Sc}|%$|(?<![a-zA-Z])(?:CHF|EUR|USD|GBP|kr\.?|zł|Kč)(?![a-zA-Z])|[円元원]$/u;

/** The currency or percent sign that a number is written with, or "". */
export function unitOf(text: string): string {
  return UNIT.exec(text)?.[0] ?? "";
}

/** The same as `parseNumber`, for a spreadsheet's formats too: 5% is 0.05, ($5) is −5, and "$ -" is 0. */
export function parseAmount(text: string, mark: DecimalMark): number {
  const plain = parseNumber(text, mark);
  if (!Number.isNaN(plain) || text.length > 40) return plain;
  const unit = unitOf(text);
  const bare = text
    .replace(UNIT, "")
    .trim()
    .replace(/^([-−(])\s+|\s+(?=\)$)/g, "$1");
  if (unit && unit !== "%" && /^[-–]$/.test(bare)) return 0;
  const value = /^\(\d.*\)$/.test(bare) ? -parseNumber(bare.slice(1, -1), mark) : parseNumber(bare, mark);
  return unit === "%" ? Number((value / 100).toPrecision(15)) : value;
}

export const isAmount = (text: string) =>
  !Number.isNaN(parseAmount(text, ".")) || !Number.isNaN(parseAmount(text, ","));

/** The decimal mark that some cells show, by being numbers with it alone. If they show both, it is the commoner. */
export function markShownBy(texts: readonly string[]): { mark?: DecimalMark; isMixed: boolean } {
  let points = 0;
  let commas = 0;
  for (const text of texts) {
    if (!/[.,]/.test(text)) continue;
    const lead = Number(Number.isNaN(parseAmount(text, ","))) - Number(Number.isNaN(parseAmount(text, ".")));
    if (lead > 0) points++;
    if (lead < 0) commas++;
  }
  return { mark: points + commas === 0 ? undefined : points >= commas ? "." : ",", isMixed: points > 0 && commas > 0 };
}

/** Whether `text` would lose something as a number: a leading zero, or digits past a double's precision. */
export function looksLikeCode(text: string): boolean {
  return /^0\d+$|^\d{16,}$/.test(text);
}
