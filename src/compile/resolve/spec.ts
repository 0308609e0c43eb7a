import { gaussian } from "../../families/index.ts";
import { count, fail, type Faults, listOf, nearest, quote, type Span, type Warning } from "../../ir/diagnostics.ts";
import type { Family } from "../../ir/family.ts";
import { LIMITS } from "../../ir/limits.ts";
import { type Assignment, type Expression, type Model, namesIn } from "../../ir/model.ts";
import { labelOf, printExpression } from "../../ir/print.ts";
import { keyOf, type Prior } from "../../ir/prior.ts";
import type { Normal } from "../../ir/problem.ts";
import { checkExpression } from "../functions.ts";
import type { EffectsTerm } from "./effects.ts";
import { asFactor, type LinearTerm, termOf, withoutRepeats } from "./linear-terms.ts";
import type { PriorCall } from "./prior-call.ts";
import { bare, subsetsOf } from "./products.ts";
import { resolveSettings, SETTING_NAMES, type Settings } from "./settings.ts";
import { checkSmoothers } from "./smoothers.ts";
import { type CurveTerm, type ResolvedTerm, resolveTerm } from "./terms.ts";
import { hyperFrom, normalFrom, numberFrom, type WrittenHyper } from "./values.ts";

/** A coefficient's prior, or its fixed value. */
export interface Statement {
  value: Normal | number;
  span?: Span;
}

/** A model whose names are resolved and whose values are checked. It still knows nothing of the rows. */
export interface Spec {
  response: Expression;
  intercept: boolean;
  linear: LinearTerm[];
  curves: CurveTerm[];
  effects: EffectsTerm[];
  offsets: Expression[];
  /** By the name of a coefficient or of a group of them, with `coefs` for all the rest. */
  statements: Map<string, Statement>;
  /** The most particular prior or value that the model gives a coefficient. */
  priorOf(name: string, term?: Pick<LinearTerm, "group" | "prior">): Normal | number | undefined;
  /** What the model says of the family's own parameters, such as `sigma2`. */
  familyPriors: Map<string, WrittenHyper>;
  settings: Settings;
  warnings: Warning[];
}

const RESERVED = [...SETTING_NAMES, "sigma", "sigma2", "coefs", "intercept"];

const namesOf = ({ parameters }: Family) => parameters.flatMap(({ name, root }) => (root ? [name, root] : [name]));

function checkDistinct(term: ResolvedTerm, earlier: readonly ResolvedTerm[]): void {
  const twin = earlier.find(({ name }) => name === term.name);
  if (!twin) return;
  const inputs = term.kind === "curve" ? term.inputs.map((input) => printExpression(input)).join(", ") : "";
  const sharesCoefficient = term.kind === "linear" && twin.kind === "linear" && term.isNamed;
  const advice = inputs
    ? `Give each its own name and prior, such as trend(${inputs}) and season(${inputs}).`
    : sharesCoefficient
      ? `Name them apart, or share one coefficient: (${printExpression(twin.expression)} + ${printExpression(term.expression)})*${term.name}.`
      : "Remove one.";
  fail("repeated", `Two terms are called ${quote(term.name)}.`, term.span, advice);
}

function checkResponse(response: Expression, terms: readonly ResolvedTerm[]): void {
  checkExpression(response);
  if (namesIn(response).length === 0) {
    fail(
      "term",
      "The response must use a column.",
      response.span,
      "A column's name goes bare or in backticks, not in quotes.",
    );
  }
  const text = printExpression(response);
  const partsOf = (term: ResolvedTerm): Expression[] =>
    term.kind === "curve"
      ? term.inputs
      : term.kind === "effects"
        ? [term.group, ...term.slopes.flatMap(partsOf)]
        : [bare(term.expression)];
  const itself = terms.find((term) => partsOf(term).some((used) => printExpression(used) === text));
  if (itself) fail("term", `${text} is on both sides of the regression.`, itself.span, "Remove it from the right.");
}

