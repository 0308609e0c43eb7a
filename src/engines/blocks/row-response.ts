// With many curves and few rows, the products of every pair cost more than a pass over the rows does.
import { addProducts, addScaled, dot, multiply, newVector } from "../../math/vectors.ts";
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
  /** Room for those times the weights. */
  readonly weighted: Float64Array;
  readonly values: Float64Array[];
  private readonly seen: { solver?: Solver; coefficients: Float64Array }[];

  constructor(private readonly system: System) {
    system.source.readResponse(0, system.rows, (this.rows = new Float64Array(system.rows)));
    this.weighted = this.rows.slice();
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
  const { weights } = source.regression;
  const weighted = weights ? residuals.weighted : residuals.rows;
  if (weights) multiply(weighted, weights, residuals.rows, rows);
  linear.project(weighted, products);
  products[linear.count] = dot(weighted, 0, residuals.rows, 0, rows);
  const atSites: Float64Array[] = [];
  // The members are added back at the sites, where ‖r + Σf‖² = ‖r‖² + Σ f·(r + (r + Σf)).
  for (const curve of members) {
    const { columns, sites } = system.sums[curve];
    const values = residuals.values[curve];
    const own = (atSites[curve] = newVector(sites.count));
    source.scatter(curve, weighted, own);
    products[linear.count] += dot(values, 0, own, 0, sites.count);
    for (const member of members)
      addScaled(
        own,
        0,
        system.carry(member, residuals.values[member], curve, newVector(sites.count)),
        0,
        1,
        sites.count,
      );
    products[linear.count] += dot(values, 0, own, 0, sites.count);
    addProducts(products, 0, columns, linear.count, values, 0, sites.count);
  }
  return atSites;
}
