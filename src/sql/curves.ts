// A curve as a term of a grouped query. The curves of one `by=` share theirs, and so their cells.
import { cellAxes, cutsInCrowds, NO_CUTS } from "../engines/statistics/layout/cells.ts";
import { INPUTS_PER_CELL, mostExact } from "../engines/statistics/layout/choose.ts";
import { coarser, MOST_SITES } from "../engines/statistics/layout/cubic.ts";
import type { Geometry } from "../engines/statistics/sites.ts";
import type { CurveDesign, Design } from "../ir/design.ts";
import { fail } from "../ir/diagnostics.ts";
import type { CurveProblem } from "../ir/problem.ts";
import { type Cell, type CellLayout, cubicLayout, exactLayout, gaussLayout, LABELS } from "./cells.ts";
import { literal } from "./dialects.ts";
import { groupsOfFactors, type Source, weightOf } from "./linear.ts";
import type { Entry, Moments, Monomial, Term } from "./moments.ts";
import { hasFewValues } from "./profile.ts";
import { type Group, type Key, type KeyValues, refuseChanged, textOfKeys } from "./relation.ts";

/** A curve's sites, with each one's share of its rows before those are scaled to add up to 1. */
export interface Laid {
  geometry: Geometry;
  rows: Float64Array;
}

/** What a curve is multiplied by in a row, less what its lower terms hold. */
function multiplierOf(
  { relation, translator }: Source,
  { curves }: Design,
  { multiplier, lower = [] }: CurveDesign,
): Monomial {
  const held = lower.map(({ amount, curves: [curve] }) => {
    const own = curves[curve].multiplier;
    return own ? `${literal(amount)} * ${translator.number(own)}` : literal(amount);
  });
  return multiplier ? [relation.define([translator.number(multiplier), ...held].join(" - "))] : [];
}

function inputsOf({ relation, translator }: Source, { inputs, period, domain: [{ min, max }] }: CurveDesign): string[] {
  const aliases = inputs.map((input) => translator.number(input));
  if (period === undefined || max - min < period) return aliases;
  return [relation.define(`${literal(min)} + mod(${aliases[0]} - ${literal(min)}, ${literal(period)})`)];
}

export class CurveTerm implements Term {
  /** None, for an effect of each label. */
  readonly inputs: string[];
  readonly multiplier: Monomial;
  /** Those of the finest among its curves. */
  readonly scales: CurveProblem["scales"];
  readonly labels: ReturnType<typeof groupsOfFactors>;
  /** At the place of each of its curves. */
  readonly laid: Laid[] = [];
  private readonly first: CurveDesign;
  private readonly problems: CurveProblem[];
  private grid: [cells: number[], cuts: Float64Array];
  /** One for each of its curves. They have the same keys, and the one that is `widest` has the powers of all. */
  private layouts: CellLayout[];
  private isFull = false;
  private readonly ofLabels = new Map<string, number | undefined>();
  private readonly entries = new Map<string, { keys: KeyValues; entries: Entry[] }>();

  constructor(
    private readonly source: Source,
    private readonly design: Design,
    problems: readonly CurveProblem[],
    readonly curves: readonly number[],
    cells: readonly (readonly number[])[],
  ) {
    [this.first, this.problems] = [design.curves[curves[0]], curves.map((curve) => problems[curve])];
    const first = this.first;
    const [problem] = this.problems;
    const { factor, by, indicators = [] } = first;
    const factors = [...(by?.levels ?? []), ...indicators].map((level) => level.factor);
    this.labels = groupsOfFactors(source, design, factor === undefined ? factors : [factor, ...factors]);
    this.inputs = factor === undefined ? inputsOf(source, first) : [];
    this.multiplier = multiplierOf(source, design, first);
    this.scales = problem.scales.map(({ min, max, spread }, i) => {
      return { min, max, spread, occupied: Math.min(...this.problems.map(({ scales }) => scales[i].occupied)) };
    });
    const wanted = this.inputs.map((_, i) => Math.max(...curves.map((curve) => cells[curve][i])));
    const knots = this.problems.flatMap(({ constrained }) => constrained?.knots.slice(1, -1) ?? []);
    const isWarped = this.problems.some(({ forms }) => forms) && wanted.length === 1;
    this.grid = problem.constrained
      ? [[0], Float64Array.from(new Set(knots)).sort()]
      : [wanted, isWarped ? cutsInCrowds({ inputs: problem.inputs, scales: this.scales }, wanted[0]) : NO_CUTS];
    this.layouts = this.#chooseLayouts();
  }

