import { fail, quote, type Span } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import { type Call, type Expression, namesIn, type Term } from "../../ir/model.ts";
import { labelOf, printExpression } from "../../ir/print.ts";
import type { Prior } from "../../ir/prior.ts";
import type { Normal } from "../../ir/problem.ts";
import type { SmootherChoice } from "../../ir/smoothing.ts";
import { checkExpression, FUNCTIONS } from "../functions.ts";
import { type PriorCall, resolvePriorCall } from "./prior-call.ts";
import { coefficientOf, factorsOf, replaceFactor, type Vocabulary } from "./products.ts";
import { smoothFromR } from "./r-spellings.ts";
import { resolveSmoother } from "./smoothers.ts";
import { byName, normalFrom } from "./values.ts";

export interface LinearTerm {
  kind: "linear";
  name: string;
  /** The name by which a prior can reach this coefficient along with others: the `beta` of `beta[d1]`. */
  group: string;
  expression: Expression;
  /** A column alone is a factor if it holds text. */
  factor: "always" | "if-text" | "never";
  reference?: Expression;
  prior?: Normal;
  span?: Span;
}

export interface CurveTerm {
  kind: "curve";
  name: string;
  inputs: Expression[];
  multiplier?: Expression;
  by?: Expression;
  call: PriorCall;
  /** Takes the place of the prior. */
  smoother?: SmootherChoice;
  /** Whether the model said how to estimate it. */
  explicit: boolean;
  span?: Span;
}

export type ResolvedTerm =
  LinearTerm | CurveTerm | { kind: "offset"; name: string; expression: Expression; span?: Span };

export const OPTIONS = ["prior", "smoother", "by"];
const SPECIAL = ["factor", "offset"];

function usingColumns(expression: Expression, what: string): Expression {
  checkExpression(expression);
  if (namesIn(expression).length > 0) return expression;
  const advice = expression.kind === "string" ? "A column's name goes bare or in backticks, not in quotes." : undefined;
  fail("term", `${what} must use a column, and ${printExpression(expression)} does not.`, expression.span, advice);
}

function soleArgument(call: Call): Expression {
  if (call.args.length !== 1) fail("arguments", `${call.name}() takes one column or expression.`, call.span);
  return usingColumns(call.args[0], `${call.name}()`);
}

function resolveCurve(term: Term, call: Call, options: Map<string, Expression>, priors: readonly Prior[]): CurveTerm {
  const { expression } = term;
  const [misplaced] = call.named;
  if (misplaced) {
    const head = printExpression({ ...call, named: [] });
    const advice = OPTIONS.includes(misplaced.name)
      ? `Write ${head} : ${misplaced.name}=${printExpression(misplaced.value)}.`
      : `${smoothFromR(call)} There is no basis size to choose.`;
    fail("r-syntax", "A curve's brackets hold only its inputs.", misplaced.span, advice);
  }
  if (call.args.length < 1 || call.args.length > LIMITS.inputsOfCurve) {
    fail(
      "arguments",
      `A curve takes 1 to ${LIMITS.inputsOfCurve} inputs.`,
      call.span,
      "Write one curve for each: f(x) + f(z).",
    );
  }
  const inputs = call.args.map((input) => usingColumns(input, "A curve's input"));
  const multiplier =
    call === expression ? undefined : usingColumns(replaceFactor(expression, call), "A curve's multiplier");
  const written = options.get("by");
  const by =
    written?.kind === "call" && written.name === "factor"
      ? soleArgument(written)
      : written && usingColumns(written, "by");
  if (by && multiplier) {
    const advice = `Write a term for each group: ${printExpression(expression)}*(${printExpression(by)} == "…").`;
    fail("term", "A curve can have by= or a multiplier, not both.", by.span, advice);
  }
  const [prior, smoother] = [options.get("prior"), options.get("smoother")];
  if (smoother && prior)
    fail("smoother", "A model has smoothers or priors, not both.", prior.span, "Remove one of them.");
  if (smoother && (by || multiplier || inputs.length > 1)) {
    fail(
      "smoother",
      "A kernel smoother takes one input, with no by= and no multiplier.",
      expression.span,
      "Use a prior in place of the smoother.",
    );
  }
  return {
    kind: "curve",
    smoother: smoother && resolveSmoother(smoother),
    name: printExpression(call) + (multiplier ? `*${printExpression(multiplier, 2)}` : ""),
    inputs,
    multiplier,
    by,
    call: resolvePriorCall(prior ?? { kind: "name", name: priors[0].name }, inputs.length, priors),
    explicit: prior !== undefined,
    span: expression.span,
  };
}

function resolveLinear(expression: Expression, prior: Normal | undefined, vocabulary: Vocabulary): LinearTerm[] {
  const common = { kind: "linear", prior, span: expression.span } as const;
  if (expression.kind === "call" && expression.name === "factor") {
    const column = soleArgument(expression);
    const reference = byName(expression.named, ["ref"], "factor()").get("ref");
    return [
      { ...common, name: labelOf(column), group: labelOf(column), expression: column, factor: "always", reference },
    ];
  }
  const list = factorsOf(expression).find((factor) => factor.kind === "list");
  if (!list) checkExpression(expression);
  const coefficient = coefficientOf(expression, vocabulary);
  if (!coefficient) {
    const name = labelOf(usingColumns(expression, "A term"));
    return [{ ...common, name, group: name, expression, factor: expression.kind === "name" ? "if-text" : "never" }];
  }
  const group = coefficient.name;
  if (!list)
    return [{ ...common, name: group, group, expression: replaceFactor(expression, coefficient), factor: "never" }];
  return list.items.map((item) => ({
    ...common,
    name: `${group}[${labelOf(item)}]`,
    group,
    expression: usingColumns(replaceFactor(replaceFactor(expression, list, item), coefficient), "A term"),
    factor: "never",
    span: item.span,
  }));
}

export function resolveTerm(term: Term, vocabulary: Vocabulary, priors: readonly Prior[]): ResolvedTerm[] {
  const { expression } = term;
  const options = byName(term.options, OPTIONS, "A term", "option");
  const [curve, second] = factorsOf(expression).filter(
    (factor): factor is Call =>
      factor.kind === "call" &&
      (factor.name === "f" ||
        ((options.has("prior") || options.has("smoother")) &&
          !FUNCTIONS.has(factor.name) &&
          !SPECIAL.includes(factor.name))),
  );
  if (second) fail("term", "Curves cannot be multiplied together.", expression.span, "For a surface, write f(x, z).");
  if (curve) return [resolveCurve(term, curve, options, priors)];

  const isOffset = expression.kind === "call" && expression.name === "offset";
  const refused = term.options.find(({ name }) => isOffset || name !== "prior");
  if (refused) {
    if (!isOffset) checkExpression(expression);
    const message = `${quote(refused.name)} does not apply to ${printExpression(expression)}, which is not a curve.`;
    fail("term", message, refused.span, "Options apply only to the term just before the colon.");
  }
  if (isOffset) {
    byName(expression.named, [], "offset()");
    return [
      {
        kind: "offset",
        name: printExpression(expression),
        expression: soleArgument(expression),
        span: expression.span,
      },
    ];
  }
  const prior = options.get("prior");
  return resolveLinear(expression, prior && normalFrom(prior), vocabulary);
}
