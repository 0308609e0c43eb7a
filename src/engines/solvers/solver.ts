import type { Basis } from "../statistics/basis.ts";

/** A basis keeps all but this share of the prior's variance, or a search from amplitude 0 could find nothing. */
export const MOST_OMITTED = 0.01;

/** A curve as a few columns with independent weights, which is how it joins another curve's block. */
export interface DenseView {
  basis: Basis;
  /** How many of the first columns have variance 1, and not the amplitude. */
  absolute: number;
  /** Whether the columns meet the tolerance asked of them. */
  complete: boolean;
  /** From weights to the solver's own coefficients. What the columns leave open is drawn with `normal`, at this `sd`. */
  expand(weights: Float64Array, start: number, coefficients: Float64Array, sd: number, normal?: () => number): void;
}

/**
 * A curve's prior at one setting of its shape, with the solver that its structure allows.
 *
 * With Φ the basis and c the amplitude over σ², a solver finds some R with R Rᵀ = (ΦᵀWΦ + (c × prior)⁻¹)⁻¹.
 * `whiten` applies Rᵀ and `colour` applies R, which is all that integrating the curve out and drawing it need.
 */
export interface Solver {
  readonly shape: readonly number[];
  /** Whether the basis is a few functions, cut to what the data can see. Otherwise it is exact, with one for each site. */
  readonly isLowRank: boolean;
  basis: Basis;
  /** The coefficients are those of `basis`, and then any more that the structure carries. */
  coefficientCount: number;
  innovationCount: number;
  /** The room that `factor` needs for R. */
  factorSize: number;
  /** The weighted prior variance that the basis leaves out, at amplitude 1. */
  omitted: number;
  /** Asks for `omitted` to be at most `tolerance`, and says whether a basis changed. */
  sharpen(tolerance: number): boolean;
  /** The weighted variance of the error from interpolating between sites along one input, at amplitude 1. */
  interpolationError(input: number): number;
  /** Readies a vector of products with the basis for `whiten`. */
  prepare(products: Float64Array, start: number): void;
  /** Returns log det(I + c × prior × ΦᵀWΦ). */
  factor(amplitude: number, noise: number, factor: Float64Array): number;
  whiten(factor: Float64Array, products: Float64Array, start: number, whitened: Float64Array, to: number): void;
  colour(factor: Float64Array, innovations: Float64Array, coefficients: Float64Array): void;
  /** The diagonal of R Rᵀ, for a basis of one function per site. */
  variances?(factor: Float64Array): Float64Array;
  dense(): DenseView;
}

export type SolverMaker = (shape: readonly number[], tolerance: number) => Solver;
