import type { CurveRows, Regression } from "../../ir/problem.ts";
import { LogProduct } from "../../math/log-product.ts";
import { sum } from "../../math/statistics.ts";
import { addScaled, copy, dot, multiply, vectorAt } from "../../math/vectors.ts";
import type { Work } from "../work.ts";
import type { LinearTerms } from "./linear.ts";
import { locateRows, maskRows, multiplyRows, newStencil, type Sites, type Stencil } from "./sites.ts";
import { addCubicSquares, addOuterProducts, addSquares, carrySingly, gather, scatter } from "./stencils.ts";
import type { RowSource, SiteSums, Sums } from "./sums.ts";

export const CHUNK = 1024;
/** Sums take this many rows at a time, so that a table stays in the cache while it is added to. */
const LONG_CHUNK = 8 * CHUNK;
const LARGEST_TABLE = 4_000_000;

export function onDifferentRows(a: CurveRows, b: CurveRows): boolean {
  return a.only !== undefined && a.only.codes === b.only?.codes && a.only.level !== b.only.level;
}

/** Fills in what follows from the sums that were gathered. */
export function complete({ sites, gram, weights, share }: SiteSums): void {
  const total = sum(share);
  const width = gram.length / sites.count;
  for (let site = 0; site < sites.count; site++) {
    const place = site % width;
    for (let i = 0; i < place; i++) gram[site * width + i] = gram[(site - place + i) * width + place];
    weights[site] = gram[site * width + place];
    share[site] /= total || 1;
  }
}

/** A regression's rows, held in memory. */
export class Rows implements RowSource {
  readonly count: number;
  private readonly stencils: Stencil[] = [];
  private readonly parents = new Map<string, Int32Array | undefined>();
  private readonly pairWeights = new Map<number, Float64Array>();
  private buffer?: Float64Array;

  constructor(
    readonly regression: Regression,
    private readonly linear: LinearTerms,
    private readonly sites: readonly Sites[],
  ) {
    this.count = regression.response.length;
  }

  /** The response less the offset and the first guess. */
  readResponse(from: number, to: number, target: Float64Array): void {
    const { response, offset } = this.regression;
    copy(target, 0, response, from, to - from);
    if (offset) addScaled(target, 0, offset, from, -1, to - from);
    this.linear.addTo(target, from, to, this.linear.origin, -1);
  }

