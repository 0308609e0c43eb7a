import { count, fail, quote } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import { type Call, type Expression, type Name, namesIn } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";

const GREEK =
  "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon phi chi psi omega";
const LOOKS_LIKE_COEFFICIENT = new RegExp(`^(?:[a-zα-ω]|${GREEK.replaceAll(" ", "|")})(?:\\d*|_.+)$`, "i");

export const isUsualCoefficient = (name: string) =>
  LOOKS_LIKE_COEFFICIENT.test(name) && /^(?:[a-z]{2}|[α-ω]|b)/i.test(name);

/** What a product's names are known to be. */
export interface Vocabulary {
  /** Names that the model gives a prior or a value. */
  declared: ReadonlySet<string>;
  reserved: readonly string[];
  /** Names that stand in more than one place, as a column may and a coefficient may not. */
  repeated: ReadonlySet<string>;
  /** Unknown until there are data. */
  isColumn?(name: string): boolean;
}

/** The parts of a product that the whole is proportional to. */
export function factorsOf(expression: Expression): Expression[] {
  if (expression.kind === "negate") return factorsOf(expression.operand);
  if (expression.kind !== "binary") return [expression];
  if (expression.operator === "/") return factorsOf(expression.left);
  return expression.operator === "*" ? [...factorsOf(expression.left), ...factorsOf(expression.right)] : [expression];
}

/** The product with one of its factors replaced, or without a `replacement` taken out. */
export function replaceFactor(product: Expression, factor: Expression, replacement?: Expression): Expression {
  if (product === factor) return replacement ?? { kind: "number", value: 1 };
  if (product.kind === "negate") return { ...product, operand: replaceFactor(product.operand, factor, replacement) };
  if (product.kind !== "binary") return product;
  const { operator, left, right } = product;
  if (operator === "*" && !replacement && (left === factor || right === factor)) return left === factor ? right : left;
  return {
    ...product,
    left: replaceFactor(left, factor, replacement),
    right: replaceFactor(right, factor, replacement),
  };
}

export function addendsOf(expression: Expression): Expression[] {
  return expression.kind === "binary" && expression.operator === "+"
    ? [expression.left, expression.right].flatMap(addendsOf)
    : [expression];
}

export const productOf = (parts: readonly Expression[]) =>
  parts.reduce((left, right) => ({ kind: "binary", operator: "*", left, right }));

/** Every choice of one or more items, up to `most` of them, the smaller first and otherwise in R's order. */
export function subsetsOf<Item>(items: readonly Item[], most = Infinity): Item[][] {
  return items
    .reduce<Item[][]>((subsets, item) => [...subsets, [item], ...subsets.map((subset) => [...subset, item])], [])
    .filter(({ length }) => length <= most)
    .sort((a, b) => a.length - b.length);
}

export const isFactorCall = (part: Expression): part is Call & { name: "factor" } =>
  part.kind === "call" && part.name === "factor";

/** A part of a product, without any factor() round it. */
export const bare = (part: Expression) => (isFactorCall(part) && part.args.length > 0 ? part.args[0] : part);

/** The same for products of the same columns in any order. */
export function keyOfParts(parts: readonly Expression[]): string {
  const varying = parts.map(bare).filter((part) => namesIn(part).length > 0);
  return varying
    .map((part) => printExpression(part))
    .sort()
    .join("*");
}

/** The same for products that are equal in every row, whatever the order of their parts. */
export function productKey(product: Expression): string {
  const partsOf = (part: Expression): Expression[] =>
    part.kind === "binary" && part.operator === "*" ? [part.left, part.right].flatMap(partsOf) : [bare(part)];
  return partsOf(product)
    .map((part) => printExpression(part))
    .sort()
    .join();
}

/** Advice spells out the crossing of this many columns. */
const SPELT_OUT = 4;

