import { Scope } from "../../compile/evaluate.ts";
import { columnsOf, type Frame, predictorNeeds, readerOfNewRows, tableOfNewRows } from "../../compile/design/frame.ts";
import type { ReadingOptions } from "../../data/reading.ts";
import type { Data, Table } from "../../data/table.ts";
import { type Design, groupOf } from "../../ir/design.ts";
import { count, fail, listOf, quote, type Warning } from "../../ir/diagnostics.ts";
import { namesIn } from "../../ir/model.ts";
import { indices } from "../../math/vectors.ts";
import { Combination } from "../combination.ts";
import type { Fitted } from "../fitted.ts";
import { oneTrialWarning } from "../predict/predict.ts";
import { isProportional, scaleOfRatio, transformOfChange } from "../scales.ts";
import type { FittedRows } from "../record.ts";
import {
  columnNamed,
  interacts,
  isOnlyLinear,
  meanTermsOf,
  movedBy,
  neededOnlyBy,
  randomIn,
  termsOf,
  scenario,
  uses,
} from "../scenario.ts";
import { type Cell, repeated, typicalOf, valuesOf } from "../typical.ts";
import { averageContrast } from "./average.ts";
import { asRatio, contrastOf } from "./contrast.ts";
import { type Answer, answerOf, type ChangeOptions } from "./options.ts";

/** The options of `effect`. */
export interface EffectOptions extends ChangeOptions, ReadingOptions {
  /** Left out, each row's own value. */
  from?: Cell;
  to?: Cell;
  /** A change to add, in place of `to`. With neither, it is 1, and a column that runs from 0 to 1 starts from 0. */
  by?: number;
  /** The rows to average over: the fitted ones unless given. A loaded fit has none. */
  data?: Data;
  /** Columns whose random terms are left out, so that the effect is the population's. */
  without?: readonly string[];
}

/** What `effect` gives. */
export interface Effect extends Answer {
  warnings: Warning[];
}

/** The share of rows that may be extrapolated without a warning. */
const MOST_OUTSIDE = 0.25;

function trialsIn(design: Design, table: Table): Float64Array | undefined {
  if (!design.trials) return undefined;
  if (!namesIn(design.trials).every(({ name }) => table.has(name))) return undefined;
  return new Scope(table.rows, columnsOf(design, table)).numbers(design.trials).values;
}

/** The rows that have all their values. One that the change leaves with no prediction is an error. */
function rowsToAverage(
  fitted: Fitted,
  frames: Frame[],
  { table, dropped }: FittedRows,
  unset: string[],
  trials?: Float64Array,
): number[] {
  const { design } = fitted.record;
  const read = columnsOf(design, table);
  const columns = unset.map((name) => read(name, true).values);
  const rows = indices(table.rows).filter(
    (row) => !dropped?.[row] && (!trials || trials[row] > 0) && columns.every((values) => !Number.isNaN(values[row])),
  );
  if (rows.length === 0) fail("no-rows", "The data have no complete rows to average over.");
  const combination = new Combination();
  const faults = rows.map(
    (row) => fitted.combine(frames[0], row, combination) ?? fitted.combine(frames[1], row, combination),
  );
  const lost = rows.filter((_, i) => faults[i]).map((row) => String(row + 1));
  if (lost.length === 0) return rows;
  const reason = faults.includes("missing")
    ? "a term is not finite"
    : "a curve's input is outside the range of its prior";
  const message = `The change leaves ${count(lost.length, "row")} with no prediction, since ${reason}: ${listOf(lost)}.`;
  fail("value", message, undefined, "Ask for a smaller change, give from and to, or average over other rows.");
}

/** Where groups differ in an effect, its average over the fitted ones is surer than the population's. */
function groupWarnings(design: Design, frame: Frame, name: string, isTransformed: boolean): Warning[] {
  const labels = design.curves
    .filter((curve, i) => {
      const group = design.factors[groupOf(curve) ?? -1]?.expression;
      if (!group || curve.isErrors || frame.curves[i].isLeftOut || uses(group, name)) return false;
      const [term] = termsOf({ ...design, coefficients: [], curves: [curve] });
      return isTransformed || (curve.parameter === undefined && term.some((part) => uses(part, name)));
    })
    .map(({ label }) => label);
  if (labels.length === 0) return [];
  return [
    {
      code: "fitted-groups",
      message: `This is the average over these rows, with their groups held at their own effects in ${listOf(labels)}. Its interval does not cover other groups.`,
      suggestion: "For a typical group, name the groups' column in the option without.",
    },
  ];
}

