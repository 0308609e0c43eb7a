import { type Coefficient, type CurveDesign, type Design } from "../../ir/design.ts";
import { count, fail, type Faults, quote, type Warning } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import { type Expression, namesIn } from "../../ir/model.ts";
import { labelOf, printExpression, sameExpression } from "../../ir/print.ts";
import { keyOf } from "../../ir/prior.ts";
import { ownInputs } from "../../ir/problem.ts";
import type { Range } from "../../ir/ranges.ts";
import { distinctUpTo } from "../../math/distinct.ts";
import { extent } from "../../math/statistics.ts";
import { line } from "../../priors/line.ts";
import { knotsFor } from "../defaults/knots.ts";
import type { Scope } from "../evaluate.ts";
import { effectNames, type EffectsTerm } from "../resolve/effects.ts";
import { outcomeOf } from "../resolve/family.ts";
import { asFactor, keyOfTerm, type LinearTerm, termOf } from "../resolve/linear-terms.ts";
import { plainCall, type PriorCall, structureKindOf } from "../resolve/prior-call.ts";
import { bare, factorsOf, keyOfParts, productKey } from "../resolve/products.ts";
import type { PredictorSpec, Spec } from "../resolve/spec.ts";
import type { CurveTerm } from "../resolve/terms.ts";
import { groupsOf } from "./by-groups.ts";
import type { Selection } from "./rows.ts";
import { Factors } from "./factors.ts";
import { checkUnits } from "./units.ts";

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

/** Expands a spec's terms against the rows: linear ones into columns, `by=` into a curve for each level, and random effects into one for each column. */
export class DesignBuilder {
  readonly design: Design;
  /** The term that each coefficient came from, and the prior of each curve. */
  readonly termOfCoefficient: (LinearTerm | undefined)[] = [];
  readonly callOfCurve: PriorCall[] = [];
  readonly warnings: Warning[] = [];
  private readonly scope: Scope;
  /** How many of the data's rows each selected one stands for. */
  private readonly weightOfRow: number;
  private readonly factors: Factors;
  private readonly present: Set<string>;
  /** The coefficients whose columns add up to 1: the intercept, or else the first factor's levels. */
  private readonly constant: number[] = [];

  constructor(
    private readonly spec: Spec,
    private readonly terms: PredictorSpec,
    { scope, columns, rows }: Selection,
    faults: Faults,
    /** Whether a basis has proved too small for the curve with this label. */
    private readonly isOutgrown: (label: string) => boolean,
  ) {
    const { response, settings } = spec;
    const { offsets, linear, curves, effects } = terms;
    const { family, trials } = settings.family;
    this.scope = scope;
    this.weightOfRow = rows.used / scope.rows;
    this.factors = new Factors(scope, [...linear, ...effects.flatMap(({ slopes }) => slopes)]);
    this.design = {
      response,
      outcome: outcomeOf(response, settings.family),
      family: family.name,
      trials,
      columns,
      factors: this.factors.all,
      coefficients: [],
      curves: [],
      offsets,
      weights: settings.weights,
    };
    // A curve holds the straight line in its input.
    const lines = curves.filter(
      (curve) => !curve.multiplier && !curve.within && !curve.call.prior.isErrors && !isOnLabels(curve),
    );
    this.present = new Set([...linear.map(keyOfTerm), ...lines.map(({ inputs }) => keyOfParts(inputs))]);
    if (terms.intercept) this.#addCoefficient({ name: "intercept" }, undefined, true);
    faults.each(linear, (term) => this.#addLinear(term));
    faults.throwIfAny();
    faults.each(curves, (term) => (isOnLabels(term) ? this.#addLabels(term) : this.#addCurves(term)));
    faults.each(effects, (term) => this.#addEffects(term));
    faults.throwIfAny();
  }

  #addCoefficient(coefficient: Coefficient, term: LinearTerm | undefined, inConstant: boolean): void {
    const { coefficients } = this.design;
    if (coefficients.some(({ name }) => name === coefficient.name)) {
      const advice = term && `Name its coefficient: ${printExpression(term.expression)}*b.`;
      fail("repeated", `Two coefficients are called ${quote(coefficient.name)}.`, term?.span, advice);
    }
    if (inConstant) this.constant.push(coefficients.length);
    if (inConstant) this.present.add("");
    coefficients.push(coefficient);
    this.termOfCoefficient.push(term);
  }

  #addLinear(term: LinearTerm): void {
    const { design, spec, present } = this;
    const room =
      Math.min(LIMITS.coefficients, Math.floor(LIMITS.numbers / 2 / this.scope.rows)) - design.coefficients.length;
    const refuse = (size: number): never => {
      const group = factorsOf(term.expression).map((part) => printExpression(bare(part)));
      const message = `${quote(term.name)} would have ${count(size, "coefficient")}, and there is room for ${room}.`;
      fail("limit", message, term.span, `For many groups, write (1 | ${group.join(":")}).`);
    };
    const { columns, holdsConstant } = this.factors.expand(term, { present, room, refuse });
    // These would be mistaken for the model's own parameters.
    const taken = this.terms.of ? [] : spec.settings.family.family.parameters.flatMap(({ name, root }) => [name, root]);
    for (const column of columns) {
      const clashes = taken.includes(column.name) || (column.name === "intercept" && this.terms.intercept);
      this.#addCoefficient(clashes ? { ...column, name: `\`${column.name}\`` } : column, term, holdsConstant);
    }
    const known = design.emptyCells ?? [];
    // A cell that lies within one that is already known to be empty says nothing new.
    const isKnown = ({ indicators = [], expression }: Coefficient) =>
      known.some(
        (cell) =>
          (!cell.expression || sameExpression(expression, cell.expression)) &&
          cell.indicators!.every((level) =>
            indicators.some(({ factor, level: own }) => factor === level.factor && own === level.level),
          ),
      );
    const empty = this.factors.emptyCellsOf(term).filter((cell) => !isKnown(cell));
    if (empty.length > 0) design.emptyCells = [...known, ...empty];
  }

  #constantWithin(factor: number): string[] {
    const codes = this.factors.codesOf(factor);
    const { expression, levels } = this.design.factors[factor];
    const own = namesIn(expression).map(({ name }) => name);
    const constant = this.design.columns.filter(({ name, kind }) => {
      const { values } = this.scope.evaluate({ kind: "name", name }, kind === "text");
      const firsts = new Float64Array(levels.length).fill(NaN);
      return (
        !own.includes(name) &&
        codes.every(
          (code, row) => (firsts[code] = Number.isNaN(firsts[code]) ? values[row] : firsts[code]) === values[row],
        )
      );
    });
    return [...new Set(constant.map(({ name }) => name))];
  }

  /** A factor whose labels each have an effect or a curve. */
  #addGroups(expression: Expression): number {
    const factor = this.factors.add(expression);
    const { label, levels } = this.design.factors[factor];
    if (levels.length < this.scope.rows) this.design.factors[factor].determines = this.#constantWithin(factor);
    if (levels.length <= LIMITS.labels) return factor;
    const message = `${quote(label)} has ${count(levels.length, "level")}, and there is room for ${LIMITS.labels}.`;
    fail("limit", message, expression.span, "Merge the rarest labels.");
  }

