import { tidyLabel } from "../../data/labels.ts";
import type { Coefficient, ColumnUse, CurveDesign, Design, Factor } from "../../ir/design.ts";
import { count, fail, type Faults, quote, suggest, type Warning } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { Expression } from "../../ir/model.ts";
import { labelOf, printExpression } from "../../ir/print.ts";
import { keyOf } from "../../ir/prior.ts";
import type { Range } from "../../ir/ranges.ts";
import { ownInputs } from "../../ir/problem.ts";
import { distinctUpTo } from "../../math/distinct.ts";
import { extent } from "../../math/statistics.ts";
import { line } from "../../priors/line.ts";
import { levelsIn, recode, type Scope } from "../evaluate.ts";
import { outcomeOf } from "../resolve/family.ts";
import { type PriorCall, structureKindOf } from "../resolve/prior-call.ts";
import { checkUnits } from "./units.ts";
import { impliedTerm, type Spec } from "../resolve/spec.ts";
import type { CurveTerm, LinearTerm } from "../resolve/terms.ts";

export function isOnLabels({ call, inputs }: CurveTerm): boolean {
  return structureKindOf(call, inputs.length) === "labels";
}

function rangeOf(values: Float64Array): Range {
  const [min, max] = extent(values);
  return { min, max };
}

function periodOf({ prior, args }: PriorCall, inputs: readonly Range[]): number | undefined {
  const structure = prior.structure({ args, inputs });
  return structure?.kind === "kernel" && inputs.length === 1 ? structure.period : undefined;
}

const sameExpression = (a: Expression | undefined, b: Expression) =>
  a !== undefined && printExpression(a) === printExpression(b);

/** Expands a spec's terms against the rows: factors into levels, and `by=` into a curve for each. */
export class DesignBuilder {
  readonly design: Design;
  /** The term that each coefficient came from, and the prior of each curve. */
  readonly termOfCoefficient: (LinearTerm | undefined)[] = [];
  readonly callOfCurve: PriorCall[] = [];
  readonly warnings: Warning[] = [];
  /** Without an intercept, the first factor keeps all its levels. */
  private hasConstant: boolean;
  /** The coefficients whose columns add up to 1: the intercept, or else those levels. */
  private readonly constant: number[] = [];

  constructor(
    private readonly spec: Spec,
    private readonly scope: Scope,
    columns: ColumnUse[],
    faults: Faults,
  ) {
    const { response, offsets, settings } = spec;
    const { family, trials } = settings.family;
    this.design = {
      response,
      outcome: outcomeOf(response, settings.family),
      family: family.name,
      trials,
      columns,
      factors: [],
      coefficients: [],
      curves: [],
      offsets,
      weights: settings.weights,
    };
    this.hasConstant = spec.intercept;
    if (spec.intercept) this.addCoefficient({ name: "intercept" });
    if (spec.intercept) this.constant.push(0);
    faults.each(spec.linear, (term) => this.addLinear(term));
    faults.throwIfAny();
    faults.each(spec.curves, (term) => (isOnLabels(term) ? this.addLabels(term) : this.addCurves(term)));
    faults.throwIfAny();
  }

  private addCoefficient(coefficient: Coefficient, term?: LinearTerm): void {
    if (this.design.coefficients.some(({ name }) => name === coefficient.name)) {
      const advice = term && `Name its coefficient: ${printExpression(term.expression)}*b.`;
      fail("repeated", `Two coefficients are called ${quote(coefficient.name)}.`, term?.span, advice);
    }
    this.design.coefficients.push(coefficient);
    this.termOfCoefficient.push(term);
  }

  private addFactor(expression: Expression, most: number, advice: string): Factor {
    const factor = { label: labelOf(expression), expression, levels: levelsIn(this.scope.labels(expression)) };
    const { label, levels } = factor;
    if (levels.length > most) {
      fail(
        "limit",
        `${quote(label)} has ${count(levels.length, "level")}, and there is room for ${most}.`,
        expression.span,
        advice,
      );
    }
    if (levels.length < 2) {
      fail(
        "constant",
        `${quote(label)} is ${quote(levels[0])} in every row, so it has no groups to compare.`,
        expression.span,
        "Remove it.",
      );
    }
    this.design.factors.push(factor);
    return factor;
  }

