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
  const signed = text.replace(/[−–]/g, "-");
  if (!PATTERNS[mark].test(signed)) return NaN;
  return Number(signed.replace(mark === "." ? /[^\d.eE+-]/g : /[^\d,eE+-]/g, "").replace(",", "."));
}

/** The only decimal mark with which `text` is a number, if just one makes it so. */
export function markShownBy(text: string): DecimalMark | undefined {
  const [point, comma] = [parseNumber(text, "."), parseNumber(text, ",")].map((value) => !Number.isNaN(value));
  return point === comma ? undefined : point ? "." : ",";
}

/** Whether `text` would lose something as a number: a leading zero, or digits past a double's precision. */
export function looksLikeCode(text: string): boolean {
  return /^0\d+$|^\d{16,}$/.test(text);
}
