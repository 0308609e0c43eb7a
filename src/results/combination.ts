import { mean, variance } from "../math/statistics.ts";
import { addCombination, concatenate, dot } from "../math/vectors.ts";
import { type Covariances, LONGEST_RUN, Run } from "./covariances.ts";

/** One draw in `every`, and unless told not to, moved to have the mean of them all. */
export function thinned(draws: Float64Array, every: number, keepsMean = true): Float64Array {
  if (every === 1) return draws;
  const kept = new Float64Array(Math.ceil(draws.length / every)).map((_, i) => draws[i * every]);
  const shift = keepsMean ? mean(draws) - mean(kept) : 0;
  return kept.map((value) => value + shift);
}

/** One quantity's draws, held as their mean and their deviations from it. */
export class Vector {
  readonly mean: number;
  private own?: Run;

  /** It takes over `deviations`, which it is given as draws. */
  constructor(readonly deviations: Float64Array) {
    this.mean = mean(deviations);
    for (let i = 0; i < deviations.length; i++) deviations[i] -= this.mean;
  }

  get alone(): Run {
    return (this.own ??= new Run([this]));
  }

  covariance(other: Vector): number {
    return dot(this.deviations, 0, other.deviations, 0, this.deviations.length) / this.deviations.length;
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
  private readonly runs: Run[] = [];
  private weights: Float64Array = new Float64Array(16 * LONGEST_RUN);

  clear(): this {
    this.mean = this.remainder = this.count = 0;
    return this;
  }

  /** Returns where the run's weights go. */
  #append(run: Run): number {
    if (LONGEST_RUN * this.count === this.weights.length) this.weights = concatenate([this.weights, this.weights]);
    this.runs[this.count] = run;
    return LONGEST_RUN * this.count++;
  }

  add(vector: Vector, weight: number): void {
    if (weight === 0) return;
    this.mean += weight * vector.mean;
    const at = this.#append(vector.alone);
    const { weights } = this;
    weights[at] = weight;
    weights[at + 1] = weights[at + 2] = weights[at + 3] = 0;
  }

  /** Adds `scale` times a run, with the four weights from `start`. */
  addRun(run: Run, from: Float64Array, scale: number, start = 0): void {
    const at = this.#append(run);
    const { weights } = this;
    const { means } = run;
    const p = (weights[at] = scale * from[start]);
    const q = (weights[at + 1] = scale * from[start + 1]);
    const r = (weights[at + 2] = scale * from[start + 2]);
    const s = (weights[at + 3] = scale * from[start + 3]);
    this.mean += p * means[0] + q * means[1] + (r * means[2] + s * means[3]);
  }

  /** Adds `scale` times each run's weights to a running total. */
  addWeightsTo(totals: Map<Run, number[]>, scale: number): void {
    for (let a = 0; a < this.count; a++) {
      const run = this.runs[a];
      const own =
        totals.get(run) ??
        totals
          .set(
            run,
            run.vectors.map(() => 0),
          )
          .get(run)!;
      for (let i = 0; i < own.length; i++) own[i] += scale * this.weights[LONGEST_RUN * a + i];
    }
  }

  variance(covariances: Covariances): number {
    const total = covariances.varianceOf(this.runs, this.weights, this.count);
    const ofDraws = () => variance(this.writeDraws(new Float64Array(this.runs[0].vectors[0].deviations.length)));
    return (Number.isNaN(total) ? ofDraws() : total) + this.remainder;
  }

  /** The draws, with the remainder added as a multiple of `noise` if that is given. */
  writeDraws(draws: Float64Array, noise?: Float64Array): Float64Array {
    const columns = [] as Float64Array[];
    const weights = [] as number[];
    for (let a = 0; a < this.count; a++)
      this.runs[a].vectors.forEach(
        ({ deviations }, i) => (weights[columns.push(deviations) - 1] = this.weights[LONGEST_RUN * a + i]),
      );
    if (noise && this.remainder > 0) weights[columns.push(noise) - 1] = Math.sqrt(this.remainder);
    addCombination(draws.fill(this.mean), columns, weights, draws.length);
    return draws;
  }
}
