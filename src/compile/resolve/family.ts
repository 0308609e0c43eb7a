import { FAMILIES } from "../../families/index.ts";
import { fail, quote, suggest } from "../../ir/diagnostics.ts";
import type { Family } from "../../ir/family.ts";
import type { Expression } from "../../ir/model.ts";
import { labelOf } from "../../ir/print.ts";
import { checkExpression } from "../functions.ts";
import { byName, callFrom } from "./values.ts";

export interface FamilyChoice {
  family: Family;
  trials?: Expression;
  /** The label that counts as 1. */
  event?: Expression & { kind: "string" };
}

const ELSEWHERE = new Map([
  ["normal", "gaussian"],
  ["student", "student_t"],
  ["t", "student_t"],
  ["scat", "student_t"],
  ["nb", "negative_binomial"],
  ["negbinomial", "negative_binomial"],
  ["quasipoisson", "negative_binomial"],
  ["logit", "bernoulli"],
  ["logistic", "bernoulli"],
]);

export function resolveFamily(written: Expression): FamilyChoice {
  const call = callFrom(
    written.kind === "string" ? { kind: "name", name: written.value, span: written.span } : written,
    "a family",
    "poisson",
  );
  const family = FAMILIES.find(({ name }) => name === call.name);
  const names = FAMILIES.map(({ name }) => name);
  if (!family)
    fail(
      "unknown-family",
      `There is no family ${quote(call.name)}.`,
      call.span,
      suggest(ELSEWHERE.get(call.name) ?? call.name, names, "families"),
    );
  for (const { name, span } of call.named) {
    if (name === "link")
      fail("arguments", `The link of ${family.name} is always ${family.link.name}.`, span, "Remove link.");
    if (family.parameters.some((parameter) => parameter.name === name)) {
      fail(
        "arguments",
        `${name} is a parameter, not an argument.`,
        span,
        `On a line of its own, write ${name} = a number, or ${name} ~ a distribution.`,
      );
    }
  }
  const given = byName(
    call.named,
    family.size === "trials" ? ["trials"] : family.name === "bernoulli" ? ["event"] : [],
    family.name,
  );
  const [trials, event] = [given.get("trials"), given.get("event")];
  if (family.size === "trials" && !trials) {
    fail(
      "arguments",
      "binomial needs the number of trials.",
      call.span,
      "Write binomial(trials=n), or bernoulli for a yes/no response.",
    );
  }
  if (call.args.length > 0) fail("arguments", `The arguments of ${family.name} need names.`, call.args[0].span);
  if (trials) checkExpression(trials);
  return {
    family,
    trials,
    event: event && { kind: "string", value: event.kind === "string" ? event.value : labelOf(event), span: event.span },
  };
}

/** The expression whose values the family sees. */
export function outcomeOf(response: Expression, { event }: Pick<FamilyChoice, "event">): Expression {
  return event ? { kind: "binary", operator: "==", left: response, right: event } : response;
}
