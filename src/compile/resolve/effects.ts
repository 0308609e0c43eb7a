// Random effects as lme4 writes them: (columns | groups).
import { fail, type Span } from "../../ir/diagnostics.ts";
import { childrenOf, type Expression } from "../../ir/model.ts";
import { labelOf, printExpression } from "../../ir/print.ts";
import type { Prior } from "../../ir/prior.ts";
import { crossedTerms, type LinearTerm, soleArgument, usingColumns, withoutRepeats } from "./linear-terms.ts";
import { type PriorCall, resolvePriorCall, structureKindOf } from "./prior-call.ts";
import { isFactorCall } from "./products.ts";

export interface EffectsTerm {
  kind: "effects";
  name: string;
  group: Expression;
  intercept: boolean;
  slopes: LinearTerm[];
  correlated: boolean;
  /** One for all the columns, or one for each. */
  calls: PriorCall[];
  span?: Span;
}

type Written = Extract<Expression, { kind: "effects" }>;

/** The names of an effect's variance, of its sd, and of its correlation with another. */
export const effectNames = {
  curve: (group: string, column: string) => `${group}[${column}]`,
  variance: (group: string, column: string) => `${group}.variance[${column}]`,
  sd: (group: string, column: string) => `${group}.sd[${column}]`,
  correlation: (group: string, first: string, second: string) => `${group}.cor[${first},${second}]`,
};

/** A column of labels, however it is spelt. */
export function labelsFrom(written: Expression, what: string): Expression {
  return isFactorCall(written) ? soleArgument(written) : usingColumns(written, what);
}

/** a/b stands for a and a:b. */
function groupsOf(written: Expression): Expression[][] {
  if (written.kind === "binary" && written.operator === "/") {
    const outer = groupsOf(written.left);
    return [...outer, ...groupsOf(written.right).map((inner) => [...outer.at(-1)!, ...inner])];
  }
  return [(written.kind === "combination" ? written.items : [written]).map((part) => labelsFrom(part, "A group"))];
}

const isNumber = (part: Expression, value: number) => part.kind === "number" && part.value === value;

/** The addends before the bar, with − 1 read as + 0. */
function addendsBeforeBar(columns: Expression): Expression[] {
  const zero: Expression = { kind: "number", value: 0 };
  if (columns.kind === "negate" && isNumber(columns.operand, 1)) return [zero];
  if (columns.kind !== "binary") return [columns];
  if (columns.operator === "+") return [...addendsBeforeBar(columns.left), columns.right];
  return columns.operator === "-" && isNumber(columns.right, 1) ? [...addendsBeforeBar(columns.left), zero] : [columns];
}

/** iid(sd=[a, b]) stands for one prior for each column. */
function callsFrom(written: Expression, priors: readonly Prior[]): PriorCall[] {
  const list = written.kind === "call" ? written.named.find(({ value }) => value.kind === "list") : undefined;
  const each = list
    ? childrenOf(list.value).map((value) => ({ ...written, named: [{ ...list, value }] }) as Expression)
    : [written];
  const calls = each.map((own) => resolvePriorCall(own, 1, priors));
  if (structureKindOf(calls[0], 1) === "labels") return calls;
  const advice = "For a curve or for correlated errors in each group, write g(t) : prior=…, within=id.";
  fail("prior", "Random effects take the prior iid, as in prior=iid(sd=half_normal(1)).", written.span, advice);
}

export function resolveEffects(
  written: Written,
  prior: Expression | undefined,
  priors: readonly Prior[],
): EffectsTerm[] {
  const { columns, correlated, span } = written;
  const addends = addendsBeforeBar(columns);
  const intercept = !addends.some((addend) => isNumber(addend, 0));
  const curve = addends.find((addend) => addend.kind === "call" && addend.name === "f");
  if (curve) {
    const advice = `Write ${printExpression(curve)} : within=${printExpression(written.groups)}.`;
    fail("term", "A curve cannot stand before the bar.", curve.span, advice);
  }
  const slopes = withoutRepeats(
    addends.filter((addend) => !isNumber(addend, 0) && !isNumber(addend, 1)).flatMap((addend) => crossedTerms(addend)),
  );
  if (!intercept && slopes.length === 0)
    fail("term", `${printExpression(written)} has no effects.`, span, "Remove it.");
  const calls = callsFrom(prior ?? { kind: "name", name: "iid" }, priors);
  return groupsOf(written.groups).map((items) => {
    const group: Expression = items.length > 1 ? { kind: "combination", items, span: written.groups.span } : items[0];
    const name = `(${printExpression(columns)} ${correlated ? "|" : "||"} ${labelOf(group)})`;
    return { kind: "effects", name, group, intercept, slopes, correlated, calls, span };
  });
}
