import { fail, quote } from "../../ir/diagnostics.ts";
import { type Expression, type Name, namesIn } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import { crossingFromR } from "./r-spellings.ts";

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

function addendsOf(expression: Expression): Expression[] {
  return expression.kind === "binary" && expression.operator === "+"
    ? [expression.left, expression.right].flatMap(addendsOf)
    : [expression];
}

/** R reads (a + b)^2 as a, b and their product. */
function refusePowerOfSum(term: Expression, isColumn: Vocabulary["isColumn"]): void {
  if (term.kind !== "binary" || term.operator !== "^" || term.right.kind !== "number") return;
  const addends = addendsOf(term.left).filter((addend) => namesIn(addend).length > 0);
  if (addends.length < 2 || !Number.isInteger(term.right.value)) return;
  if (!namesIn(term).every(({ name }) => isColumn?.(name) ?? true)) return;
  const whole = printExpression(term);
  const crossed = crossingFromR(
    addends.map((addend) => printExpression(addend, 3)),
    term.right.value,
  );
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
  const guess = single.findLast(({ name }) => isUsualCoefficient(name)) ?? single.at(-1) ?? likely.at(-1);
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

  const varying = factors.filter((factor) => namesIn(factor).length > 0);
  if (varying.length > 1 && namesIn(product).every(({ name }) => isColumn?.(name) ?? true)) {
    const whole = printExpression(product);
    const crossed = crossingFromR(
      varying.map((factor) => printExpression(factor, 3)),
      Infinity,
    );
    const inR = varying.some((factor) => addendsOf(factor).length > 1) ? "each term and product apart" : crossed;
    const advice = `For the product alone, write ${whole}*beta, where beta names its coefficient. For R's ${whole}, write ${inR}.`;
    fail("r-syntax", `${whole} multiplies columns, and has no coefficient.`, product.span, advice);
  }
  refusePowerOfSum(product, isColumn);
  return undefined;
}
