import type { Table } from "../data/table.ts";
import { gaussian } from "../families/index.ts";
import type { Design, Plan, RowCount } from "../ir/design.ts";
import { count, fail, type Faults, listOf, type Warning } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";
import type { Problem } from "../ir/problem.ts";
import type { SmoothingProblem } from "../ir/smoothing.ts";
import { mean } from "../math/statistics.ts";
import { confoundedTerms, confoundingWarning, emptyCellWarnings, originWarnings } from "./design/confounding.ts";
import { findLowerTerms } from "./defaults/lower-terms.ts";
import { responseScale } from "./defaults/scales.ts";
import { DesignBuilder, isOnLabels } from "./design/builder.ts";
import { type Need, needsOf } from "./evaluate.ts";
import { outcomeOf } from "./resolve/family.ts";
import { buildFrame, type Frame } from "./design/frame.ts";
import { bindLinear, hasFreeIntercept, writtenPriors } from "./design/linear.ts";
import { type PlanNames, planOf } from "./plan.ts";
import { PriorBook } from "./design/priors.ts";
import { readResponse } from "./design/response.ts";
import { type Selection, selectRows } from "./design/rows.ts";
import { separationWarnings } from "./design/separation.ts";
import { smoothingPlan } from "./resolve/smoothers.ts";
import type { Spec } from "./resolve/spec.ts";

/** A model bound to its data. */
export interface Bound {
  table: Table;
  design: Design;
  frame: Frame;
  problem: Problem;
  /** For a model with kernel smoothers, this takes the place of `problem`. */
  smoothing?: SmoothingProblem;
  /** Before tuning. */
  plan: Plan;
  names: PlanNames;
  rows: RowCount;
  dropped?: Uint8Array;
  warnings: Warning[];
}

function needsOfSpec({ response, linear, curves, effects, offsets, settings }: Spec): Need[] {
  const numeric = [
    outcomeOf(response, settings.family),
    settings.family.trials,
    ...offsets,
    settings.weights,
    ...curves.map(({ multiplier }) => multiplier),
  ];
  return [
    ...numeric.flatMap((expression) => (expression ? needsOf(expression) : [])),
    ...[...linear, ...effects.flatMap(({ slopes }) => slopes)].flatMap(({ expression }) => needsOf(expression)),
    ...curves.flatMap((curve) => curve.inputs.flatMap((input) => needsOf(input, isOnLabels(curve)))),
    ...[...curves.flatMap(({ by, within }) => (within ? [within] : by)), ...effects.map(({ group }) => group)].flatMap(
      (labels) => needsOf(labels, true),
    ),
  ];
}

function readWeights({ settings: { weights } }: Spec, { scope, rowNumber }: Selection): Float64Array | undefined {
  const values = weights && scope.numbers(weights).values;
  const row = values?.findIndex((weight) => !(weight > 0)) ?? -1;
  if (row < 0) return values;
  const message = `Weights must be positive, and row ${rowNumber(row)} has ${values![row]}.`;
  fail("weights", message, weights!.span, "Empty the cell to leave the row out.");
}

function droppedWarnings({ dropped, used, reasons }: RowCount): Warning[] {
  if (dropped === 0) return [];
  const why = reasons.map(
    ({ reason, count: rows, rows: first }) =>
      `${reason} in row${rows > 1 ? "s" : ""} ${rows > first.length ? `${first.join(", ")} and ${rows - first.length} more` : listOf(first.map(String))}`,
  );
  return [
    { code: "rows-dropped", message: `Dropped ${dropped} of ${count(dropped + used, "row")}: ${why.join("; ")}.` },
  ];
}

function smoothingProblem(
  spec: Spec,
  { response, predictors: [{ offset, linear, curves }] }: Problem,
  names: string[],
  [confounded]: string[][],
): SmoothingProblem {
  if (confounded) {
    fail(
      "collinear",
      `The data cannot tell ${listOf(confounded)} apart, and a smoother has no prior to decide between them.`,
      undefined,
      "Remove one.",
    );
  }
  return {
    response: offset ? response.map((value, row) => value - offset[row]) : response,
    columns: linear.columns.filter((column) => column !== undefined),
    curves: curves.map(({ label, inputs }, i) => ({ ...spec.curves[i].smoother!, label, input: inputs[0] })),
    names,
    method: spec.settings.method,
  };
}

