import { type Frame, predictorNeeds, type readerOfNewRows } from "../../compile/design/frame.ts";
import { codeWarnings } from "../../data/codes.ts";
import type { Data } from "../../data/table.ts";
import type { Design } from "../../ir/design.ts";
import { count, fail, listOf, quote, type Warning } from "../../ir/diagnostics.ts";
import type { Expression } from "../../ir/model.ts";
import { labelOf, printNumber } from "../../ir/print.ts";
import { extent } from "../../math/statistics.ts";
import type { Fitted } from "../fitted.ts";
import { outcomesOf, type PREDICTED } from "./outcomes.ts";
import type { Scale } from "../scales.ts";
import { movesInSteps, uses } from "../scenario.ts";
import { newRowsOf, type NewRowsOptions } from "./new-rows.ts";

/** The options of `predict`. */
export interface PredictOptions extends NewRowsOptions {
  /** The probability inside intervals, if not the fit's own. */
  level?: number;
  /** "link" is for the first four columns alone. "original" undoes a left-hand side of log(y) or sqrt(y) in all six. */
  scale?: Scale;
  /** "draws" takes each interval from the draws' quantiles, and "moments" from their mean and sd, which is far faster. */
  intervals?: "moments" | "draws";
  /** Probabilities, each of which adds a column such as `q0.03` with that quantile of a new observation. */
  quantiles?: readonly number[];
}

/** A parameter has a column if it has a predictor. */
type BuiltInParameter = "sigma" | "shape" | "precision" | "zero" | "df" | "skew" | "tail" | "power" | "dispersion";

type Columns = Record<
  (typeof PREDICTED)[number] | `q${number}` | `p[${string}]` | `${string}_${"lower" | "upper"}`,
  Float64Array
> &
  Partial<Record<BuiltInParameter, Float64Array>>;

/** One entry for each input row. A row that cannot be predicted has NaN. */
export type Prediction = Columns & {
  outside: boolean[];
  /** These are not enumerable, so that every key of a prediction is a column. */
  readonly warnings: Warning[];
  /** A plain object for each row, with null for NaN. */
  rows(): (Record<keyof Columns, number | null> & { outside: boolean })[];
  toJSON(): Record<string, (number | boolean | null)[]>;
};

export function checkLevel(level: number): number {
  return level > 0 && level < 1
    ? level
    : fail("value", `level must be between 0 and 1, not ${level}.`, undefined, "For 95% intervals, give 0.95.");
}

export function checkQuantiles(quantiles: readonly number[]): number[] {
  const advice = "For the 3rd and 97th centiles, give 0.03 and 0.97.";
  if (!Array.isArray(quantiles as unknown) || !quantiles.every((own) => typeof own === "number" && own > 0 && own < 1))
    fail("value", "quantiles must be a list of numbers between 0 and 1.", undefined, advice);
  return [...new Set(quantiles)];
}

function skippedWarnings({ record: { design }, curves }: Fitted, skipped: Record<string, number[]>): Warning[] {
  const rows = (list: number[]) => `${count(list.length, "row")} (${listOf(list.map(String))})`;
  const warnings: Warning[] = [];
  if (skipped.missing.length > 0) {
    warnings.push({
      code: "rows-skipped",
      message: `No prediction for ${rows(skipped.missing)}: a value is missing or not valid.`,
      rows: skipped.missing,
    });
  }
  if (skipped.unsupported.length > 0) {
    const bounded = design.curves.filter((_, i) => !curves[i].covers([Infinity]));
    const ranges = bounded.map(({ label, args, domain }) => {
      const ends = Array.isArray(args.range) ? (args.range as number[]) : [domain[0].min, domain[0].max];
      return `${label}, [${ends.map((end) => printNumber(end, 8)).join(", ")}]`;
    });
    const message = `No prediction for ${rows(skipped.unsupported)} outside the range of ${listOf(ranges, "or")}.`;
    warnings.push({
      code: "outside-range",
      message,
      rows: skipped.unsupported,
      suggestion: "Refit with a wider range=[a, b] in the prior, or with gp(se).",
    });
  }
  if (skipped.thin.length > 0) {
    const message = `The smoother's window is empty or holds one value at ${rows(skipped.thin)}. It was widened, or fell back to a mean.`;
    warnings.push({ code: "thin-window", message, rows: skipped.thin });
  }
  return warnings;
}

