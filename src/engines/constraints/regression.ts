import { cholesky, JITTER, solveUpper } from "../../math/cholesky.ts";
import {
  addColumnProducts,
  addCombination,
  addScaled,
  concatenate,
  copy,
  dot,
  indices,
  timesSymmetric,
} from "../../math/vectors.ts";
import { AllColumns } from "../blocks/columns.ts";
import { CrossProducts } from "../blocks/cross-products.ts";
import type { Mixture, State } from "../blocks/state.ts";
import { Axis } from "../hyperparameters/axis.ts";
import type { System } from "../statistics/system.ts";
import { type Ramps, rampsOf } from "./ramps.ts";

/** Ramps whose correlation is within this of 1 are all equally alike. */
const CLOSEST = 1e-3;

/**
 * The regression on a constrained curve's ramps, given the other curves. Each ramp carries the change in the linear
 * coefficients that makes up for it best, so that they do not hold it back. The log density of the ramps' weights w is
 * then bᵀw − wᵀ(`ofData` / σ² + `ofPrior`)w / 2, besides their own prior.
 */
export class RampRegression {
  readonly ramps: Ramps;
  readonly count: number;
  readonly amplitude: Axis;
  readonly ofData: Float64Array;
  /** From the coefficients' prior. */
  readonly ofPrior: Float64Array;
  /** For each ramp, the running totals of the others' chances, each times how much it is like that one. */
  readonly likeness: Float64Array[];
  private readonly sums: CrossProducts;
  private readonly prior: Float64Array;
  /** The coefficients' precision as a Cholesky factor, and below it their products with the basis, solved against that. */
  private readonly factor: Float64Array;
  /** Each ramp as a change in the coefficients and then in the curve's weights. */
  private readonly directions: Float64Array[];

  constructor(
    readonly system: System,
    readonly curve: number,
    state: State,
  ) {
    const { constrained, amplitudes } = system.curves[curve];
    const linear = system.linear.count;
    this.amplitude = new Axis(amplitudes[0]);
    this.ramps = rampsOf(constrained!, state.solvers[curve].basis.means);
    this.count = this.ramps.all.length;
    this.prior = system.linear.quadraticForm();
    this.sums = new CrossProducts(system, [], [curve], new AllColumns(system, [curve]));
    this.sums.assemble(state);
    const { gram, size } = this.sums;
    this.factor = gram.slice(0, size * size);
    for (let i = 0; i < linear; i++) {
      this.factor[i * (size + 1)] *= 1 + JITTER;
      addScaled(this.factor, i * size, this.prior, i * (linear + 1), state.noise, i + 1);
    }
    cholesky(this.factor, linear, size);
    this.directions = this.ramps.all.map((weights) => this.#directionOf(weights));
    this.ofData = this.#productsUnder(this.directions, gram, size, size - 1);
    this.ofPrior = this.#productsUnder(this.directions, this.prior, linear + 1, linear);
    this.likeness = indices(this.count).map((ramp) => this.#likenessTo(ramp));
  }

  #directionOf(weights: Float64Array): Float64Array {
    const { count } = this.system.linear;
    const { size } = this.sums;
    const direction = concatenate([new Float64Array(count), weights]);
    weights.forEach((weight, i) => addScaled(direction, 0, this.factor, (count + i) * size, -weight, count));
    solveUpper(this.factor, count, direction, size);
    return direction;
  }

  #productsUnder(directions: Float64Array[], lower: Float64Array, stride: number, size: number): Float64Array {
    const products = new Float64Array(directions.length ** 2);
    directions.forEach((direction, i) =>
      addColumnProducts(products, i * directions.length, directions, timesSymmetric(lower, stride, direction, size), 0),
    );
    return products;
  }

  /** The data's cross-products of any curves in the basis, with the coefficients making up for them. */
  productsOf(curves: readonly Float64Array[]): Float64Array {
    const { gram, size } = this.sums;
    return this.#productsUnder(
      curves.map((weights) => this.#directionOf(weights)),
      gram,
      size,
      size - 1,
    );
  }

  /** Sets b, and the coefficients that go with no ramps at all. */
  condition(state: State, pulls: Float64Array, base: Float64Array): void {
    const { sums, prior } = this;
    const { length } = base;
    sums.condition(state);
    sums.assemble(state);
    const { gram, size } = sums;
    const present = this.#directionOf(state.curves[this.curve].subarray(0, size - 1 - length));
    for (let i = 0; i < length; i++) base[i] = state.linear[i] - present[i];
    const slope = present;
    const ofPrior = timesSymmetric(prior, length + 1, base, length);
    const ofData = timesSymmetric(gram, size, base, length);
    for (let i = 0; i < size - 1; i++) {
      slope[i] =
        (gram[(size - 1) * size + i] - (i < length ? ofData[i] : dot(gram, i * size, base, 0, length))) / state.noise;
      if (i < length) slope[i] += prior[length * (length + 1) + i] - ofPrior[i];
    }
    addColumnProducts(pulls.fill(0), 0, this.directions, slope, 0);
  }

  /** Sets the state's curve to a sum of ramps, and its coefficients to follow. */
  place(state: State, base: Float64Array, mixture: Mixture): void {
    const whole = new Float64Array(this.sums.size - 1);
    addCombination(
      whole,
      mixture.members.map((ramp) => this.directions[ramp]),
      mixture.weights,
    );
    for (let i = 0; i < base.length; i++) state.linear[i] = base[i] + whole[i];
    copy(state.curves[this.curve], 0, whole, base.length, whole.length - base.length);
    state.mixtures[this.curve] = mixture;
  }

  #likenessTo(ramp: number): Float64Array {
    const { count, ofData, ramps } = this;
    let total = 0;
    return new Float64Array(count).map((_, other) => {
      const correlation =
        ofData[ramp * count + other] / Math.sqrt(ofData[ramp * (count + 1)] * ofData[other * (count + 1)]);
      const distance = CLOSEST + Math.max(0, 1 - (correlation || 0));
      return (total += other === ramp ? 0 : ramps.chances[other] / Math.min(2, distance));
    });
  }
}
