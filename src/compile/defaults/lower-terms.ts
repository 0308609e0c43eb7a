// In f(z) + g(z)*year, f is the curve at year 0, where it must cancel 2,000 times g. No default prior expects that. So
// a product is fitted about its lower terms, as g(z)*(year − 2015), and results move the difference back.
import type { CurveDesign, Design, LowerTerm } from "../../ir/design.ts";
import { type Expression, namesIn } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import { ConditionedColumns, toWritten } from "../../math/regression.ts";
import { mean, sum, variance } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { buildFrame, type Frame } from "../design/frame.ts";
import type { Scope } from "../evaluate.ts";
import { factorsOf, replaceFactor } from "../resolve/products.ts";

/** A column's zero is far from its data once it is this many sds from their mean. */
const FAR_ORIGIN = 3;

const isFarFromZero = (values: Float64Array) => mean(values) ** 2 > FAR_ORIGIN ** 2 * variance(values);

/** A factor as a base and a whole power. */
function asPower(factor: Expression): [Expression, number] {
  const isPower = factor.kind === "binary" && factor.operator === "^";
  return isPower && factor.right.kind === "number" && Number.isInteger(factor.right.value)
    ? [factor.left, factor.right.value]
    : [factor, 1];
}

/** A base such as (year − 2010), as what is shifted and by how much. */
function asShifted(base: Expression): [string, number] {
  return base.kind === "binary" && "+-".includes(base.operator) && base.right.kind === "number"
    ? [printExpression(base.left), base.operator === "-" ? -base.right.value : base.right.value]
    : [printExpression(base), 0];
}

function powersOf(product: Expression | undefined): [string, number][] {
  return (product ? factorsOf(product) : [])
    .filter((factor) => namesIn(factor).length > 0)
    .map(asPower)
    .map(([base, power]) => [printExpression(base), power]);
}

const powerOf = (base: string, powers: [string, number][]) =>
  sum(powers.map(([other, power]) => (other === base ? power : 0)));

/** Whether `lower` divides `product`, and leaves something. */
function divides(lower: Expression | undefined, product: Expression): boolean {
  const own = powersOf(lower);
  const whole = powersOf(product);
  const surplus = [...own, ...whole].map(([base]) => powerOf(base, whole) - powerOf(base, own));
  return surplus.every((power) => power >= 0) && surplus.some((power) => power > 0);
}

const inputsOf = ({ inputs }: CurveDesign) => inputs.map((input) => printExpression(input));

/** Where each of a curve's inputs is among a lower term's, or −1. */
export const inputPlaces = (curve: CurveDesign, lower: CurveDesign) =>
  inputsOf(curve).map((input) => inputsOf(lower).indexOf(input));

/** The first term for each multiplier, among the curves that `accepts`, as a list of its levels' curves. Surfaces come last. */
function termsAmong(
  curves: readonly CurveDesign[],
  accepts: (curve: CurveDesign, index: number) => boolean,
): number[][] {
  const terms = new Map<string, number[]>();
  [...curves.entries()]
    .sort(([, a], [, b]) => a.inputs.length - b.inputs.length)
    .forEach(([i, curve]) => {
      const key = curve.multiplier ? printExpression(curve.multiplier) : "";
      if (!accepts(curve, i)) return;
      if (!terms.has(key)) terms.set(key, [i]);
      else if (curve.by && curves[terms.get(key)![0]].by?.term === curve.by.term) terms.get(key)!.push(i);
    });
  return [...terms.values()];
}

/** A multiplier's least-squares fit on those of its lower terms. */
function regress(
  multiplier: Float64Array,
  terms: number[][],
  multiplierOf: (curve: number) => Float64Array | undefined,
): LowerTerm[] {
  const plain = terms.find(([curve]) => !multiplierOf(curve));
  const others = terms.filter((term) => term !== plain);
  const columns = new ConditionedColumns(
    others.map(([curve]) => multiplierOf(curve)!),
    plain !== undefined,
  );
  const slopes = Array.from(columns.solve(multiplier), (theta) => Float64Array.of(theta));
  toWritten(slopes, columns.overlaps);
  const lower = others.map((term, i) => ({ curves: term, amount: slopes[i][0] }));
  const level = mean(multiplier) - sum(lower.map(({ amount }, i) => amount * columns.means[i]));
  return plain ? [{ curves: plain, amount: level }, ...lower] : lower;
}

const isLoneEffect = ({ factor, effect, indicators }: CurveDesign) =>
  factor !== undefined && !indicators && (effect?.width ?? 1) === 1;

/** Marks each product that has lower terms. Only a curve that `isOpen`, with no amplitude written, can be one. */
export function findLowerTerms(design: Design, scope: Scope, isOpen: (curve: number) => boolean): void {
  const { curves, coefficients } = design;
  const canHold = (curve: CurveDesign, i: number) => curve.meanGoesTo.length > 0 && !curve.constrained && isOpen(i);
  let frame: Frame | undefined;
  const multiplierOf = (curve: number) => (frame ??= buildFrame(design, scope)).curves[curve].multiplier;
  for (const [index, curve] of curves.entries()) {
    const { multiplier, period, factor, effect, indicators } = curve;
    if (effect && effect.width > 1) {
      // Correlated effects can be fitted in any columns that span the same space, so they take orthogonal ones.
      const term = indices(effect.width).map((place) => index - effect.place + place);
      const earlier = term.slice(0, effect.place).map((own) => [own]);
      if (earlier.length > 0 && term.every(isOpen)) curve.lower = regress(multiplierOf(index)!, earlier, multiplierOf);
      continue;
    }
    if (!multiplier || indicators || curve.within !== undefined || curve.isErrors) continue;
    const { values } = scope.numbers(multiplier);
    // Random slopes are independent of their groups' levels at the column's zero, which is kept if it is near the data.
    if (factor !== undefined && !isFarFromZero(values)) continue;
    const terms = termsAmong(
      curves,
      (other, i) =>
        (factor === undefined ? canHold(other, i) : isLoneEffect(other) && isOpen(i)) &&
        other.period === period &&
        !inputPlaces(curve, other).includes(-1) &&
        divides(other.multiplier, multiplier),
    );
    if (terms.length > 0) curve.lower = regress(values, terms, multiplierOf);
  }

  for (const coefficient of coefficients) {
    const { expression, indicators } = coefficient;
    if (!expression || indicators) continue;
    const powers = powersOf(expression);
    const bases = new Map(
      factorsOf(expression).map((factor) => [printExpression(asPower(factor)[0]), asPower(factor)[0]]),
    );
    const lower = [...bases].flatMap(([text, base]) => {
      const power = powerOf(text, powers);
      let rest = expression;
      for (const factor of factorsOf(expression))
        if (printExpression(asPower(factor)[0]) === text) rest = replaceFactor(rest, factor);
      const isInput = (name: string) => (curve: CurveDesign, i: number) =>
        canHold(curve, i) && !curve.multiplier && curve.period === undefined && inputsOf(curve).includes(name);
      const [name, shift] = curves.some(isInput(text)) ? [text, 0] : asShifted(base);
      const [term] = termsAmong(curves, isInput(name));
      if (!term || power <= 0 || namesIn(rest).length === 0) return [];
      const raised = scope.numbers(base).values.map((value) => value ** power);
      const input = inputsOf(curves[term[0]]).indexOf(name);
      return { curves: term, amount: mean(scope.numbers(rest).values), input, shift, power, mean: mean(raised) };
    });
    if (lower.length > 0) coefficient.lower = lower;
  }
}
