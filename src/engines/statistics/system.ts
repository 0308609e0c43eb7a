import type { CurveProblem, Problem } from "../../ir/problem.ts";
import { cholesky, solveUpper } from "../../math/cholesky.ts";
import { mean, sum } from "../../math/statistics.ts";
import { addProducts, addScaled, copy, dot, transposed, vectorAt } from "../../math/vectors.ts";
import type { Work } from "../work.ts";
import { LinearTerms } from "./linear.ts";
import { locateRows, maskRows, multiplyRows, newStencil, type Sites, type Stencil } from "./sites.ts";
import { addCubicSquares, addOuterProducts, gather, scatter } from "./stencils.ts";

export const CHUNK = 1024;
const LARGEST_TABLE = 4_000_000;
/** The rounding error of a residual sum of squares, as a share of the total. */
const RESIDUAL_ROUNDING = 2e-16;
/** No σ² is smaller than this share of the response's variance, which gives an exact line a posterior. */
const LEAST_SHARE = 1e-26;

/** One curve's weighted sums over the rows, by site. */
export interface SiteSums {
  sites: Sites;
  /** Each site's products with the sites of its own cell. */
  gram: Float64Array;
  /** The diagonal of `gram`. */
  weights: Float64Array;
  /** Products with each linear column, and last with the response. */
  columns: Float64Array;
  /** Each site's share in the curve's mean over the rows. */
  share: Float64Array;
}

export function onDifferentRows(a: CurveProblem, b: CurveProblem): boolean {
  return a.only !== undefined && a.only.codes === b.only?.codes && a.only.level !== b.only.level;
}

/** All that a Gaussian likelihood needs of the rows: their weighted cross-products, gathered in one pass. */
export class System {
  readonly rows: number;
  /** Products of the linear columns and the response with each other, as a lower triangle. */
  readonly gram: Float64Array;
  readonly sums: SiteSums[];
  logWeights = 0;
  /** How much of the response's variance the first guess leaves. */
  shareLeft = 1;
  /** Added to the mean squared residual, which cannot be told from rounding error below it. */
  noiseFloor = 0;
  /** Products of two curves' sites, for pairs where a table is smaller than the rows. */
  private readonly tables: (Float64Array | undefined)[][];
  private readonly stencils: Stencil[] = [];
  private rowBuffer?: Float64Array;

  private constructor(
    readonly problem: Problem,
    readonly linear: LinearTerms,
    sitesOf: Sites[],
  ) {
    this.rows = problem.response.length;
    this.gram = new Float64Array((linear.count + 1) ** 2);
    this.sums = sitesOf.map((sites) => ({
      sites,
      gram: new Float64Array(sites.count * sites.width),
      weights: new Float64Array(sites.count),
      columns: new Float64Array(sites.count * (linear.count + 1)),
      share: new Float64Array(sites.count),
    }));
    this.tables = sitesOf.map((down, j) =>
      sitesOf.slice(0, j).map((across, k) => {
        const size = down.count * across.count;
        const pays = size <= Math.min(LARGEST_TABLE, 2 * this.rows * (down.width + across.width));
        return pays && !onDifferentRows(problem.curves[j], problem.curves[k]) ? new Float64Array(size) : undefined;
      }),
    );
  }

  static *build(problem: Problem, sites: Sites[]): Work<System> {
    const linear = new LinearTerms(problem.linear);
    if (linear.hasIntercept) linear.origin[0] = mean(problem.response) - (problem.offset ? mean(problem.offset) : 0);
    const system = yield* new System(problem, linear, sites).accumulate();
    const line = system.nearlyExactLine();
    if (!line) return system;
    addScaled(linear.origin, 0, line, 0, 1, linear.count);
    const refined = yield* new System(problem, linear, sites).accumulate();
    refined.noiseFloor += (LEAST_SHARE * system.totalSquares) / system.rows;
    refined.shareLeft = Math.max(LEAST_SHARE, refined.totalSquares / system.totalSquares);
    return refined;
  }

  /** The weighted sum of squares of the response about the first guess. */
  get totalSquares(): number {
    return this.gram[this.gram.length - 1];
  }

  /** The least-squares coefficients, if they leave so little that it would be lost to rounding. */
  nearlyExactLine(): Float64Array | undefined {
    const { count } = this.linear;
    const factor = this.gram.slice();
    for (let i = 0; i < count; i++) factor[i * (count + 2)] *= 1 + 1e-13;
    if (Number.isNaN(cholesky(factor, count, count + 1))) return undefined;
    const line = vectorAt(factor, count, count + 1);
    if (dot(line, 0, line, 0, count) < (1 - 1e-5) * line[count]) return undefined;
    solveUpper(factor, count, line, count + 1);
    return line;
  }

  /** The response less the offset and the first guess. */
  readResponse(from: number, to: number, target: Float64Array): void {
    copy(target, 0, this.problem.response, from, to - from);
    if (this.problem.offset) addScaled(target, 0, this.problem.offset, from, -1, to - from);
    this.linear.addTo(target, from, to, this.linear.origin, -1);
  }

