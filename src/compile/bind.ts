import type { Table } from "../data/table.ts";
import { familyFrom } from "../families/index.ts";
import type { Design, Plan, PlannedPrior, RowCount } from "../ir/design.ts";
import { count, fail, failAt, type Faults, listOf, type Warning } from "../ir/diagnostics.ts";
import { columnIn } from "../ir/model.ts";
import type { Problem } from "../ir/problem.ts";
import type { SmoothingProblem } from "../ir/smoothing.ts";
import { noiseScale } from "./defaults/scales.ts";
import { isOnLabels } from "./design/builder.ts";
import { buildFrame, type Frame } from "./design/frame.ts";
import { joined } from "./design/join.ts";
import { type BindingRows, bindPredictor } from "./design/predictor.ts";
import { resolveHyper } from "./design/priors.ts";
import { readResponse } from "./design/response.ts";
import { type Selection, selectRows } from "./design/rows.ts";
import { type Need, needsOf } from "./evaluate.ts";
import { type PlanNames, plannedHyper, planOf } from "./plan.ts";
import { outcomeOf } from "./resolve/family.ts";
import { smoothingPlan } from "./resolve/smoothers.ts";
import { type PredictorSpec, prefixOf, type Spec } from "./resolve/spec.ts";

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
  /** The same model and rows, with some more curves under their finer priors. */
  refined(labels: readonly string[]): Bound;
}

function needsOfTerms({ linear, curves, effects, offsets }: PredictorSpec): Need[] {
  return [
    ...[...offsets, ...curves.flatMap(({ multiplier }) => multiplier ?? [])].flatMap((used) => needsOf(used)),
    ...[...linear, ...effects.flatMap(({ slopes }) => slopes)].flatMap(({ expression }) => needsOf(expression)),
    ...curves.flatMap((curve) => curve.inputs.flatMap((input) => needsOf(input, isOnLabels(curve)))),
    ...[...curves.flatMap(({ by, within }) => (within ? [within] : by)), ...effects.map(({ group }) => group)].flatMap(
      (labels) => needsOf(labels, true),
    ),
  ];
}

export function needsOfSpec({ response, predictors, settings: { family, weights } }: Spec): Need[] {
  return [
    ...needsOf(outcomeOf(response, family), family.family.forLevels !== undefined),
    ...[family.trials, weights].flatMap((size) => (size ? needsOf(size) : [])),
    ...predictors.flatMap(needsOfTerms),
  ];
}

function readWeights({ settings: { weights } }: Spec, { scope, rowNumber }: Selection): Float64Array | undefined {
  const values = weights && scope.numbers(weights).values;
  const row = values?.findIndex((weight) => !(weight > 0)) ?? -1;
  if (row < 0) return values;
  const message = `Weights must be positive, and row ${rowNumber(row)} has ${values![row]}.`;
  failAt(
    { row: rowNumber(row), ...columnIn(weights!) },
    "weights",
    message,
    weights!.span,
    "Empty the cell to leave the row out.",
  );
}

function droppedWarnings({ dropped, used, reasons }: RowCount): Warning[] {
  if (dropped === 0) return [];
  const named = (rows: number, first: number[]) =>
    `row${rows > 1 ? "s" : ""} ${rows > first.length ? `${first.join(", ")} and ${rows - first.length} more` : listOf(first.map(String))}`;
  const why = reasons.map(
    ({ reason, count: rows, rows: first }) =>
      `${reason} in ${first.length > 0 ? named(rows, first) : count(rows, "row")}`,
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
    curves: curves.map(({ label, inputs }, i) => ({
      ...spec.predictors[0].curves[i].smoother!,
      label,
      input: inputs[0],
    })),
    names,
    method: spec.settings.method,
  };
}

/** `excluded` marks rows to leave out whatever they hold. */
export function bind(spec: Spec, table: Table, faults: Faults, excluded?: Uint8Array): Bound {
  const selection = selectRows(needsOfSpec(spec), table, faults, { excluded, timezone: spec.settings.timezone });
  checkEnoughRows(selection.rows);
  return bindRows(spec, table, selection, faults);
}

export function checkEnoughRows({ used }: RowCount): void {
  if (used < 3) fail("no-rows", `A fit needs at least 3 complete rows, and the data have ${used}.`);
}

export function bindRows(spec: Spec, table: Table, selection: BindingRows, faults: Faults): Bound {
  const { rows } = selection;
  const choice = spec.settings.family;
  const { response, trials, event, levels } = readResponse(spec.response, choice, selection);
  const familyUse = { family: choice.family.name, link: choice.link, levels };
  const family = levels ? familyFrom(familyUse, [choice.family]) : choice.family;
  const observed = { family, response, sizes: trials ?? readWeights(spec, selection) };

  const [ofMean, ...ofOthers] = spec.predictors;
  const mean = bindPredictor(spec, ofMean, selection, observed, faults);
  const noise = noiseScale(observed, mean.scale);
  const others = ofOthers.map((terms) => bindPredictor(spec, terms, selection, observed, faults, noise));
  const parts = [mean, ...others];
  const ofFamily: PlannedPrior[] = [];
  const parameters = family.parameters.map((own, i) => {
    if (ofOthers.some(({ of }) => of!.parameter === i)) return undefined;
    // A prior on gap covers gap[1] and the rest.
    const written = spec.familyPriors.get(own.name.replace(/\[.*/, ""));
    const hyper = resolveHyper(own.name, written, { ...own, default: () => own.default(noise) });
    ofFamily.push(plannedHyper(own.root, hyper, !written));
    return hyper;
  });
  const design: Design = {
    ...others.reduce(
      (all, part, i) => joined(all, part.design, part.predictor.parameter!, prefixOf(ofOthers[i])),
      mean.design,
    ),
    ...familyUse,
    event,
    missing: table.reading.missing?.map(String),
    guessed: Object.keys(table.guessed).length > 0 ? table.guessed : undefined,
  };
  const frame = others.length > 0 ? buildFrame(design, selection.scope) : mean.frame;
  const predictors = parts.map(({ predictor }) => predictor);
  const problem: Problem = { ...observed, familyUse, predictors, parameters, isConjugate: spec.isConjugate };
  const warnings = [
    ...spec.warnings,
    ...table.warnings,
    ...selection.warnings,
    ...droppedWarnings(rows),
    ...parts.flatMap((part) => part.warnings),
  ];
  const coefficients = parts.map((part) =>
    part.design.coefficients.filter(({ fixed }) => fixed === undefined).map(({ name }) => name),
  );
  const names = { outline: problem, family: family.name, coefficients };
  const refined = (labels: readonly string[]) =>
    bindRows({ ...spec, outgrown: [...(spec.outgrown ?? []), ...labels] }, table, selection, faults);
  const common = { refined, names, table, design, frame, problem, rows, dropped: selection.dropped, warnings };
  if (ofMean.curves[0]?.smoother) {
    const plan = smoothingPlan(coefficients[0], ofMean.curves, spec.settings.method);
    return { ...common, plan, smoothing: smoothingProblem(spec, problem, coefficients[0].slice(1), mean.confounded) };
  }
  const priors = parts.flatMap((part) => part.priors.coefficients);
  return { ...common, plan: planOf(names, [...priors, ...ofFamily, ...parts.flatMap((part) => part.priors.curves)]) };
}