/** Says how many rows the change takes beyond the data, where a prior decides. */
function extrapolationWarnings(fitted: Fitted, frames: readonly Frame[], rows: readonly number[]): Warning[] {
  const empty = rows.filter((row) => frames.some(({ inEmptyCell }) => inEmptyCell?.[row])).length;
  if (empty > 0) {
    const message = `The change takes ${empty} of ${count(rows.length, "row")} to a combination of levels that no fitted row has, so the answer rests on a prior.`;
    return [{ code: "empty-cell", message, suggestion: "Average over the other rows." }];
  }
  const beyond = rows.filter((row) => frames.some((frame) => fitted.isOutside(frame, row))).length;
  if (beyond <= MOST_OUTSIDE * rows.length) return [];
  return [
    {
      code: "extrapolated",
      message: `The change takes ${beyond} of ${count(rows.length, "row")} beyond the data of a curve, so the answer rests partly on its prior.`,
      suggestion: "Average over the rows that stay within the data, or ask for a difference.",
    },
  ];
}

export function effect(all: Fitted, fittedRows: FittedRows | undefined, name: string, options: EffectOptions): Effect {
  const { design } = all.record;
  const column = columnNamed(design, name);
  const isBinary = options.by === undefined && column.range?.join() === "0,1";
  const { from = isBinary && options.to === undefined ? 0 : undefined, to, by = 1 } = options;
  if (to !== undefined && options.by !== undefined) fail("value", "Give to or by, not both.");
  if (to === undefined && column.kind === "text")
    fail("value", `${quote(column.name)} holds labels, so its effect needs from and to.`);

  const leftOut = randomIn(design, options.without);
  const { ratio } = options;
  const scale = ratio ? scaleOfRatio(all, options.scale) : options.scale;
  const dependsOnLevel = ratio ? !isProportional(all, scale) : transformOfChange(all, scale) !== undefined;
  const kept = meanTermsOf({ ...design, curves: design.curves.filter((_, i) => !leftOut[i]) });
  const needsRows =
    dependsOnLevel ||
    interacts(kept, column.name) ||
    (from === undefined && !(to === undefined && isOnlyLinear(kept, column.name)));
  const given = options.data ? { table: tableOfNewRows(design, options.data, options) } : fittedRows;
  if (needsRows && !given) {
    const message = `The effect of ${quote(column.name)} differs between rows, and this fit holds none.`;
    fail("needs-data", message, undefined, "Give the rows to average over, with the data option.");
  }
  const source = needsRows ? given : undefined;
  const table = source?.table;
  const rows = table?.rows ?? 1;
  if (rows === 0) fail("no-rows", "The data have no rows to average over.");
  const unneeded = neededOnlyBy(design, leftOut);
  const start = () =>
    from !== undefined
      ? repeated(valuesOf(column, [from]), rows)
      : table
        ? readerOfNewRows(design, table, [...Object.keys(options.given ?? {}), ...unneeded])(column.name, false)
        : typicalOf(column);
  const setting = { ...options.given, ...(from !== undefined && { [column.name]: from }) };
  const before = scenario(design, rows, setting, table, options.without);
  const after = scenario(
    design,
    rows,
    { ...setting, [column.name]: to ?? movedBy(column, start(), () => by) },
    table,
    options.without,
  );
  // A row keeps its own error, whatever changes.
  design.curves.forEach(({ isErrors }, i) => isErrors && (after.curves[i] = before.curves[i]));
  const frames = [before, after];
  const fitted = all.usingFrames(frames);
  const transform = transformOfChange(fitted, scale);
  if (!source) return answerOf(fitted, contrastOf(fitted, frames, transform, ratio)(0), options, { warnings: [] });

  const set = Object.keys(setting).map((key) => columnNamed(design, key).name);
  const unset = predictorNeeds(design)
    .map((need) => need.column.name)
    .filter((used) => !set.includes(used) && !unneeded.includes(used));
  const trials = trialsIn(design, source.table);
  const used = rowsToAverage(fitted, frames, source, [...new Set(unset)], trials);
  const averaged = (signs?: number[]) => averageContrast(fitted, frames, transform, used, trials, signs);
  return answerOf(fitted, ratio ? asRatio(averaged(), averaged([1, 0])) : averaged(), options, {
    warnings: [
      ...groupWarnings(design, before, column.name, dependsOnLevel),
      ...extrapolationWarnings(fitted, frames, used),
      ...(design.trials && !trials ? [oneTrialWarning(design.trials)] : []),
    ],
  });
}
