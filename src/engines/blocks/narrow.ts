// Beside many coefficients, a curve's block moves them only along the few directions that can make up for the curve:
// θ = θ₀ + D a. It holds σ², so it needs no sum of squares, and costs little however many other curves there are.
import { hypersOf } from "../../ir/plan.ts";
import { cholesky, solveLower, solveUpper } from "../../math/cholesky.ts";
import { orthonormalise } from "../../math/regression.ts";
import { extent, sum } from "../../math/statistics.ts";
import {
  addColumnProducts,
  addCombination,
  addProducts,
  addScaled,
  concatenate,
  copy,
  dot,
  indices,
  timesSymmetric,
  vectorAt,
} from "../../math/vectors.ts";
import type { Basis } from "../statistics/basis.ts";
import { onDifferentRows } from "../statistics/rows.ts";
import type { System } from "../statistics/system.ts";
import { addLinearAtSites, type Columns, outsideOf, responseAtSites } from "./columns.ts";
import type { State } from "./state.ts";

/** With this many coefficients, or this many curves that are each of one level, dense blocks cost more than they gain. */
const MANY_COEFFICIENTS = 48;
const MANY_LEVELS = 6;
/** The directions follow this many slow waves along a curve's first input, and up to this many of its own functions. */
const WAVES = 6;
const MOST_FUNCTIONS = 16;
/** Shares of a sum of squares that count as none. */
const NEGLIGIBLE = 1e-10;
/** And of a length, where only rounding error may be lost. */
const ROUNDING = 1e-14;

export const isWide = ({ linear }: Pick<System, "linear">) => linear.count >= MANY_COEFFICIENTS;

/** Whether a curve has a narrow block. Random terms can mimic any number of coefficients, and `eb` moves σ² too. */
export function isNarrow({ curves, linear, sums }: System, curve: number): boolean {
  const isMany = isWide({ linear }) || curves.filter(({ only }) => only).length >= MANY_LEVELS;
  const isEmpirical = curves.some((own) => hypersOf(own).some(({ step }) => step === "eb"));
  return isMany && linear.count > 0 && !isEmpirical && !sums[curve].sites.labels && !curves[curve].constrained;
}

const factors = new WeakMap<System, Float64Array>();

/** The Cholesky factor of the linear columns' products. A column that is all zeros gets a 1. */
function factorOf(system: System): Float64Array {
  return factors.getOrInsertComputed(system, () => {
    const { count } = system.linear;
    const factor = system.gram.slice();
    for (let i = 0; i < count; i++) factor[i * (count + 2)] = (1 + NEGLIGIBLE / 100) * factor[i * (count + 2)] || 1;
    cholesky(factor, count, count + 1);
    return factor;
  });
}

/** The linear columns' fit to a function at a curve's sites, in coordinates where those columns are orthonormal. */
function projected(system: System, curve: number, values: Float64Array): Float64Array {
  const { count } = system.linear;
  const products = new Float64Array(system.linear.count);
  addProducts(products, 0, system.sums[curve].columns, count, values, 0, values.length);
  solveLower(factorOf(system), count, products, count + 1);
  return products;
}

/** The products of `target`'s sites with a curve that is 1 at all its own. */
function constantAt(system: System, curve: number, target: number): Float64Array {
  const [ones, products] = [curve, target].map((own) => new Float64Array(system.sums[own].sites.count));
  return system.carry(curve, ones.fill(1), target, products);
}

/** The fit to a level's own constant, if it is exact. It then moves no other level's rows. */
function ownLevel(system: System, curve: number): Float64Array | undefined {
  const ones = new Float64Array(system.sums[curve].sites.count).fill(1);
  const fit = projected(system, curve, ones);
  const total = sum(constantAt(system, curve, curve));
  return system.curves[curve].only && dot(fit, 0, fit, 0, fit.length) > (1 - NEGLIGIBLE) * total ? fit : undefined;
}

function mainFits(system: System, { solvers }: State, curve: number): Float64Array[] {
  const [inputs] = system.sums[curve].sites.coordinates;
  const [least, most] = extent(inputs);
  const waves = indices(WAVES).map((k) =>
    inputs.map((x) => Math.cos((Math.PI * k * (x - least)) / (most - least || 1))),
  );
  const functions = solvers[curve].dense().basis.columns!.slice(0, MOST_FUNCTIONS);
  return [...waves, ...functions].map((values) => projected(system, curve, values));
}

/** Gives a way to take the linear terms from products with a curve's sites. */
function lessLinearAt({ curves, sums, linear: { count } }: System, curve: number) {
  const { columns, sites } = sums[curve];
  if (!curves[curve].only)
    return (coefficients: Float64Array, total: Float64Array) => addLinearAtSites(sums[curve], coefficients, -1, total);
  // On one level's rows every level's column is a constant, so a few vectors span them all.
  const all = indices(count).map((i) => vectorAt(columns, i, sites.count));
  const spanning = orthonormalise(all, ROUNDING).filter((own) => own !== undefined);
  const loadings = spanning.map((own) => Float64Array.from(all, (column) => dot(own, 0, column, 0, sites.count)));
  return (coefficients: Float64Array, total: Float64Array) =>
    spanning.forEach((own, k) => addScaled(total, 0, own, 0, -dot(loadings[k], 0, coefficients, 0, count), own.length));
}