  #emptyTables(): (Float64Array | undefined)[][] {
    const { curves } = this.regression;
    return this.sites.map((down, j) =>
      this.sites.slice(0, j).map((across, k) => {
        const size = down.count * across.count;
        const pays = size <= Math.min(LARGEST_TABLE, 2 * this.count * (down.width + across.width));
        return pays && !onDifferentRows(curves[j], curves[k]) ? new Float64Array(size) : undefined;
      }),
    );
  }

  /** Whether a curve's sums with the intercept are already its sites' shares of the rows. */
  #sharesWithIntercept(curve: number): boolean {
    return this.linear.hasIntercept && !this.regression.weights && !this.regression.curves[curve].multiplier;
  }

  *sum(): Work<Sums> {
    const { regression, linear, count: rows } = this;
    const count = linear.count + 1;
    const linearGram = new Float64Array(count * count);
    const curves = this.sites.map((sites) => ({
      sites,
      gram: new Float64Array(sites.count * (sites.width < 4 ? 1 : sites.width)),
      weights: new Float64Array(sites.count),
      columns: new Float64Array(sites.count * count),
      share: new Float64Array(sites.count),
    }));
    const tables = this.#emptyTables();
    const logWeights = new LogProduct();

    const { stride: runs = 1 } = regression;
    const length = Math.min(runs > 1 ? CHUNK : LONG_CHUNK, rows);
    const columns = Array.from({ length: count }, () => new Float64Array(length));
    const weighted = regression.weights ? columns.map(() => new Float64Array(length)) : columns;
    const ones = new Float64Array(length).fill(1);
    const zeros = new Int32Array(length);
    const stencils = this.sites.map(({ width }) => newStencil(length, width));
    for (let from = 0; from < rows; from += runs * length) {
      const to = Math.min(rows, from + length);
      const size = to - from;
      const weights = regression.weights?.subarray(from, to) ?? ones;
      for (let i = 0; i < count; i++) {
        if (i < linear.count) linear.readColumn(i, from, to, columns[i]);
        else this.readResponse(from, to, columns[i]);
        if (regression.weights) multiply(weighted[i], weights, columns[i], size);
        for (let j = 0; j <= i; j++) linearGram[i * count + j] += dot(weighted[i], 0, columns[j], 0, size);
      }
      if (regression.weights) for (let row = 0; row < size; row++) logWeights.multiply(weights[row]);

      curves.forEach(({ sites, gram, columns: products, share }, j) => {
        const { width } = sites;
        const stencil = stencils[j];
        sites.locate(from, to, stencil);
        maskRows(regression.curves[j], width, from, to, stencil);
        if (!this.#sharesWithIntercept(j)) scatter(stencil, width, size, ones, share);
        multiplyRows(regression.curves[j], width, from, to, stencil);
        for (let i = 0; i < count; i++) scatter(stencil, width, size, weighted[i], vectorAt(products, i, sites.count));
        if (width < 4) addSquares(stencil, width, weights, size, gram);
        else if (width === 4) addCubicSquares(stencil, weights, size, gram);
        else addOuterProducts(stencil, width, stencil.weights, width, zeros, weights, size, gram, width);
        tables[j].forEach((table, k) => {
          const other = stencils[k];
          const { width: otherWidth, count: stride } = this.sites[k];
          if (table)
            addOuterProducts(stencil, width, other.weights, otherWidth, other.first, weights, size, table, stride);
        });
      });
      if (to < rows) yield;
    }

    curves.forEach((sums, curve) => {
      if (this.#sharesWithIntercept(curve)) sums.share.set(vectorAt(sums.columns, 0, sums.sites.count));
      complete(sums);
    });
    return { rows, logWeights: logWeights.value, gram: linearGram, curves, tables };
  }

  /** A curve's stencil for all the rows, kept for the few uses that cannot do without them. */
  stencilOf(curve: number): Stencil {
    const { count } = this;
    const sites = this.sites[curve];
    return (this.stencils[curve] ??= locateRows(
      this.regression.curves[curve],
      sites,
      0,
      count,
      newStencil(count, sites.width),
    ));
  }

  /** rows += the curve with these values at its sites */
  gather(curve: number, values: Float64Array, rows: Float64Array): void {
    gather(this.stencilOf(curve), this.sites[curve].width, this.count, values, rows);
  }

  /** The transpose of `gather`. */
  scatter(curve: number, rows: Float64Array, products: Float64Array): void {
    scatter(this.stencilOf(curve), this.sites[curve].width, this.count, rows, products);
  }

  carry(source: number, values: Float64Array, target: number, products: Float64Array): void {
    const { weights } = this.regression;
    if (this.sites[source].width === 1 && this.sites[target].width === 1) {
      const from = this.stencilOf(source);
      const to = this.stencilOf(target);
      const pair = Math.min(source, target) * this.sites.length + Math.max(source, target);
      if (!this.pairWeights.has(pair))
        this.pairWeights.set(
          pair,
          from.weights.map((weight, row) => weight * to.weights[row] * (weights?.[row] ?? 1)),
        );
      return carrySingly(from.first, to.first, this.pairWeights.get(pair)!, values, products);
    }
    const rows = (this.buffer ??= new Float64Array(this.count)).fill(0);
    this.gather(source, values, rows);
    if (weights) for (let row = 0; row < this.count; row++) rows[row] *= weights[row];
    this.scatter(target, rows, products);
  }

  parentsOf(lower: number, higher: number): Int32Array | undefined {
    const key = [lower, higher].join();
    if (!this.parents.has(key)) this.parents.set(key, this.#findParents(lower, higher));
    return this.parents.get(key);
  }

  #findParents(lower: number, higher: number): Int32Array | undefined {
    const own = this.sites[lower].labels;
    const other = this.sites[higher].labels;
    if (!own || !other || own.count < other.count) return undefined;
    const ownSites = this.stencilOf(lower).first;
    const otherSites = this.stencilOf(higher).first;
    const parents = new Int32Array(own.count).fill(-1);
    for (let row = 0; row < this.count; row++) {
      const label = own.ofSite[ownSites[row]];
      const parent = other.ofSite[otherSites[row]];
      if (parents[label] >= 0 && parents[label] !== parent) return undefined;
      parents[label] = parent;
    }
    return parents;
  }
}
