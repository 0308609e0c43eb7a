import type { Point } from "../../ir/prior.ts";
import type { Combination } from "../combination.ts";

/** A fitted curve, centred on its own rows. */
export interface Curve {
  /** Whether it has no slope anywhere, as a random walk has none. */
  readonly isRough?: boolean;
  /** Sorted values of an input, which lie closest where the curve can have most detail. */
  landmarks(input: number): ArrayLike<number>;
  /** Whether the prior says anything at `x`. */
  covers(x: Point): boolean;
  /** Whether a smoother has too few inputs near `x` to work as asked. */
  isThinAt?(x: Point): boolean;
  /** How many rows' mean would be as precise as a smoother is at `x`. */
  rowsBehind?(x: Point): number;
  /** Roughly the remainder's correlation at two points, where `remainder` is too slow to ask for every pair. */
  roughCorrelation?(a: Point, b: Point): number;
  /** Adds `weight` times the curve at `x`. With `exactly`, nothing is interpolated. */
  addTo(combination: Combination, x: Point, weight: number, exactly?: boolean): void;
  /** A weighted sum of its values, with each point's remainder, if there is a faster way than point by point. */
  sumOver?(points: readonly Point[], weights: Float64Array): { draws: Float64Array; remainders: number[] };
  /** The covariance, at two points, of the part of the curve that the draws do not carry. */
  remainder(a: Point, b: Point): number;
}
