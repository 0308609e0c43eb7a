// A block's linear columns and its response, which is the data's less all that lies outside the block.
import { addScaled, atLeast, copy, dot, indices, newVector } from "../../math/vectors.ts";
import type { Basis } from "../statistics/basis.ts";
import { onDifferentRows } from "../statistics/rows.ts";
import type { SiteSums } from "../statistics/sums.ts";
import type { System } from "../statistics/system.ts";
import { prefersRows, productsFromRows } from "./row-response.ts";
import type { State } from "./state.ts";

export interface Columns {
  readonly count: number;
  /** Their products with each other and then with the response, as a lower triangle, and their prior in the same form. */
  readonly gram: Float64Array;
  readonly prior: Float64Array;
  /** Whether the response is the data's own. Its products with a basis then follow those that `productsWith` gives. */
  readonly isFixed: boolean;
  /** Takes in what is outside the block. With `forLong`, that will stay put while many bases are tried. */
  condition(state: State, forLong: boolean): void;
  productsWith(basis: Basis): Float64Array;
  writeResponse(basis: Basis, state: State, target: Float64Array, start: number): void;
  /** Sets the state's coefficients from the columns' own. */
  place(state: State, own: Float64Array): void;
  read(state: State, own: Float64Array): void;
  /** Takes a gradient in the state's coefficients to one in the columns' own. */
  pullBack(linear: Float64Array, gradient: Float64Array): void;
}

export function outsideOf({ curves }: System, members: readonly number[]): number[] {
  return indices(curves.length).filter((curve) => !members.includes(curve));
}

/** The products of a curve's sites with the response less some other curves. */
export function responseAtSites(system: System, state: State, curve: number, less: readonly number[]): Float64Array {
  const { columns, sites } = system.sums[curve];
  const left = newVector(sites.count);
  const carried = newVector(sites.count);
  copy(left, 0, columns, system.linear.count * sites.count, sites.count);
  for (const other of less) {
    if (onDifferentRows(system.curves[curve], system.curves[other])) continue;
    addScaled(left, 0, system.carry(other, state.valuesAtSites(other), curve, carried), 0, -1, sites.count);
  }
  return left;
}

/** Adds `sign` times the products of a curve's sites with the linear terms at some coefficients. */
export function addLinearAtSites(
  { columns, sites }: SiteSums,
  coefficients: Float64Array,
  sign: number,
  total: Float64Array = new Float64Array(sites.count),
): Float64Array {
  for (let i = 0; i < coefficients.length; i++)
    addScaled(total, 0, columns, i * sites.count, sign * coefficients[i], sites.count);
  return total;
}

/** Every linear column. */
export class AllColumns implements Columns {
  readonly count: number;
  readonly gram: Float64Array;
  readonly prior: Float64Array;
  readonly isFixed: boolean;
  private readonly outside: number[];
  /** For each curve outside, the earlier ones that share rows with it. */
  private readonly earlier: number[][];
  private readonly readsRows: boolean;
  private atSites?: Float64Array[];
  private spare: Float64Array = new Float64Array(0);

  /** `priorWeight` near 0 makes their prior flat. */
  constructor(
    private readonly system: System,
    private readonly members: readonly number[],
    priorWeight = 1,
  ) {
    const { curves, linear, gram } = system;
    const outside = (this.outside = outsideOf(system, members));
    [this.count, this.gram, this.isFixed] = [linear.count, gram.slice(), outside.length === 0];
    this.prior = linear.quadraticForm().map((value) => priorWeight * value);
    this.readsRows = prefersRows(system);
    this.earlier = outside.map((curve) =>
      outside.filter((other) => other < curve && !onDifferentRows(curves[curve], curves[other])),
    );
  }

  condition(state: State, forLong: boolean): void {
    const { count, gram, outside } = this;
    const last = count * (count + 1);
    if (this.readsRows) {
      this.atSites = productsFromRows(this.system, state, this.members, outside, gram.subarray(last));
      return;
    }
    this.atSites = forLong ? [] : undefined;
    copy(gram, last, this.system.gram, last, count + 1);
    for (let k = 0; k < outside.length; k++) {
      const { basis } = state.solvers[outside[k]];
      const coefficients = state.curves[outside[k]];
      const { linear, size } = basis;
      for (let i = 0; i < count; i++) gram[last + i] -= dot(linear, i * size, coefficients, 0, size);
      // ‖y − Σf‖² = ‖y‖² − Σ f·(2(y − the curves before f) − f)
      const rest = (this.spare = atLeast(this.spare, size));
      copy(rest, 0, linear, count * size, size);
      for (const other of this.earlier[k])
        basis.subtractProducts(state.solvers[other].basis, state.curves[other], rest, 0);
      for (let i = 0; i < size; i++) rest[i] *= 2;
      basis.subtractProducts(basis, coefficients, rest, 0);
      gram[last + count] -= dot(rest, 0, coefficients, 0, size);
    }
  }

  productsWith(basis: Basis): Float64Array {
    return basis.linear;
  }

  writeResponse(basis: Basis, state: State, target: Float64Array, start: number): void {
    const { atSites, outside } = this;
    if (atSites && !this.isFixed)
      return basis.writeProducts(
        (atSites[basis.curve] ??= responseAtSites(this.system, state, basis.curve, outside)),
        target,
        start,
      );
    copy(target, start, basis.linear, this.count * basis.size, basis.size);
    for (const curve of outside) basis.subtractProducts(state.solvers[curve].basis, state.curves[curve], target, start);
  }

  place(state: State, own: Float64Array): void {
    copy(state.linear, 0, own, 0, this.count);
  }

  read(state: State, own: Float64Array): void {
    copy(own, 0, state.linear, 0, this.count);
  }

  pullBack(linear: Float64Array, gradient: Float64Array): void {
    gradient.set(linear);
  }
}