/** The terms that a curve brings with it, to hold its level, unless the model has them already. */
export function impliedTerms({ by, multiplier, within, call, span }: CurveTerm): LinearTerm[] {
  if (within || call.prior.isErrors) return [];
  const products = multiplier ? [[multiplier]] : subsetsOf(by.map(asFactor));
  return products.map((parts) => termOf(parts, { isImplied: true, span }));
}

function refuseUnknown({ name, span }: Assignment, spec: Spec, known: string[], isPrior: boolean): never {
  const named = spec.linear.find((term) => term.isNamed && printExpression(term.expression) === name);
  const owner = spec.curves.find(
    ({ call }) => name.replace(/^.*\./, "") in { variance: 0, ...call.prior.hyperparameters, ...call.prior.arguments },
  );
  const close = nearest(name, isPrior ? known : [...SETTING_NAMES, ...known]);
  const fromR = new Map([
    ["iter", "draws"],
    ["Intercept", "intercept"],
  ]).get(name);
  const effects = spec.effects.find(({ group }) => name.startsWith(`${labelOf(group)}.sd`));
  if (effects) {
    const message = `The prior of ${quote(name)} goes with its term.`;
    fail("unknown-name", message, span, `Write ${effects.name} : prior=iid(sd=…).`);
  }
  const advice = named
    ? `Its coefficient is called ${named.group}.`
    : owner
      ? `It goes inside the prior: ${owner.name} : prior=${owner.call.prior.name}(…, ${name}=…).`
      : SETTING_NAMES.includes(name)
        ? `It is a setting: write ${name} = ….`
        : (close ?? fromR)
          ? `Did you mean ${quote(close ?? fromR ?? "")}?`
          : `The parameters are ${listOf(known)}${isPrior ? "" : `, and the settings are ${listOf(SETTING_NAMES)}`}.`;
  fail("unknown-name", `${quote(name)} names nothing in this model.`, span, advice);
}

function addStatement(spec: Spec, statement: Assignment, isPrior: boolean): void {
  const { name, value, span } = statement;
  const { family } = spec.settings.family;
  const parameter = family.parameters.find((own) => own.name === name || own.root === name);
  if (parameter) {
    if (spec.familyPriors.has(parameter.name))
      fail("repeated", `${parameter.root} and ${parameter.name} say the same thing.`, span, "Keep one of them.");
    spec.familyPriors.set(
      parameter.name,
      isPrior ? hyperFrom(value, name, name === parameter.root) : fixedHyper(statement),
    );
    return;
  }
  const groups = spec.linear.flatMap((term) => [term.name, term.group]);
  const known = [...new Set([...groups, ...(spec.intercept ? ["intercept"] : []), "coefs"])];
  const isLevel = spec.linear.some(
    (term) => name.startsWith(`${term.name}[`) || name.replace(/\[.*?\]/g, "") === term.name,
  );
  if (!known.includes(name) && !isLevel) refuseUnknown(statement, spec, [...known, ...namesOf(family)], isPrior);
  if (spec.linear.some((term) => term.prior && term.group === name)) {
    fail("repeated", `${quote(name)} already has a prior in the regression.`, span, "Keep one of them.");
  }
  const advice = value.kind === "call" ? `A prior takes "~": ${name} ~ ${printExpression(value)}.` : undefined;
  spec.statements.set(name, { value: isPrior ? normalFrom(value) : numberFrom(value, name, {}, advice), span });
}

function fixedHyper({ name, value }: Assignment): WrittenHyper {
  const advice = value.kind === "call" ? `A prior takes "~": ${name} ~ ${printExpression(value)}.` : undefined;
  const number = numberFrom(value, name, { positive: true }, advice);
  return { step: "fixed", value: name === "sigma" ? number ** 2 : number, onRoot: false };
}

function refuseEmpiricalBayes({ call, span }: { call: PriorCall; span?: Span }, family: Family): void {
  if (
    family === gaussian ||
    ![call.amplitude, ...[...call.shape.values()].flat()].some((hyper) => hyper?.step === "eb")
  )
    return;
  fail(
    "eb",
    `eb needs the marginal likelihood, which ${family.name} does not have in closed form.`,
    span,
    "Leave it out, and the value is sampled.",
  );
}

