// A Markov process between and beyond the sites where its state is known, at amplitude 1.
import type { Hyperparameters, MarkovStructure, Matrix } from "../../ir/prior.ts";
import { cholesky, solveLower, solveUpper } from "../../math/cholesky.ts";

const inner = (a: ArrayLike<number>, b: readonly number[]) => b.reduce((total, value, i) => total + a[i] * value, 0);
const times = (matrix: Matrix, vector: readonly number[]) => matrix.map((row) => inner(row, vector));

/** The process on one side of a known state, up to the next known state `gap` away, if there is one. */
export class Bridge {
  private readonly across?: Matrix;
  private readonly factor?: Float64Array;

  constructor(
    private readonly structure: MarkovStructure,
    private readonly hyper: Hyperparameters,
    private readonly gap: number,
  ) {
    if (gap === Infinity) return;
    const { transition, noise } = structure.step(gap, hyper);
    const factor = Float64Array.from(noise.flat(), (value, at) =>
      at % (noise.length + 1) ? value : value * (1 + 1e-12),
    );
    // Across a gap so short that its noise vanishes, the near state says everything.
    if (!Number.isNaN(cholesky(factor, noise.length))) [this.across, this.factor] = [transition, factor];
  }

  /** The covariance of the value at `distance` with the far state's noise, whitened. */
  private towardsFar(distance: number, factor: Float64Array): Float64Array {
    const { structure, hyper, gap } = this;
    const covariance = Float64Array.from(
      times(structure.step(gap - distance, hyper).transition, structure.step(distance, hyper).noise[0]),
    );
    solveLower(factor, covariance.length, covariance);
    return covariance;
  }

  /** The weights of the near state and of the far one in the mean value at `distance`. */
  weights(distance: number): [readonly number[], ArrayLike<number>] {
    const { across, factor } = this;
    const [ahead] = this.structure.step(distance, this.hyper).transition;
    if (!across || !factor) return [ahead, ahead.map(() => 0)];
    const far = this.towardsFar(distance, factor);
    solveUpper(factor, far.length, far);
    return [ahead.map((weight, j) => weight - across.reduce((total, row, i) => total + far[i] * row[j], 0)), far];
  }

  covariance(a: number, b: number): number {
    const { structure, hyper, factor } = this;
    const free = inner(
      structure.step(Math.abs(b - a), hyper).transition[0],
      structure.step(Math.min(a, b), hyper).noise[0],
    );
    return factor ? free - inner(this.towardsFar(a, factor), [...this.towardsFar(b, factor)]) : free;
  }
}