  #chooseLayouts(): CellLayout[] {
    const { relation, translator, extents, sketch } = this.source;
    const { inputs, first, scales, problems } = this;
    const [cells, cuts] = this.grid;
    if (inputs.length === 0) return [LABELS];
    const counts = first.inputs.map((input) => extents.get(translator.number(input))!);
    const distinct = counts.reduce(
      (all, own) => all * (hasFewValues(own, sketch.selection.rows.used) ? own.distinct : Infinity),
      1,
    );
    const markov = problems.flatMap(({ structure }) => (structure.kind === "markov" ? structure : []));
    const needsAll = inputs.length > 2 || first.isErrors === true || markov.some((own) => own.covarianceBeyond);
    const most = needsAll
      ? MOST_SITES
      : markov.length > 0
        ? INPUTS_PER_CELL * cells[0]
        : Math.max(mostExact(cells), 4 * cuts.length);
    if (distinct <= most) return problems.map(() => exactLayout(inputs));
    if (needsAll) {
      const message = `${first.by?.term ?? first.label} is held at every distinct input, and here those are nearly the rows themselves.`;
      fail("needs-rows", message, first.inputs[0].span, "Round its inputs, or fit it in memory.");
    }
    const axes = cellAxes({ scales }, cells, cuts);
    return problems.map(({ structure }) =>
      structure.kind === "markov"
        ? gaussLayout(relation, inputs[0], axes[0], scales[0])
        : cubicLayout(relation, inputs, axes),
    );
  }

  #coarsen(): "again" {
    [this.grid, this.isFull] = [coarser(...this.grid), true];
    this.layouts = this.#chooseLayouts();
    return "again";
  }

  get #widest(): CellLayout {
    return this.layouts.reduce((widest, own) => (own.powers.length > widest.powers.length ? own : widest));
  }

  get keys(): Key[] {
    return [...this.labels.keys, ...this.#widest.keys];
  }

  get values(): Monomial[] {
    return this.#widest.powers.map((power) => [...this.multiplier, ...power]);
  }

  get #squareWeight(): Monomial {
    return [...weightOf(this.source), ...this.multiplier, ...this.multiplier];
  }

  /** Asks its own query for the sums that lay its sites. */
  askOf(query: Moments): void {
    for (const power of this.#widest.powers) query.placeOf(power);
    for (const power of this.#widest.more ?? []) query.placeOf([...this.#squareWeight, ...power]);
  }

  /** Which of its curves applies to some labels, if any does. */
  curveOf(labels: KeyValues): number | undefined {
    return this.ofLabels.getOrInsertComputed(textOfKeys(labels), () =>
      this.curves.find((curve) => {
        const { by, indicators = [] } = this.design.curves[curve];
        return this.labels.hasLevels(labels, [...(by?.levels ?? []), ...indicators]);
      }),
    );
  }

  entriesOf(keys: KeyValues): Entry[] {
    return (this.entries.get(textOfKeys(keys)) ?? refuseChanged()).entries;
  }

  groups(): KeyValues[] {
    return [...this.entries.values()].map(({ keys }) => keys);
  }

  /** Lays the sites from its own query's groups. If they are too many it takes fewer cells, and says that it must be asked again. */
  lay(query: Moments, groups: readonly Group[]): "again" | undefined {
    const { length } = this.labels.keys;
    const { factor } = this.first;
    // Labels that are spelt in several ways have several groups in one cell.
    const cellsOf = new Map(
      this.curves.map((curve) => [curve, new Map<string, { keys: number[]; groups: Group[] }>()]),
    );
    if (factor !== undefined)
      this.design.factors[factor].levels.forEach((_, level) =>
        cellsOf.get(this.curves[0])!.set(`${level}`, { keys: [level], groups: [] }),
      );
    this.entries.clear();
    for (const group of groups) {
      const labels = group.keys.slice(0, length);
      const curve = this.curveOf(labels);
      const keys =
        factor === undefined ? (group.keys.slice(length) as number[]) : [this.labels.levelOf(labels, factor)];
      this.entries.set(textOfKeys(group.keys), { keys: group.keys, entries: [] });
      if (curve !== undefined)
        cellsOf
          .get(curve)!
          .getOrInsertComputed(keys.join(), () => ({ keys, groups: [] }))
          .groups.push(group);
    }
    for (const [curve, found] of cellsOf) {
      const own = [...found.values()].sort((a, b) => a.keys[0] - b.keys[0]);
      const cells = own.map(({ keys, groups: parts }): Cell => {
        const placeOf = (monomial: Monomial, isWeighted = false) =>
          query.placeOf(isWeighted ? [...this.#squareWeight, ...monomial] : monomial);
        return { keys, sum: (...asked) => parts.reduce((total, { values }) => total + values[placeOf(...asked)], 0) };
      });
      const { geometry, shares } = this.layouts[this.curves.indexOf(curve)].lay(cells);
      if (geometry.middleOf && geometry.count > MOST_SITES) return this.#coarsen();
      const rows = new Float64Array(geometry.count);
      own.forEach(({ groups: parts }, cell) => {
        const sums = this.#widest.powers.map((power) => cells[cell].sum(power));
        for (const { site, weights } of shares[cell])
          rows[site] += weights.reduce((all, by, i) => all + by * sums[i], 0);
        const entries = shares[cell].map(({ site, weights }) => ({
          curve,
          index: site,
          weights: [...weights.entries()],
        }));
        for (const { keys } of parts) this.entries.get(textOfKeys(keys))!.entries = entries;
      });
      this.laid[curve] = { geometry: { ...geometry, isFull: this.isFull }, rows };
    }
    return undefined;
  }
}
