import type { Constraint } from "../../ir/constraint.ts";
import { fail, quote, type Span } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import { type Call, childrenOf, type Expression, type Term } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import type { Prior } from "../../ir/prior.ts";
import type { SmootherChoice } from "../../ir/smoothing.ts";
import { adaptive } from "../../priors/adaptive.ts";
import { squaredExponential } from "../../priors/squared-exponential.ts";
import { checkExpression, FUNCTIONS } from "../functions.ts";
import { resolveConstraints } from "./constraints.ts";
import { type EffectsTerm, labelsFrom, resolveEffects } from "./effects.ts";
import { type LinearTerm, resolveLinear, soleArgument, usingColumns } from "./linear-terms.ts";
import { plainCall, type PriorCall, resolvePriorCall, structureKindOf } from "./prior-call.ts";
import { factorsOf, replaceFactor, type Vocabulary } from "./products.ts";
import { smoothFromR } from "./r-spellings.ts";
import { resolveSmoother } from "./smoothers.ts";
import { byName, normalFrom } from "./values.ts";

export interface CurveTerm {
  kind: "curve";
  name: string;
  inputs: Expression[];
  multiplier?: Expression;
  /** Each combination of these has a curve. */
  by: Expression[];
  within?: Expression;
  constraints?: Constraint[];
  call: PriorCall;
  /** Takes the place of the prior. */
  smoother?: SmootherChoice;
  /** Whether the model said how to estimate it. */
  explicit: boolean;
  span?: Span;
}

export type ResolvedTerm =
  LinearTerm | CurveTerm | EffectsTerm | { kind: "offset"; name: string; expression: Expression; span?: Span };

export const OPTIONS = ["prior", "smoother", "by", "within", "constraint"];
const SPECIAL = ["factor", "offset"];

/** The labels of within=, of which several stand for their combinations. */
function withinFrom(written: Expression, { name, inputs, by, call }: Omit<CurveTerm, "kind" | "explicit">): Expression {
  const refuse = (message: string, advice: string) => fail("term", message, written.span, advice);
  if (by.length > 0) refuse("A curve can have by= or within=, not both.", "Write a term for each.");
  if (structureKindOf(call, inputs.length) === "labels")
    refuse(`${name} is an effect for each label, so it takes no within=.`, "For nested groups, write (1 | a/b).");
  if (written.kind === "binary" && written.operator === "/")
    refuse("within= takes labels, not a ratio.", "For the combinations of two columns, write within=[a, b].");
  const items = (written.kind === "list" ? written.items : [written]).map((item) => labelsFrom(item, "within"));
  return items.length > 1 ? { kind: "combination", items, span: written.span } : items[0];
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
  const within = options.get("within");
  const joins =
    written?.kind === "call"
      ? ["c", "interaction"].includes(written.name)
      : written?.kind === "binary" &&
        written.operator === "*" &&
        childrenOf(written).every(({ kind }) => kind === "name");
  if (joins) {
    const advice = `Write by=[${childrenOf(written!)
      .map((part) => printExpression(part))
      .join(", ")}].`;
    fail("term", "by takes several factors as a list.", written!.span, advice);
  }
  const by = (written?.kind === "list" ? childrenOf(written) : written ? [written] : []).map((item) =>
    labelsFrom(item, "by"),
  );
  if (written && multiplier) {
    const advice = `Write a term for each group: ${printExpression(expression)}*(${printExpression(by[0])} == "…").`;
    fail("term", "A curve can have by= or a multiplier, not both.", written.span, advice);
  }
  const prior = options.get("prior");
  const smoother = options.get("smoother");
  if (smoother && prior)
    fail("smoother", "A model has smoothers or priors, not both.", prior.span, "Remove one of them.");
  if (smoother && (written || within || multiplier || inputs.length > 1)) {
    fail(
      "smoother",
      "A kernel smoother takes one input, with no by=, within= or multiplier.",
      expression.span,
      "Use a prior in place of the smoother.",
    );
  }
  const unwritten = inputs.length > 1 || within || smoother ? squaredExponential : adaptive;
  const curve = {
    smoother: smoother && resolveSmoother(smoother),
    name: printExpression(call) + (multiplier ? `*${printExpression(multiplier, 2)}` : ""),
    inputs,
    multiplier,
    by,
    ...(resolveConstraints(options, inputs.length) ?? {
      call: prior ? resolvePriorCall(prior, inputs.length, priors) : plainCall(unwritten),
    }),
    span: expression.span,
  };
  return { ...curve, kind: "curve", within: within && withinFrom(within, curve), explicit: prior !== undefined };
}

export function resolveTerm(term: Term, vocabulary: Vocabulary, priors: readonly Prior[]): ResolvedTerm[] {
  const { expression } = term;
  const options = byName(term.options, OPTIONS, "A term", "option");
  const [curve, second] = factorsOf(expression).filter(
    (factor): factor is Call =>
      factor.kind === "call" &&
      (factor.name === "f" ||
        (["prior", "smoother", "within", "constraint"].some((option) => options.has(option)) &&
          !FUNCTIONS.has(factor.name) &&
          !SPECIAL.includes(factor.name))),
  );
  if (second) fail("term", "Curves cannot be multiplied together.", expression.span, "For a surface, write f(x, z).");
  if (curve) return [resolveCurve(term, curve, options, priors)];

  const prior = options.get("prior");
  const isOffset = expression.kind === "call" && expression.name === "offset";
  const refused = term.options.find(({ name }) => isOffset || name !== "prior");
  if (refused) {
    if (!isOffset && expression.kind !== "effects") checkExpression(expression);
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
  if (expression.kind === "effects") return resolveEffects(expression, prior, priors);
  return resolveLinear(expression, prior && normalFrom(prior), vocabulary);
}
