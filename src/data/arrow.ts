// An Arrow table is read through its own methods, so no Arrow library is needed here.
import { DAY, printDate } from "./dates.ts";

interface ArrowType {
  typeId: number;
  scale?: number;
  timezone?: string | null;
}

/** What is used of a table from apache-arrow. */
export interface ArrowTable {
  numRows: number;
  schema: { fields: readonly { name: string; type: ArrowType }[] };
  getChildAt(index: number): Iterable<unknown> | null;
}

/** Type numbers in Arrow's format. */
const DECIMAL = 7;
const DATE = 8;
const TIMESTAMP = 10;

/** A date, or a stamp with no zone, is a reading of a clock. As a `Date` it would be taken for an instant. */
export const clockReading = (date: Date) => printDate(date.getTime() / DAY, NaN);

function cellOf(value: unknown, { typeId, scale = 0, timezone }: ArrowType): unknown {
  if (value === null) return null;
  if (typeId === DECIMAL) return Number(String(value as string)) / 10 ** scale;
  if (typeId !== DATE && typeId !== TIMESTAMP) return value;
  const date = new Date(Number(value));
  return timezone ? date : clockReading(date);
}

export const isArrow = (data: object): data is ArrowTable => typeof (data as ArrowTable).getChildAt === "function";

export function arrowColumn(table: ArrowTable, name: string): unknown[] {
  const index = table.schema.fields.findIndex((field) => field.name === name);
  const { type } = table.schema.fields[index];
  return Array.from(table.getChildAt(index)!, (value) => cellOf(value, type));
}
