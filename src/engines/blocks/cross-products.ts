import { atLeast, copy } from "../../math/vectors.ts";
import { type DenseView, prepared } from "../solvers/solver.ts";
import type { Basis } from "../statistics/basis.ts";
import { onDifferentRows } from "../statistics/rows.ts";
import type { System } from "../statistics/system.ts";
import type { Columns } from "./columns.ts";
import type { State } from "./state.ts";

const EMPTY: Float64Array = new Float64Array(0);

/** A run of the dense columns, by their prepared products with each term of the focus. */
export interface Run {
  products: Float64Array[];
  first: number;
  count: number;
}

/**
 * A block's sums. Its dense columns are the linear ones, the views of the members that are not in its focus, and last
 * the response less the curves outside it.
 */
export class CrossProducts {
  size = 0;
  /** The dense columns' products with each other, as a lower triangle. */
  gram = EMPTY;
  readonly views: DenseView[] = [];
  readonly runs: Run[];
  private readonly bases: Basis[] = [];
  private isCurrent = false;

  constructor(
    private readonly system: System,
    private readonly focus: readonly number[],
    private readonly others: readonly number[],
    private readonly columns: Columns,
  ) {
    const runOf = (first: number, count: number) => ({ products: focus.map(() => EMPTY), first, count });
    this.runs = [
      runOf(0, columns.count),
      ...others.map(() => runOf(0, 0)),
      runOf(columns.isFixed ? columns.count : 0, 1),
    ];
  }

  condition(state: State, forLong = false): void {
    if (this.columns.isFixed) return;
    this.isCurrent = false;
    this.columns.condition(state, forLong);
  }

  /** Brings the sums up to date with the state's solvers, and says whether anything changed. */
  assemble(state: State): boolean {
    const { focus, others, views, bases } = this;
    let viewsChanged = this.size === 0;
    let focusChanged = false;
    for (let i = 0; i < others.length; i++) {
      const view = state.solvers[others[i]].dense();
      viewsChanged ||= view !== views[i];
      views[i] = view;
    }
    for (let i = 0; i < focus.length; i++) {
      const { basis } = state.solvers[focus[i]];
      focusChanged ||= basis !== bases[i];
      bases[i] = basis;
    }
    if (viewsChanged) this.#assembleGram();
    if (viewsChanged || focusChanged) this.#assembleRuns(state);
    if (viewsChanged || !this.isCurrent) this.#assembleResponse(state);
    if (focusChanged || !this.isCurrent) this.#assembleFocusResponse(state);
    const changed = viewsChanged || focusChanged || !this.isCurrent;
    this.isCurrent = true;
    return changed;
  }

  #assembleGram(): void {
    const { views, system, columns } = this;
    const { count } = columns;
    const size = (this.size = views.reduce((total, { basis }) => total + basis.size, count + 1));
    const gram = (this.gram = atLeast(this.gram, size * size)).fill(0, 0, size * size);
    for (let i = 0; i < count; i++) copy(gram, i * size, columns.gram, i * (count + 1), i + 1);
    let row = count;
    for (const { basis } of views) {
      const linear = columns.productsWith(basis);
      for (let i = 0; i < basis.size; i++) {
        for (let j = 0; j < count; j++) gram[(row + i) * size + j] = linear[j * basis.size + i];
      }
      for (let k = 0, column = count; column <= row && k < views.length; column += views[k++].basis.size) {
        const other = views[k].basis;
        if (onDifferentRows(system.curves[basis.curve], system.curves[other.curve])) continue;
        const products = basis.productsWith(other);
        for (let i = 0; i < basis.size; i++)
          copy(gram, (row + i) * size + column, products, i * other.size, other.size);
      }
      row += basis.size;
    }
  }

  #assembleRuns(state: State): void {
    const { focus, views, runs } = this;
    for (let depth = 0; depth < focus.length; depth++) {
      const solver = state.solvers[focus[depth]];
      runs[0].products[depth] = prepared(solver, this.columns.productsWith(solver.basis));
      for (let i = 0; i < views.length; i++) {
        runs[i + 1].count = views[i].basis.size;
        runs[i + 1].products[depth] = prepared(solver, views[i].basis.productsWith(solver.basis));
      }
    }
  }

  #assembleResponse(state: State): void {
    const { size, gram, columns } = this;
    const { count } = columns;
    let at = (size - 1) * size;
    copy(gram, at, columns.gram, count * (count + 1), count);
    at += count;
    for (const { basis } of this.views) {
      columns.writeResponse(basis, state, gram, at);
      at += basis.size;
    }
    gram[at] = columns.gram[count * (count + 2)];
  }

  #assembleFocusResponse(state: State): void {
    const { focus, runs } = this;
    const { products } = runs[runs.length - 1];
    for (let depth = 0; depth < focus.length; depth++) {
      const solver = state.solvers[focus[depth]];
      if (this.columns.isFixed) products[depth] = runs[0].products[depth];
      else {
        this.columns.writeResponse(
          solver.basis,
          state,
          (products[depth] = atLeast(products[depth], solver.basis.size)),
          0,
        );
        solver.prepare?.(products[depth], 0);
      }
    }
  }
}
