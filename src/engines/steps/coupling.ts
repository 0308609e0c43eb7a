import type { Random } from "../../math/random.ts";
import { extent } from "../../math/statistics.ts";
import { addScaled, multiply } from "../../math/vectors.ts";
import type { Solver } from "../solvers/solver.ts";
import type { System } from "../statistics/system.ts";

/** Rounding leaves an eigenvector with under this share of the largest eigenvalue less than orthogonal to the others. */
const LEAST_EIGENVALUE = 1e-9;

/**
 * Carries a curve's deviates z from one diagonalised solver to others. With ΦᵀWΦ = Λ, the columns of O = W^½ Φ Λ^−½ are
 * orthonormal, so z = Oᵀu for a standard normal u with a number for each row. Holding u takes the symmetric root of the
 * curve's covariance at every shape, which moves it less than any other root does.
 */
export class Coupling {
  private readonly roots: Float64Array;
  private readonly rows: Float64Array;
  /** The products of W^½ u with the sites. */
  private readonly atSites: Float64Array;
  private readonly scales = new Map<Solver, Float64Array>();

  constructor(
    private readonly system: System,
    private readonly curve: number,
  ) {
    this.roots = system.source.regression.weights!.map(Math.sqrt);
    this.rows = this.roots.slice();
    this.atSites = new Float64Array(system.sums[curve].sites.count);
  }

  /** Λ^−½, with 0 for what the rows cannot see. */
  #scalesOf(solver: Solver): Float64Array {
    return this.scales.getOrInsertComputed(solver, () => {
      const { values } = solver.eigenbasis!;
      const least = LEAST_EIGENVALUE * extent(values)[1];
      return values.map((value) => (value > least ? value ** -0.5 : 0));
    });
  }

  /** Oᵀu, with `normal` for what the rows cannot see. */
  #project(solver: Solver, normal: () => number): Float64Array {
    const scales = this.#scalesOf(solver);
    const deviates = new Float64Array(scales.length);
    solver.basis.writeProducts(this.atSites, deviates, 0);
    for (let i = 0; i < scales.length; i++) deviates[i] = scales[i] > 0 ? scales[i] * deviates[i] : normal();
    return deviates;
  }

  /** Draws u = e + O (z − Oᵀe), for a standard normal e, and gives any solver's deviates. */
  hold(from: Solver, deviates: Float64Array, random: Random): (to: Solver) => Float64Array {
    const { system, curve, roots, rows, atSites } = this;
    const known = new Map([[from, deviates]]);
    const draw = () => {
      multiply(rows, random.fillNormal(rows), roots, rows.length);
      system.source.scatter(curve, rows, atSites.fill(0));
      const change = this.#project(from, () => 0);
      addScaled(change, 0, deviates, 0, -1, change.length);
      multiply(change, change, this.#scalesOf(from), change.length);
      const products = system.carry(curve, from.basis.valuesOf(change), curve, atSites.slice());
      addScaled(atSites, 0, products, 0, -1, atSites.length);
    };
    return (to) =>
      known.getOrInsertComputed(to, () => {
        if (known.size === 1) draw();
        return this.#project(to, random.normal);
      });
  }
}