/** `excluded` marks rows to leave out whatever they hold. */
export function bind(spec: Spec, table: Table, faults: Faults, excluded?: Uint8Array): Bound {
  const selection = selectRows(needsOfSpec(spec), table, faults, { excluded, timezone: spec.settings.timezone });
  const { scope, rows } = selection;
  if (rows.used < 3) fail("no-rows", `A fit needs at least 3 complete rows, and the data have ${rows.used}.`);
  const { family } = spec.settings.family;
  const { response, trials, event } = readResponse(spec.response, spec.settings.family, selection);
  const builder = new DesignBuilder(spec, scope, selection.columns, faults);
  const design = Object.assign(builder.design, {
    event,
    missing: table.reading.missing?.map(String),
    guessed: Object.keys(table.guessed).length > 0 ? table.guessed : undefined,
  });
  if (
    design.coefficients.length > LIMITS.coefficients ||
    rows.used * (design.coefficients.length + design.curves.length) > LIMITS.numbers
  ) {
    const message = `A model may have ${LIMITS.coefficients} coefficients, and ${count(LIMITS.numbers, "number")} in its rows × terms.`;
    fail("limit", message, undefined, "Remove terms, or write a factor with many levels as (1 | group).");
  }
  const isSmoothed = spec.curves[0]?.smoother !== undefined;
  findLowerTerms(
    design,
    scope,
    (curve) => !isSmoothed && (builder.callOfCurve[curve].amplitude?.step ?? "eb") === "eb",
  );
  const frame = buildFrame(design, scope);
  const weights = readWeights(spec, selection);
  const written = writtenPriors(spec, builder, frame);
  const observed = { family, response, sizes: trials ?? weights, offset: frame.offset };
  const scale = responseScale(observed, hasFreeIntercept(design));
  const { linear, priors, dependent, start } = bindLinear(design, frame, written, observed, scale);
  const book = new PriorBook(scale.sd);
  const noiseSd = scale.sd * Math.sqrt(weights ? mean(weights) : 1);
  const parameters = family.parameters.map((own) =>
    book.hyper(own.name, spec.familyPriors.get(own.name), { ...own, default: () => own.default(noiseSd) }),
  );
  const curves = book.curves(design.curves, frame.curves, builder.callOfCurve);
  const problem: Problem = {
    family,
    response,
    sizes: observed.sizes,
    predictors: [{ linear, offset: frame.offset, curves, start }],
    parameters,
    isConjugate: family === gaussian,
  };
  const isOfCells = (set: string[]) =>
    design.emptyCells !== undefined &&
    design.coefficients.some(
      ({ name, expression, indicators = [] }) => set.includes(name) && indicators.length > Number(!expression),
    );
  const confounded = confoundedTerms(design, dependent);
  const warnings = [
    ...spec.warnings,
    ...table.warnings,
    ...selection.warnings,
    ...droppedWarnings(rows),
    ...builder.warnings,
    ...emptyCellWarnings(design, [...new Set(confounded.filter(isOfCells).flat())]),
    ...confounded.filter((set) => !isOfCells(set)).map(confoundingWarning),
    ...originWarnings(design, frame),
    ...separationWarnings(design, frame, family, response, trials),
  ];
  const coefficients = design.coefficients.filter(({ fixed }) => fixed === undefined).map(({ name }) => name);
  const names = { outline: problem, family: family.name, coefficients: [coefficients] };
  const common = { names, table, design, frame, problem, rows, dropped: selection.dropped, warnings };
  if (isSmoothed) {
    const plan = smoothingPlan(coefficients, spec.curves, spec.settings.method);
    return { ...common, plan, smoothing: smoothingProblem(spec, problem, coefficients.slice(1), confounded) };
  }
  return { ...common, plan: planOf(names, [...priors, ...book.entries]) };
}
