// Terms with coefficients: columns, factors, products and crossings.
import { fail, type Span } from "../../ir/diagnostics.ts";
import { type Call, type Expression, namesIn } from "../../ir/model.ts";
import { labelOf, printExpression } from "../../ir/print.ts";
import type { Normal } from "../../ir/problem.ts";
import { checkExpression } from "../functions.ts";
import {
  bare,
  coefficientOf,
  crossingOf,
  factorsOf,
  isFactorCall,
  keyOfParts,
  productKey,
  productOf,
  replaceFactor,
  type Vocabulary,
} from "./products.ts";
import { byName } from "./values.ts";

export interface LinearTerm {
  kind: "linear";
  name: string;
  /** The name by which a prior can reach this coefficient along with others: the `beta` of `beta[d1]`. */
  group: string;
  /** A product, of which any part may be factor() or a column of text. */
  expression: Expression;
  /** Whether the model named its coefficient. Otherwise each part is named, with its level. */
  isNamed?: boolean;
  /** Whether a crossing or a curve brought it, so that it gives way to the same term written out. */
  isImplied?: boolean;
  prior?: Normal;
  span?: Span;
}

export const keyOfTerm = ({ expression }: LinearTerm) => keyOfParts(factorsOf(expression));

export function usingColumns(expression: Expression, what: string): Expression {
  checkExpression(expression);
  if (namesIn(expression).length > 0) return expression;
  const advice = expression.kind === "string" ? "A column's name goes bare or in backticks, not in quotes." : undefined;
  fail("term", `${what} must use a column, and ${printExpression(expression)} does not.`, expression.span, advice);
}

export function soleArgument(call: Call): Expression {
  if (call.args.length !== 1) fail("arguments", `${call.name}() takes one column or expression.`, call.span);
  return usingColumns(call.args[0], `${call.name}()`);
}

export const referenceOf = ({ named }: Call) => byName(named, ["ref"], "factor()").get("ref");

export const asFactor = (column: Expression): Expression => ({
  kind: "call",
  name: "factor",
  args: [column],
  named: [],
});

/** Checks a product in which factor() may be a part. */
function checkProduct(product: Expression): Expression {
  const calls = factorsOf(product).filter(isFactorCall);
  calls.forEach(referenceOf);
  const columns = calls.reduce((rest, call) => replaceFactor(rest, call, soleArgument(call)), product);
  usingColumns(columns, "A term");
  return product;
}

/** The term that multiplies some parts, under their own names. */
export function termOf(
  parts: readonly Expression[],
  rest: Pick<LinearTerm, "isImplied" | "prior" | "span">,
): LinearTerm {
  const name = parts.map((part) => labelOfPart(part, parts.length)).join("*");
  return { ...rest, kind: "linear", name, group: name, expression: productOf(parts) };
}

export function labelOfPart(part: Expression, among: number): string {
  const column = bare(part);
  return column.kind === "name" || among === 1 ? labelOf(column) : printExpression(column, 2);
}

/** The terms of an expression that has no coefficient. */
export function crossedTerms(expression: Expression, prior?: Normal): LinearTerm[] {
  const crossed = crossingOf(expression);
  for (const part of crossed.flat()) checkProduct(part);
  return crossed.map((parts) => termOf(parts, { prior, span: expression.span, isImplied: crossed.length > 1 }));
}

export function resolveLinear(expression: Expression, prior: Normal | undefined, vocabulary: Vocabulary): LinearTerm[] {
  const list = factorsOf(expression).find((factor) => factor.kind === "list");
  const coefficient = coefficientOf(expression, vocabulary);
  if (!coefficient) return crossedTerms(expression, prior);
  const group = coefficient.name;
  const common = { kind: "linear", group, isNamed: true, prior } as const;
  const product = (whole: Expression) => checkProduct(replaceFactor(whole, coefficient));
  if (!list) return [{ ...common, name: group, expression: product(expression), span: expression.span }];
  return list.items.map((item) => ({
    ...common,
    name: `${group}[${labelOf(item)}]`,
    expression: product(replaceFactor(expression, list, item)),
    span: item.span,
  }));
}

/** Each term once, with a crossing's products after the rest, as in R. */
export function withoutRepeats(terms: readonly LinearTerm[]): LinearTerm[] {
  const sameAs = ({ expression }: LinearTerm) => productKey(expression);
  const known = new Set(terms.filter(({ isImplied }) => !isImplied).map(sameAs));
  const orderOf = ({ isImplied, expression }: LinearTerm) => (isImplied ? factorsOf(expression).length : 1);
  return terms
    .filter((term) => !term.isImplied || (!known.has(sameAs(term)) && known.add(sameAs(term))))
    .sort((a, b) => orderOf(a) - orderOf(b));
}
