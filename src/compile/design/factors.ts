// Expands terms into columns against the rows: a factor into its levels, and a product into each combination of them.
import { tidyLabel } from "../../data/labels.ts";
import type { Factor, Level, NamedProduct } from "../../ir/design.ts";
import { fail, listOf, quote, suggest } from "../../ir/diagnostics.ts";
import { type Expression, namesIn } from "../../ir/model.ts";
import { labelOf, printExpression } from "../../ir/print.ts";
import { distinctUpTo } from "../../math/distinct.ts";
import { indices } from "../../math/vectors.ts";
import { levelsIn, recode, type Scope } from "../evaluate.ts";
import { labelOfPart, type LinearTerm, referenceOf } from "../resolve/linear-terms.ts";
import { bare, factorsOf, isFactorCall, keyOfParts, productOf, replaceFactor } from "../resolve/products.ts";

/** Text with more levels than this is a factor only if it does not look like numbers or identifiers. */
const FEW_LEVELS = 12;

/** Every way to take one from each list, the first list's changing fastest. */
export function combinationsOf<Item>(lists: readonly (readonly Item[])[]): Item[][] {
  return lists.reduce<Item[][]>((all, list) => list.flatMap((item) => all.map((earlier) => [...earlier, item])), [[]]);
}

/** The terms that stand beside one, which decide how its factors are coded, and the room that is left for it. */
export interface Neighbours {
  /** By `keyOfParts`. The constant's key is empty. */
  present: ReadonlySet<string>;
  room: number;
  /** Says that a term is too large. */
  refuse(columns: number, term: LinearTerm): never;
}

/** In R, a/b is b within each level of a. Here it would divide. */
function refuseNesting({ expression, span }: LinearTerm, ofFactors: readonly Expression[]): void {
  if (expression.kind !== "binary" || expression.operator !== "/" || !ofFactors.includes(expression.left)) return;
  if (namesIn(expression.right).length === 0) return;
  const [outer, inner] = [expression.left, expression.right].map((side) => printExpression(side));
  const advice = `For ${inner} within each level, write ${outer} + ${outer}*${inner}*beta.`;
  fail("term", `${outer} holds labels, so it cannot be divided.`, span, advice);
}

export class Factors {
  readonly all: Factor[] = [];
  private readonly shared = new Map<string, number>();
  private readonly references = new Map<string, Expression>();
  /** The columns that some term writes as factor(). */
  private readonly declared = new Set<string>();

  constructor(
    private readonly scope: Scope,
    terms: readonly LinearTerm[],
  ) {
    for (const call of terms.flatMap(({ expression }) => factorsOf(expression)).filter(isFactorCall)) {
      const key = keyOfParts([call]);
      const reference = referenceOf(call);
      const earlier = this.references.get(key);
      if (reference && earlier && printExpression(earlier) !== printExpression(reference))
        fail("repeated", `${quote(key)} is given two reference levels.`, reference.span, "Keep one of them.");
      if (reference) this.references.set(key, reference);
      if (call.span) this.declared.add(key);
    }
  }

  /** A factor of its own, for labels that new rows may add to. */
  add(expression: Expression): number {
    const label = labelOf(expression);
    const levels = levelsIn(this.scope.labels(expression));
    if (levels.length < 2) {
      const message = `${quote(label)} is ${quote(levels[0])} in every row, so it has no groups to compare.`;
      fail("constant", message, expression.span, "Remove it.");
    }
    return this.all.push({ label, expression, levels }) - 1;
  }

  /** The one factor of a column, for all the terms whose levels are fixed. */
  of(column: Expression): number {
    const key = keyOfParts([column]);
    if (this.shared.has(key)) return this.shared.get(key)!;
    const factor = this.add(column);
    const { label, levels } = this.all[factor];
    const reference = this.references.get(key);
    if (reference) {
      const first = tidyLabel(reference.kind === "string" ? reference.value : labelOf(reference));
      if (!levels.includes(first))
        fail(
          "unknown-level",
          `${quote(label)} has no level ${quote(first)}.`,
          reference.span,
          suggest(first, levels, "levels"),
        );
      levels.unshift(...levels.splice(levels.indexOf(first), 1));
    }
    this.shared.set(key, factor);
    return factor;
  }

  codesOf(factor: number): Float64Array {
    return recode(this.scope.labels(this.all[factor].expression), this.all[factor].levels);
  }

  levelsOf(factor: number, from = 0): Level[] {
    return indices(this.all[factor].levels.length)
      .slice(from)
      .map((level) => ({ factor, level }));
  }

  textOf = ({ factor, level }: Level) => this.all[factor].levels[level];

  /** Whether a column holds only 0 and 1, and both. */
  isIndicator(column: Expression): boolean {
    const { levels, values } = this.scope.evaluate(column);
    return !levels && distinctUpTo(values, 2)?.values.join() === "0,1";
  }

