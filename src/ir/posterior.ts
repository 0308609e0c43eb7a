import type { Warning } from "./diagnostics.ts";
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
  /** Each draw's mean over the fitted rows. */
  centre: Float64Array;
}

export interface ExpansionDraws extends DrawnCurve {
  kind: "expansion";
  expansions: Expansion[];
  /** Each draw's weights in turn, as many as its expansion's rank. */
  weights: Float64Array;
}

/** A curve with a value at each distinct input. When those are many, draws are kept only at some, the knots. */
export interface SiteDraws extends DrawnCurve {
  kind: "sites";
  sites: Float64Array;
  /** The mean value at every site, then the mean of each derivative that is kept. */
  mean: Float64Array;
  variance: Float64Array;
  knots: Float64Array;
  /** For each draw, its distance from `mean` at every knot, laid out in the same way. */
  deviations: Float32Array;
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

export type PriorDraws = ExpansionDraws | SiteDraws;
export type CurveDraws = PriorDraws | SmoothDraws;

export const PARAMETER_KINDS = ["sampled", "fixed", "eb", "estimate", "gcv"] as const;

/** A parameter that was drawn, or the one value of a parameter that was not. */
export interface Parameter {
  name: string;
  kind: (typeof PARAMETER_KINDS)[number];
  values: Float64Array;
}

/** All that an engine returns. */
export interface Posterior {
  chains: number;
  /** In each chain. */
  draws: number;
  thin: number;
  /** Of the columns as given, before any curve's mean is moved into them. */
  coefficients: Float64Array[];
  parameters: Parameter[];
  curves: CurveDraws[];
  /** Each curve's effective degrees of freedom. */
  edf: number[];
  rmse: number;
  /** For kernel smoothers: the whole fit's degrees of freedom, and its score. */
  smoothing?: { method: Method; edf: number; gcv: number };
}

export interface Estimated {
  posterior: Posterior;
  warnings: Warning[];
}
