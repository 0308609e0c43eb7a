import { gaussian } from "../../families/index.ts";
import { count, fail, type Faults, listOf, nearest, quote, type Span, type Warning } from "../../ir/diagnostics.ts";
import type { Family, FamilyParameter } from "../../ir/family.ts";
import type { Library } from "../../ir/library.ts";
import { LIMITS } from "../../ir/limits.ts";
import { type Assignment, type Expression, type Model, namesIn, type Terms } from "../../ir/model.ts";
import { labelOf, printExpression } from "../../ir/print.ts";
import { keyOf } from "../../ir/prior.ts";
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

/** One predictor's terms, with what the model says of their coefficients. */
export interface PredictorSpec {
  /** The family's parameter that it gives, by its place and by the name before each of its parts. The mean's has none. */
  of?: { parameter: number; name: string };
  intercept: boolean;
  linear: LinearTerm[];
  curves: CurveTerm[];
  effects: EffectsTerm[];
  offsets: Expression[];
  /** By the name of a coefficient or of a group of them, with `coefs` for all the rest. */
  statements: Map<string, Statement>;
  /** The most particular prior or value that the model gives a coefficient. */
  priorOf(name: string, term?: Pick<LinearTerm, "group" | "prior">): Normal | number | undefined;
}

/** A model whose names are resolved and whose values are checked. It still knows nothing of the rows. */
export interface Spec {
  response: Expression;
  /** The mean's comes first. */
  predictors: PredictorSpec[];
  /** Whether it is a Gaussian regression with one σ². */
  isConjugate: boolean;
  /** The labels of curves that have proved too detailed for a basis. */
  outgrown?: readonly string[];
  /** What the model says of the family's own parameters, such as `sigma2`. */
  familyPriors: Map<string, WrittenHyper>;
  settings: Settings;
  warnings: Warning[];
}

/** What stands before the names of a predictor's parts. */
export const prefixOf = ({ of }: Pick<PredictorSpec, "of">) => (of ? `${of.name}.` : "");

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

