// The values that a model writes out: constants, distributions and hyperparameters.
import { parseDate } from "../../data/dates.ts";
import { count, fail, listOf, nearest, quote, type Span, suggest } from "../../ir/diagnostics.ts";
import { type Distribution, DISTRIBUTIONS, isDistributionName } from "../../ir/distributions.ts";
import { type Assignment, type Call, childrenOf, type Expression } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import type { Normal } from "../../ir/problem.ts";
import { Scope } from "../evaluate.ts";
import { FUNCTIONS } from "../functions.ts";

/** Spans of time, in days. */
export const DURATIONS = new Map([
  ["days", 1],
  ["years", 365.2425],
]);

/** An expression with `pi` and spans of time written as numbers, or nothing if it is not a constant. */
function asConstant(expression: Expression): Expression | undefined {
  const number = (value: number): Expression => ({ kind: "number", value });
  if (expression.kind === "name") return expression.name === "pi" ? number(Math.PI) : undefined;
  if (expression.kind === "string")
    return /^\d{4}-/.test(expression.value) ? number(parseDate(expression.value)) : undefined;
  const parts = childrenOf(expression).map(asConstant);
  if (!["number", "negate", "binary", "call"].includes(expression.kind) || !parts.every((part) => part !== undefined))
    return undefined;
  if (expression.kind === "negate") return { ...expression, operand: parts[0] };
  if (expression.kind === "binary") return { ...expression, left: parts[0], right: parts[1] };
  if (expression.kind !== "call") return expression;
  const unit = DURATIONS.get(expression.name);
  const builtIn = FUNCTIONS.get(expression.name);
  if (expression.named.length > 0 || (builtIn?.folds ? parts.length < 2 : parts.length !== 1)) return undefined;
  if (unit) return { kind: "binary", operator: "*", left: number(unit), right: parts[0] };
  return builtIn && !builtIn.takesDate ? { ...expression, args: parts } : undefined;
}

function fold(expression: Expression): number {
  const constant = asConstant(expression);
  const noColumn = (name: string) => fail("value", `${quote(name)} is not a constant.`);
  return constant ? new Scope(1, noColumn).numbers(constant).values[0] : NaN;
}

export interface NumberRule {
  integer?: boolean;
  positive?: boolean;
  min?: number;
  max?: number;
}

/** A constant expression's value. `what` names it in errors. */
export function numberFrom(expression: Expression, what: string, rule: NumberRule = {}, advice?: string): number {
  const value = fold(expression);
  const { integer, positive, min = -Infinity, max = Infinity } = rule;
  const kind = integer ? "a whole number" : positive ? "a positive number" : "a number";
  const bounds = `${min > -Infinity ? ` from ${min}` : ""}${max < Infinity ? ` ${min > -Infinity ? "to" : "up to"} ${max}` : ""}`;
  const fits = Number.isFinite(value) && (!integer || Number.isInteger(value)) && (!positive || value > 0);
  if (fits && value >= min && value <= max) return value;
  const message = `${what} must be ${kind}${bounds}, not ${printExpression(expression)}.`;
  fail(value > max ? "limit" : "value", message, expression.span, advice);
}

export function choiceFrom<Choice extends string>(
  expression: Expression,
  what: string,
  choices: readonly Choice[],
): Choice {
  const word = expression.kind === "string" ? expression.value : printExpression(expression);
  const choice = choices.find((candidate) => candidate === word);
  return (
    choice ?? fail("value", `${what} cannot be ${quote(word)}.`, expression.span, suggest(word, choices, "choices"))
  );
}

/** `name` alone stands for `name()`. */
export function callFrom(expression: Expression, what: string, example: string): Call {
  if (expression.kind === "call") return expression;
  if (expression.kind === "name") return { ...expression, kind: "call", args: [], named: [] };
  fail("value", `${printExpression(expression)} is not ${what}.`, expression.span, `Write one such as ${example}.`);
}

