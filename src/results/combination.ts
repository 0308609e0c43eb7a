import { mean } from "../math/statistics.ts";
import { addScaled, dot } from "../math/vectors.ts";

let vectorsMade = 0;

/** One quantity's draws, held as their mean and their deviations from it. */
export class Vector {
  readonly id = vectorsMade++;
  readonly mean: number;

  /** It takes over `deviations`, which it is given as draws. */
  constructor(readonly deviations: Float64Array) {
    this.mean = mean(deviations);
    for (let i = 0; i < deviations.length; i++) deviations[i] -= this.mean;
  }

  covariance(other: Vector): number {
    return dot(this.deviations, 0, other.deviations, 0, this.deviations.length) / this.deviations.length;
  }
}

const SLOTS = 2 ** 18;

/** Remembers covariances in a table of fixed size, where a later pair may push out an earlier one. */
export class Covariances {
  /** Each slot has the two ids and their covariance. */
  private readonly slots = new Float64Array(3 * SLOTS);

  between(a: Vector, b: Vector): number {
    const { slots } = this;
    const at = 3 * ((Math.imul(a.id, 40_503) + b.id) & (SLOTS - 1));
    if (slots[at] !== a.id + 1 || slots[at + 1] !== b.id) {
      slots[at] = a.id + 1;
      slots[at + 1] = b.id;
      slots[at + 2] = a.covariance(b);
    }
    return slots[at + 2];
  }
}

/**
 * A row's linear predictor, as a weighted sum of vectors that many rows share. Its mean and variance then take a few
 * look-ups, however many draws there are.
 */
export class Combination {
  mean = 0;
  /** Variance that the draws do not carry, such as a Gaussian process's own beyond the data. */
  remainder = 0;
  private count = 0;
  private readonly vectors: Vector[] = [];
  private readonly weights: number[] = [];

  clear(): this {
    this.mean = this.remainder = this.count = 0;
    return this;
  }

  add(vector: Vector, weight: number): void {
    if (weight === 0) return;
    this.mean += weight * vector.mean;
    this.vectors[this.count] = vector;
    this.weights[this.count++] = weight;
  }

  variance(covariances: Covariances): number {
    const { vectors, weights } = this;
    let total = 0;
    for (let i = 0; i < this.count; i++) {
      const vector = vectors[i];
      let withEarlier = 0;
      for (let j = 0; j < i; j++) withEarlier += weights[j] * covariances.between(vector, vectors[j]);
      total += weights[i] * (2 * withEarlier + weights[i] * covariances.between(vector, vector));
    }
    return Math.max(0, total) + this.remainder;
  }

  /** The draws, with the remainder added as a multiple of `noise` if that is given. */
  writeDraws(draws: Float64Array, noise?: Float64Array): Float64Array {
    draws.fill(this.mean);
    for (let i = 0; i < this.count; i++)
      addScaled(draws, 0, this.vectors[i].deviations, 0, this.weights[i], draws.length);
    if (noise && this.remainder > 0) addScaled(draws, 0, noise, 0, Math.sqrt(this.remainder), draws.length);
    return draws;
  }
}
