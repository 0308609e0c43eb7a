import type { Quadrature } from "../../ir/posterior.ts";
import type { Regression } from "../../ir/problem.ts";
import type { Work } from "../work.ts";
import type { LinearTerms } from "./linear.ts";
import type { Sites } from "./sites.ts";

/** One curve's weighted sums over the rows, by site. */
export interface SiteSums {
  readonly sites: Sites;
  /** Each site's products with the sites of its own cell or, where those are zero, with itself. */
  readonly gram: Float64Array;
  /** The diagonal of `gram`. */
  readonly weights: Float64Array;
  /** Products with each linear column, and last with the response. */
  readonly columns: Float64Array;
  /** Each site's share in the curve's mean over the rows. */
  readonly share: Float64Array;
}

/** All that a Gaussian likelihood needs of the rows. */
export interface Sums {
  readonly rows: number;
  readonly logWeights: number;
  /** Products of the linear columns and the response with each other, as a lower triangle. */
  readonly gram: Float64Array;
  readonly curves: readonly SiteSums[];
  /** Products of a curve's sites with each earlier curve's, where a table is smaller than the rows. */
  readonly tables: readonly (Float64Array | undefined)[][];
}

/** Where sums come from. A Gaussian sampler's draws ask nothing else of the data. */
export interface RowSource {
  readonly regression: Regression;
  /** The response is measured from the linear terms at their origin. */
  sum(): Work<Sums>;
  /** Adds the products of `target`'s sites with the curve that has `values` at `source`'s, for two with no table. */
  carry(source: number, values: Float64Array, target: number, products: Float64Array): void;
  /** For each label of one term, the label of another that all its rows have, if there always is one. */
  parentsOf(lower: number, higher: number): Int32Array | undefined;
}

/** Linear coefficients, and each curve's values at its sites. */
export interface Terms {
  linear: Float64Array;
  curves: Float64Array[];
}

/** Even bins along one of a curve's inputs, within each of some slabs of its others. */
export type Binning = Record<"curve" | "input" | "bins" | "slabs", number>;

/** Sums of weighted residuals in those bins, slab after slab, and the total of their fourth powers. */
export interface BinnedResiduals extends Record<"sums" | "squares" | "counts", Float64Array> {
  fourths: number;
}

/** Rows that stay where they are, as in a database, and answer only with sums. */
export interface RemoteRows extends RowSource {
  binResiduals(terms: Terms, binnings: readonly Binning[]): Work<BinnedResiduals[]>;
  /** Unweighted. */
  squaredResiduals(terms: Terms): Work<number>;
  /** For one level's curve, points and weights whose sum is its part of the mean over all the rows, less its own. */
  otherRows(curve: number): Quadrature;
}

/** Such rows, before the curves' sites are laid with so many `cells` across each input. */
export interface Remote {
  readonly rows: number;
  laid(regression: Regression, linear: LinearTerms, cells: readonly (readonly number[])[]): RemoteRows;
}