  /** Numbers with units, or an identifier, should not quietly become a factor of many levels. */
  private refuseFalseFactor({ expression, name, span }: LinearTerm): void {
    const levels = levelsIn(this.scope.labels(expression));
    if (
      levels.length <= 12 ||
      (levels.length < this.scope.rows && !levels.every((level) => /^\P{L}{0,3}\d/u.test(level)))
    )
      return;
    const message = `Column ${quote(name)} holds text, such as ${quote(levels[0])}, and would be a factor of ${levels.length} levels.`;
    fail(
      "text",
      message,
      span,
      `If it holds numbers, remove any units from its cells. If they are labels, write factor(${printExpression(expression)}).`,
    );
  }

  private addLinear(term: LinearTerm): void {
    const { expression, reference } = term;
    if (term.factor === "never" || (term.factor === "if-text" && !this.scope.evaluate(expression).levels)) {
      this.scope.numbers(expression);
      // These would be mistaken for the model's own parameters.
      const clashes =
        this.spec.settings.family.family.parameters.some(({ name, root }) => [name, root].includes(term.name)) ||
        (term.name === "intercept" && this.spec.intercept);
      return this.addCoefficient({ name: clashes ? `\`${term.name}\`` : term.name, expression }, term);
    }
    const text = printExpression(expression);
    if (term.factor === "if-text") this.refuseFalseFactor(term);
    const room =
      Math.min(LIMITS.coefficients, Math.floor(LIMITS.numbers / 2 / this.scope.rows)) - this.design.coefficients.length;
    const { levels, label } = this.addFactor(expression, room, `For many groups, write u(${text}) : prior=iid.`);
    if (reference) {
      const first = tidyLabel(reference.kind === "string" ? reference.value : labelOf(reference));
      if (!levels.includes(first)) {
        fail(
          "unknown-level",
          `${quote(label)} has no level ${quote(first)}.`,
          reference.span,
          suggest(first, levels, "levels"),
        );
      }
      levels.unshift(...levels.splice(levels.indexOf(first), 1));
    }
    const factor = this.design.factors.length - 1;
    for (let level = this.hasConstant ? 1 : 0; level < levels.length; level++) {
      if (!this.hasConstant) this.constant.push(this.design.coefficients.length);
      this.addCoefficient({ name: `${label}[${levels[level]}]`, indicator: { factor, level } }, term);
    }
    this.hasConstant = true;
  }

  private addLabels(term: CurveTerm): void {
    const { name, inputs, multiplier, call, by } = term;
    if (by) fail("term", `${name} cannot take by=.`, by.span, "Make a column that joins the two labels.");
    const { levels } = this.addFactor(inputs[0], LIMITS.labels, "Merge the rarest labels.");
    const range = [{ min: 0, max: levels.length - 1 }];
    const factor = this.design.factors.length - 1;
    this.pushCurve(
      { label: name, inputs, dates: [false], domain: range, range, multiplier, factor, meanGoesTo: [] },
      call,
      term,
    );
  }

  private pushCurve(curve: Omit<CurveDesign, "prior" | "args">, call: PriorCall, { smoother }: CurveTerm): void {
    const period = periodOf(call, curve.domain);
    if (
      this.design.curves.push({ ...curve, period, prior: smoother?.smoother ?? keyOf(call.prior), args: call.args }) >
      LIMITS.curves
    ) {
      fail(
        "limit",
        `A model may have ${count(LIMITS.curves, "curve")}, counting one for each level of by=.`,
        undefined,
        "Merge some levels.",
      );
    }
    this.callOfCurve.push(call);
  }

