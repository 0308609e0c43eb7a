import type { Packed } from "../math/packing.ts";
import type { Warning } from "./diagnostics.ts";
import type { Step } from "./plan.ts";
import type { Point } from "./prior.ts";
import type { Method, SmootherChoice } from "./smoothing.ts";

// Every array of draws holds the first chain's, then the second's, and so on.

/** What it takes to evaluate a basis or kernel prior's functions anywhere. A basis needs only the rank. */
export interface Expansion {
  rank: number;
  pivots: number[][];
  /** The Cholesky factor of the kernel at the pivots. */
  triangle: Float64Array;
}

interface DrawnCurve {
  /** The settings of the shape that were drawn, and for each draw its index among them. */
  shapes: number[][];
  shape: Float64Array;
  amplitude: Float64Array;
  /** Each draw's mean over the curve's own rows. */
  centre: Float64Array;
  /** For one level's curve, its mean over all the fitted rows, on which it is reported. */
  overall?: Float64Array;
  /** Where the weights or the deviations are many, what is saved in their place. It gives them exactly. */
  packed?: Packed;
}

export interface ExpansionDraws extends DrawnCurve {
  kind: "expansion";
  expansions: Expansion[];
  /** Each draw's weights in turn, as many as its expansion's rank. */
  weights: Float64Array;
}

/** The same for a curve within each label. */
export interface GroupedDraws extends DrawnCurve {
  kind: "grouped";
  /** For each shape, each label's. */
  expansions: Expansion[][];
  /** For one draw in `every`, each label's weights in turn. */
  weights: Float32Array;
  every: number;
}

/** Means and variances at points where a fit in format 1 kept no draws. */
export interface Margins {
  sites: Float64Array;
  mean: Float64Array;
  variance: Float64Array;
}

/** A curve held at its labels, or at enough of its distinct inputs that the data add nothing between them. */
export interface SiteDraws extends DrawnCurve {
  kind: "sites";
  sites: Float64Array;
  /** The mean gap between all the distinct inputs. */
  meanGap: number;
  /** For a curve that is straight between inputs and has fewer sites, how many inputs lie in each gap between those. */
  bends?: Float64Array;
  /** The mean value at every site, then the mean of each derivative that is kept. */
  mean: Float64Array;
  /** For one draw in `every`, its distance from `mean`, laid out in the same way. */
  deviations: Float32Array;
  every: number;
  margins?: Margins;
  /** For a curve within each label, where each one's sites start, and then their end. */
  starts?: Float64Array;
  /**
   * For a new label, correlated effects are drawn in turn. This one then has `amplitude` as its variance given the earlier
   * ones, and each later one takes a share of what it adds.
   */
  shares?: number[];
}

/** A kernel smoother's curve. Its draws stand for its sampling error. */
export interface SmoothDraws {
  kind: "smooth";
  choice: SmootherChoice;
  h: number;
  sites: Float64Array;
  counts: Float64Array;
  /** What is smoothed: the response less all the other terms. */
  partial: Float64Array;
  /** Orthonormal directions of the noise, and how each moves `partial`. */
  directions: Float64Array[];
  moves: Float64Array[];
  /** The noise along each direction, in each draw. */
  factors: Float64Array[];
  noise: number;
  centre: Float64Array;
}

export type PriorDraws = ExpansionDraws | GroupedDraws | SiteDraws;
export type CurveDraws = PriorDraws | SmoothDraws;

export const PARAMETER_KINDS = ["sampled", "fixed", "eb", "estimate", "gcv"] as const;
export type ParameterKind = (typeof PARAMETER_KINDS)[number];

/** A parameter that was drawn, or the one value of a parameter that was not. */
export interface Parameter {
  name: string;
  kind: ParameterKind;
  values: Float64Array;
}

/** For kernel smoothers: the whole fit's degrees of freedom, and its score. */
export interface Smoothing {
  method: Method;
  edf: number;
  gcv: number;
}

/** All that an engine returns. */
export interface Posterior {
  chains: number;
  /** In each chain. */
  draws: number;
  thin: number;
  /** An engine gives those of its own columns. A fit holds those of the terms, before any curve's mean is moved in. */
  coefficients: Float64Array[];
  parameters: Parameter[];
  curves: CurveDraws[];
  /** Each curve's effective degrees of freedom. */
  edf: number[];
  rmse: number;
  smoothing?: Smoothing;
}

/** What the checks for misfit need to know of the rows. */
export interface FitAtRows {
  /** The rows that are checked: all of them, unless they are many. */
  rows: number[];
  /** Each predictor's values there, with the family's other parameters, at a few draws or at a smoother's estimate. */
  draws: { predictors: Float64Array[]; parameters: Float64Array }[];
  /** Under a family other than the Gaussian, every row's expected response. */
  means?: Float64Array;
}

export interface Quadrature {
  points: Point[];
  weights: Float64Array;
}

export interface Estimated {
  posterior: Posterior;
  /** The steps that a sampler ran. */
  steps?: readonly Step[];
  approximations?: string[];
  warnings: Warning[];
  atRows: FitAtRows;
  /** Where the rows are not at hand: for one level's curve, what those of other levels add to its mean over all. */
  otherRows?: (curve: number) => Quadrature;
}
