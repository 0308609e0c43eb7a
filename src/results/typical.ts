// Values for a column that the rows do not give.
import { asFitted, useOf } from "../compile/design/frame.ts";
import { Scope } from "../compile/evaluate.ts";
import { mapValues, readColumn, type Values } from "../data/column.ts";
import type { ColumnUse, Design } from "../ir/design.ts";
import { fail, quote } from "../ir/diagnostics.ts";
import type { Expression } from "../ir/model.ts";

/** One value of a column. */
export type Cell = number | string | boolean | Date;

/** Cells as values of a column, read as its fitted ones were. */
export function valuesOf(column: ColumnUse, cells: readonly Cell[]): Values {
  const read = asFitted(readColumn(column.name, cells, column.kind, { fitted: { dates: column.dates } }), column);
  const wrong = read.values.findIndex((value) => !Number.isFinite(value));
  return wrong < 0 ? read : fail("value", `${quote(String(cells[wrong]))} is not a value of ${quote(column.name)}.`);
}

/** The same for numbers, or for instants on the column's clock. */
export function valuesAt(column: ColumnUse, values: Float64Array): Values {
  const { kind, clock } = column;
  if (!clock) return { kind: kind === "text" ? "number" : kind, values };
  return asFitted({ kind, values, offsets: values.map(() => clock.offset) }, column);
}

export const repeated = (one: Values, rows: number) => mapValues(one, ([value]) => new Float64Array(rows).fill(value));

/** A column at its mean, or at its commonest label. */
export function typicalOf(column: ColumnUse): Values {
  const { typical } = column;
  return typeof typical === "number" ? valuesAt(column, Float64Array.of(typical)) : valuesOf(column, [typical]);
}

/** An expression's value where every column is typical. */
export function typicalValue(design: Design, expression: Expression): number {
  return new Scope(1, (name, asLabels) => typicalOf(useOf(design, name, asLabels))).numbers(expression).values[0];
}