/** Stamps in UTC, as every Date is, are seldom on the clock of data that were far from it. */
function clockWarnings(design: Design, read: ReturnType<typeof readerOfNewRows>): Warning[] {
  const readsClock = (name: string) =>
    movesInSteps(design, name) || design.curves.some(({ period, inputs }) => period && uses(inputs[0], name));
  return design.columns
    .filter(({ name, clock }) => clock && !clock.timezone && Math.abs(24 * clock.offset) > 1 && readsClock(name))
    .filter(({ name }) => read(name, false).offsets?.includes(0))
    .map(({ name }) => ({
      code: "other-clock",
      message: `${quote(name)} has stamps in UTC, and was fitted on another clock. Their hours, days and cycles are UTC's.`,
      suggestion: "Write them with their local offset, or refit with timezone set.",
    }));
}

function newCodeWarnings(design: Design, read: ReturnType<typeof readerOfNewRows>): Warning[] {
  const used = new Set(predictorNeeds(design).map(({ column }) => column.name));
  return design.columns.flatMap(({ name, kind, range }) => {
    if (kind !== "number" || !used.has(name)) return [];
    const { values } = read(name, false);
    return codeWarnings(name, values, extent(values), range);
  });
}

export function oneTrialWarning(trials: Expression): Warning {
  return { code: "one-trial", message: `The rows have no ${labelOf(trials)}, so each is predicted for one trial.` };
}

/** A mean that lies above a wide interval is set by the far tail. */
export const isUnstable = (mean: number, upper: number, level: number) =>
  level >= 0.8 && (mean === Infinity || mean - upper > 1e-6 * Math.abs(upper));

export function unstableWarning(of: string): Warning {
  const message = `A few vast draws decide the mean and sd of ${of}.`;
  return { code: "unstable-mean", message, suggestion: "Use the interval, or quantiles." };
}

function unstableWarnings({ mean, upper }: Record<string, Float64Array>, level: number): Warning[] {
  const rows: string[] = [];
  for (let row = 0; row < mean.length; row++) if (isUnstable(mean[row], upper[row], level)) rows.push(String(row + 1));
  return rows.length > 0 ? [unstableWarning(`${count(rows.length, "row")} (${listOf(rows)})`)] : [];
}

function emptyCellWarnings({ inEmptyCell }: Frame): Warning[] {
  const rows = Array.from(inEmptyCell ?? []).flatMap((cells, row) => (cells > 0 ? String(row + 1) : []));
  if (rows.length === 0) return [];
  const message = `No fitted row has the combination of levels of ${count(rows.length, "row")} (${listOf(rows)}), so a prior decides the prediction.`;
  return [{ code: "empty-cell", message }];
}

export function predict(all: Fitted, data: Data, options: PredictOptions): Prediction {
  const { design, posterior } = all.record;
  const level = checkLevel(options.level ?? all.record.level);
  const { table, read, frame, fitted, hasSizes, usualSize, sizeOf, skipped: unread } = newRowsOf(all, data, options);
  const outside = new Array<boolean>(table.rows).fill(false);
  const skipped = { missing: [] as number[], unsupported: [] as number[], thin: [] as number[] };

  const quantiles = checkQuantiles(options.quantiles ?? []);
  const { columns, write } = outcomesOf(fitted, frame, { ...options, level, quantiles });
  for (let row = 0; row < table.rows; row++) {
    outside[row] = fitted.isOutside(frame, row);
    const size = sizeOf(row);
    const fault = size === undefined ? "missing" : write(row, size);
    if (fault) {
      skipped[fault].push(row + 1);
      continue;
    }
    if (posterior.smoothing && fitted.curves.some((curve, i) => curve.isThinAt?.(fitted.pointOf(frame, i, row))))
      skipped.thin.push(row + 1);
  }
  const warnings = [
    ...table.warnings,
    ...unread,
    ...skippedWarnings(fitted, skipped),
    ...emptyCellWarnings(frame),
    ...unstableWarnings(columns, level),
    ...clockWarnings(design, read),
    ...newCodeWarnings(design, read),
  ];
  if (design.trials && !hasSizes) warnings.push(oneTrialWarning(design.trials));
  if (design.weights && !hasSizes) {
    warnings.push({
      code: "typical-weight",
      message: `The rows have no ${labelOf(design.weights)}, so each new observation is given the typical weight, ${printNumber(usualSize)}.`,
    });
  }
  const plain = () =>
    Object.entries({ ...columns, outside }).map(
      ([name, values]) =>
        [name, Array.from<number | boolean>(values).map((value) => (Number.isNaN(value) ? null : value))] as const,
    );
  const rows = (each = plain()) =>
    outside.map((_, row) => Object.fromEntries(each.map(([name, values]) => [name, values[row]])));
  const hidden = {
    warnings: { value: warnings },
    rows: { value: () => rows() },
    toJSON: { value: () => Object.fromEntries(plain()) },
  };
  return Object.defineProperties({ ...columns, outside }, hidden) as Prediction;
}