  /** The factor of a `by=`, and the coefficient of each of its levels, or −1 for the reference. */
  private groupsOf(term: CurveTerm, by: Expression): { factor: number; coefficients: number[] } {
    const { factors, coefficients, curves } = this.design;
    const find = () =>
      factors.findIndex(
        ({ expression }, i) => sameExpression(expression, by) && !curves.some(({ factor }) => factor === i),
      );
    const asNumbers = coefficients.findIndex(({ expression }) => sameExpression(expression, by));
    const isIndicator = asNumbers >= 0 && distinctUpTo(this.scope.numbers(by).values, 2)?.values.join() === "0,1";
    if (find() < 0 && isIndicator) this.addFactor(by, 2, "");
    else if (find() < 0) this.addLinear(impliedTerm(term)!);
    const factor = find();
    const indexOf = (level: number) =>
      coefficients.findIndex(({ indicator }) => indicator?.factor === factor && indicator.level === level);
    return {
      factor,
      coefficients: isIndicator ? [-1, asNumbers] : factors[factor].levels.map((_, level) => indexOf(level)),
    };
  }

  private addCurves(term: CurveTerm): void {
    const { name, inputs, multiplier, by, call } = term;
    const columns = inputs.map((input) => this.scope.numbers(input));
    const dates = columns.map(({ kind }) => kind === "date");
    const instants = columns.map(({ values }) => rangeOf(values));
    const period = periodOf(call, instants);
    const values = inputs.map((input) => this.scope.input(input, period !== undefined));
    checkUnits(term, dates, period, values[0]);
    const domain = period === undefined ? instants : values.map(rangeOf);
    const add = (label: string, own: Float64Array[], takers: [number, number][], level?: CurveDesign["by"]) => {
      const meanGoesTo = takers.map(([coefficient, sign]) => ({ coefficient, sign }));
      const range = level ? own.map(rangeOf) : domain;
      this.pushCurve(
        { label, inputs, dates, domain, range, multiplier, by: level, meanGoesTo },
        this.callFor(term, label, own),
        term,
      );
    };
    const toConstant = this.constant.map((coefficient): [number, number] => [coefficient, 1]);
    if (!by) {
      if (!multiplier) return add(name, values, toConstant);
      this.scope.numbers(multiplier);
      const taker = this.design.coefficients.findIndex(({ expression }) => sameExpression(expression, multiplier));
      return add(name, values, [[taker, 1]]);
    }
    const { factor, coefficients } = this.groupsOf(term, by);
    const { levels } = this.design.factors[factor];
    const codes = recode(this.scope.labels(by), levels);
    levels.forEach((text, level) => {
      // The reference level's mean goes to the intercept, which the other levels must then give back.
      const givers = coefficients.slice(1).map((coefficient): [number, number] => [coefficient, -1]);
      const takers: [number, number][] =
        coefficients[level] >= 0 ? [[coefficients[level], 1]] : toConstant.length > 0 ? [...toConstant, ...givers] : [];
      add(`${name}[${text}]`, ownInputs({ inputs: values, only: { codes, level } }), takers, { factor, level });
    });
  }

  /** The term's own prior, unless its input has too few values for a curve. */
  private callFor({ inputs, call, smoother }: CurveTerm, label: string, values: Float64Array[]): PriorCall {
    const distinct = values.map((column) => distinctUpTo(column, 2)?.values.length);
    const constant = distinct.indexOf(1);
    if (constant >= 0) {
      const message = `${label} needs ${quote(labelOf(inputs[constant]))} to vary, and it has only one value.`;
      fail("constant", message, inputs[constant].span, "Remove the curve.");
    }
    if (inputs.length > 1 || distinct[0] !== 2) return call;
    const message = `${quote(labelOf(inputs[0]))} has only two values, so ${label} ${smoother ? "can only join their two levels" : "is fitted as a straight line"}.`;
    this.warnings.push({ code: "two-values", message, span: inputs[0].span });
    return { prior: line, args: {}, shape: new Map() };
  }
}