  /** Numbers with units, or an identifier, should not quietly become a factor of many levels. */
  #refuseFalseFactor(column: Expression): void {
    const levels = levelsIn(this.scope.labels(column));
    const looksNumeric = () => levels.every((level) => /^\P{L}{0,3}\d/u.test(level));
    if (levels.length <= FEW_LEVELS || (levels.length < this.scope.rows && !looksNumeric())) return;
    const message = `Column ${quote(labelOf(column))} holds text, such as ${quote(levels[0])}, and would be a factor of ${levels.length} levels.`;
    const advice = `If it holds numbers, remove any units from its cells. If they are labels, write factor(${printExpression(column)}).`;
    fail("text", message, column.span, advice);
  }

  /** The parts of a term that are factors. In a crossing, so is a column of numbers that is a factor elsewhere. */
  #factorParts({ expression, isImplied }: LinearTerm): Expression[] {
    return factorsOf(expression).filter((part) => {
      const isDeclared = this.declared.has(keyOfParts([part]));
      if (isFactorCall(part) || (isImplied && isDeclared)) return true;
      if (part.kind !== "name" || !this.scope.evaluate(part).levels) return false;
      if (!isDeclared) this.#refuseFalseFactor(part);
      return true;
    });
  }

  /**
   * A term's columns, with R's contrasts: a factor loses its first level where the term without it is present.
   * `holdsConstant` says that they add up to 1.
   */
  expand(term: LinearTerm, neighbours: Neighbours): { columns: NamedProduct[]; holdsConstant: boolean } {
    const { present, room } = neighbours;
    const parts = factorsOf(term.expression);
    const ofFactors = this.#factorParts(term);
    refuseNesting(term, ofFactors);
    const rest = ofFactors.reduce((product, part) => replaceFactor(product, part), term.expression);
    const expression = rest.kind === "number" && rest.value === 1 ? undefined : rest;
    if (expression) this.scope.numbers(expression);
    const contrasted = ofFactors.map((part) => present.has(keyOfParts(parts.filter((other) => other !== part))));
    const levels = ofFactors.map((part, i) => this.levelsOf(this.of(bare(part)), Number(contrasted[i])));
    const size = levels.reduce((product, { length }) => product * length, 1);
    if (size > room) neighbours.refuse(size, term);

    const nameOf = (indicators: Level[]) => {
      const texts = indicators.map(this.textOf);
      if (texts.length === 0 || term.isNamed) return texts.length === 0 ? term.name : `${term.name}[${texts.join()}]`;
      const levelIn = (part: Expression) => (ofFactors.includes(part) ? `[${texts[ofFactors.indexOf(part)]}]` : "");
      return parts.map((part) => labelOfPart(part, parts.length) + levelIn(part)).join("*");
    };
    const columns = combinationsOf(levels).map((indicators) => ({
      name: nameOf(indicators),
      expression,
      indicators: indicators.length > 0 ? indicators : undefined,
    }));
    const addsUpToOne = !expression && !contrasted.includes(true);
    return {
      columns: columns.slice(Number(addsUpToOne && present.has(""))),
      holdsConstant: addsUpToOne && !present.has(""),
    };
  }

  /** The combinations of a product's factors, and of its columns of 0 and 1, that no row has. */
  emptyCellsOf(term: LinearTerm): NamedProduct[] {
    const ofFactors = this.#factorParts(term);
    const others = factorsOf(term.expression).filter((part) => !ofFactors.includes(part) && namesIn(part).length > 0);
    const indicators = others.filter((part) => this.isIndicator(part));
    if (ofFactors.length === 0 || ofFactors.length + indicators.length < 2) return [];
    const factors = ofFactors.map((part) => this.of(bare(part)));
    const codes = [
      ...factors.map((factor) => this.codesOf(factor)),
      ...indicators.map((part) => this.scope.numbers(part).values),
    ];
    const sizes = codes.map((_, i) => this.all[factors[i]]?.levels.length ?? 2);
    const filled = new Set(cellsOf(codes, sizes));
    return combinationsOf(sizes.map(indices)).flatMap((cell, at) => {
      if (filled.has(at)) return [];
      const levels = factors.map((factor, i) => ({ factor, level: cell[i] }));
      const tests = indicators.map((left, i): Expression => ({
        kind: "binary",
        operator: "==",
        left,
        right: { kind: "number", value: cell[factors.length + i] },
      }));
      const words = [
        ...levels.map((level) => `${this.all[level.factor].label} = ${quote(this.textOf(level))}`),
        ...indicators.map((part, i) => `${labelOf(part)} = ${cell[factors.length + i]}`),
      ];
      return { name: listOf(words), indicators: levels, expression: tests.length > 0 ? productOf(tests) : undefined };
    });
  }
}

/** Each row's place among the `combinationsOf` some factors' levels. */
export function cellsOf(codes: readonly Float64Array[], sizes: readonly number[]): Float64Array {
  return codes.length === 1
    ? codes[0]
    : codes.reduceRight((later, own, i) => own.map((code, row) => code + sizes[i] * later[row]));
}
