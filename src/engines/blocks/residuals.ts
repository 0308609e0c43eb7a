import { concatenate, dot, indices } from "../../math/vectors.ts";
import { locateRows, newStencil } from "../statistics/sites.ts";
import type { State } from "./state.ts";
import { gather } from "../statistics/stencils.ts";
import { CHUNK } from "../statistics/rows.ts";
import type { System } from "../statistics/system.ts";

/** Linear coefficients, and each curve's values at its sites. */
export interface Terms {
  linear: Float64Array;
  curves: Float64Array[];
}

export function termsAt(state: State): Terms {
  return { linear: state.linear, curves: indices(state.solvers.length).map((curve) => state.valuesAtSites(curve)) };
}

/** Calls `use` with the residuals of each run of rows, or of one run in every `stride`. */
export function forEachResidual(
  system: System,
  { linear, curves }: Terms,
  use: (residuals: Float64Array, from: number) => void,
  stride = 1,
): void {
  const residuals = new Float64Array(CHUNK);
  const stencil = newStencil(CHUNK, Math.max(1, ...system.sums.map(({ sites }) => sites.width)));
  const negated = curves.map((values) => values.map((value) => -value));
  for (let from = 0; from < system.rows; from += stride * CHUNK) {
    const to = Math.min(system.rows, from + CHUNK);
    system.source.readResponse(from, to, residuals);
    system.linear.addTo(residuals, from, to, linear, -1);
    system.sums.forEach(({ sites }, j) => {
      locateRows(system.curves[j], sites, from, to, stencil);
      gather(stencil, sites.width, to - from, negated[j], residuals);
    });
    use(residuals.subarray(0, to - from), from);
  }
}

export function residualsAt(system: System, state: State): Float64Array {
  const all = new Float64Array(system.rows);
  forEachResidual(system, termsAt(state), (residuals, from) => all.set(residuals, from));
  return all;
}

/** Of large data, this many runs of rows are checked for misfit. Runs keep neighbours in time together. */
const CHECKED_RUNS = 4;
const checkedStride = (rows: number) => Math.ceil(rows / CHUNK / CHECKED_RUNS);

export function checkedRows(rows: number): number[] {
  const step = CHUNK * checkedStride(rows);
  return indices(Math.ceil(rows / step)).flatMap((run) =>
    indices(Math.min(CHUNK, rows - run * step)).map((at) => run * step + at),
  );
}

export function predictorsOfChecked(system: System, state: State): Float64Array {
  const runs: Float64Array[] = [];
  const { response } = system.source.regression;
  const keep = (residuals: Float64Array, from: number) =>
    runs.push(residuals.map((left, at) => response[from + at] - left));
  forEachResidual(system, termsAt(state), keep, checkedStride(system.rows));
  return concatenate(runs);
}

/** The unweighted sum of squared residuals: from the cross-products where they can give it, and else from the rows. */
export function squaredResiduals(system: System, terms: Terms): number {
  const weights = [...terms.linear.map((value) => -value), 1];
  let total = 0;
  weights.forEach((a, i) =>
    weights.forEach((b, j) => (total += j > i ? 0 : (i === j ? 1 : 2) * a * b * system.gram[i * weights.length + j])),
  );
  terms.curves.forEach((values, curve) => {
    const { length } = values;
    weights.forEach(
      (weight, i) => (total -= 2 * weight * dot(system.sums[curve].columns, i * length, values, 0, length)),
    );
    terms.curves.forEach(
      (others, other) =>
        (total += dot(system.carry(other, others, curve, new Float64Array(length)), 0, values, 0, length)),
    );
  });
  if (!system.source.regression.weights && total > 1e-6 * system.totalSquares) return total;
  total = 0;
  forEachResidual(system, terms, (residuals) => (total += dot(residuals, 0, residuals, 0, residuals.length)));
  return total;
}
