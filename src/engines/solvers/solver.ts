import { LIMITS } from "../../ir/limits.ts";
import type { Expansion } from "../../ir/posterior.ts";
import type { Eigensystem } from "../../math/eigen.ts";
import { copy, indices } from "../../math/vectors.ts";
import { Basis } from "../statistics/basis.ts";
import { ofColumns } from "../statistics/functions.ts";
import type { System } from "../statistics/system.ts";

/** A basis keeps all but this share of the prior's variance, or a search from amplitude 0 could find nothing. */
export const MOST_OMITTED = 0.01;

/** A curve as a few columns with independent weights, which is how it joins another curve's block. */
export interface DenseView {
  basis: Basis;
  /** How many of the first columns have variance 1, and not the amplitude. */
  absolute: number;
  /** Whether the columns meet the tolerance asked of them. */
  complete: boolean;
  /** How many standard normals it takes to draw what the columns leave open. */
  remainderCount: number;
  /** From weights to the solver's own coefficients. The remainder has this `sd`. */
  expand(weights: Float64Array, start: number, coefficients: Float64Array, sd: number, remainder: Float64Array): void;
  /** The way back. `normal` stands in for any weight that leaves no trace. */
  restrict(coefficients: Float64Array, weights: Float64Array, start: number, normal: () => number): void;
}

/** What is kept of each draw of a curve that has a state at each site. */
export interface Knots {
  sites: number[];
  /** The input or the label at every site. */
  inputs: Float64Array;
  /** How many numbers of the state are kept at each. */
  order: number;
}

/**
 * A curve's prior at one setting of its shape, with the solver that its structure allows.
 *
 * With Φ the basis and c the amplitude over σ², a solver finds some R with R Rᵀ = (ΦᵀWΦ + (c × prior)⁻¹)⁻¹.
 * `whiten` applies Rᵀ and `colour` applies R, which is all that integrating the curve out and drawing it need.
 */
export interface Solver {
  readonly shape: readonly number[];
  /** The most functions that a row has, where they are cut to what the data can see. It is 0 for an exact solver. */
  readonly rank: number;
  /** The degrees of freedom, besides a level, that the amplitude does not hold. */
  readonly unpenalised: number;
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
  /** That error grows with this power of a cell's width. */
  readonly errorPower?: number;
  /** Readies a vector of products with the basis for `whiten`, if that takes anything. */
  prepare?(products: Float64Array, start: number): void;
  /** Returns log det(I + c × prior × ΦᵀWΦ). `amplitudes` has any correlations after it. */
  factor(amplitudes: Float64Array, noise: number, factor: Float64Array): number;
  whiten(factor: Float64Array, products: Float64Array, start: number, whitened: Float64Array, to: number): void;
  colour(factor: Float64Array, innovations: Float64Array, start: number, coefficients: Float64Array): void;
  /** Applies R⁻¹. `normal` stands in for any innovation that leaves no trace. */
  uncolour(
    factor: Float64Array,
    coefficients: Float64Array,
    innovations: Float64Array,
    start: number,
    normal: () => number,
  ): void;
  /** The one label that each innovation moves, which is 0 unless the term is independent from label to label. */
  labelsOfInnovations(): Int32Array;
  /** The diagonal of R Rᵀ, for a basis of one function per site. */
  variances?(factor: Float64Array): Float64Array;
  dense(): DenseView;
  /** The same prior on the eigenvectors of ΦᵀWΦ, where R is diagonal. That costs more than making the solver did. */
  diagonalised?(): Solver;
  /** Present if it was made that way. */
  readonly eigenbasis?: Eigensystem & { of: Solver };
  /** Its draws are kept as the weights of an expansion for each label, or at knots: about `most` numbers, at this amplitude over σ². */
  readonly storage: { expansions(): Expansion[] } | { knots(most: number, ratio: number): Knots };
}

export type SolverMaker = (shape: readonly number[], tolerance: number) => Solver;

const preparedBy = new WeakMap<Basis, WeakMap<Float64Array, Float64Array>>();

/** Some vectors of products with a solver's basis that will not change, readied for `whiten` once. */
export function prepared(solver: Solver, products: Float64Array): Float64Array {
  if (!solver.prepare) return products;
  const { basis } = solver;
  const known = preparedBy.getOrInsertComputed(basis, () => new WeakMap());
  let ready = known.get(products);
  if (!ready) {
    known.set(products, (ready = products.slice()));
    for (let start = 0; start < ready.length; start += basis.size) solver.prepare(ready, start);
  }
  return ready;
}

/** The view of a curve whose coefficients are the weights of its own columns. */
export function plainView(system: System, own: Basis, isIndependent = true): DenseView {
  const complete = isIndependent && own.size <= LIMITS.rank;
  const columnOf = (i: number) => own.valuesOf(new Float64Array(own.size).with(i, 1));
  const basis = own.columns
    ? own
    : new Basis(system, own.curve, ofColumns(indices(complete ? own.size : 0).map(columnOf)));
  return {
    basis,
    absolute: 0,
    complete,
    remainderCount: 0,
    expand: (weights, start, coefficients) => copy(coefficients, 0, weights, start, basis.size),
    restrict: (coefficients, weights, start) => copy(weights, start, coefficients, 0, basis.size),
  };
}