  /** Whether a curve's sums with the intercept are already its sites' shares of the rows. */
  private sharesWithIntercept(curve: number): boolean {
    return this.linear.hasIntercept && !this.problem.weights && !this.problem.curves[curve].multiplier;
  }

  private *accumulate(): Work<this> {
    const { problem, linear, sums, rows } = this;
    const count = linear.count + 1;
    const length = Math.min(CHUNK, rows);
    const columns = Array.from({ length: count }, () => new Float64Array(length));
    const weighted = problem.weights ? columns.map(() => new Float64Array(length)) : columns;
    const ones = new Float64Array(length).fill(1);
    const zeros = new Int32Array(length);
    const stencils = sums.map(({ sites }) => newStencil(length, sites.width));

    for (let from = 0; from < rows; from += CHUNK) {
      const to = Math.min(rows, from + CHUNK);
      const size = to - from;
      const weights = problem.weights?.subarray(from, to) ?? ones;
      for (let i = 0; i < count; i++) {
        if (i < linear.count) linear.readColumn(i, from, to, columns[i]);
        else this.readResponse(from, to, columns[i]);
        if (problem.weights) for (let row = 0; row < size; row++) weighted[i][row] = weights[row] * columns[i][row];
        for (let j = 0; j <= i; j++) this.gram[i * count + j] += dot(weighted[i], 0, columns[j], 0, size);
      }
      if (problem.weights) this.logWeights += sum(weights.map(Math.log));

      sums.forEach(({ sites, gram, columns: products, share }, j) => {
        const { width } = sites;
        const stencil = stencils[j];
        sites.locate(from, to, stencil);
        maskRows(problem.curves[j], width, from, to, stencil);
        if (!this.sharesWithIntercept(j)) scatter(stencil, width, size, ones, share);
        multiplyRows(problem.curves[j], width, from, to, stencil);
        weighted.forEach((column, i) => scatter(stencil, width, size, column, vectorAt(products, i, sites.count)));
        if (width === 4) addCubicSquares(stencil, weights, size, gram);
        else addOuterProducts(stencil, width, stencil.weights, width, zeros, weights, size, gram, width);
        this.tables[j].forEach((table, k) => {
          const [other, { width: otherWidth, count: stride }] = [stencils[k], sums[k].sites];
          if (table)
            addOuterProducts(stencil, width, other.weights, otherWidth, other.first, weights, size, table, stride);
        });
      });
      if (to % (16 * CHUNK) === 0) yield;
    }

    this.noiseFloor = RESIDUAL_ROUNDING * this.totalSquares;
    for (const [curve, { sites, gram, weights, share, columns: products }] of sums.entries()) {
      if (this.sharesWithIntercept(curve)) share.set(vectorAt(products, 0, sites.count));
      const total = sum(share);
      for (let site = 0; site < sites.count; site++) {
        const place = site % sites.width;
        for (let i = 0; i < place; i++) gram[site * sites.width + i] = gram[(site - place + i) * sites.width + place];
        weights[site] = gram[site * sites.width + place];
        share[site] /= total;
      }
    }
    return this;
  }

  /** A curve's stencil for all the rows, kept for the few uses that cannot do without them. */
  stencilOf(curve: number): Stencil {
    const { sites } = this.sums[curve];
    const { rows, problem } = this;
    return (this.stencils[curve] ??= locateRows(problem.curves[curve], sites, 0, rows, newStencil(rows, sites.width)));
  }

  /** The products of `target`'s sites with the curve that has `values` at `source`'s sites. */
  carry(source: number, values: Float64Array, target: number, products: Float64Array): Float64Array {
    const from = this.sums[source].sites;
    const { count, width } = this.sums[target].sites;
    products.fill(0, 0, count);
    const table = this.tables[Math.max(source, target)][Math.min(source, target)];
    if (source === target) {
      const { gram } = this.sums[target];
      if (width === 1) for (let i = 0; i < count; i++) products[i] = gram[i] * values[i];
      else {
        for (let i = 0, at = 0; i < count; i++) {
          for (let site = i & -width, end = at + width; at < end; at += 4, site += 4) {
            products[i] +=
              gram[at] * values[site] +
              gram[at + 1] * values[site + 1] +
              (gram[at + 2] * values[site + 2] + gram[at + 3] * values[site + 3]);
          }
        }
      }
    } else if (table && target > source) {
      addProducts(products, 0, table, count, values, 0, from.count);
    } else if (table) {
      addProducts(
        products,
        0,
        (this.tables[target][source] ??= transposed(table, count)),
        count,
        values,
        0,
        from.count,
      );
    } else {
      const rows = (this.rowBuffer ??= new Float64Array(this.rows)).fill(0);
      gather(this.stencilOf(source), from.width, this.rows, values, rows);
      const { weights } = this.problem;
      if (weights) for (let row = 0; row < this.rows; row++) rows[row] *= weights[row];
      scatter(this.stencilOf(target), width, this.rows, rows, products);
    }
    return products;
  }
}
