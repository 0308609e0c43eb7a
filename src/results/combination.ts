import { mean, variance } from "../math/statistics.ts";
import { addScaled, dot } from "../math/vectors.ts";

/** One draw in `every`, and unless told not to, moved to have the mean of them all. */
export function thinned(draws: Float64Array, every: number, keepsMean = true): Float64Array {
  if (every === 1) return draws;
  const kept = new Float64Array(Math.ceil(draws.length / every)).map((_, i) => draws[i * every]);
  const shift = keepsMean ? mean(draws) - mean(kept) : 0;
  return kept.map((value) => value + shift);
}

let vectorsMade = 0;

/** One quantity's draws, held as their mean and their deviations from it. */
export class Vector {
  readonly id = vectorsMade++;
  readonly mean: number;
  /** Where a table of covariances last put it. */
  slot = 0;

  /** It takes over `deviations`, which it is given as draws. */
  constructor(readonly deviations: Float64Array) {
    this.mean = mean(deviations);
    for (let i = 0; i < deviations.length; i++) deviations[i] -= this.mean;
  }

  covariance(other: Vector): number {
    return dot(this.deviations, 0, other.deviations, 0, this.deviations.length) / this.deviations.length;
  }
}

const SLOTS = 2048;
/** Lines a power of two long would all compete for the same part of the processor's cache. */
const LINE = SLOTS + 40;
/** Stands for a covariance of zero, since zero marks one that is not yet known. */
const TINY = 1e-300;

/** Remembers covariances in a table of fixed size, where a later vector may push out an earlier one. */
export class Covariances {
  readonly table = new Float64Array(SLOTS * LINE);
  private readonly owners = new Float64Array(SLOTS).fill(-1);

  /** How many slots have been given out. */
  taken = 0;

  slotOf(vector: Vector): number {
    const { id } = vector;
    if (this.owners[vector.slot] === id) return vector.slot;
    const slot = (vector.slot = this.taken++ % SLOTS);
    if (this.owners[slot] >= 0) {
      for (let other = 0; other < SLOTS; other++) this.table[slot * LINE + other] = this.table[other * LINE + slot] = 0;
    }
    this.owners[slot] = id;
    return slot;
  }

  /** Makes sure that the table holds every pair of some vectors, and says whether they all have their own slot. */
  fill(vectors: readonly Vector[], slots: Int32Array, count: number): boolean {
    for (let i = 0; i < count; i++) if (this.owners[slots[i]] !== vectors[i].id) return false;
    for (let i = 0; i < count; i++) {
      for (let j = 0; j <= i; j++) this.table[slots[i] * LINE + slots[j]] ||= vectors[i].covariance(vectors[j]) || TINY;
    }
    return true;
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
  private weights = new Float64Array(64);
  private slots = new Int32Array(64);

  clear(): this {
    this.mean = this.remainder = this.count = 0;
    return this;
  }

  add(vector: Vector, weight: number): void {
    if (weight === 0) return;
    this.mean += weight * vector.mean;
    if (this.count === this.weights.length) {
      this.weights = Float64Array.of(...this.weights, ...this.weights);
      this.slots = new Int32Array(this.weights.length);
    }
    this.vectors[this.count] = vector;
    this.weights[this.count++] = weight;
  }

  /** Adds `scale` times each vector's weight to a running total for its deviations. */
  addWeightsTo(totals: Map<Float64Array, number>, scale: number): void {
    for (let i = 0; i < this.count; i++) {
      const { deviations } = this.vectors[i];
      totals.set(deviations, (totals.get(deviations) ?? 0) + scale * this.weights[i]);
    }
  }

  /** NaN if the table lacks a pair. */
  private lookUp(table: Float64Array): number {
    const { weights, slots, count } = this;
    let total = 0;
    for (let i = 0; i < count; i++) {
      const line = slots[i] * LINE;
      let products = 0;
      for (let j = 0; j <= i; j++) {
        const known = table[line + slots[j]];
        if (known === 0) return NaN;
        products += weights[j] * known;
      }
      total += weights[i] * (2 * products - weights[i] * table[line + slots[i]]);
    }
    return total;
  }

  variance(covariances: Covariances): number {
    const { vectors, slots, count } = this;
    if (count > SLOTS / 2)
      return variance(this.writeDraws(new Float64Array(vectors[0].deviations.length))) + this.remainder;
    const { taken } = covariances;
    for (let i = 0; i < count; i++) slots[i] = covariances.slotOf(vectors[i]);
    let total = covariances.taken === taken ? this.lookUp(covariances.table) : NaN;
    if (Number.isNaN(total)) {
      // One of these vectors may have pushed out another, which then takes a fresh slot.
      while (!covariances.fill(vectors, slots, count))
        for (let i = 0; i < count; i++) slots[i] = covariances.slotOf(vectors[i]);
      total = this.lookUp(covariances.table);
    }
    return (total > TINY * 1e100 ? total : 0) + this.remainder;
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
