import type { ReadingOptions } from "../data/column.ts";
import { folded } from "../data/labels.ts";
import { type Data, Table } from "../data/table.ts";
import type { ColumnKind, Design, Factor } from "../ir/design.ts";
import { fail, Faults, listOf, quote } from "../ir/diagnostics.ts";
import type { Expression } from "../ir/model.ts";
import type { CurveRows } from "../ir/problem.ts";
import { addScaled } from "../math/vectors.ts";
import { type Need, needsOf, recode, type Scope } from "./evaluate.ts";
import { requireColumn } from "./rows.ts";

/** A design's numbers on some rows. Fitting and predicting both get theirs here. */
export interface Frame {
  rows: number;
  /** One for each coefficient. The intercept has none. */
  linear: (Float64Array | undefined)[];
  /** A label that was not fitted is given a negative index of its own. */
  curves: CurveRows[];
  offset?: Float64Array;
}

const TRUTHS = new Map([
  ["1", "true"],
  ["yes", "true"],
  ["0", "false"],
  ["no", "false"],
]);

/** A negative index that is the same for a label wherever it appears. */
function indexOfNew(label: string): number {
  let hash = 0;
  for (let i = 0; i < label.length; i++) hash = (hash * 131 + label.charCodeAt(i)) % 2 ** 45;
  return -1 - hash;
}

function codesOf(factor: Factor, scope: Scope, allowsNew: boolean): Float64Array {
  const labels = scope.labels(factor.expression);
  const loosely = (level: string) =>
    (factor.levels.length === 2 ? TRUTHS.get(folded(level)) : undefined) ?? folded(level);
  const known = new Set(factor.levels);
  const spelt = labels.levels.map((level) => {
    const alike =
      known.has(level) || allowsNew ? [] : factor.levels.filter((fitted) => loosely(fitted) === loosely(level));
    return alike.length === 1 ? alike[0] : level;
  });
  const codes = recode({ codes: labels.codes, levels: spelt }, factor.levels);
  if (allowsNew) return codes.map((code, row) => (code < 0 ? indexOfNew(spelt[labels.codes[row]]) : code));
  const row = codes.indexOf(-1);
  if (row < 0) return codes;
  const message = `Row ${row + 1} has ${quote(labels.levels[labels.codes[row]])} for ${quote(factor.label)}, a level that was not fitted.`;
  fail("unknown-level", message, undefined, `The levels are ${listOf(factor.levels.map(quote))}.`);
}

export function buildFrame(design: Design, scope: Scope): Frame {
  const numbers = (expression: Expression) => scope.numbers(expression).values;
  const codes = design.factors.map((factor, i) =>
    codesOf(
      factor,
      scope,
      design.curves.some((curve) => curve.factor === i),
    ),
  );
  const offset = design.offsets.length > 0 ? new Float64Array(scope.rows) : undefined;
  for (const expression of design.offsets) addScaled(offset!, 0, numbers(expression), 0, 1, scope.rows);
  return {
    rows: scope.rows,
    linear: design.coefficients.map(({ expression, indicator }) =>
      indicator
        ? codes[indicator.factor].map((code) => (Number.isNaN(code) ? NaN : Number(code === indicator.level)))
        : expression && numbers(expression),
    ),
    curves: design.curves.map(({ inputs, multiplier, by, factor }) => ({
      inputs: factor === undefined ? inputs.map(numbers) : [codes[factor]],
      multiplier: multiplier && numbers(multiplier),
      only: by && { codes: codes[by.factor], level: by.level },
    })),
    offset,
  };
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
export function tableOfNewRows(data: Data, { decimal, dates }: ReadingOptions): Table {
  return new Table(data, { decimal, dates, case: "keep" });
}

/** The kind that a column had when it was fitted. */
export function kindOf({ columns }: Design, name: string, asLabels: boolean): ColumnKind {
  const uses = columns.filter((use) => use.name === name);
  return (uses.find(({ kind }) => (kind === "text") === asLabels) ?? uses[0])?.kind;
}

/** Reads new rows as the fitted ones were read. A missing value stays NaN. Columns that are `excused` may be absent. */
export function readerOfNewRows(design: Design, table: Table, excused: readonly string[] = []) {
  const faults = new Faults();
  const needed = table.rows > 0 ? predictorNeeds(design).map(({ column }) => column.name) : [];
  faults.each(needed, (name) => excused.includes(name) || requireColumn({ name }, table));
  faults.throwIfAny();
  return (name: string, asLabels: boolean) => table.column(name, kindOf(design, name, asLabels));
}
