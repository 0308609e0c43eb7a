import { Scope } from "../compile/evaluate.ts";
import { buildFrame, type Frame, kindOf, predictorNeeds, readerOfNewRows } from "../compile/frame.ts";
import { readColumn, type Values } from "../data/column.ts";
import { printDate } from "../data/dates.ts";
import type { Table } from "../data/table.ts";
import type { ColumnUse, Design } from "../ir/design.ts";
import { fail, quote, suggest } from "../ir/diagnostics.ts";
import { childrenOf, type Expression, namesIn } from "../ir/model.ts";

export type Cell = number | string | boolean | Date;
/** Values for some of the model's columns, by name. */
export type Setting = Readonly<Record<string, Cell>>;

const uses = (expression: Expression | undefined, name: string) =>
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
function termsOf({ coefficients, curves, factors, offsets }: Design): (Expression | undefined)[][] {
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

const STEPPING = ["floor", "round", "year", "month", "weekday", "==", "!=", "<", "<=", ">", ">="];

/** Whether a column enters through a comparison, a rounding or a factor. */
export function movesInSteps(design: Design, name: string): boolean {
  const steps = (part: Expression): boolean =>
    STEPPING.includes(part.kind === "call" ? part.name : part.kind === "binary" ? part.operator : "")
      ? uses(part, name)
      : childrenOf(part).some(steps);
  return (
    design.factors.some(({ expression }) => uses(expression, name)) ||
    termsOf(design)
      .flat()
      .some((part) => part && steps(part))
  );
}

/** Whether a column shares a term with another, so that its effect depends on the rows. */
export function interacts(design: Design, name: string): boolean {
  const others = (term: (Expression | undefined)[]) =>
    term.some((part) => part && namesIn(part).some((used) => used.name !== name));
  return termsOf(design).some((term) => term.some((part) => uses(part, name)) && others(term));
}

export function numberOf({ name, kind }: ColumnUse, cell: Cell): number {
  const [value] = readColumn(name, [cell], kind, {}).values;
  return Number.isFinite(value) ? value : fail("value", `${quote(String(cell))} is not a value of ${quote(name)}.`);
}

export function shown({ kind }: ColumnUse, value: number): number | string {
  return kind === "date" ? printDate(value) : value;
}

/** Columns to set: to one value in every row, or to a number in each. */
export type Changes = Readonly<Record<string, Cell | Float64Array>>;

/**
 * The design's numbers with some columns set. The others come from `table` or, without one, are typical: a number's
 * mean, a factor's commonest level, and for a random effect a group with none.
 */
export function scenario(design: Design, rows: number, changes: Changes, table?: Table): Frame {
  const set = new Map(Object.entries(changes).map(([name, value]) => [columnNamed(design, name).name, value]));
  const fromTable = table && readerOfNewRows(design, table, [...set.keys()]);
  const read = (name: string, asLabels: boolean): Values => {
    const kind = kindOf(design, name, asLabels);
    const given = set.get(name);
    if (given instanceof Float64Array) return { kind: kind === "text" ? "number" : kind, values: given };
    if (given === undefined && fromTable) return fromTable(name, asLabels);
    const { typical } = columnNamed(design, name);
    if (given === undefined && typeof typical === "number")
      return { kind, values: new Float64Array(rows).fill(typical) };
    const { values, levels } = readColumn(name, [given ?? typical], kind, {});
    if (Number.isNaN(values[0])) fail("value", `${quote(String(given))} is not a value of ${quote(name)}.`);
    return { kind, levels, values: new Float64Array(rows).fill(values[0]) };
  };
  const frame = buildFrame(design, new Scope(rows, read));
  design.curves.forEach(({ factor, inputs }, curve) => {
    const isSet = [...set.keys()].some((name) => uses(inputs[0], name));
    if (factor !== undefined && !table && !isSet) frame.curves[curve].multiplier = new Float64Array(rows);
  });
  return frame;
}
