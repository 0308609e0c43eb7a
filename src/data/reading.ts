import type { ColumnUse, DateOrder } from "../ir/design.ts";
import type { DecimalMark } from "./numbers.ts";

/** Settles what a column's own cells leave open. */
export interface ReadingOptions {
  /** Whether 1,234 and 1.234 are about one or about a thousand. */
  decimal?: DecimalMark;
  /** Whether 01/02/03 starts with its day, its month or its year. */
  dates?: DateOrder;
  /** Whether labels that differ only in case are one group or two. */
  case?: "fold" | "keep";
  /** The codes for a missing value, in place of the usual ones. Empty cells always count. */
  missing?: readonly (string | number)[];
}

export interface Reading extends ReadingOptions {
  /** Whether the cells were typed into a text file, where 1.234 is as doubtful as 1,234. */
  doubtPoints?: boolean;
  /** Whether a `Date` is a reading of a clock and not an instant, as it is in a spreadsheet. */
  zoneless?: boolean;
  /** How the fitted rows were read, which settles what new ones leave open. */
  fitted?: Pick<ColumnUse, "decimal" | "dates" | "unit" | "range">;
}

/** The reading options among others, without any that are not set. */
export function readingOf({ decimal, dates, case: casing, missing }: ReadingOptions): ReadingOptions {
  const entries = Object.entries({ decimal, dates, case: casing, missing });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