function refuseUnknown({ name, span }: Assignment, spec: PredictorSpec, known: string[], isPrior: boolean): never {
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

function addFamilyStatement(spec: Spec, parameter: FamilyParameter, statement: Assignment, isPrior: boolean): void {
  const { name, value, span } = statement;
  const { root, range } = parameter;
  if (spec.familyPriors.has(parameter.name) || spec.predictors.some(({ of }) => root && of?.name === root))
    fail("repeated", `${root} and ${parameter.name} say the same thing.`, span, "Keep one of them.");
  if (isPrior) return void spec.familyPriors.set(parameter.name, hyperFrom(value, name, name === root, Boolean(range)));
  const number = numberFrom(value, name, { positive: !range }, adviceOnPriors(statement));
  spec.familyPriors.set(parameter.name, {
    step: "fixed",
    value: name === root ? number ** 2 : number,
    onRoot: false,
    span,
  });
}

const adviceOnPriors = ({ name, value }: Assignment) =>
  value.kind === "call" ? `A prior takes "~": ${name} ~ ${printExpression(value)}.` : undefined;

function addStatement(whole: Spec, statement: Assignment, isPrior: boolean): void {
  const { family } = whole.settings.family;
  const parameter = family.parameters.find((own) => own.name === statement.name || own.root === statement.name);
  if (parameter) return addFamilyStatement(whole, parameter, statement, isPrior);
  const spec = whole.predictors.findLast((own) => statement.name.startsWith(prefixOf(own)))!;
  const { value, span } = statement;
  const name = statement.name.slice(prefixOf(spec).length);
  const groups = spec.linear.flatMap((term) => [term.name, term.group]);
  const known = [...new Set([...groups, ...(spec.intercept ? ["intercept"] : []), "coefs"])];
  const isLevel = spec.linear.some(
    (term) => name.startsWith(`${term.name}[`) || name.replace(/\[.*?\]/g, "") === term.name,
  );
  if (!known.includes(name) && !isLevel)
    refuseUnknown(statement, spec, [...known.map((own) => prefixOf(spec) + own), ...namesOf(family)], isPrior);
  if (spec.linear.some((term) => term.prior && term.group === name)) {
    fail("repeated", `${quote(name)} already has a prior in the regression.`, span, "Keep one of them.");
  }
  const given = isPrior ? normalFrom(value) : numberFrom(value, name, {}, adviceOnPriors(statement));
  spec.statements.set(name, { value: given, span });
}

function refuseEmpiricalBayes({ call, span }: { call: PriorCall; span?: Span }): void {
  if (![call.amplitude, ...[...call.shape.values()].flat()].some((hyper) => hyper?.step === "eb")) return;
  const message =
    "eb needs the marginal likelihood, which only a gaussian model with one sigma and no constraint has in closed form.";
  fail("eb", message, span, "Leave it out, and the value is sampled.");
}

/** Which of the family's parameters a statement of terms is about. */
function parameterOf(
  { name, span }: { name: string; span?: Span },
  family: Family,
  families: readonly Family[],
): PredictorSpec["of"] {
  const names = family.forLevels ? [] : family.parameters.map((own) => own.root ?? own.name);
  if (names.includes(name)) return { parameter: names.indexOf(name), name };
  const those = names.length > 0 ? `only ${listOf(names)} can` : "nothing else can";
  const owners = families.filter(
    ({ parameters, forLevels }) => !forLevels && parameters.some((own) => (own.root ?? own.name) === name),
  );
  const rest =
    owners.length > 0
      ? `It is a parameter of ${listOf(owners.map((own) => own.name))}.`
      : "A model has one regression, which comes first, and a prior looks like beta ~ normal(0, 1).";
  const advice = `Under ${family.name}, ${those}. ${rest}`;
  fail("statement", `${quote(name)} cannot have terms of its own.`, span, advice);
}

function lastCurveWarnings(curves: readonly CurveTerm[]): Warning[] {
  const last = curves.at(-1);
  const earlier = curves.slice(0, -1);
  const alike = last?.name.startsWith("f(") && earlier.length > 0 && earlier.every(({ explicit }) => !explicit);
  if (!last?.explicit || !alike) return [];
  const others = `${listOf(earlier.map(({ name }) => name))} ${earlier.length > 1 ? "have" : "has"}`;
  const message = `The prior after ${last.name} applies to that term alone. ${others} the default, ${listOf([...new Set(earlier.map(({ call }) => keyOf(call.prior)))], "or")}.`;
  return [{ code: "prior-scope", message, span: last.span, suggestion: "Write a prior on each curve." }];
}

export interface SpecContext extends Library {
  /** Settings that take the place of the model's own. */
  overrides: readonly Assignment[];
  isColumn?(name: string): boolean;
}

function resolvePredictor(
  model: Model,
  { intercept, terms: given, of }: Terms & Pick<PredictorSpec, "of">,
  reserved: string[],
  { priors, isColumn }: SpecContext,
  faults: Faults,
): PredictorSpec & { isWhole: boolean } {
  const prefix = prefixOf({ of });
  const alone = given.flatMap(({ expression }) => (expression.kind === "name" ? [expression.name] : []));
  const declared = [...model.priors, ...model.settings].flatMap(({ name }) =>
    name.startsWith(prefix) ? name.slice(prefix.length) : [],
  );
  const used = given.flatMap(({ expression }) => namesIn(expression).map(({ name }) => name)).sort();
  const vocabulary = {
    declared: new Set(declared.filter((name) => !reserved.includes(name) && !alone.includes(name))),
    reserved,
    repeated: new Set(used.filter((name, i) => name === used[i + 1])),
    isColumn,
  };
  const resolved = faults.each(given, (term) => resolveTerm(term, vocabulary, priors));
  const written = resolved.flat();
  const curves = written.filter((term) => term.kind === "curve");
  const linear = withoutRepeats([...written.filter((term) => term.kind === "linear"), ...curves.flatMap(impliedTerms)]);
  const terms = [...linear.filter(({ isImplied }) => !isImplied), ...written.filter(({ kind }) => kind !== "linear")];
  terms.forEach((term, i) => faults.attempt(() => checkDistinct(term, terms.slice(0, i))));
  faults.attempt(() => checkResponse(model.response, written));
  const statements = new Map<string, Statement>();
  const stated = (key?: string) => (key === undefined ? undefined : statements.get(key)?.value);
  return {
    of,
    intercept,
    linear,
    curves,
    effects: written.filter((term) => term.kind === "effects"),
    offsets: terms.flatMap((term) => (term.kind === "offset" ? [term.expression] : [])),
    statements,
    priorOf(name, term) {
      // A column called intercept must not take the intercept's prior.
      const group = intercept && term?.group === "intercept" ? undefined : term?.group;
      return stated(name) ?? term?.prior ?? stated(group) ?? stated("coefs");
    },
    isWhole: resolved.length === given.length,
  };
}

export function resolveSpec(model: Model, context: SpecContext, faults: Faults): Spec {
  const assignments = [...model.settings, ...context.overrides];
  const settings = resolveSettings(assignments, context.families, faults);
  const { family } = settings.family;
  const written = [
    // An ordered response's intercept is one of its cuts.
    { ...model, intercept: model.intercept || family.forLevels !== undefined },
    ...faults.each(model.predictors ?? [], (own) => ({ ...own, of: parameterOf(own, family, context.families) })),
  ];
  if (written.flatMap(({ terms }) => terms).length > LIMITS.coefficients + LIMITS.curves) {
    fail(
      "limit",
      `A model may have ${count(LIMITS.coefficients, "coefficient")} and ${count(LIMITS.curves, "curve")}.`,
    );
  }
  const reserved = [...RESERVED, ...namesOf(family)];
  const predictors = written.map((own) => resolvePredictor(model, own, reserved, context, faults));
  const spec: Spec = {
    response: model.response,
    predictors,
    isConjugate: family === gaussian && predictors.length === 1,
    familyPriors: new Map(),
    settings,
    warnings: predictors.flatMap(({ curves }) => lastCurveWarnings(curves)),
  };
  // A statement about a term that failed would only give a second, misleading error.
  if (predictors.some(({ isWhole }) => !isWhole)) return spec;
  const curves = predictors.flatMap((own) => own.curves);
  const effects = predictors.flatMap((own) => own.effects);
  spec.warnings.push(...checkSmoothers(model, [...curves, ...effects], assignments, faults));
  const priced = [...curves, ...effects.flatMap(({ calls, span }) => calls.map((call) => ({ call, span })))];
  if (!spec.isConjugate || curves.some(({ constraints }) => constraints)) faults.each(priced, refuseEmpiricalBayes);
  faults.each(model.priors, (statement) => addStatement(spec, statement, true));
  const values = model.settings.filter(({ name }) => !SETTING_NAMES.includes(name));
  faults.each(values, (statement) => addStatement(spec, statement, false));
  return spec;
}
