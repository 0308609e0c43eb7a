import { onClock } from "../../data/clock.ts";
import type { Values } from "../../data/column.ts";
import { folded, loosely } from "../../data/labels.ts";
import type { ReadingOptions } from "../../data/reading.ts";
import { type Data, Table } from "../../data/table.ts";
import {
  type ColumnUse,
  type Design,
  type Factor,
  groupOf,
  heldAt,
  type Level,
  type Product,
} from "../../ir/design.ts";
import { failAt, Faults, listOf, quote } from "../../ir/diagnostics.ts";
import { columnIn, type Expression } from "../../ir/model.ts";
import type { CurveRows } from "../../ir/problem.ts";
import { addScaled } from "../../math/vectors.ts";
import { type Need, needsOf, recode, type Scope } from "../evaluate.ts";
import { cellsOf } from "./factors.ts";
import { requireColumn } from "./rows.ts";

/** A design's numbers on some rows. Fitting and predicting both get theirs here. */
export interface Frame {
  rows: number;
  /** One for each coefficient. The intercept has none. */
  linear: (Float64Array | undefined)[];
  /** A label that was not fitted is given a negative index of its own. */
  curves: (CurveRows & { isLeftOut?: boolean })[];
  offset?: Float64Array;
  /** Positive in a row whose combination of levels no fitted row had. */
  inEmptyCell?: Float64Array;
}

/** A negative index that is the same for a label wherever it appears. */
function indexOfNew(label: string): number {
  let hash = 0;
  for (let i = 0; i < label.length; i++) hash = (hash * 131 + label.charCodeAt(i)) % 2 ** 45;
  return -1 - hash;
}

export function codesOf(factor: Factor, scope: Scope, allowsNew: boolean): Float64Array {
  const labels = scope.labels(factor.expression);
  const spell = factor.levels.length === 2 ? loosely : folded;
  const known = new Set(factor.levels);
  const spelt = labels.levels.map((level) => {
    const alike = known.has(level) || allowsNew ? [] : factor.levels.filter((fitted) => spell(fitted) === spell(level));
    return alike.length === 1 ? alike[0] : level;
  });
  const codes = recode({ codes: labels.codes, levels: spelt }, factor.levels);
  // NA is a label only if it was fitted as one.
  const missing = known.has("NA") ? -1 : spelt.indexOf("NA");
  if (missing >= 0) labels.codes.forEach((code, row) => code === missing && (codes[row] = NaN));
  if (allowsNew) return codes.map((code, row) => (code < 0 ? indexOfNew(spelt[labels.codes[row]]) : code));
  const row = codes.indexOf(-1);
  if (row < 0) return codes;
  const message = `Row ${row + 1} has ${quote(labels.levels[labels.codes[row]])} for ${quote(factor.label)}, a level that was not fitted.`;
  failAt(
    { row: row + 1, ...columnIn(factor.expression) },
    "unknown-level",
    message,
    undefined,
    `The levels are ${listOf(factor.levels.map(quote))}.`,
  );
}

