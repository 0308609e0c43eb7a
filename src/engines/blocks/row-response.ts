// With many curves and few rows, the products of every pair cost more than a pass over the rows does.
import { addScaled, dot, multiply, newVector } from "../../math/vectors.ts";
import type { Solver } from "../solvers/solver.ts";
import type { System } from "../statistics/system.ts";
import type { State } from "./state.ts";

/** A pass over this many rows costs about what one more curve's products do, and over `ROWS_PER_PAIR` one more pair's. */
const ROWS_PER_CURVE = 200;
const ROWS_PER_PAIR = 8;

export function prefersRows({ rows, curves, remote }: System): boolean {
  const { length } = curves.filter(({ only }) => !only);
  return !remote && length > 3 && rows < ROWS_PER_CURVE * (length - 2) + ROWS_PER_PAIR * length * length;
}

/** The response less all of one state's curves, which it follows as they change. */
class Residuals {
  readonly rows: Float64Array;
  readonly values: Float64Array[];
  private readonly seen: { solver?: Solver; coefficients: Float64Array }[];

  constructor(private readonly system: System) {
    system.source.readResponse(0, system.rows, (this.rows = new Float64Array(system.rows)));
    this.values = system.sums.map(({ sites }) => new Float64Array(sites.count));
    this.seen = this.values.map(() => ({ coefficients: new Float64Array(0) }));
  }

  /** A block's own curves may be part way through a step, so they are left as they were last seen. */
  follow(state: State, curves: readonly number[]): this {
    for (const curve of curves) {
      const seen = this.seen[curve];
      const solver = state.solvers[curve];
      const present = state.curves[curve];
      let isSame = seen.solver === solver && seen.coefficients.length === solver.basis.size;
      for (let i = 0; isSame && i < seen.coefficients.length; i++) isSame = seen.coefficients[i] === present[i];
      if (isSame) continue;
      const change = this.values[curve];
      const values = (this.values[curve] = state.valuesAtSites(curve));
      addScaled(change, 0, values, 0, -1, values.length);
      this.system.source.gather(curve, change, this.rows);
      this.seen[curve] = { solver, coefficients: present.slice(0, solver.basis.size) };
    }
    return this;
  }
}

const ofStates = new WeakMap<State, Residuals>();

/** The response less the curves outside a block: its products with the linear columns and itself, and with each member's sites. */
export function productsFromRows(
  system: System,
  state: State,
  members: readonly number[],
  outside: readonly number[],
  products: Float64Array,
): Float64Array[] {
  const { source, linear, rows } = system;
  const residuals = ofStates.getOrInsertComputed(state, () => new Residuals(system)).follow(state, outside);
  const left = residuals.rows.slice();
  for (const curve of members) source.gather(curve, residuals.values[curve], left);
  const weighted = source.regression.weights ? left.slice() : left;
  if (weighted !== left) multiply(weighted, source.regression.weights!, left, rows);
  linear.project(weighted, products);
  products[linear.count] = dot(weighted, 0, left, 0, rows);
  const atSites: Float64Array[] = [];
  for (const curve of members)
    source.scatter(curve, weighted, (atSites[curve] = newVector(system.sums[curve].sites.count)));
  return atSites;
}
