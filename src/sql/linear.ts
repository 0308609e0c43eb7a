// The linear columns as terms: one for those with no labels, and one for each set of factors.
import { codesOf } from "../compile/design/frame.ts";
import type { Spec } from "../compile/resolve/spec.ts";
import type { Coefficient, Design, Level } from "../ir/design.ts";
import type { Expression } from "../ir/model.ts";
import { typicalValue } from "../results/typical.ts";
import { literal } from "./dialects.ts";
import { partsOfLabel, type Translator } from "./expressions.ts";
import { type Entry, lessTerms, LINEAR, type Monomial, type Term } from "./moments.ts";
import { uniqueExpressions } from "./outline.ts";
import type { Extent } from "./profile.ts";
import { type KeyValues, refuseChanged, type Relation, textOfKeys } from "./relation.ts";
import type { Sketch } from "./sketch.ts";

/** A model's data, as far as they have been read. */
export interface Source {
  spec: Spec;
  relation: Relation;
  translator: Translator;
  sketch: Sketch;
  /** By alias. */
  extents: ReadonlyMap<string, Extent>;
}

export const weightOf = ({ spec: { settings }, translator }: Source): Monomial =>
  settings.weights ? [translator.number(settings.weights)] : [];

/** The keys that tell some factors' levels apart, and those levels in each group. */
export function groupsOfFactors({ sketch, translator }: Source, design: Design, factors: readonly number[]) {
  const labels = uniqueExpressions(factors.flatMap((factor) => partsOfLabel(design.factors[factor].expression)));
  const codes = new Map(factors.map((own) => [own, codesOf(design.factors[own], sketch.selection.scope, false)]));
  const combinations = sketch.combinations(labels);
  const levelOf = (keys: KeyValues, factor: number) =>
    codes.get(factor)![(combinations.get(textOfKeys(keys)) ?? refuseChanged()).rows[0]];
  return {
    keys: labels.map((label) => translator.key(label)),
    groups: () => [...combinations.values()].map(({ keys }) => keys),
    levelOf,
    hasLevels: (keys: KeyValues, levels: readonly Level[] = []) =>
      levels.every(({ factor, level }) => levelOf(keys, factor) === level),
  };
}

/** A value near its mean is taken from it, so that its sums keep their digits. */
interface Centred {
  alias: string;
  centre: number;
}

/**
 * There is a column for each of a design's coefficients, and then one of ones. Each is short of its written self by a
 * constant, which is among the `shifts`.
 */
export class LinearColumns {
  readonly one: number;
  readonly shifts: number[];
  private readonly dense: (Centred | undefined)[] = [];
  readonly keyed: Term[];

  constructor(
    private readonly source: Source,
    private readonly design: Design,
  ) {
    const { coefficients } = design;
    const ofFactors = new Map<string, number[]>();
    coefficients.forEach((coefficient, i) => {
      const factors = coefficient.indicators?.map(({ factor }) => factor).sort((a, b) => a - b);
      if (factors) ofFactors.getOrInsertComputed(factors.join(), () => []).push(i);
      else this.dense[i] = this.#valueOf(coefficient);
    });
    this.one = coefficients.length;
    this.dense[this.one] = undefined;
    this.shifts = Array.from(this.dense, (own) => own?.centre ?? 0);
    this.keyed = [...ofFactors.values()].map((own) => this.#keyedTerm(own));
  }

  centred(expression: Expression, less: readonly string[] = []): Centred {
    const { relation, translator, extents } = this.source;
    const alias = translator.number(expression);
    const typical = extents.get(alias)?.mean ?? typicalValue(this.design, expression);
    const centre = Number.isFinite(typical) ? typical : 0;
    return { alias: relation.define([alias, literal(centre), ...less].join(" - ")), centre };
  }

  #valueOf({ expression, lower = [] }: Coefficient): Centred | undefined {
    const held = lower.map(({ curves: [curve], input, amount, shift, power, mean }) => {
      const x = this.source.translator.number(this.design.curves[curve].inputs[input]);
      return `${literal(amount)} * (power(${x} + ${literal(shift)}, ${power}) - ${literal(mean)})`;
    });
    return expression && this.centred(expression, held);
  }

  #keyedTerm(columns: readonly number[]): Term {
    const own = columns.map((index) => ({ index, ...this.design.coefficients[index] }));
    const factors = own[0].indicators!.map(({ factor }) => factor);
    const { keys, groups, hasLevels } = groupsOfFactors(this.source, this.design, factors);
    const centred = own.map((coefficient) => this.#valueOf(coefficient));
    const aliases = [...new Set(centred.flatMap((value) => value?.alias ?? []))];
    const entries = own.map(({ index }, i): Entry => {
      const value = centred[i];
      const weights: Entry["weights"] = value
        ? [
            [0, value.centre],
            [1 + aliases.indexOf(value.alias), 1],
          ]
        : [[0, 1]];
      return { curve: LINEAR, index, weights };
    });
    const known = new Map<string, Entry[]>();
    const entriesOf = (values: KeyValues) =>
      known.getOrInsertComputed(textOfKeys(values), () =>
        entries.filter((_, i) => hasLevels(values, own[i].indicators)),
      );
    return { keys, groups, entriesOf, values: [[], ...aliases.map((alias) => [alias])] };
  }

  /** The columns with no labels, and then some more values as columns after the ones. */
  denseTerm(more: readonly string[]): Term {
    const columns = this.dense.flatMap((own, index) => ({ index, value: own ? [own.alias] : [] }));
    columns.push(...more.map((alias, i) => ({ index: this.one + 1 + i, value: [alias] })));
    const entries = columns.map(({ index }, i): Entry => ({ curve: LINEAR, index, weights: [[i, 1]] }));
    return { keys: [], values: columns.map(({ value }) => value), entriesOf: () => entries, groups: () => [[]] };
  }

  /** The alias of the response, less the offsets, the fixed terms and these amounts of the columns. */
  responseLess(amounts: ArrayLike<number>): string {
    const { relation, translator } = this.source;
    const { outcome, offsets, coefficients } = this.design;
    const all = this.shifts.map((_, i) => (amounts[i] ?? 0) + (coefficients[i]?.fixed ?? 0));
    coefficients.forEach(({ fixed = 0 }, i) => (all[this.one] += fixed * this.shifts[i]));
    const net = relation.define([outcome, ...offsets].map((own) => translator.number(own)).join(" - "));
    return lessTerms(relation, net, [this.denseTerm([]), ...this.keyed], ({ index }) => all[index]);
  }

  /** Each of an engine's columns, as a combination of these: see `ConditionedColumns`. */
  conditioned(): Float64Array[] {
    const columns: Float64Array[] = [];
    this.design.coefficients.forEach(({ fixed, mean = 0, overlaps = [] }, i) => {
      if (fixed !== undefined) return;
      const own = new Float64Array(this.one + 1).with(i, 1).with(this.one, this.shifts[i] - mean);
      columns[i] = own.map((weight, at) =>
        overlaps.reduce((left, by, k) => left - (by && by * columns[k][at]), weight),
      );
    });
    return columns.filter(Boolean);
  }
}
