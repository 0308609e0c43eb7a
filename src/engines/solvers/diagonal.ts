import { LIMITS } from "../../ir/limits.ts";
import { LogProduct } from "../../math/log-product.ts";
import { copy } from "../../math/vectors.ts";
import { Basis } from "../statistics/basis.ts";
import type { System } from "../statistics/system.ts";
import type { DenseView, Solver } from "./solver.ts";

/** Independent effects. No row has two, so their system is diagonal. */
export function diagonalSolver(system: System, curve: number): Solver {
  const { weights } = system.sums[curve];
  const count = weights.length;
  let view: DenseView | undefined;
  return {
    shape: [],
    isLowRank: false,
    basis: new Basis(system, curve),
    coefficientCount: count,
    innovationCount: count,
    factorSize: count,
    omitted: 0,
    sharpen: () => false,
    interpolationError: () => 0,
    prepare() {},
    factor(amplitude, noise, sds) {
      const ratio = amplitude / noise;
      const determinant = new LogProduct();
      for (let i = 0; i < count; i++) {
        const precision = 1 + ratio * weights[i];
        sds[i] = Math.sqrt(ratio / precision);
        determinant.multiply(precision);
      }
      return determinant.value;
    },
    whiten(sds, products, start, whitened, to) {
      for (let i = 0; i < count; i++) whitened[to + i] = sds[i] * products[start + i];
    },
    colour(sds, innovations, effects) {
      for (let i = 0; i < count; i++) effects[i] = sds[i] * innovations[i];
    },
    variances: (sds) => sds.slice(0, count).map((sd) => sd * sd),
    dense() {
      const complete = count <= LIMITS.rank;
      const unit = (_: unknown, i: number) => new Float64Array(count).with(i, 1);
      return (view ??= {
        basis: new Basis(system, curve, Array.from({ length: complete ? count : 0 }, unit)),
        absolute: 0,
        complete,
        expand: (from, start, effects) => copy(effects, 0, from, start, count),
      });
    },
  };
}
