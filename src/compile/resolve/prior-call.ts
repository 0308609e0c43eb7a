import { fail, listOf, quote, suggest } from "../../ir/diagnostics.ts";
import { type Call, childrenOf, type Expression } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import {
  amplitudeNameOf,
  type Arguments,
  type ArgumentSpec,
  type ArgumentValue,
  keyOf,
  type Prior,
  type Structure,
} from "../../ir/prior.ts";
import { byName, callFrom, choiceFrom, DURATIONS, hyperFrom, numberFrom, type WrittenHyper } from "./values.ts";

/** A prior with the arguments that a model gave it. */
export interface PriorCall {
  prior: Prior;
  args: Arguments;
  amplitude?: WrittenHyper;
  /** The other hyperparameters that were written: one value, or one for each input. */
  shape: Map<string, WrittenHyper[]>;
  /** A use of days() or years(), which needs an input of dates. */
  duration?: Expression;
}

/** A prior with nothing written in its brackets. */
export const plainCall = (prior: Prior): PriorCall => ({ prior, args: {}, shape: new Map() });

const OTHER_NAMES = new Map([
  ["rbf", "se"],
  ["exp_quad", "se"],
  ["gaussian", "se"],
  ["exponential", "matern12"],
]);

function findPrior(call: Call, priors: readonly Prior[]): Prior {
  const named = priors.filter(({ name }) => name === call.name);
  if (named.length === 0) {
    const variant = priors.find((prior) => prior.variant === call.name);
    const names = [...new Set(priors.map(({ name }) => name))].filter((name) => name !== "line");
    const advice = variant
      ? `Write ${keyOf(variant)}.`
      : `${suggest(call.name, names, "priors")} A prior of your own needs the priors option.`;
    fail("unknown-prior", `There is no prior ${quote(call.name)}.`, call.span, advice);
  }
  const variants = named.flatMap(({ variant }) => variant ?? []);
  const extra = call.args[variants.length > 0 ? 1 : 0];
  if (extra) {
    const { arguments: specs = {}, hyperparameters = {} } = named[0];
    const [example] = [...Object.keys(specs), ...Object.keys(hyperparameters), amplitudeNameOf(named[0])];
    fail(
      "arguments",
      `This argument of ${call.name}() needs a name.`,
      extra.span,
      `Write, say, ${example}=${printExpression(extra)}.`,
    );
  }
  if (call.args.length === 0) return named[0];
  const word = printExpression(call.args[0]).replaceAll('"', "");
  const advice = suggest(OTHER_NAMES.get(word) ?? word, variants, "kinds");
  return (
    named.find(({ variant }) => variant === word) ??
    fail("unknown-prior", `There is no ${call.name}(${word}).`, call.args[0].span, advice)
  );
}

function argumentFrom(expression: Expression, name: string, spec: ArgumentSpec): ArgumentValue {
  if (spec.type === "choice") return choiceFrom(expression, name, spec.of);
  if (spec.type !== "interval") return numberFrom(expression, name, { ...spec, integer: spec.type === "integer" });
  const ends =
    expression.kind === "list" ? expression.items.map((item) => numberFrom(item, `Each end of ${name}`)) : [];
  if (ends.length === 2 && ends[0] < ends[1]) return [ends[0], ends[1]];
  fail(
    "value",
    `${name} must be two numbers in brackets, the smaller first.`,
    expression.span,
    `Write, say, ${name}=[0, 10].`,
  );
}

/** The values of a call's named arguments, with defaults filled in. */
function argumentsFrom(
  call: Call,
  specs: Record<string, ArgumentSpec>,
  given: Map<string, Expression>,
  owner: string,
): Arguments {
  const entries = Object.entries(specs).flatMap(([name, spec]) => {
    const written = given.get(name);
    if (!written && spec.required)
      fail("arguments", `${owner} needs ${name}.`, call.span, `Add ${name}=… inside its brackets.`);
    const value = written ? argumentFrom(written, name, spec) : "default" in spec ? spec.default : undefined;
    return value === undefined ? [] : [[name, value] as const];
  });
  return Object.fromEntries(entries);
}

function findDuration(expression: Expression): Expression | undefined {
  if (expression.kind === "call" && DURATIONS.has(expression.name)) return expression;
  return childrenOf(expression).map(findDuration).find(Boolean);
}

export function resolvePriorCall(written: Expression, inputs: number, priors: readonly Prior[]): PriorCall {
  const call = callFrom(written, "a prior", "gp(se)");
  const prior = findPrior(call, priors);
  const key = keyOf(prior);
  if (inputs > 1 && !prior.severalInputs) {
    const able = priors.filter(({ severalInputs }) => severalInputs).map(keyOf);
    fail("arguments", `${key} takes one input, not ${inputs}.`, call.span, `For a surface, use ${listOf(able, "or")}.`);
  }
  const { arguments: specs = {}, hyperparameters = {} } = prior;
  const amplitudeName = amplitudeNameOf(prior);
  const given = byName(call.named, [...Object.keys(specs), amplitudeName, "sd", ...Object.keys(hyperparameters)], key);
  const args = argumentsFrom(call, specs, given, key);
  const fault = prior.check?.(args);
  if (fault) fail("arguments", fault, call.span);

  const variance = given.get(amplitudeName);
  const sd = given.get("sd");
  if (variance && sd) fail("repeated", `${amplitudeName} and sd say the same thing.`, sd.span, "Keep one of them.");
  const shape = new Map<string, WrittenHyper[]>();
  for (const [name, { perInput, range }] of Object.entries(hyperparameters)) {
    const value = given.get(name);
    if (!value) continue;
    const items = perInput && value.kind === "list" ? value.items : [value];
    if (items.length > 1 && items.length !== inputs) {
      fail(
        "arguments",
        `${name} has ${items.length} values for ${inputs} inputs.`,
        value.span,
        "Give one, or one for each.",
      );
    }
    shape.set(
      name,
      items.map((item) => hyperFrom(item, name, false, range !== undefined)),
    );
  }
  const amplitude = sd ? hyperFrom(sd, "sd", true) : variance && hyperFrom(variance, amplitudeName, false);
  return { prior, args, amplitude, shape, duration: findDuration(call) };
}

export function structureKindOf({ prior, args }: PriorCall, inputs: number): Structure["kind"] {
  return prior.structure({ args, inputs: Array.from({ length: inputs }, () => ({ min: 0, max: 1 })) })?.kind;
}
