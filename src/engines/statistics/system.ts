import { fail } from "../../ir/diagnostics.ts";
import type { CurveProblem, Hyper, Regression } from "../../ir/problem.ts";
import { cholesky, JITTER, solveUpper } from "../../math/cholesky.ts";
import { mean } from "../../math/statistics.ts";
import { addProducts, addScaled, dot, transposed, vectorAt } from "../../math/vectors.ts";
import type { Work } from "../work.ts";
import { LinearTerms } from "./linear.ts";
import { PairCache } from "./pair-cache.ts";
import { Rows } from "./rows.ts";
import type { RemoteRows, SiteSums, Sums } from "./sums.ts";

/** The rounding error of a residual sum of squares, as a share of the total. */
const RESIDUAL_ROUNDING = 2e-16;
/** No σ² is smaller than this share of the response's variance, which gives an exact line a posterior. */
const LEAST_SHARE = 1e-26;
/** At its floor σ² follows the rounding error. A floor this many times higher makes the density smooth again. */
const EXACT_FIT_MARGIN = 300;

/** Carrying a function through the rows takes about this many multiplications for each. */
const CARRY_WORK = 10;
/** A run meets about this share of the pairs of two curves' bases. */
const PAIRS_MET = 0.1;

export function refuseRows(): never {
  fail("needs-rows", "This model cannot be fitted from sums alone.", undefined, "Fit it to rows in memory.");
}

const totalSquaresOf = ({ gram }: Sums) => gram[gram.length - 1];

/** The least-squares coefficients, if they leave so little that it would be lost to rounding. */
function nearlyExactLine({ gram }: Sums, count: number): Float64Array | undefined {
  const factor = gram.slice();
  for (let i = 0; i < count; i++) factor[i * (count + 2)] *= 1 + JITTER;
  if (Number.isNaN(cholesky(factor, count, count + 1))) return undefined;
  const line = vectorAt(factor, count, count + 1);
  if (dot(line, 0, line, 0, count) < (1 - 1e-5) * line[count]) return undefined;
  solveUpper(factor, count, line, count + 1);
  return line;
}

/** A regression as a sampler sees it: its terms, and the weighted cross-products of its rows. */
export class System {
  readonly curves: readonly CurveProblem[];
  readonly noise?: Hyper;
  readonly rows: number;
  readonly logWeights: number;
  readonly gram: Float64Array;
  readonly sums: readonly SiteSums[];
  /** The weighted sum of squares of the response about the first guess. */
  readonly totalSquares: number;
  /** How much of the response's variance the first guess leaves. */
  readonly shareLeft: number;
  /** Added to the mean squared residual, which cannot be told from rounding error below it. */
  readonly noiseFloor: number;
  readonly pairs = new PairCache();
  private readonly tables: (Float64Array | undefined)[][];

  /** `responseSquares` is the sum of squares about the mean. */
  private constructor(
    readonly summed: Rows | RemoteRows,
    readonly linear: LinearTerms,
    sums: Sums,
    responseSquares: number,
    readonly fitsExactly: boolean,
  ) {
    ({ curves: this.curves, noise: this.noise } = summed.regression);
    ({ rows: this.rows, logWeights: this.logWeights, gram: this.gram, curves: this.sums } = sums);
    this.tables = sums.tables.map((row) => [...row]);
    this.totalSquares = totalSquaresOf(sums);
    this.shareLeft = Math.max(LEAST_SHARE, this.totalSquares / responseSquares) || 1;
    const floor = RESIDUAL_ROUNDING * this.totalSquares + (LEAST_SHARE * responseSquares) / this.rows;
    this.noiseFloor = fitsExactly ? EXACT_FIT_MARGIN * floor : floor;
  }

  /** `fitsExactly` says that a search has already taken σ² to its floor. */
  static *build(
    regression: Regression,
    sourceOf: (linear: LinearTerms) => Rows | RemoteRows,
    fitsExactly = false,
  ): Work<System> {
    const linear = new LinearTerms(regression.linear);
    const { response, offset } = regression;
    if (linear.hasIntercept) linear.origin[0] = mean(response) - (offset ? mean(offset) : 0);
    const source = sourceOf(linear);
    const first = yield* source.sum();
    const line = nearlyExactLine(first, linear.count);
    if (line) addScaled(linear.origin, 0, line, 0, 1, linear.count);
    return new System(source, linear, line ? yield* source.sum() : first, totalSquaresOf(first), fitsExactly);
  }

  /** The rows themselves. */
  get source(): Rows {
    return this.summed instanceof Rows ? this.summed : refuseRows();
  }

  get remote(): RemoteRows | undefined {
    return this.summed instanceof Rows ? undefined : this.summed;
  }

  /** For each site of one curve, its products with another's, if those are kept. */
  tableOf(curve: number, other: number): Float64Array | undefined {
    const { tables, sums } = this;
    return (tables[curve][other] ??= tables[other][curve] && transposed(tables[other][curve], sums[curve].sites.count));
  }

  /** The multiplications in carrying all of one curve's functions to another's sites, and in the pairs that a run meets there. */
  carryingWork(source: number, target: number): number {
    const { functions } = this.pairs;
    const from = this.sums[source].sites.count;
    const to = this.sums[target].sites.count;
    return functions[source] * (Math.min(from * to, CARRY_WORK * this.rows) + PAIRS_MET * functions[target] * to);
  }

  /** The products of `target`'s sites with the curve that has `values` at `source`'s sites. */
  carry(source: number, values: Float64Array, target: number, products: Float64Array): Float64Array {
    const { count } = this.sums[target].sites;
    products.fill(0, 0, count);
    const table = this.tableOf(target, source);
    if (source === target) this.#carryWithin(target, values, products);
    else if (table) addProducts(products, 0, table, count, values, 0, this.sums[source].sites.count);
    else this.summed.carry(source, values, target, products);
    return products;
  }

  #carryWithin(curve: number, values: Float64Array, products: Float64Array): void {
    const { gram, sites } = this.sums[curve];
    const { count, width } = sites;
    if (width < 4) {
      for (let i = 0; i < count; i++) products[i] = gram[i] * values[i];
      return;
    }
    for (let i = 0, at = 0; i < count; i++) {
      for (let site = i & -width, end = at + width; at < end; at += 4, site += 4) {
        products[i] +=
          gram[at] * values[site] +
          gram[at + 1] * values[site + 1] +
          (gram[at + 2] * values[site + 2] + gram[at + 3] * values[site + 3]);
      }
    }
  }
}
