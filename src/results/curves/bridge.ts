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
  #towardsFar(distance: number, factor: Float64Array): Float64Array {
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
    const far = this.#towardsFar(distance, factor);
    solveUpper(factor, far.length, far);
    return [ahead.map((weight, j) => weight - across.reduce((total, row, i) => total + far[i] * row[j], 0)), far];
  }

  /** The covariance of the value at `distance` with its own state, and with the far state's whitened noise. */
  covariancesAt(distance: number): { own: readonly number[]; far: number[] } {
    const [own] = this.structure.step(distance, this.hyper).noise;
    return { own, far: this.factor ? [...this.#towardsFar(distance, this.factor)] : own.map(() => 0) };
  }
}

const MOST_KEPT = 5000;

function kept<Value>(cache: Map<number, Value>, key: number, make: () => Value): Value {
  if (cache.size > MOST_KEPT) cache.clear();
  return cache.getOrInsertComputed(key, make);
}

export interface Place {
  x: number;
  distance: number;
  gap: number;
}

/**
 * The covariance of two places in one gap, summed over shapes with these amplitudes. For a before b it is
 * transition(b − a) · own(a) − far(a) · far(b), so each place and each distance is worked out once.
 */
export function bridgeCovariance(
  structure: MarkovStructure,
  hypers: readonly Hyperparameters[],
  amplitudes: Float64Array,
) {
  const [places, transitions] = [new Map<number, Record<"own" | "far", number[]>>(), new Map<number, number[]>()];
  const partsAt = ({ x, distance, gap }: Place) =>
    kept(places, x, () => {
      const parts = hypers.map((hyper) => new Bridge(structure, hyper, gap).covariancesAt(distance));
      return {
        own: parts.flatMap(({ own }, i) => own.map((value) => value * amplitudes[i])),
        far: parts.flatMap(({ far }, i) => far.map((value) => value * Math.sqrt(amplitudes[i]))),
      };
    });
  return (a: Place, b: Place): number => {
    const [first, second] = (a.distance < b.distance ? [a, b] : [b, a]).map(partsAt);
    const apart = Math.abs(b.distance - a.distance);
    const transition = kept(transitions, apart, () =>
      hypers.flatMap((hyper) => structure.step(apart, hyper).transition[0]),
    );
    return inner(transition, first.own) - inner(first.far, second.far);
  };
}