export function buildFrame(design: Design, scope: Scope): Frame {
  const numbers = (expression: Expression) => scope.numbers(expression).values;
  const codes = design.factors.map((factor, i) =>
    codesOf(
      factor,
      scope,
      design.curves.some((curve) => groupOf(curve) === i),
    ),
  );
  const offset = design.offsets.length > 0 ? new Float64Array(scope.rows) : undefined;
  for (const expression of design.offsets) addScaled(offset!, 0, numbers(expression), 0, 1, scope.rows);
  const columnOf = ({ expression, indicators = [] }: Product) =>
    indicators.reduce(
      (column, { factor, level }) =>
        codes[factor].map((code, row) => (Number.isNaN(code) ? NaN : Number(code === level) * (column?.[row] ?? 1))),
      expression && numbers(expression),
    );
  // The curves of one term share an array, by which they are known to lie on different rows.
  const cells = new Map<string, Float64Array>();
  const onlyIn = (levels: readonly Level[]) => {
    const key = levels.map(({ factor }) => factor).join();
    const sizes = levels.map(({ factor }) => design.factors[factor].levels.length);
    if (!cells.has(key))
      cells.set(
        key,
        cellsOf(
          levels.map(({ factor }) => codes[factor]),
          sizes,
        ),
      );
    const [level] = cellsOf(
      levels.map((own) => Float64Array.of(own.level)),
      sizes,
    );
    return { codes: cells.get(key)!, level };
  };
  const curves = design.curves.map(({ inputs, period, multiplier, indicators, by, factor, within }) => ({
    inputs: factor === undefined ? inputs.map((input) => scope.input(input, period !== undefined)) : [codes[factor]],
    multiplier: columnOf({ expression: multiplier, indicators }),
    only: by && onlyIn(by.levels),
    within: within === undefined ? undefined : codes[within],
  }));
  const inEmptyCell = design.emptyCells && new Float64Array(scope.rows);
  for (const cell of design.emptyCells ?? []) addScaled(inEmptyCell!, 0, columnOf(cell)!, 0, 1, scope.rows);
  const linear = design.coefficients.map((coefficient) => {
    const column = columnOf(coefficient);
    const { lower } = coefficient;
    if (!lower) return column;
    return lower.reduce((rest, term) => {
      const input = curves[term.curves[0]].inputs[term.input];
      return rest.map((value, row) => value - heldAt(term, input[row]));
    }, column!);
  });
  const lessLower = (curve: CurveRows, i: number): CurveRows => {
    const lower = design.curves[i].lower;
    if (!lower) return curve;
    const held = (row: number) =>
      lower.reduce((total, term) => total + term.amount * (curves[term.curves[0]].multiplier?.[row] ?? 1), 0);
    return { ...curve, multiplier: curve.multiplier!.map((value, row) => value - held(row)) };
  };
  return { rows: scope.rows, linear, curves: curves.map(lessLower), offset, inEmptyCell };
}

/** The columns that prediction cannot do without. */
export function predictorNeeds({ factors, coefficients, curves, offsets }: Design): Need[] {
  const numeric = [
    ...coefficients.map(({ expression }) => expression),
    ...curves.flatMap(({ inputs, multiplier, factor }) => [...(factor === undefined ? inputs : []), multiplier]),
    ...offsets,
  ];
  return [
    ...numeric.flatMap((used) => (used ? needsOf(used) : [])),
    ...factors.flatMap(({ expression }) => needsOf(expression, true)),
  ];
}

/** Each new label is matched with the fitted ones by itself, so its neighbours' case is no concern. */
export function tableOfNewRows(
  design: Design,
  data: Data,
  { decimal, dates, missing = design.missing }: ReadingOptions,
): Table {
  return new Table(data, { decimal, dates, missing, case: "keep" });
}

/** How a column was read when it was fitted. */
export function useOf({ columns }: Design, name: string, asLabels: boolean): ColumnUse {
  const uses = columns.filter((use) => use.name === name);
  return uses.find(({ kind }) => (kind === "text") === asLabels) ?? uses[0];
}

/** New values of a column, under the rules that its fitted ones had. */
export function asFitted(values: Values, { clock, keepsCase }: ColumnUse): Values {
  return { ...onClock(values, clock), keepsCase };
}

/** Reads new rows as the fitted ones were read. A missing value stays NaN. */
export function columnsOf(design: Design, table: Table): (name: string, asLabels: boolean) => Values {
  const known = new Map<ColumnUse, Values>();
  return (name, asLabels) => {
    const use = useOf(design, name, asLabels);
    return known.getOrInsertComputed(use, () => asFitted(table.column(name, use.kind, use), use));
  };
}

/** The same, for rows that must have every column of the terms but those that are `excused`. */
export function readerOfNewRows(design: Design, table: Table, excused: readonly string[] = []) {
  const faults = new Faults();
  const needed = table.rows > 0 ? predictorNeeds(design).map(({ column }) => column.name) : [];
  const adviceFor = (name: string) =>
    design.curves.some((curve) => design.factors[groupOf(curve) ?? -1]?.label === name)
      ? "Add it or, for the population, name it in the option without."
      : undefined;
  faults.each(needed, (name) => excused.includes(name) || requireColumn({ name }, table, adviceFor(name)));
  faults.throwIfAny();
  return columnsOf(design, table);
}