function lastCurveWarnings(curves: readonly CurveTerm[], priors: readonly Prior[]): Warning[] {
  const last = curves.at(-1);
  const earlier = curves.slice(0, -1);
  const alike = last?.name.startsWith("f(") && earlier.length > 0 && earlier.every(({ explicit }) => !explicit);
  if (!last?.explicit || !alike) return [];
  const others = `${listOf(earlier.map(({ name }) => name))} ${earlier.length > 1 ? "have" : "has"}`;
  const message = `The prior after ${last.name} applies to that term alone. ${others} the default, ${keyOf(priors[0])}.`;
  return [{ code: "prior-scope", message, span: last.span, suggestion: "Write a prior on each curve." }];
}

export interface SpecContext {
  priors: readonly Prior[];
  /** Settings that take the place of the model's own. */
  overrides: readonly Assignment[];
  isColumn?(name: string): boolean;
}

export function resolveSpec(model: Model, { priors, overrides, isColumn }: SpecContext, faults: Faults): Spec {
  const settings = resolveSettings([...model.settings, ...overrides], faults);
  const reserved = [...RESERVED, ...namesOf(settings.family.family)];
  const values = model.settings.filter(({ name }) => !SETTING_NAMES.includes(name));
  const alone = model.terms.flatMap(({ expression }) => (expression.kind === "name" ? [expression.name] : []));
  const declared = [...model.priors, ...values].map(({ name }) => name);
  const used = model.terms.flatMap(({ expression }) => namesIn(expression).map(({ name }) => name)).sort();
  const vocabulary = {
    declared: new Set(declared.filter((name) => !reserved.includes(name) && !alone.includes(name))),
    reserved,
    repeated: new Set(used.filter((name, i) => name === used[i + 1])),
    isColumn,
  };
  if (model.terms.length > LIMITS.coefficients + LIMITS.curves) {
    fail(
      "limit",
      `A model may have ${count(LIMITS.coefficients, "coefficient")} and ${count(LIMITS.curves, "curve")}.`,
    );
  }
  const resolved = faults.each(model.terms, (term) => resolveTerm(term, vocabulary, priors));
  const written = resolved.flat();
  const curves = written.filter((term) => term.kind === "curve");
  const effects = written.filter((term) => term.kind === "effects");
  const linear = withoutRepeats([...written.filter((term) => term.kind === "linear"), ...curves.flatMap(impliedTerms)]);
  const terms = [...linear.filter(({ isImplied }) => !isImplied), ...written.filter(({ kind }) => kind !== "linear")];
  terms.forEach((term, i) => faults.attempt(() => checkDistinct(term, terms.slice(0, i))));
  faults.attempt(() => checkResponse(model.response, written));

  const spec: Spec = {
    response: model.response,
    intercept: model.intercept,
    linear,
    curves,
    effects,
    offsets: terms.flatMap((term) => (term.kind === "offset" ? [term.expression] : [])),
    statements: new Map(),
    priorOf(name, term) {
      const stated = (key?: string) => (key === undefined ? undefined : spec.statements.get(key)?.value);
      // A column called intercept must not take the intercept's prior.
      const group = spec.intercept && term?.group === "intercept" ? undefined : term?.group;
      return stated(name) ?? term?.prior ?? stated(group) ?? stated("coefs");
    },
    familyPriors: new Map(),
    settings,
    warnings: lastCurveWarnings(curves, priors),
  };
  // A statement about a term that failed would only give a second, misleading error.
  if (resolved.length === model.terms.length) {
    spec.warnings.push(...checkSmoothers(model, [...curves, ...effects], [...model.settings, ...overrides], faults));
    const priced = [...curves, ...effects.flatMap(({ calls, span }) => calls.map((call) => ({ call, span })))];
    faults.each(priced, (term) => refuseEmpiricalBayes(term, settings.family.family));
    faults.each(model.priors, (statement) => addStatement(spec, statement, true));
    faults.each(values, (statement) => addStatement(spec, statement, false));
  }
  return spec;
}
