import { atLeast, copy } from "../../math/vectors.ts";
import type { EffectsSolver } from "../solvers/effects.ts";
import { prepared, type Solver } from "../solvers/solver.ts";
import type { System } from "../statistics/system.ts";
import type { State } from "./state.ts";

const EMPTY: Float64Array = new Float64Array(0);

/** One term of a focus. Its innovations come after those of the levels below it. */
class Level {
  solver!: Solver;
  factor = EMPTY;
  start = 0;
  /** For each innovation below, the one label of this term that it touches. */
  owners: Int32Array = new Int32Array(0);
  /** Each stacked column of this term, whitened by the levels below. */
  couplings = EMPTY;
  /** Room for this term's products or its gram, less what the levels below explain. */
  rest = EMPTY;

  constructor(readonly curve: number) {}
}

/**
 * The terms of a block that their own solvers integrate out: any one term, and then random effects in which it is nested.
 *
 * A label of a higher term touches only the innovations of the labels within it. So one pass whitens a column for all
 * its labels at once, and its Schur complement is still block diagonal. The cost is linear in the labels.
 */
export class Focus {
  innovationCount = 0;
  private readonly levels: Level[];

  constructor(
    private readonly system: System,
    readonly curves: readonly number[],
  ) {
    this.levels = curves.map((curve) => new Level(curve));
  }

  /** Returns the log determinant, as a solver does. */
  factor(state: State): number {
    let logDeterminant = 0;
    this.innovationCount = 0;
    for (let depth = 0; depth < this.levels.length; depth++) {
      const level = this.levels[depth];
      const solver = (level.solver = state.solvers[level.curve]);
      const amplitudes = state.amplitudes[level.curve];
      level.factor = atLeast(level.factor, solver.factorSize);
      level.start = this.innovationCount;
      this.innovationCount += solver.innovationCount;
      logDeterminant +=
        depth === 0
          ? solver.factor(amplitudes, state.noise, level.factor)
          : (solver as EffectsSolver).factor(amplitudes, state.noise, level.factor, this.#complementAt(depth));
    }
    return logDeterminant;
  }

  private readonly ownersBySolver = new WeakMap<Solver, Int32Array[]>();

  /** Only the lowest term can have a shape, so its solver decides these. */
  #ownersAt(depth: number): Int32Array {
    const { levels, ownersBySolver } = this;
    const known = ownersBySolver.getOrInsert(levels[0].solver, []);
    if (known[depth]?.length === levels[depth].start) return known[depth];
    const owners = (known[depth] = new Int32Array(levels[depth].start));
    for (const { curve, solver, start } of levels.slice(0, depth)) {
      const parents = this.system.summed.parentsOf(curve, levels[depth].curve)!;
      solver.labelsOfInnovations().forEach((label, i) => (owners[start + i] = parents[label]));
    }
    return owners;
  }

  /** A higher term's blocks of ΦᵀWΦ, with the levels below it integrated out. */
  #complementAt(depth: number): Float64Array {
    const level = this.levels[depth];
    const solver = level.solver as EffectsSolver;
    const below = level.start;
    const owners = (level.owners = this.#ownersAt(depth));
    const couplings = (level.couplings = atLeast(level.couplings, solver.width * below));
    const gram = (level.rest = atLeast(level.rest, solver.gram.length));
    gram.set(solver.gram);
    const products = this.levels
      .slice(0, depth)
      .map((lower) => prepared(lower.solver, solver.stacked.productsWith(lower.solver.basis)));
    for (let i = 0; i < solver.width; i++) {
      this.whiten(products, i, couplings, i * below);
      for (let j = 0; j <= i; j++)
        subtractByOwner(gram, solver.at(i, j), owners, couplings, i * below, couplings, j * below);
    }
    return gram;
  }

  /** Applies Rᵀ to one column, given by its products with each level's basis. Fewer `products` stop at a lower level. */
  whiten(products: readonly Float64Array[], column: number, whitened: Float64Array, to: number): void {
    for (let depth = 0; depth < products.length; depth++) {
      const { solver, factor, start, owners, couplings, rest } = this.levels[depth];
      const { size } = solver.basis;
      if (depth === 0) {
        solver.whiten(factor, products[0], column * size, whitened, to);
        continue;
      }
      const { width, labels } = solver as EffectsSolver;
      copy(rest, 0, products[depth], column * size, size);
      for (let i = 0; i < width; i++) subtractByOwner(rest, i * labels, owners, couplings, i * start, whitened, to);
      solver.whiten(factor, rest, 0, whitened, to + start);
    }
  }

  /** Sets the terms' coefficients to R times `innovations`, which it uses up. */
  colour(innovations: Float64Array, state: State): void {
    for (let depth = this.levels.length - 1; depth >= 0; depth--) {
      const { curve, solver, factor, start } = this.levels[depth];
      solver.colour(factor, innovations, start, state.roomFor(curve));
      if (depth > 0) this.#passDown(depth, state, innovations, -1);
    }
  }

  /** The inverse of `colour`. */
  uncolour(state: State, innovations: Float64Array, normal: () => number): void {
    this.levels.forEach(({ curve, solver, factor, start }, depth) => {
      solver.uncolour(factor, state.curves[curve], innovations, start, normal);
      if (depth > 0) this.#passDown(depth, state, innovations, 1);
    });
  }

  /** Adds a higher term's effects, whitened by the levels below, to those levels' innovations. */
  #passDown(depth: number, state: State, innovations: Float64Array, sign: number): void {
    const { curve, solver, start, owners, couplings } = this.levels[depth];
    const { width, labels } = solver as EffectsSolver;
    const effects = state.curves[curve];
    for (let i = 0; i < width; i++) {
      for (let at = 0; at < start; at++)
        innovations[at] += sign * couplings[i * start + at] * effects[i * labels + owners[at]];
    }
  }

  /** The lowest term's variance at its sites given the rest, over σ², if its solver has that. */
  lowestVariances(): Float64Array | undefined {
    const [lowest] = this.levels;
    return lowest?.solver.variances?.(lowest.factor);
  }
}

/** target[owner] −= Σ a × b, over the innovations that each owner has */
function subtractByOwner(
  target: Float64Array,
  to: number,
  owners: Int32Array,
  a: Float64Array,
  aStart: number,
  b: Float64Array,
  bStart: number,
): void {
  for (let i = 0; i < owners.length; i++) target[to + owners[i]] -= a[aStart + i] * b[bStart + i];
}
