// In f(z) + g(z)*year, f is the curve at year 0, where it must cancel 2,000 times g. No default prior expects that. So
// a product is fitted about its lower terms, as g(z)*(year − 2015), and results move the difference back.
import type { CurveDesign, Design, LowerTerm } from "../../ir/design.ts";
import { type Expression, namesIn } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import { ConditionedColumns, toWritten } from "../../math/regression.ts";
import { mean, sum } from "../../math/statistics.ts";
import type { Scope } from "../evaluate.ts";
import { factorsOf, replaceFactor } from "../products.ts";

/** A factor as a base and a whole power. */
function asPower(factor: Expression): [string, number] {
  const isPower = factor.kind === "binary" && factor.operator === "^";
  return isPower && factor.right.kind === "number" && Number.isInteger(factor.right.value)
    ? [printExpression(factor.left), factor.right.value]
    : [printExpression(factor), 1];
}

function powersOf(product: Expression | undefined): [string, number][] {
  return (product ? factorsOf(product) : []).filter((factor) => namesIn(factor).length > 0).map(asPower);
}

const powerOf = (base: string, powers: [string, number][]) =>
  sum(powers.map(([other, power]) => (other === base ? power : 0)));

/** Whether `lower` divides `product`, and leaves something. */
function divides(lower: Expression | undefined, product: Expression): boolean {
  const [own, whole] = [powersOf(lower), powersOf(product)];
  const surplus = [...own, ...whole].map(([base]) => powerOf(base, whole) - powerOf(base, own));
  return surplus.every((power) => power >= 0) && surplus.some((power) => power > 0);
}

const inputsOf = ({ inputs }: CurveDesign) => inputs.map((input) => printExpression(input)).join();

/** The first term for each multiplier, among the curves that `accepts`, as a list of its levels' curves. */
function termsAmong(
  curves: readonly CurveDesign[],
  accepts: (curve: CurveDesign, index: number) => boolean,
): number[][] {
  const terms = new Map<string, number[]>();
  curves.forEach((curve, i) => {
    const key = curve.multiplier ? printExpression(curve.multiplier) : "";
    if (!accepts(curve, i)) return;
    if (!terms.has(key)) terms.set(key, [i]);
    else if (curve.by && terms.get(key)![0] === i - curve.by.level) terms.get(key)!.push(i);
  });
  return [...terms.values()];
}

/** A multiplier's least-squares fit on those of its lower terms. */
function regress(multiplier: Float64Array, terms: number[][], { curves }: Design, scope: Scope): LowerTerm[] {
  const plain = terms.find(([curve]) => !curves[curve].multiplier);
  const others = terms.filter((term) => term !== plain);
  const columns = new ConditionedColumns(
    others.map(([curve]) => scope.numbers(curves[curve].multiplier!).values),
    plain !== undefined,
  );
  const slopes = Array.from(columns.solve(multiplier), (theta) => Float64Array.of(theta));
  toWritten(slopes, columns.overlaps);
  const lower = others.map((term, i) => ({ curves: term, amount: slopes[i][0] }));
  const level = mean(multiplier) - sum(lower.map(({ amount }, i) => amount * columns.means[i]));
  return plain ? [{ curves: plain, amount: level }, ...lower] : lower;
}

/** Marks each product that has lower terms. Only a centred curve that `isOpen`, with no amplitude written, can be one. */
export function findLowerTerms(design: Design, scope: Scope, isOpen: (curve: number) => boolean): void {
  const { curves, coefficients } = design;
  const canHold = (curve: CurveDesign, i: number) => curve.meanGoesTo.length > 0 && isOpen(i);
  for (const curve of curves) {
    const { multiplier, period, factor } = curve;
    if (!multiplier || factor !== undefined) continue;
    const terms = termsAmong(
      curves,
      (other, i) =>
        canHold(other, i) &&
        other.period === period &&
        inputsOf(other) === inputsOf(curve) &&
        divides(other.multiplier, multiplier),
    );
    if (terms.length > 0) curve.lower = regress(scope.numbers(multiplier).values, terms, design, scope);
  }

  for (const coefficient of coefficients) {
    const { expression } = coefficient;
    const powerIn = (curve: CurveDesign) => powerOf(inputsOf(curve), powersOf(expression));
    const [term] = termsAmong(
      curves,
      (curve, i) => canHold(curve, i) && !curve.multiplier && curve.period === undefined && powerIn(curve) > 0,
    );
    if (!term || !expression) continue;
    const curve = curves[term[0]];
    let rest = expression;
    for (const factor of factorsOf(expression))
      if (asPower(factor)[0] === inputsOf(curve)) rest = replaceFactor(rest, factor);
    if (namesIn(rest).length === 0) continue;
    const power = powerIn(curve);
    const powers = scope.numbers(curve.inputs[0]).values.map((value) => value ** power);
    coefficient.lower = { curves: term, amount: mean(scope.numbers(rest).values), power, mean: mean(powers) };
  }
}