export class NarrowColumns implements Columns {
  readonly count: number;
  readonly gram: Float64Array;
  readonly prior: Float64Array;
  readonly isFixed = false;
  private readonly outside: number[];
  private readonly directions: Float64Array[];
  /** Each direction times the data's products, and times the prior's. The last number of each is for the response. */
  private readonly images: Record<"gram" | "prior", Float64Array[]>;
  /** For each curve that the directions touch, their products with its sites. */
  private readonly atSites: Float64Array[] = [];
  /** Where the one direction is a level's own constant, its height on that level's rows. */
  private readonly height?: number;
  private readonly ofBases = new WeakMap<Basis, Float64Array>();
  private readonly responses: Float64Array[] = [];
  private readonly lessLinear: ReturnType<typeof lessLinearAt>[];
  private readonly base: Float64Array;
  private readonly amounts: Float64Array;

  constructor(
    private readonly system: System,
    state: State,
    private readonly members: readonly number[],
    priorWeight = 1,
  ) {
    const { curves, linear } = system;
    const size = system.linear.count;
    const levels = members.map((curve) => ownLevel(system, curve));
    const fits = members.flatMap((curve, i) => levels[i] ?? mainFits(system, state, curve));
    this.directions = orthonormalise(fits, NEGLIGIBLE ** 0.5).filter((own) => own !== undefined);
    for (const direction of this.directions) solveUpper(factorOf(system), size, direction, size + 1);
    const count = (this.count = this.directions.length);
    const isLevel = count === 1 && levels.every(Boolean);
    this.outside = outsideOf(system, members).filter(
      (other) => !(isLevel && onDifferentRows(curves[members[0]], curves[other])),
    );
    const imagesUnder = (form: Float64Array) =>
      this.directions.map((direction) => timesSymmetric(form, size + 1, Float64Array.of(...direction, 0), size + 1));
    this.images = {
      gram: imagesUnder(system.gram),
      prior: imagesUnder(linear.quadraticForm().map((value) => priorWeight * value)),
    };
    [this.gram, this.prior] = [this.images.gram, this.images.prior].map((images) => {
      const form = new Float64Array((count + 1) ** 2);
      images.forEach((image, i) => addColumnProducts(form, i * (count + 1), this.directions, image, 0));
      return form;
    });
    if (isLevel) {
      // The direction's rounding error on other levels' rows would be divided by σ², so it is taken as exact.
      this.height = sum(constantAt(system, members[0], members[0])) ** -0.5;
      this.gram[0] = 1;
      for (const curve of members)
        this.atSites[curve] = constantAt(system, members[0], curve).map((value) => this.height! * value);
    } else {
      for (const curve of [...members, ...this.outside])
        this.atSites[curve] = concatenate(
          this.directions.map((direction) => addLinearAtSites(system.sums[curve], direction, 1)),
        );
    }
    this.lessLinear = members.map((curve) => lessLinearAt(system, curve));
    [this.base, this.amounts] = [new Float64Array(size), new Float64Array(count)];
  }

  condition(state: State): void {
    const { count, base, gram, system, outside } = this;
    base.set(state.linear);
    this.amounts.fill(0);
    const last = count * (count + 1);
    for (const form of ["gram", "prior"] as const)
      this.images[form].forEach(
        (image, i) => (this[form][last + i] = image[base.length] - dot(image, 0, base, 0, base.length)),
      );
    this.members.forEach((curve, i) =>
      this.lessLinear[i](base, (this.responses[curve] = responseAtSites(system, state, curve, outside))),
    );
    if (this.height) gram[last] = this.height * sum(this.responses[this.members[0]]);
    else {
      for (const curve of outside) {
        const values = state.valuesAtSites(curve);
        addProducts(gram, last, this.atSites[curve], count, values, 0, values.length, -1);
      }
    }
  }

  productsWith(basis: Basis): Float64Array {
    return this.ofBases.getOrInsertComputed(basis, () => basis.projectAll(this.atSites[basis.curve]));
  }

  writeResponse(basis: Basis, _: State, target: Float64Array, start: number): void {
    basis.writeProducts(this.responses[basis.curve], target, start);
  }

  place(state: State, own: Float64Array): void {
    copy(this.amounts, 0, own, 0, this.count);
    state.linear.set(this.base);
    addCombination(state.linear, this.directions, own);
  }

  read(_: State, own: Float64Array): void {
    own.set(this.amounts);
  }

  pullBack(linear: Float64Array, gradient: Float64Array): void {
    addColumnProducts(gradient, 0, this.directions, linear, 0);
  }
}
