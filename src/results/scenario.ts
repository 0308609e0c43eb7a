import { Scope } from "../compile/evaluate.ts";
import { buildFrame, type Frame, predictorNeeds, readerOfNewRows, useOf } from "../compile/design/frame.ts";
import { isStep } from "../compile/functions.ts";
import { offsetsOn } from "../data/clock.ts";
import { mapValues, type Values } from "../data/column.ts";
import { printDate } from "../data/dates.ts";
import type { Table } from "../data/table.ts";
import { type ColumnUse, type CurveDesign, type Design, groupOf, type Level, type OfPredictor } from "../ir/design.ts";
import { fail, quote, suggest } from "../ir/diagnostics.ts";
import { childrenOf, type Expression, namesIn } from "../ir/model.ts";
import { type Cell, repeated, typicalOf, valuesAt, valuesOf } from "./typical.ts";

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

/** Each term's expressions: those that multiply together in it. Errors are no part of an answer. */
export function termsOf({ coefficients, curves, factors, offsets }: Design): (Expression | undefined)[][] {
  const ofLevels = (levels: readonly Level[] = []) => levels.map(({ factor }) => factors[factor].expression);
  return [
    ...coefficients.map(({ expression, indicators }) => [expression, ...ofLevels(indicators)]),
    ...curves
      .filter(({ isErrors }) => !isErrors)
      .map(({ inputs, multiplier, indicators, by, within = -1 }) => [
        ...inputs,
        multiplier,
        ...ofLevels(indicators),
        ...ofLevels(by?.levels),
        factors[within]?.expression,
      ]),
    ...offsets.map((offset) => [offset]),
  ];
}

/** A design without the terms of any parameter's predictor. */
export function meanTermsOf(design: Design): Design {
  const ofMean = ({ parameter }: OfPredictor) => parameter === undefined;
  return { ...design, coefficients: design.coefficients.filter(ofMean), curves: design.curves.filter(ofMean) };
}

/** What a term is random over: its labels or, for one series of errors, its times. */
function randomOver({ factors }: Design, curve: CurveDesign): Expression[] {
  const group = groupOf(curve);
  return [...(group === undefined ? [] : [factors[group].expression]), ...(curve.isErrors ? curve.inputs : [])];
}

/** For each curve, whether it is random over one of some columns. */
export function randomIn(design: Design, names: readonly string[] = []): boolean[] {
  if (!Array.isArray(names)) fail("value", 'The option without must be a list of columns, such as ["id"].');
  const over = design.curves.map((curve) =>
    randomOver(design, curve)
      .flatMap(namesIn)
      .map(({ name }) => name),
  );
  const known = [...new Set(over.flat())];
  for (const name of (names as string[]).filter((own) => !known.includes(own))) {
    const advice = known.length > 0 ? suggest(String(name), known, "columns that have them") : "Leave the option out.";
    fail("unknown-name", `No random term is over ${quote(String(name))}.`, undefined, advice);
  }
  return over.map((own) => own.some((name) => names.includes(name)));
}

/** The columns that only some curves, which are left out, would need. */
export function neededOnlyBy(design: Design, leftOut: readonly boolean[]): string[] {
  const curves = design.curves.filter((_, i) => !leftOut[i]);
  const isKept = (factor: number) =>
    !design.curves.some((curve, i) => leftOut[i] && groupOf(curve) === factor) ||
    curves.some((curve) => groupOf(curve) === factor);
  const namesFor = (own: Design) => predictorNeeds(own).map(({ column }) => column.name);
  const kept = namesFor({ ...design, curves, factors: design.factors.filter((_, factor) => isKept(factor)) });
  return namesFor(design).filter((name) => !kept.includes(name));
}

/** Leaves curves out of a frame. Their labels become new, so that their variance can still be had. */
export function leaveOut(design: Design, frame: Frame, leftOut: readonly boolean[]): Frame {
  const unseen = new Float64Array(leftOut.includes(true) ? frame.rows : 0).fill(-1);
  const curves = frame.curves.map((rows, i) => {
    const labels = design.curves[i].factor === undefined ? { within: rows.within && unseen } : { inputs: [unseen] };
    return leftOut[i] ? { ...rows, ...labels, isLeftOut: true } : rows;
  });
  return { ...frame, curves };
}

/** Whether a column enters only as itself times a coefficient. */
export function isOnlyLinear(design: Design, name: string): boolean {
  const coefficients = design.coefficients.filter(
    ({ expression, indicators }) => indicators ?? expression?.kind !== "name",
  );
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

/** Values with an amount added to each. */
export function movedBy(column: ColumnUse, from: Values, amountAt: (row: number) => number): Values {
  const moved = mapValues(from, (values) => values.map((value, row) => value + amountAt(row)));
  return column.clock?.timezone === undefined ? moved : valuesAt(column, moved.values);
}

export function shown({ kind, clock }: ColumnUse, value: number): number | string {
  return kind === "date" ? printDate(value, clock && offsetsOn(clock)(value)) : value;
}

/** Columns to set: to one value in every row, or to a value in each. */
export type Changes = Readonly<Record<string, Cell | Cell[] | Values>>;

const isValues = (given: Cell | Values): given is Values => given instanceof Object && "values" in given;

/**
 * The design's numbers with some columns set. The others come from `table` or, without one, are typical: a number's
 * mean, a factor's commonest level, and for a random term a group with none. Errors are left out unless rows have them.
 */
export function scenario(
  design: Design,
  rows: number,
  changes: Changes,
  table?: Table,
  without?: readonly string[],
): Frame {
  const set = new Map(Object.entries(changes).map(([name, value]) => [columnNamed(design, name).name, value]));
  const isSet = (part: Expression) => namesIn(part).every(({ name }) => set.has(name));
  const isTypical = (curve: CurveDesign) => (curve.isErrors ?? false) || !randomOver(design, curve).every(isSet);
  const leftOut = randomIn(design, without).map((named, i) => named || (!table && isTypical(design.curves[i])));
  const unneeded = table ? neededOnlyBy(design, leftOut).filter((name) => !table.has(name)) : [];
  const fromTable = table && readerOfNewRows(design, table, [...set.keys(), ...unneeded]);
  const read = (name: string, asLabels: boolean): Values => {
    const column = useOf(design, name, asLabels);
    const given = set.get(name);
    if (Array.isArray(given)) return valuesOf(column, given);
    if (given !== undefined) return isValues(given) ? given : repeated(valuesOf(column, [given]), rows);
    // A column that is read both as labels and as numbers is at its commonest label in both.
    return (
      (unneeded.includes(name) ? undefined : fromTable?.(name, asLabels)) ??
      repeated(typicalOf({ ...column, typical: columnNamed(design, name).typical }), rows)
    );
  };
  return leaveOut(design, buildFrame(design, new Scope(rows, read)), leftOut);
}
