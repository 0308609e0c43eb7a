import { Scope } from "../compile/evaluate.ts";
import { asFitted, buildFrame, type Frame, predictorNeeds, readerOfNewRows, useOf } from "../compile/design/frame.ts";
import { isStep } from "../compile/functions.ts";
import { offsetsOn } from "../data/clock.ts";
import { mapValues, readColumn, type Values } from "../data/column.ts";
import { printDate } from "../data/dates.ts";
import type { Table } from "../data/table.ts";
import type { ColumnUse, Design } from "../ir/design.ts";
import { fail, quote, suggest } from "../ir/diagnostics.ts";
import { childrenOf, type Expression, namesIn } from "../ir/model.ts";

export type Cell = number | string | boolean | Date;
/** Values for some of the model's columns, by name. */
export type Setting = Readonly<Record<string, Cell>>;

export const uses = (expression: Expression | undefined, name: string) =>
  expression !== undefined && namesIn(expression).some((used) => used.name === name);

/** The column that a question names, either itself or as the one input of a curve. */
export function columnNamed(design: Design, name: string): ColumnUse {
  const predictors = [...new Set(predictorNeeds(design).map(({ column }) => column.name))];
  const inCurve = design.curves.find(({ label }) => label === name)?.inputs.flatMap(namesIn);
  const wanted = !predictors.includes(name) && inCurve?.length === 1 ? inCurve[0].name : name;
  if (!predictors.includes(wanted)) {
    fail(
      "unknown-name",
      `The model's terms use no column ${quote(String(name))}.`,
      undefined,
      suggest(String(name), predictors, "columns"),
    );
  }
  const found = design.columns.filter((column) => column.name === wanted);
  return found.find(({ kind }) => kind === "text") ?? found[0];
}

/** Each term's expressions: those that multiply together in it. */
export function termsOf({ coefficients, curves, factors, offsets }: Design): (Expression | undefined)[][] {
  return [
    ...coefficients.map(({ expression, indicator }) => [
      expression ?? (indicator && factors[indicator.factor].expression),
    ]),
    ...curves.map(({ inputs, multiplier, by }) => [...inputs, multiplier, by && factors[by.factor].expression]),
    ...offsets.map((offset) => [offset]),
  ];
}

/** Whether a column enters only as itself times a coefficient. */
export function isOnlyLinear(design: Design, name: string): boolean {
  const coefficients = design.coefficients.filter(({ expression }) => expression?.kind !== "name");
  return !termsOf({ ...design, coefficients })
    .flat()
    .some((part) => uses(part, name));
}

/** Whether a column enters an expression through a comparison, a rounding or a part of a date. */
export function stepsWith(part: Expression, name: string): boolean {
  return isStep(part) ? uses(part, name) : childrenOf(part).some((child) => stepsWith(child, name));
}

/** The same for the whole model, where a factor is a step too. */
export function movesInSteps(design: Design, name: string): boolean {
  return (
    design.factors.some(({ expression }) => uses(expression, name)) ||
    termsOf(design)
      .flat()
      .some((part) => part && stepsWith(part, name))
  );
}

/** Whether a column shares a term with another, so that its effect depends on the rows. */
export function interacts(design: Design, name: string): boolean {
  const others = (term: (Expression | undefined)[]) =>
    term.some((part) => part && namesIn(part).some((used) => used.name !== name));
  return termsOf(design).some((term) => term.some((part) => uses(part, name)) && others(term));
}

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

/** Values with an amount added to each. */
export function movedBy(column: ColumnUse, from: Values, amountAt: (row: number) => number): Values {
  const moved = mapValues(from, (values) => values.map((value, row) => value + amountAt(row)));
  return column.clock?.timezone === undefined ? moved : valuesAt(column, moved.values);
}

export function shown({ kind, clock }: ColumnUse, value: number): number | string {
  return kind === "date" ? printDate(value, clock && offsetsOn(clock)(value)) : value;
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

/** Columns to set: to one value in every row, or to a value in each. */
export type Changes = Readonly<Record<string, Cell | Values>>;

const isValues = (given: Cell | Values): given is Values => given instanceof Object && "values" in given;

/**
 * The design's numbers with some columns set. The others come from `table` or, without one, are typical: a number's
 * mean, a factor's commonest level, and for a random effect a group with none.
 */
export function scenario(design: Design, rows: number, changes: Changes, table?: Table): Frame {
  const set = new Map(Object.entries(changes).map(([name, value]) => [columnNamed(design, name).name, value]));
  const fromTable = table && readerOfNewRows(design, table, [...set.keys()]);
  const read = (name: string, asLabels: boolean): Values => {
    const [column, given] = [useOf(design, name, asLabels), set.get(name)];
    if (given !== undefined) return isValues(given) ? given : repeated(valuesOf(column, [given]), rows);
    // A column that is read both as labels and as numbers is at its commonest label in both.
    return (
      fromTable?.(name, asLabels) ??
      repeated(typicalOf({ ...column, typical: columnNamed(design, name).typical }), rows)
    );
  };
  const frame = buildFrame(design, new Scope(rows, read));
  design.curves.forEach(({ factor, inputs }, curve) => {
    const isSet = [...set.keys()].some((name) => uses(inputs[0], name));
    if (factor !== undefined && !table && !isSet) frame.curves[curve].multiplier = new Float64Array(rows);
  });
  return frame;
}
