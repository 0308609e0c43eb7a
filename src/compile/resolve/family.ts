import { tidyLabel } from "../../data/labels.ts";
import { linksOf, relink } from "../../families/relink.ts";
import { fail, listOf, quote, suggest } from "../../ir/diagnostics.ts";
import type { Family } from "../../ir/family.ts";
import type { LinkName } from "../../ir/links.ts";
import type { Expression } from "../../ir/model.ts";
import { labelOf } from "../../ir/print.ts";
import { checkExpression } from "../functions.ts";
import { byName, callFrom } from "./values.ts";

export interface FamilyChoice {
  /** Under its link. An ordered response's is not yet for its levels. */
  family: Family;
  /** Left out, it is the family's own. */
  link?: LinkName;
  trials?: Expression;
  /** The label that counts as 1. */
  event?: Expression & { kind: "string" };
  /** An ordered response's labels, from the lowest. */
  levels?: string[];
}

const ELSEWHERE = new Map([
  ["normal", "gaussian"],
  ["gaulss", "gaussian"],
  ["student", "student_t"],
  ["t", "student_t"],
  ["scat", "student_t"],
  ["shash", "sinh_arcsinh"],
  ["skew_normal", "sinh_arcsinh"],
  ["tw", "tweedie"],
  ["betar", "beta"],
  ["ocat", "ordinal"],
  ["cumulative", "ordinal"],
  ["nb", "negative_binomial"],
  ["negbinomial", "negative_binomial"],
  ["quasipoisson", "negative_binomial"],
  ["zip", "zero_inflated_poisson"],
  ["ziP", "zero_inflated_poisson"],
  ["zinb", "zero_inflated_negative_binomial"],
  ["zero_inflated_negbinomial", "zero_inflated_negative_binomial"],
  ["logit", "bernoulli"],
  ["logistic", "bernoulli"],
]);

const textOf = (written: Expression) => (written.kind === "string" ? written.value : labelOf(written));

function linkFrom(written: Expression, family: Family): LinkName | undefined {
  const allowed = linksOf(family);
  const link = allowed.find((name) => name === textOf(written));
  if (link) return link === family.link ? undefined : link;
  const message = `The link of ${family.name} is ${listOf(allowed, "or")}, and cannot be ${textOf(written)}.`;
  fail("arguments", message, written.span);
}

function levelsFrom(written: Expression): string[] {
  const levels = written.kind === "list" ? written.items.map((item) => tidyLabel(textOf(item))) : [];
  if (levels.length > 1 && new Set(levels).size === levels.length) return levels;
  const advice = 'List them from the lowest: levels=["low", "mid", "high"].';
  fail("arguments", "levels must be a list of two or more different labels.", written.span, advice);
}

export function argumentsOf({ size, isBinary, forLevels }: Family): string[] {
  const takes = { trials: size === "trials", event: isBinary, levels: forLevels, link: true };
  return Object.entries(takes).flatMap(([name, taken]) => (taken ? name : []));
}

export function resolveFamily(written: Expression, families: readonly Family[]): FamilyChoice {
  const call = callFrom(
    written.kind === "string" ? { kind: "name", name: written.value, span: written.span } : written,
    "a family",
    "poisson",
  );
  const family = families.find(({ name }) => name === call.name);
  if (!family) {
    const names = families.map(({ name }) => name);
    const advice = suggest(ELSEWHERE.get(call.name) ?? call.name, names, "families");
    fail("unknown-family", `There is no family ${quote(call.name)}.`, call.span, advice);
  }
  for (const { name, span } of call.named) {
    const advice = `On a line of its own, write ${name} = a number, or ${name} ~ a distribution.`;
    if (family.parameters.some((parameter) => parameter.name === name))
      fail("arguments", `${name} is a parameter, not an argument.`, span, advice);
  }
  const given = byName(call.named, argumentsOf(family), family.name);
  const [trials, event, levels, writtenLink] = ["trials", "event", "levels", "link"].map((name) => given.get(name));
  if (family.size === "trials" && !trials) {
    const advice = `Write ${family.name}(trials=n), or bernoulli for a yes/no response.`;
    fail("arguments", `${family.name} needs the number of trials.`, call.span, advice);
  }
  if (call.args.length > 0) fail("arguments", `The arguments of ${family.name} need names.`, call.args[0].span);
  if (trials) checkExpression(trials);
  const link = writtenLink && linkFrom(writtenLink, family);
  return {
    family: link && !family.forLevels ? relink(family, link) : family,
    link,
    trials,
    event: event && { kind: "string", value: textOf(event), span: event.span },
    levels: levels && levelsFrom(levels),
  };
}

/** The expression whose values the family sees. */
export function outcomeOf(response: Expression, { event }: Pick<FamilyChoice, "event">): Expression {
  return event ? { kind: "binary", operator: "==", left: response, right: event } : response;
}