  #onLabels(factor: number) {
    const { expression, levels } = this.design.factors[factor];
    const range = [{ min: 0, max: levels.length - 1 }];
    return { inputs: [expression], dates: [false], domain: range, range, factor, meanGoesTo: [] };
  }

  #addLabels({ name, inputs, multiplier, call, by }: CurveTerm): void {
    if (by.length > 0) {
      const advice = `For an effect of each combination, write (1 | ${[...by, ...inputs].map((part) => printExpression(part)).join(":")}).`;
      fail("term", `${name} cannot take by=.`, by[0].span, advice);
    }
    this.#pushCurve({ ...this.#onLabels(this.#addGroups(inputs[0])), label: name, multiplier }, call);
  }

  #addEffects({ name, group: labels, intercept, slopes, correlated, calls, span }: EffectsTerm): void {
    const columns: Coefficient[] = intercept ? [{ name: "intercept" }] : [];
    const present = new Set([...slopes.map(keyOfTerm), ...(intercept ? [""] : [])]);
    const most = correlated ? LIMITS.correlatedEffects : LIMITS.curves;
    const refuse = (): never => {
      const message = `${name} may have ${count(most, correlated ? "correlated effect" : "effect")} for each label.`;
      fail(
        "limit",
        message,
        span,
        'Make them independent with "||", or give a factor\'s levels one variance: (1 | id/level).',
      );
    };
    for (const slope of slopes) {
      const expanded = this.factors.expand(slope, { present, room: most - columns.length, refuse });
      columns.push(...expanded.columns);
      if (expanded.holdsConstant) present.add("");
    }
    if (calls.length > 1 && calls.length !== columns.length)
      fail(
        "arguments",
        `${name} has ${count(columns.length, "effect")}, and ${calls.length} priors.`,
        span,
        "Give one, or one for each.",
      );
    const width = correlated ? columns.length : 1;
    if (width > 1 && calls.some(({ amplitude }) => amplitude?.step === "eb"))
      fail("eb", "Correlated effects cannot take eb.", span, 'Leave it out, or make them independent with "||".');
    const group = labelOf(labels);
    const onLabels = this.#onLabels(this.#addGroups(labels));
    columns.forEach(({ name: column, expression: multiplier, indicators }, i) => {
      const label = effectNames.curve(group, column);
      if (this.design.curves.some((curve) => curve.label === label))
        fail(
          "repeated",
          `${quote(group)} is given two effects of ${column}.`,
          span,
          `Leave it out of one term. (0 + t | ${group}) has no intercept.`,
        );
      const effect = { group, column, place: i % width, width };
      this.#pushCurve({ ...onLabels, label, multiplier, indicators, effect }, calls[i] ?? calls[0]);
    });
  }

  #pushCurve(curve: Omit<CurveDesign, "prior" | "args">, call: PriorCall, smoother?: string): void {
    const { curves } = this.design;
    if (curves.length === LIMITS.curves) {
      const message = `A model may have ${count(LIMITS.curves, "curve")}, counting one for each level of by=.`;
      fail("limit", message, undefined, "Merge some levels, or let them share their hyperparameters with within=.");
    }
    const period = periodOf(call, curve.domain);
    const { prior, args } = call;
    curves.push({ ...curve, period, prior: smoother ?? keyOf(prior), args, isErrors: prior.isErrors });
    this.callOfCurve.push(call);
  }

  /** A column of `by=` that is among the terms only as a number gets its levels too. */
  #addLevelsOf({ by, span }: CurveTerm): void {
    const { factors, design } = this;
    for (const column of by) {
      const isNumber = design.coefficients.some(
        ({ expression, indicators }) => !indicators && sameExpression(expression, column),
      );
      const isFactor = design.coefficients.some(
        ({ expression, indicators }) =>
          !expression && indicators?.length === 1 && indicators[0].factor === factors.of(column),
      );
      if (isNumber && !isFactor && !factors.isIndicator(column)) this.#addLinear(termOf([asFactor(column)], { span }));
    }
  }

  #addCurves(term: CurveTerm): void {
    const { name, inputs, multiplier, by, within, call, constraints } = term;
    const columns = inputs.map((input) => this.scope.numbers(input));
    const dates = columns.map(({ kind }) => kind === "date");
    const instants = columns.map(({ values }) => rangeOf(values));
    const period = periodOf(call, instants);
    const values = inputs.map((input) => this.scope.input(input, period !== undefined));
    checkUnits(term, dates, period, values[0]);
    if (multiplier) this.scope.numbers(multiplier);
    const domain = period === undefined ? instants : values.map(rangeOf);
    const add = (label: string, own: Float64Array[], rest: Pick<CurveDesign, "meanGoesTo" | "by" | "within">) => {
      const range = rest.by ? own.map(rangeOf) : domain;
      const ownCall = this.#callFor(term, label, own);
      const constrained = constraints && { constraints, knots: knotsFor(own[0], own[0].length * this.weightOfRow) };
      const curve = { label, inputs, dates, domain, range, multiplier, constrained, ...rest };
      this.#pushCurve(curve, ownCall, term.smoother?.smoother);
    };
    if (by.length > 0) {
      this.#addLevelsOf(term);
      const { design, factors, scope } = this;
      for (const { cell, only, takers } of groupsOf({ design, factors, scope }, term)) {
        const label = `${name}[${cell.map(this.factors.textOf).join()}]`;
        add(label, ownInputs({ inputs: values, only }), { meanGoesTo: takers, by: { term: name, levels: cell } });
      }
    } else if (within || call.prior.isErrors) {
      add(name, values, { meanGoesTo: [], within: within && this.#addGroups(within) });
    } else {
      const takers = multiplier
        ? [
            this.design.coefficients.findIndex(
              ({ expression, indicators }) =>
                !indicators && expression && productKey(expression) === productKey(multiplier),
            ),
          ]
        : this.constant;
      add(name, values, {
        meanGoesTo: takers.filter((taker) => taker >= 0).map((coefficient) => ({ coefficient, sign: 1 })),
      });
    }
  }

  /** The term's own prior, unless the data have too much detail for it, or too few values for a curve. */
  #callFor(
    { inputs, call, smoother, within, by, constraints }: CurveTerm,
    label: string,
    values: Float64Array[],
  ): PriorCall {
    const distinct = values.map((column) => distinctUpTo(column, 2)?.values.length);
    const constant = distinct.indexOf(1);
    if (constant >= 0) {
      const message = `${label} needs ${quote(labelOf(inputs[constant]))} to vary, and it has only one value.`;
      fail(
        "constant",
        message,
        inputs[constant].span,
        by.length > 0 ? "Merge that level with another, or leave out its rows." : "Remove the curve.",
      );
    }
    const { finer } = call.prior;
    if (finer && this.isOutgrown(label)) return { ...call, prior: finer };
    if (inputs.length > 1 || distinct[0] !== 2 || within || constraints || call.prior.isErrors) return call;
    const message = `${quote(labelOf(inputs[0]))} has only two values, so ${label} ${smoother ? "can only join their two levels" : "is fitted as a straight line"}.`;
    this.warnings.push({ code: "two-values", message, span: inputs[0].span });
    return plainCall(line);
  }
}
