// Binds one predictor's terms to the rows, and gives them their priors.
import type { Design, PlannedPrior } from "../../ir/design.ts";
import { count, fail, type Faults, type Warning } from "../../ir/diagnostics.ts";
import type { ResponseScale } from "../../ir/family.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { Predictor } from "../../ir/problem.ts";
import { findLowerTerms } from "../defaults/lower-terms.ts";
import { type Observed, parameterScale, responseScale } from "../defaults/scales.ts";
import { type PredictorSpec, prefixOf, type Spec } from "../resolve/spec.ts";
import { DesignBuilder } from "./builder.ts";
import { confoundedTerms, confoundingWarning, emptyCellWarnings, originWarnings } from "./confounding.ts";
import { buildFrame, type Frame } from "./frame.ts";
import { separationsOf, separationWarnings } from "./separation.ts";
import { bindLinear, hasFreeIntercept, offsetWithFixed, writtenPriors } from "./linear.ts";
import { PriorBook } from "./priors.ts";
import type { Selection } from "./rows.ts";
import { rowWeights } from "../defaults/row-weights.ts";

export interface BoundPredictor {
  /** As though it were the model's only one. */
  design: Design;
  frame: Frame;
  predictor: Predictor;
  scale: ResponseScale;
  priors: Record<"coefficients" | "curves", PlannedPrior[]>;
  /** Sets of terms that the data cannot tell apart. */
  confounded: string[][];
  warnings: Warning[];
}

function addPrefix({ coefficients, curves }: Design, prefix: string): void {
  for (const coefficient of coefficients) coefficient.name = prefix + coefficient.name;
  for (const curve of curves) {
    curve.label = prefix + curve.label;
    if (curve.by) curve.by.term = prefix + curve.by.term;
    if (curve.effect) curve.effect.group = prefix + curve.effect.group;
  }
}

function overlapWarnings(design: Design, confounded: string[][]): Warning[] {
  const isOfCells = (set: string[]) =>
    design.emptyCells !== undefined &&
    design.coefficients.some(
      ({ name, expression, indicators = [] }) => set.includes(name) && indicators.length > Number(!expression),
    );
  return [
    ...emptyCellWarnings(design, [...new Set(confounded.filter(isOfCells).flat())]),
    ...confounded.filter((set) => !isOfCells(set)).map(confoundingWarning),
  ];
}

/** A few rows with the means and covariances of data that are not at hand. Its response is less all that is fixed. */
export interface StandIn extends Pick<Observed, "response" | "sizes"> {
  /** Of the curves, it needs only the inputs that `linesOf` takes. */
  frame: Frame;
}

export interface BindingRows extends Selection {
  /** Where the selected rows only sketch the data, the priors on coefficients are scaled to this. */
  standIn?: StandIn;
}

/** A predictor's design, before any default prior is scaled to the data. */
export function designOf(spec: Spec, terms: PredictorSpec, selection: Selection, faults: Faults) {
  const builder = new DesignBuilder(
    spec,
    terms,
    selection,
    faults,
    (label) => spec.outgrown?.includes(prefixOf(terms) + label) === true,
  );
  const { design, callOfCurve } = builder;
  const { length } = design.coefficients;
  if (length > LIMITS.coefficients || selection.scope.rows * (length + design.curves.length) > LIMITS.numbers) {
    const message = `A model may have ${LIMITS.coefficients} coefficients, and ${count(LIMITS.numbers, "number")} in its rows × terms.`;
    fail("limit", message, undefined, "Remove terms, or write a factor with many levels as (1 | group).");
  }
  const isSmoothed = terms.curves[0]?.smoother !== undefined;
  findLowerTerms(
    design,
    selection.scope,
    (curve) => !isSmoothed && (callOfCurve[curve].amplitude?.step ?? "eb") === "eb",
  );
  const frame = buildFrame(design, selection.scope);
  const written = writtenPriors(terms, builder, frame);
  addPrefix(design, prefixOf(terms));
  return { builder, design, frame, written };
}

/** `noise` is the scale that the family's parameters take their defaults from, which only their predictors need. */
export function bindPredictor(
  spec: Spec,
  terms: PredictorSpec,
  selection: BindingRows,
  given: Observed,
  faults: Faults,
  noise?: ResponseScale,
): BoundPredictor {
  const { builder, design, frame, written } = designOf(spec, terms, selection, faults);
  const offset = offsetWithFixed(design, frame);
  const centred = hasFreeIntercept(design);
  const parameter = terms.of?.parameter;
  const { frame: columns, ...observed } = { ...given, ...(selection.standIn ?? { frame, offset }) };
  const scale =
    parameter === undefined
      ? responseScale(observed, centred)
      : parameterScale(observed.family.parameters[parameter], noise!, offset);
  const free = columns.linear.filter((column, i): column is Float64Array =>
    Boolean(column && design.coefficients[i].fixed === undefined),
  );
  const { weights, start } =
    parameter === undefined
      ? rowWeights({ ...observed, columns: free, centred, scale })
      : { weights: undefined, start: observed.response.map((_, row) => scale.centre + (offset?.[row] ?? 0)) };
  const sizes = parameter === undefined ? observed.sizes : undefined;
  const separations = parameter === undefined ? separationsOf(design, frame, given) : [];
  const unbounded = separations.flatMap((own) => own.unbounded);
  const { linear, priors, dependent } = bindLinear(design, columns, { written, unbounded }, { weights, sizes }, scale);
  const book = new PriorBook(scale.sd);
  const curves = book.curves(design.curves, frame.curves, builder.callOfCurve);
  const confounded = confoundedTerms(design, dependent);
  return {
    design,
    frame,
    scale,
    predictor: { parameter, linear, offset, curves, start },
    priors: { coefficients: priors, curves: book.entries },
    confounded,
    warnings: [
      ...builder.warnings,
      ...overlapWarnings(design, confounded),
      ...originWarnings(design, frame),
      ...separationWarnings(separations),
    ],
  };
}