/** R reads (a + b)^2 as a, b and their product. */
function refusePowerOfSum(term: Expression, isColumn: Vocabulary["isColumn"]): void {
  if (term.kind !== "binary" || term.operator !== "^" || term.right.kind !== "number") return;
  const addends = addendsOf(term.left).filter((addend) => namesIn(addend).length > 0);
  if (addends.length < 2 || !Number.isInteger(term.right.value)) return;
  if (!namesIn(term).every(({ name }) => isColumn?.(name) ?? true)) return;
  const whole = printExpression(term);
  const crossed = subsetsOf(addends.slice(0, SPELT_OUT), term.right.value)
    .filter((parts, _, all) => parts.length === all.at(-1)!.length)
    .map((parts) => printExpression(productOf(parts)))
    .join(" + ")
    .concat(addends.length > SPELT_OUT ? ", and so on" : "");
  const advice = `For the power of the sum, write ${whole}*beta. For R's meaning, write ${crossed}.`;
  fail("r-syntax", `${whole} is one column here, and several terms in R.`, term.span, advice);
}

/** The name in a product that is its coefficient, if it has one. */
export function coefficientOf(
  product: Expression,
  { declared, reserved, repeated, isColumn }: Vocabulary,
): Name | undefined {
  const factors = factorsOf(product);
  const names =
    product.kind === "name" || (product.kind === "negate" && factors.length === 1)
      ? []
      : factors.filter((factor) => factor.kind === "name");
  const taken = names.find(({ name }) => reserved.includes(name) && isColumn?.(name) === false);
  if (taken) {
    fail(
      "coefficient",
      `${quote(taken.name)} means something else in a model, so it cannot name a coefficient.`,
      taken.span,
      "Call it b or beta.",
    );
  }
  const named = names.filter(({ name }) => declared.has(name));
  const likely = names.filter(
    ({ name }) => LOOKS_LIKE_COEFFICIENT.test(name) && !reserved.includes(name) && !isColumn?.(name),
  );
  // Without data, columns such as x and d look like coefficients too.
  const single = likely.filter(({ name }) => !repeated.has(name));
  const guess = single.findLast(({ name }) => isUsualCoefficient(name)) ?? single.at(-1) ?? (isColumn && likely.at(-1));
  if (named.length > 1) {
    fail(
      "coefficient",
      `This product has two coefficients, ${named[0].name} and ${named[1].name}.`,
      product.span,
      "Keep one.",
    );
  }
  // A prior on a column is a slip if a name beside it can only be a coefficient.
  const coefficient = named[0] && isColumn?.(named[0].name) ? (guess ?? named[0]) : (named[0] ?? guess);
  if (coefficient && namesIn(product).length > 1) return coefficient;
  refusePowerOfSum(product, isColumn);
  return undefined;
}

/** The terms of a product that has no coefficient, as R crosses them: each as its parts, the lower orders first. */
export function crossingOf(product: Expression): Expression[][] {
  const isSum = (part: Expression) =>
    addendsOf(part).length > 1 && addendsOf(part).every((own) => namesIn(own).length > 0);
  const cross = (part: Expression): Expression[][] => {
    if (isSum(part)) return addendsOf(part).flatMap(cross);
    const sides = part.kind === "binary" && part.operator === "*" ? [part.left, part.right] : [];
    if (!sides.every((side) => namesIn(side).length > 0) || sides.length === 0) return [[part]];
    const [left, right] = sides.map(cross);
    if (left.length * right.length > LIMITS.coefficients)
      fail(
        "limit",
        `A model may have ${count(LIMITS.coefficients, "coefficient")}.`,
        product.span,
        "Cross fewer columns.",
      );
    return [...left, ...right, ...right.flatMap((later) => left.map((earlier) => [...earlier, ...later]))];
  };
  const varying = (part: Expression) => factorsOf(part).filter((factor) => namesIn(factor).length > 0);
  if (varying(product).length < 2) return [[product]];
  const terms = cross(product).sort((a, b) => a.length - b.length);
  const isPlain = (parts: Expression[]) =>
    parts.every((part) => varying(part).length === 1) &&
    new Set(parts.map((part) => keyOfParts([part]))).size === parts.length;
  if (terms.every(isPlain)) return terms;
  const whole = printExpression(product);
  const advice = `For the product alone, write ${whole}*beta, where beta names its coefficient. To cross columns as R does, write a*b, each column once.`;
  fail("r-syntax", `${whole} multiplies columns, and has no coefficient.`, product.span, advice);
}
