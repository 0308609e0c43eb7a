import { CONSTRAINTS, type Constraint } from "../../ir/constraint.ts";
import { fail } from "../../ir/diagnostics.ts";
import type { Expression } from "../../ir/model.ts";
import { printExpression } from "../../ir/print.ts";
import { ramps } from "../../priors/ramps.ts";
import { plainCall, type PriorCall, resolvePriorCall } from "./prior-call.ts";
import { callFrom, choiceFrom } from "./values.ts";

/** The nearest spelling to each of these is its opposite. */
const SYNONYMS = new Map([
  ["nonincreasing", "decreasing"],
  ["nondecreasing", "increasing"],
]);

/** A curve's constraints, and the prior that goes with them. */
export function resolveConstraints(
  options: ReadonlyMap<string, Expression>,
  inputs: number,
): { constraints: Constraint[]; call: PriorCall } | undefined {
  const written = options.get("constraint");
  const prior = options.get("prior");
  const name = prior && callFrom(prior, "a prior", "gp(se)").name;
  if (!written && name === ramps.name)
    fail(
      "constraint",
      "ramps is the prior of a constrained curve.",
      prior!.span,
      "Add constraint=increasing, or another.",
    );
  if (!written) return undefined;
  const refuse = (message: string, advice: string) => fail("constraint", message, written.span, advice);
  if (written.kind === "call" && written.name === "c")
    refuse(
      "A list is written in square brackets.",
      `Write constraint=[${written.args.map((own) => printExpression(own)).join(", ")}].`,
    );
  const items = written.kind === "list" && written.items.length > 0 ? written.items : [written];
  const names = items.map((item) => {
    const meant = SYNONYMS.get(printExpression(item).replaceAll(/\W|_/g, ""));
    if (meant) fail("value", `A curve that is ${meant} may be flat as well.`, item.span, `Write ${meant}.`);
    return choiceFrom(item, "constraint", CONSTRAINTS);
  });
  for (const [one, other] of [CONSTRAINTS.slice(0, 2), CONSTRAINTS.slice(2)]) {
    if (names.includes(one) && names.includes(other))
      refuse(`A curve cannot be both ${one} and ${other}.`, "Keep one of them.");
  }
  if (inputs > 1) refuse("A constraint is for a curve in one input.", "Write one curve for each: f(x) + f(z).");
  if (options.has("within")) refuse("A curve can have constraint= or within=, not both.", "For a few groups, use by=.");
  if (options.has("smoother")) refuse("A kernel smoother cannot be constrained.", "Leave out smoother=.");
  if (prior && name !== ramps.name) {
    const advice = "Leave out prior=, or set the curve's size with prior=ramps(sd=…).";
    fail("constraint", "A constrained curve has a prior of its own, ramps.", prior.span, advice);
  }
  return {
    constraints: CONSTRAINTS.filter((own) => names.includes(own)),
    call: prior ? resolvePriorCall(prior, 1, [ramps]) : plainCall(ramps),
  };
}
