// Answers a Gaussian engine's questions about rows that stay in a SQL engine.
import { partsOfSlabs } from "../engines/adapt/leftovers.ts";
import type { LinearTerms } from "../engines/statistics/linear.ts";
import { complete, onDifferentRows } from "../engines/statistics/rows.ts";
import { pointsOf } from "../engines/statistics/sites.ts";
import type { BinnedResiduals, Binning, RemoteRows, Sums, Terms } from "../engines/statistics/sums.ts";
import { refuseRows } from "../engines/statistics/system.ts";
import { awaited, type Work } from "../engines/work.ts";
import type { Design } from "../ir/design.ts";
import { fail } from "../ir/diagnostics.ts";
import type { Quadrature } from "../ir/posterior.ts";
import type { Point } from "../ir/prior.ts";
import type { Regression } from "../ir/problem.ts";
import { sum } from "../math/statistics.ts";
import { addCombination, concatenate, dot, indices } from "../math/vectors.ts";
import { CurveTerm } from "./curves.ts";
import { literal } from "./dialects.ts";
import { LinearColumns, type Source, weightOf } from "./linear.ts";
import { type AddProduct, lessTerms, LINEAR, queriesOf } from "./moments.ts";
import { type Grouping, refuseChanged } from "./relation.ts";

/** The most numbers in the tables of products between curves. */
const MOST_TABLED = 5e7;

export class SqlRows implements RemoteRows {
  private readonly columns: LinearColumns;
  /** The engine's columns, as combinations of those. */
  private readonly conditioned: Float64Array[];
  private readonly terms: CurveTerm[];
  private readonly rows: number;
  private tables: Sums["tables"] = [];

  constructor(
    private readonly source: Source,
    design: Design,
    readonly regression: Regression,
    private readonly linear: LinearTerms,
    cells: readonly (readonly number[])[],
  ) {
    this.rows = source.sketch.selection.rows.used;
    this.columns = new LinearColumns(source, design);
    // A column that earlier ones determine is exactly zero.
    this.conditioned = this.columns
      .conditioned()
      .map((own, i) => (regression.linear.columns[i]?.some(Boolean) === false ? own.fill(0) : own));
    const ofTerms = new Map<string, number[]>();
    design.curves.forEach(({ by, label }, curve) =>
      ofTerms.getOrInsertComputed(by?.term ?? label, () => []).push(curve),
    );
    this.terms = [...ofTerms.values()].map((own) => new CurveTerm(source, design, regression.curves, own, cells));
  }

