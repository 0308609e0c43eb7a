// What follows from a prior's structure: phases, kernels and covariances.
import { indices } from "../math/vectors.ts";
import type { BasisStructure, Hyperparameters, KernelStructure, MarkovStructure, Matrix, Point } from "./prior.ts";

/** Where `x` falls in its period, counted from `origin`. */
export function phaseOf(x: number, origin: number, period: number): number {
  return origin + ((((x - origin) % period) + period) % period);
}

/** An endless basis is summed over this many functions where it is taken as a kernel. */
const KERNEL_TERMS = 200;

export function asKernel(structure: BasisStructure | KernelStructure): KernelStructure {
  if (structure.kind === "kernel") return structure;
  const size = Math.min(structure.size, KERNEL_TERMS);
  const [variances, values] = [new Map<Hyperparameters, number[]>(), new Map<string, number[]>()];
  const variancesAt = (hyper: Hyperparameters) =>
    variances.getOrInsertComputed(hyper, () => indices(size).map((i) => structure.variance(i, hyper)));
  const valuesAt = (x: Point) =>
    values.getOrInsertComputed(Array.from(x).join(), () => indices(size).map((i) => structure.evaluate(x, i)));
  return {
    kind: "kernel",
    covariance(a, b, hyper) {
      const first = valuesAt(a);
      const second = valuesAt(b);
      return variancesAt(hyper).reduce((total, variance, i) => total + variance * first[i] * second[i], 0);
    },
  };
}

export function covariancesWith(kernel: KernelStructure, points: readonly Point[], hyper: Hyperparameters) {
  const oneByOne = (a: Point, covariances: Float64Array) => {
    for (let i = 0; i < points.length; i++) covariances[i] = kernel.covariance(a, points[i], hyper);
  };
  return kernel.covariancesWith?.(points, hyper) ?? oneByOne;
}

/** The covariance of a Markov state at some distance past where the process starts. */
export function stateCovariance(structure: MarkovStructure, hyper: Hyperparameters, distance: number): Matrix {
  const start = structure.start(hyper, 1);
  const { transition, noise } = structure.step(distance, hyper);
  const carried = (a: readonly number[], b: readonly number[]) =>
    start.reduce((total, row, i) => total + a[i] * row.reduce((inner, entry, j) => inner + entry * b[j], 0), 0);
  return transition.map((a, i) => transition.map((b, j) => carried(a, b) + noise[i][j]));
}

/** For a curve that is straight between inputs, the covariance of its distances from the chord across a gap that has some. */
export function covarianceOffChord(
  { covarianceBeyond }: MarkovStructure,
  a: number,
  b: number,
  gap: number,
  inputs: number,
): number {
  const beyond = (first: number, second: number) => covarianceBeyond!(first, second, gap / inputs);
  return inputs > 1
    ? beyond(a, b) - (a * beyond(gap, b) + b * beyond(a, gap) - (a * b * beyond(gap, gap)) / gap) / gap
    : 0;
}
