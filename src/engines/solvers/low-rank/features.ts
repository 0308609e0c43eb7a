import type { Expansion } from "../../../ir/posterior.ts";
import type { BasisStructure, Hyperparameters, KernelStructure, Point } from "../../../ir/prior.ts";
import { solveLower } from "../../../math/cholesky.ts";

/** The functions at `x`, scaled so that their weights have variance 1 at amplitude 1. */
export function featuresAt(
  structure: BasisStructure | KernelStructure,
  hyper: Hyperparameters,
  { rank, pivots, triangle }: Expansion,
  x: Point,
  features: Float64Array = new Float64Array(rank),
): Float64Array {
  if (structure.kind === "basis") {
    for (let i = 0; i < rank; i++) features[i] = Math.sqrt(structure.variance(i, hyper)) * structure.evaluate(x, i);
  } else {
    for (let i = 0; i < rank; i++) features[i] = structure.covariance(pivots[i], x, hyper);
    solveLower(triangle, rank, features);
  }
  return features;
}
