import type { Coefficient, Design, Level, LowerTerm, Product } from "../../ir/design.ts";
import { printExpression } from "../../ir/print.ts";

/** A design with the terms of one parameter's predictor after its own. That predictor's offsets become fixed coefficients. */
export function joined(design: Design, part: Design, parameter: number, prefix: string): Design {
  const { factors, coefficients, curves, emptyCells = [] } = design;
  const factorAt = (factor?: number) => (factor === undefined ? undefined : factor + factors.length);
  const levels = (own: readonly Level[]) => own.map(({ factor, level }) => ({ factor: factorAt(factor)!, level }));
  const product = <Own extends Product>(own: Own): Own => ({
    ...own,
    indicators: own.indicators && levels(own.indicators),
  });
  const lower = <Own extends LowerTerm>(terms?: readonly Own[]) =>
    terms?.map((term) => ({ ...term, curves: term.curves.map((curve) => curve + curves.length) }));
  const ownCoefficients = part.coefficients.map((own) => ({
    ...product(own),
    parameter,
    overlaps: own.overlaps && [...coefficients.map(() => 0), ...own.overlaps],
    lower: lower(own.lower),
  }));
  const offsets = part.offsets.map((expression): Coefficient => {
    return { name: `${prefix}offset(${printExpression(expression)})`, expression, fixed: 1, mean: 0, parameter };
  });
  const ownCurves = part.curves.map((own) => ({
    ...product(own),
    parameter,
    lower: lower(own.lower),
    by: own.by && { term: own.by.term, levels: levels(own.by.levels) },
    factor: factorAt(own.factor),
    within: factorAt(own.within),
    meanGoesTo: own.meanGoesTo.map(({ coefficient, sign }) => ({
      coefficient: coefficient + coefficients.length,
      sign,
    })),
  }));
  const empty = [...emptyCells, ...(part.emptyCells ?? []).map(product)];
  return {
    ...design,
    factors: [...factors, ...part.factors],
    coefficients: [...coefficients, ...ownCoefficients, ...offsets],
    curves: [...curves, ...ownCurves],
    emptyCells: empty.length > 0 ? empty : undefined,
  };
}
