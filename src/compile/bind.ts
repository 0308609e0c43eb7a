import type { Table } from "../data/table.ts";
import { gaussian } from "../families/index.ts";
import type { Design, Plan, RowCount } from "../ir/design.ts";
import { count, fail, type Faults, listOf, quote, suggest, type Warning } from "../ir/diagnostics.ts";
import { LIMITS } from "../ir/limits.ts";
import type { LinearProblem, Problem } from "../ir/problem.ts";
import type { SmoothingProblem } from "../ir/smoothing.ts";
import { mean } from "../math/statistics.ts";
import { addScaled } from "../math/vectors.ts";
import { confoundedTerms, confoundingWarning } from "./confounding.ts";
import { DesignBuilder, isOnLabels } from "./design.ts";
import { type Need, needsOf } from "./evaluate.ts";
import { outcomeOf, readResponse, responseScale, separationWarnings } from "./family.ts";
import { buildFrame, type Frame } from "./frame.ts";
import { planOf } from "./plan.ts";
import { PriorBook } from "./priors.ts";
import { type Selection, selectRows } from "./rows.ts";
import { smoothingPlan } from "./smoothers.ts";
import type { Spec } from "./spec.ts";

/** A model bound to its data. */
export interface Bound {
  table: Table;
  design: Design;
  frame: Frame;
  problem: Problem;
  /** For a model with kernel smoothers, this takes the place of `problem`. */
  smoothing?: SmoothingProblem;
  plan: Plan;
  rows: RowCount;
  dropped?: Uint8Array;
  warnings: Warning[];
}

function needsOfSpec({ response, linear, curves, offsets, settings }: Spec): Need[] {
  const numeric = [
    outcomeOf(response, settings.family),
    settings.family.trials,
    ...offsets,
    settings.weights,
    ...curves.map(({ multiplier }) => multiplier),
  ];
  return [
    ...numeric.flatMap((expression) => (expression ? needsOf(expression) : [])),
    ...linear.flatMap(({ expression, factor }) => needsOf(expression, factor === "always")),
    ...curves.flatMap((curve) => curve.inputs.flatMap((input) => needsOf(input, isOnLabels(curve)))),
    ...curves.flatMap(({ by }) => (by ? needsOf(by, true) : [])),
  ];
}

function readWeights({ settings: { weights } }: Spec, { scope, rowNumber }: Selection): Float64Array | undefined {
  const values = weights && scope.numbers(weights).values;
  const row = values?.findIndex((weight) => !(weight > 0)) ?? -1;
  if (row < 0) return values;
  const message = `Weights must be positive, and row ${rowNumber(row)} has ${values![row]}.`;
  fail("weights", message, weights!.span, "Empty the cell to leave the row out.");
}

/** Gives each coefficient its prior. A fixed one is marked in the design, and joins the offset. */
function bindLinear(
  spec: Spec,
  { design, termOfCoefficient }: DesignBuilder,
  frame: Frame,
  book: PriorBook,
): LinearProblem {
  const { statements } = spec;
  const names = design.coefficients.map(({ name }) => name);
  for (const [name, { span }] of statements) {
    if (name.endsWith("]") && !names.includes(name))
      fail("unknown-name", `${quote(name)} names nothing in this model.`, span, suggest(name, names, "coefficients"));
  }
  const linear: LinearProblem = { columns: [], priors: [], interceptAtMeans: false };
  design.coefficients.forEach((coefficient, i) => {
    const [term, column] = [termOfCoefficient[i], frame.linear[i]];
    const written = spec.priorOf(coefficient.name, term);
    const prior = book.coefficient(coefficient.name, column, written);
    if (column) coefficient.mean = mean(column);
    if (typeof prior === "number") {
      coefficient.fixed = prior;
      frame.offset ??= new Float64Array(frame.rows);
      addScaled(frame.offset, 0, column ?? new Float64Array(frame.rows).fill(1), 0, prior, frame.rows);
    } else {
      linear.columns.push(column);
      linear.priors.push(prior);
      linear.interceptAtMeans ||= !column && written === undefined;
    }
  });
  return linear;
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
  { response, offset, linear, curves }: Problem,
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
  const selection = selectRows(needsOfSpec(spec), table, faults, excluded);
  const { scope, rows } = selection;
  if (rows.used < 3) fail("no-rows", `A fit needs at least 3 complete rows, and the data have ${rows.used}.`);
  const { family } = spec.settings.family;
  const { response, trials, event } = readResponse(spec.response, spec.settings.family, selection);
  const builder = new DesignBuilder(spec, scope, selection.columns, faults);
  const design = Object.assign(builder.design, { event });
  if (
    design.coefficients.length > LIMITS.coefficients ||
    rows.used * (design.coefficients.length + design.curves.length) > LIMITS.numbers
  ) {
    const message = `A model may have ${LIMITS.coefficients} coefficients, and ${count(LIMITS.numbers, "number")} in its rows × terms.`;
    fail("limit", message, undefined, "Remove terms, or write a factor with many levels as u(group) : prior=iid.");
  }
  const frame = buildFrame(design, scope);
  const weights = readWeights(spec, selection);
  const scale = responseScale(family, response, trials, frame.offset, spec.intercept);
  const book = new PriorBook(scale, spec.intercept);
  const linear = bindLinear(spec, builder, frame, book);
  const noiseSd = scale.sd * Math.sqrt(weights ? mean(weights) : 1);
  const parameters = family.parameters.map((own) =>
    book.hyper(own.name, spec.familyPriors.get(own.name), () => own.default(noiseSd), own.root),
  );
  const problem: Problem = {
    response,
    linear,
    offset: frame.offset,
    ...(family === gaussian
      ? { weights, noise: parameters[0] }
      : { likelihood: { family, sizes: trials ?? weights, parameters }, noise: { name: "", step: "fixed", value: 1 } }),
    curves: design.curves.map((curve, i) => book.curve(curve, frame.curves[i], builder.callOfCurve[i])),
  };
  const confounded = confoundedTerms(design, frame);
  const warnings = [
    ...spec.warnings,
    ...table.warnings,
    ...droppedWarnings(rows),
    ...builder.warnings,
    ...confounded.map(confoundingWarning),
    ...separationWarnings(design, frame, family, response, trials),
  ];
  const coefficients = design.coefficients.filter(({ fixed }) => fixed === undefined).map(({ name }) => name);
  const common = { table, design, frame, problem, rows, dropped: selection.dropped, warnings };
  if (spec.curves[0]?.smoother) {
    const plan = smoothingPlan(coefficients, spec.curves, spec.settings.method);
    return { ...common, plan, smoothing: smoothingProblem(spec, problem, coefficients.slice(1), confounded) };
  }
  const plan = planOf({
    family,
    coefficients,
    curves: design.curves.map(({ label, prior }, i) => ({ label, prior, kind: problem.curves[i].structure.kind })),
    hypers: [...parameters, ...problem.curves.flatMap(({ amplitude, shape }) => [amplitude, ...shape])],
    priors: book.entries,
  });
  return { ...common, plan };
}
