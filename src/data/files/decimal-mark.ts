// A file's decimal mark, from its first rows. Where it is left open, each column settles its own or is refused.
import { type DecimalMark, markShownBy } from "../numbers.ts";
import type { Row } from "./header.ts";

const GROUPED = /^-?[1-9]\d{0,2}\.\d{3}$/;
const GROUPED_EUROS = /^€ ?\d+\.\d{3}$|\d\.\d{3}\s?(?:€|kr)/;
const MOST_COLUMNS = 200;

interface FileMark {
  mark?: DecimalMark;
  /** Whether 1.234 is as doubtful as 1,234. */
  doubtPoints: boolean;
}

/** The columns that are `wanted` speak first, then commas between cells, then the other columns. */
export function markOfFile(
  rows: readonly Row[],
  wanted: readonly number[],
  { commasBetween, toPredict }: { commasBetween: boolean; toPredict: boolean },
): FileMark {
  const textsOf = (cellsOf: (row: Row) => Row) =>
    rows.flatMap(cellsOf).flatMap((cell) => (typeof cell === "string" ? cell.trim() : []));
  const own = textsOf((row) => wanted.slice(0, MOST_COLUMNS).map((position) => row[position]));
  // Euros seldom have three decimals, whatever lies between the cells.
  const doubtPoints = !commasBetween || own.some((text) => GROUPED_EUROS.test(text));
  const settled = ({ mark, isMixed }: ReturnType<typeof markShownBy>) => ({
    mark: isMixed ? undefined : mark,
    doubtPoints,
  });
  const shown = markShownBy(own);
  if (shown.mark) return settled(shown);
  // The fit's own mark decides what 1.500 is in new rows.
  if (toPredict && own.some((text) => GROUPED.test(text))) return { doubtPoints };
  return doubtPoints ? settled(markShownBy(textsOf((row) => row.slice(0, MOST_COLUMNS)))) : { mark: ".", doubtPoints };
}
