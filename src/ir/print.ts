import type { Assignment, Expression, Model, Operator, Term, Terms } from "./model.ts";

export const NAME_PATTERN = /[\p{L}_.][\p{L}\p{M}\p{N}_.]*/uy;

const COMPARISON = 0;
const SUM = 1;
const PRODUCT = 2;
const SIGN = 3;
const POWER = 4;
const ATOM = 5;
const BINDING: Partial<Record<Operator, number>> = { "+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "^": POWER };

function bindingOf(expression: Expression): number {
  if (expression.kind === "negate") return SIGN;
  return expression.kind === "binary" ? (BINDING[expression.operator] ?? COMPARISON) : ATOM;
}

/** A name as a model must spell it. */
export function printName(name: string): string {
  NAME_PATTERN.lastIndex = 0;
  const plain = NAME_PATTERN.exec(name)?.[0] === name && !/^\.\d/.test(name);
  return plain ? name : `\`${name.replaceAll("`", "``")}\``;
}

function printAssignment({ name, value }: Assignment, least = COMPARISON): string {
  return `${printName(name)}=${printExpression(value, least)}`;
}

function printGroups(groups: Expression): string {
  const isNested = groups.kind === "binary" && groups.operator === "/";
  return isNested
    ? `${printGroups(groups.left)}/${printExpression(groups.right, ATOM)}`
    : printExpression(groups, ATOM);
}

/** Adds brackets only where the expression binds less tightly than `least`. */
export function printExpression(expression: Expression, least = COMPARISON): string {
  const binding = bindingOf(expression);
  if (binding < least) return `(${printExpression(expression)})`;
  switch (expression.kind) {
    case "number":
      return String(expression.value);
    case "string":
      return `"${expression.value.replaceAll('"', '""')}"`;
    case "name":
      return printName(expression.name);
    case "negate":
      return `-${printExpression(expression.operand, SIGN)}`;
    case "list":
      return `[${expression.items.map((item) => printExpression(item)).join(", ")}]`;
    case "combination":
      return expression.items.map((item) => printExpression(item, ATOM)).join(":");
    case "effects": {
      const { columns, correlated, groups } = expression;
      return `(${printExpression(columns)} ${correlated ? "|" : "||"} ${printGroups(groups)})`;
    }
    case "call": {
      const args = expression.args.map((argument) => printExpression(argument));
      const named = expression.named.map((argument) => printAssignment(argument));
      return `${printName(expression.name)}(${[...args, ...named].join(", ")})`;
    }
    case "binary": {
      const left = printExpression(expression.left, binding === POWER ? ATOM : Math.max(binding, SUM));
      const right = printExpression(expression.right, binding === POWER ? SIGN : binding + 1);
      return [left, expression.operator, right].join(binding >= PRODUCT ? "" : " ");
    }
  }
}

/** How results name an expression: a lone column goes without its backticks. */
export function labelOf(expression: Expression): string {
  if (expression.kind === "combination") return expression.items.map(labelOf).join(":");
  return expression.kind === "name" ? expression.name : printExpression(expression);
}

export function printTerm({ expression, options }: Term): string {
  const text = printExpression(expression, PRODUCT);
  // Unbracketed, a leading minus would read as the removal of a term.
  const safe = text.startsWith("-") ? `(${text})` : text;
  return options.length > 0
    ? `${safe} : ${options.map((option) => printAssignment(option, PRODUCT)).join(", ")}`
    : safe;
}

function printTerms({ intercept, terms }: Terms): string {
  const lead = intercept ? (terms.length > 0 ? [] : ["1"]) : ["0"];
  return [...lead, ...terms.map(printTerm)].join(" + ");
}

/** Model text that parses to the same model. */
export function printModel(model: Model): string {
  return [
    `${printExpression(model.response)} ~ ${printTerms(model)}`,
    ...(model.predictors ?? []).map((own) => `${printName(own.name)} ~ ${printTerms(own)}`),
    ...model.priors.map(({ name, value }) => `${printName(name)} ~ ${printExpression(value)}`),
    ...model.settings.map(({ name, value }) => `${printName(name)} = ${printExpression(value)}`),
  ].join("\n");
}

/** A number to `digits` significant digits, without trailing zeros. */
export function printNumber(value: number, digits = 4): string {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-4 || size >= 1e9) ? rounded.toExponential() : String(rounded);
}

export const sameExpression = (a: Expression | undefined, b: Expression) =>
  a !== undefined && printExpression(a) === printExpression(b);
