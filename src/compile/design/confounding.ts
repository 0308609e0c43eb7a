import { type CurveDesign, type Design, groupOf, isIntercept } from "../../ir/design.ts";
import { count, listOf, type Warning } from "../../ir/diagnostics.ts";
import { childrenOf, type Expression, namesIn } from "../../ir/model.ts";
import { labelOf, printExpression, printNumber } from "../../ir/print.ts";
import { mean, variance } from "../../math/statistics.ts";
import { isArithmetic } from "../functions.ts";
import type { Frame } from "./frame.ts";

const sameInputs = (a: readonly Expression[], b: readonly Expression[]) =>
  a.map((input) => printExpression(input)).join() === b.map((input) => printExpression(input)).join();

/** Whether a term stands for noise: it is random by group, or is errors, as a rough curve under a name of its own is too. */
export const isNoise = (curve: CurveDesign) =>
  groupOf(curve) !== undefined ||
  curve.isErrors === true ||
  (curve.prior === "gp(matern12)" && !curve.label.startsWith("f("));

/** Whether a curve could take any shape in its inputs, and so stand in for a term in the same columns. */
const isFree = (curve: CurveDesign) => curve.period === undefined && !curve.multiplier && !isNoise(curve);

/** A curve holds every straight line in its input, so the input can stand in for it among the linear columns. */
export function linesOf({ curves }: Design, frame: Frame): { name: string; values: Float64Array }[] {
  const lined = curves.filter((curve) => isFree(curve) && curve.inputs.length === 1 && !curve.by);
  return lined
    .filter((curve, i) => !lined.slice(0, i).some((other) => sameInputs(other.inputs, curve.inputs)))
    .map((curve) => ({ name: curve.label, values: frame.curves[curves.indexOf(curve)].inputs[0] }));
}

/** Whether an expression is a smooth, slow function of some inputs. Steps, kinks and waves stand out from a curve. */
function isSmoothIn(expression: Expression, inputs: readonly Expression[]): boolean {
  if (inputs.some((input) => sameInputs([input], [expression]))) return true;
  const isSmoothStep = (part: Expression) =>
    part.kind === "call"
      ? ["log", "exp", "sqrt"].includes(part.name)
      : part.kind !== "binary" || isArithmetic(part.operator);
  const isSmooth = (part: Expression): boolean => isSmoothStep(part) && childrenOf(part).every(isSmooth);
  if (expression.kind !== "name")
    return isSmoothStep(expression) && childrenOf(expression).every((child) => isSmoothIn(child, inputs));
  return inputs.some((input) => isSmooth(input) && namesIn(input).every(({ name }) => name === expression.name));
}

/** Sets of terms that the data cannot tell apart, by name. `dependent` are those found among the columns. */
export function confoundedTerms({ coefficients, curves, factors }: Design, dependent: string[][]): string[][] {
  const sets = [...dependent];
  const partsOf = ({ inputs, multiplier }: CurveDesign) => [...inputs, ...(multiplier ? [multiplier] : [])];
  const settingsOf = ({ args, by, within, indicators }: CurveDesign) => [
    args,
    by?.levels,
    indicators,
    factors[within ?? -1]?.label,
  ];
  curves.forEach((curve, i) => {
    const twins = curves
      .slice(0, i)
      .filter(
        (other) =>
          other.prior === curve.prior &&
          JSON.stringify(settingsOf(other)) === JSON.stringify(settingsOf(curve)) &&
          sameInputs(partsOf(other), partsOf(curve)),
      );
    const within = coefficients.filter(({ expression, indicators = [], fixed }) => {
      const parts = [
        ...(expression ? [expression] : []),
        ...indicators.map(({ factor }) => factors[factor].expression),
      ];
      return (
        isFree(curve) &&
        parts.length > 0 &&
        fixed === undefined &&
        parts.every((part) => isSmoothIn(part, curve.inputs))
      );
    });
    const set = [...within.map(({ name }) => name), ...twins.map(({ label }) => label), curve.label];
    if (set.length > 1) sets.push(set);
  });
  return sets.filter(
    (set, i) =>
      !sets.some((other, j) => (other.length > set.length || j < i) && set.every((name) => other.includes(name))),
  );
}

/** `confounded` are the coefficients that the data then cannot tell apart. */
export function emptyCellWarnings({ emptyCells, coefficients }: Design, confounded: readonly string[]): Warning[] {
  if (!emptyCells) return [];
  const lacksReference = emptyCells.some(
    ({ expression, indicators }) => !expression && indicators!.every(({ level }) => level === 0),
  );
  const undecided = [
    ...new Set([
      ...coefficients.filter((own) => lacksReference && isIntercept(own)).map(({ name }) => name),
      ...confounded,
    ]),
  ];
  const SHOWN = 5;
  const more = emptyCells.length > SHOWN ? `; or ${count(emptyCells.length - SHOWN, "other combination")}` : "";
  const cells = emptyCells.slice(0, SHOWN).map(({ name }) => name);
  return [
    {
      code: "empty-cell",
      message: `No row has ${cells.join("; or ")}${more}. The prior decides predictions for such rows${undecided.length > 0 ? `, and with them ${listOf(undecided)}` : ""}.`,
      suggestion:
        "Other predictions are not affected. Merge levels, or leave out the product, to interpret those coefficients.",
    },
  ];
}

export function confoundingWarning(terms: string[]): Warning {
  const message =
    terms.length > 1
      ? `The data cannot tell ${listOf(terms)} apart, so the prior decides the split between them.`
      : `The data say nothing about ${terms[0]}, so the prior decides it.`;
  return {
    code: "collinear",
    message,
    suggestion: "Predictions for rows like these are not affected. Remove a term to interpret the rest.",
  };
}

/** A multiplier's zero is far from its data once it is this many sds from their mean. */
const FAR_ORIGIN = 10;

/** Says where random effects are measured, once their slope's pivot has moved from zero. */
function pivotWarning({ curves }: Design, { label, multiplier, lower }: CurveDesign): Warning[] {
  const levels = lower?.find((term) => !curves[term.curves[0]].multiplier);
  if (!levels || !multiplier) return [];
  return [
    {
      code: "far-origin",
      message: `${labelOf(multiplier)} is far from zero, so ${curves[levels.curves[0]].label} is each group's level at its mean, ${printNumber(levels.amount, 6)}, and is independent of ${label} there.`,
      span: multiplier.span,
      suggestion: "For another origin, subtract it in every term that has the column.",
    },
  ];
}

/** A varying slope with nothing to cancel it pivots about its column's zero, which is seldom meant if that is far off. */
export function originWarnings(design: Design, frame: Frame): Warning[] {
  return design.curves.flatMap((curve, i) => {
    const { label, multiplier, factor, lower } = curve;
    if (factor !== undefined && lower) return (curve.effect?.width ?? 1) > 1 ? [] : pivotWarning(design, curve);
    const values = frame.curves[i].multiplier;
    if (!multiplier || !values) return [];
    const centre = mean(values);
    const sd = Math.sqrt(variance(values));
    if (!(sd > 0 && Math.abs(centre) > FAR_ORIGIN * sd)) return [];
    const middle = printNumber(Math.abs(centre), 1 + Math.ceil(Math.log10(Math.abs(centre) / sd)));
    return {
      code: "far-origin",
      message: `The slopes of ${label} pivot where ${labelOf(multiplier)} is zero, far from the data, so they can hardly differ.`,
      span: multiplier.span,
      suggestion: `Measure it from its middle, in every term that has it: (${printExpression(multiplier)} ${centre < 0 ? "+" : "-"} ${middle}).`,
    };
  });
}