/** Named values by name, refusing any that is unknown or repeated. `owner` names what takes them. */
export function byName(
  assignments: readonly Assignment[],
  known: readonly string[],
  owner: string,
  noun: "argument" | "option" = "argument",
) {
  const values = new Map<string, Expression>();
  for (const { name, value, span } of assignments) {
    if (!known.includes(name))
      fail(`unknown-${noun}`, `${owner} has no ${noun} ${quote(name)}.`, span, suggest(name, known, `${noun}s`));
    if (values.has(name)) fail("repeated", `${quote(name)} is given twice.`, span, "Keep one of them.");
    values.set(name, value);
  }
  return values;
}

const ELSEWHERE = new Map([
  ["N", "normal"],
  ["dnorm", "normal"],
  ["IG", "inv_gamma"],
  ["student_t", "half_t"],
  ["cauchy", "half_cauchy"],
  ["exp", "exponential"],
]);

function distributionFrom(call: Call): Distribution {
  const { name, args, named, span } = call;
  if (!isDistributionName(name)) {
    const advice = suggest(ELSEWHERE.get(name) ?? name, Object.keys(DISTRIBUTIONS), "distributions");
    fail("unknown-distribution", `There is no distribution ${quote(name)}.`, span, advice);
  }
  const { parameters, signed = [] } = DISTRIBUTIONS[name];
  const given = byName(named, parameters.includes("sd") ? [...parameters, "var"] : parameters, `${name}()`);
  const written = parameters.map(
    (parameter, i) => args[i] ?? given.get(parameter) ?? (parameter === "sd" ? given.get("var") : undefined),
  );
  if (args.length + named.length !== parameters.length || written.includes(undefined as never)) {
    const message = `${name}() takes ${count(parameters.length, "argument")}: ${listOf(parameters)}.`;
    fail("arguments", message, span, `Write ${name}(${parameters.join(", ")}).`);
  }
  const values = parameters.map((parameter, i) => {
    const asVariance = written[i] === given.get("var");
    const value = numberFrom(written[i], `The ${asVariance ? "var" : parameter} of ${name}()`, {
      positive: !signed.includes(parameter),
    });
    return asVariance ? Math.sqrt(value) : value;
  });
  if (name === "uniform" && values[0] >= values[1]) fail("value", "uniform(a, b) needs a < b.", span);
  return { name, args: values };
}

export function normalFrom(expression: Expression): Normal {
  if (
    expression.kind !== "call" ||
    (expression.name !== "normal" && !nearest(expression.name, ["normal"]) && !["N", "dnorm"].includes(expression.name))
  ) {
    const advice = "Write normal(mean, sd). For an unknown curve, write f(x) : prior=gp(se).";
    fail("prior", `A coefficient takes a normal prior, not ${printExpression(expression)}.`, expression.span, advice);
  }
  const [mean, sd] = distributionFrom(expression).args;
  return { mean, sd };
}

/** A hyperparameter as written. With no `prior`, one that is sampled takes its default. */
export type WrittenHyper = { onRoot: boolean; span?: Span } & (
  { step: "fixed"; value: number } | { step: "slice" | "eb"; prior?: Distribution }
);

/** With `hasRange` it need not be positive, and is checked once its range is known. */
export function hyperFrom(expression: Expression, what: string, onRoot: boolean, hasRange = false): WrittenHyper {
  const { span } = expression;
  if (expression.kind === "name" && expression.name === "eb") return { step: "eb", onRoot };
  if (expression.kind === "call" && Number.isNaN(fold(expression)) && !DURATIONS.has(expression.name)) {
    const prior = distributionFrom(expression);
    if (prior.name === "uniform" && prior.args[0] < 0 && !hasRange)
      fail("value", "uniform(a, b) needs 0 ≤ a < b, since what it describes is positive.", span);
    return { step: "slice", prior, onRoot, span };
  }
  const advice = "Give a number to fix it, a distribution to sample it, or eb for empirical Bayes.";
  const value = numberFrom(expression, what, { positive: !hasRange }, advice);
  return { step: "fixed", value: onRoot ? value * value : value, onRoot, span };
}
