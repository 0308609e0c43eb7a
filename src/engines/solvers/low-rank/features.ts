import type { Expansion } from "../../../ir/posterior.ts";
import type { BasisStructure, Hyperparameters, KernelStructure, Point } from "../../../ir/prior.ts";
import { covariancesWith } from "../../../ir/structure.ts";
import { solveLower } from "../../../math/cholesky.ts";

/** Gives the functions at any `x`, scaled so that their weights have variance 1 at amplitude 1. */
export function featuresOf(
  structure: BasisStructure | KernelStructure,
  hyper: Hyperparameters,
  { rank, pivots, triangle }: Expansion,
): (x: Point, room?: Float64Array) => Float64Array {
  const withPivots = structure.kind === "kernel" ? covariancesWith(structure, pivots, hyper) : undefined;
  return (x, features = new Float64Array(rank)) => {
    if (structure.kind === "basis") {
      for (let i = 0; i < rank; i++) features[i] = Math.sqrt(structure.variance(i, hyper)) * structure.evaluate(x, i);
    } else {
      withPivots!(x, features);
      solveLower(triangle, rank, features);
    }
    return features;
  };
}