  #termOf(curve: number): CurveTerm {
    return this.terms.find(({ curves }) => curves.includes(curve))!;
  }

  /** The response less the linear terms at some distance from their origin. */
  #responseLess(coefficients?: Float64Array): string {
    const amounts = new Float64Array(this.columns.one + 1);
    addCombination(
      amounts,
      this.conditioned,
      this.linear.origin.map((own, i) => own + (coefficients?.[i] ?? 0)),
      amounts.length,
    );
    return this.columns.responseLess(amounts);
  }

  #residualAt({ linear, curves }: Terms): string {
    return lessTerms(
      this.source.relation,
      this.#responseLess(linear),
      this.terms,
      ({ curve, index }) => curves[curve][index],
    );
  }

  /** Each term's own query comes first, since it lays the sites, and may ask for other cells. */
  async #products(): Promise<{ logWeights: number; addAll: (add: AddProduct) => void }> {
    const { relation } = this.source;
    const weight = weightOf(this.source);
    const dense = this.columns.denseTerm([this.#responseLess()]);
    const { own, pairs } = queriesOf(dense, [...this.terms, ...this.columns.keyed], weight);
    this.terms.forEach((term, i) => term.askOf(own[i]));
    const places = [[], ...weight.map((alias) => [`ln(${alias})`])].map((monomial) => own[0].placeOf(monomial));
    const groups = await relation.group(own);
    if (this.terms.map((term, i) => term.lay(own[i], groups[i])).includes("again")) return this.#products();
    const [rows, logWeights = 0] = places.map((at) => sum(groups[0].map(({ values }) => values[at])));
    if (rows !== this.rows) refuseChanged();
    const sizes = this.terms.map(({ laid, curves }) => sum(curves.map((curve) => laid[curve].geometry.count)));
    if ((sum(sizes) ** 2 - sum(sizes.map((size) => size * size))) / 2 > MOST_TABLED) {
      const message = "The products of this model's curves and labels are too many to bring back from SQL.";
      fail("limit", message, undefined, "Merge some labels, or use fewer terms that have many.");
    }
    groups.push(...(await relation.group(pairs)));
    return { logWeights, addAll: (add) => [...own, ...pairs].forEach((query, i) => query.addProducts(groups[i], add)) };
  }

  *sum(): Work<Sums> {
    const { logWeights, addAll } = yield* awaited(this.#products());
    const { curves: problems } = this.regression;
    const size = this.columns.one + 2;
    const laid = problems.map((_, curve) => this.#termOf(curve).laid[curve]);
    const zeros = (count: number, length: number) => indices(count).map(() => new Float64Array(length));
    const [ofColumns, ofSites] = [zeros(size, size), laid.map(({ geometry }) => zeros(size, geometry.count))];
    const grams = laid.map(({ geometry: { count, width } }) => new Float64Array(count * (width < 4 ? 1 : width)));
    const tables = (this.tables = laid.map(({ geometry: down }, j) =>
      laid
        .slice(0, j)
        .map(({ geometry: across }, k) =>
          onDifferentRows(problems[j], problems[k]) ? undefined : new Float64Array(down.count * across.count),
        ),
    ));
    addAll((a, b, product) => {
      if (b.curve === LINEAR) (a.curve === LINEAR ? ofColumns : ofSites[a.curve])[b.index][a.index] += product;
      else if (a.curve > b.curve)
        tables[a.curve][b.curve]![a.index * laid[b.curve].geometry.count + b.index] += product;
      else if (a.curve === b.curve) {
        const { width } = laid[a.curve].geometry;
        if (width >= 4) grams[a.curve][a.index * width + (b.index % width)] += product;
        else if (a.index === b.index) grams[a.curve][a.index] += product;
      }
    });

    const wanted = [...this.conditioned.map((own) => Float64Array.of(...own, 0)), new Float64Array(size).with(-1, 1)];
    const combined = (vectors: Float64Array[]) =>
      wanted.map((weights) => {
        const total = new Float64Array(vectors[0].length);
        return (addCombination(total, vectors, weights), total);
      });
    const gram = combined(ofColumns).flatMap((row, i) =>
      wanted.map((own, j) => (j > i ? 0 : dot(row, 0, own, 0, size))),
    );
    const curves = laid.map(({ geometry, rows }, curve) => ({
      sites: { ...geometry, locate: refuseRows },
      gram: grams[curve],
      weights: new Float64Array(geometry.count),
      columns: concatenate(combined(ofSites[curve])),
      share: rows.slice(),
    }));
    curves.forEach(complete);
    return { rows: this.rows, logWeights, gram: Float64Array.from(gram), curves, tables };
  }

  /** Only curves on different rows have no table. */
  carry(): void {}

  parentsOf(lower: number, higher: number): Int32Array | undefined {
    const [own, other] = [lower, higher].map((curve) => this.#termOf(curve).laid[curve].geometry.labels?.count);
    const isPlain = [lower, higher].every((curve) => !this.regression.curves[curve].multiplier);
    if (!own || !other || own < other || !isPlain) return undefined;
    const table = this.tables[Math.max(lower, higher)][Math.min(lower, higher)]!;
    const parents = indices(own).map((label) =>
      indices(other).filter((parent) => table[lower > higher ? label * other + parent : parent * own + label] > 0),
    );
    return parents.every(({ length }) => length === 1) ? Int32Array.from(parents.flat()) : undefined;
  }

  #binningQuery(residual: string, { curve, input, bins, slabs }: Binning): Grouping {
    const { relation } = this.source;
    const { inputs, scales, multiplier, labels } = this.#termOf(curve);
    // Inputs beyond the spread wrap round, as they do in memory.
    const partOf = (i: number, parts: number) => {
      const share = relation.define(`(${inputs[i]} - ${literal(scales[i].min)}) * ${literal(1 / scales[i].occupied)}`);
      return `floor((${share} - floor(${share})) * ${parts})`;
    };
    const parts = partsOfSlabs(slabs, inputs.length);
    const slab = indices(slabs > 1 ? inputs.length : 0).reduce(
      (all, i) => (i === input ? all : `(${all}) * ${parts} + ${partOf(i, parts)}`),
      "0",
    );
    const own = relation.define([residual, ...weightOf(this.source), ...multiplier].join(" * "));
    const square = relation.define(`${own} * ${own}`);
    return {
      keys: [...labels.keys, { alias: relation.define(`${partOf(input, bins)} + ${bins} * (${slab})`) }],
      aggregates: [`sum(${own})`, `sum(${square})`, "count(*)", `sum(${square} * ${square})`],
    };
  }

  *binResiduals(terms: Terms, binnings: readonly Binning[]): Work<BinnedResiduals[]> {
    const residual = this.#residualAt(terms);
    const groups = yield* awaited(this.source.relation.group(binnings.map((own) => this.#binningQuery(residual, own))));
    return binnings.map(({ curve, bins, slabs }, i) => {
      const [sums, squares, counts] = indices(3).map(() => new Float64Array(bins * slabs));
      let fourths = 0;
      for (const { keys, values } of groups[i]) {
        if (this.#termOf(curve).curveOf(keys.slice(0, -1)) !== curve) continue;
        [sums, squares, counts].forEach((totals, at) => (totals[keys.at(-1) as number] += values[at]));
        fourths += values[3];
      }
      return { sums, squares, counts, fourths };
    });
  }

  *squaredResiduals(terms: Terms): Work<number> {
    const residual = this.#residualAt(terms);
    const query = { keys: [], aggregates: [`sum(${residual} * ${residual})`] };
    return (yield* awaited(this.source.relation.group([query])))[0][0].values[0];
  }

  otherRows(curve: number): Quadrature {
    const { curves, laid } = this.#termOf(curve);
    const found = new Map<string, { point: Point; weight: number }>();
    for (const other of curves) {
      const { geometry, rows } = laid[other];
      pointsOf(geometry).forEach((point, site) => {
        const entry = found.getOrInsertComputed(Array.from(point).join(), () => ({ point, weight: 0 }));
        if (other !== curve) entry.weight += rows[site] / this.rows;
      });
    }
    const used = [...found.values()].filter(({ weight }) => weight !== 0);
    return { points: used.map(({ point }) => point), weights: Float64Array.from(used, ({ weight }) => weight) };
  }
}
