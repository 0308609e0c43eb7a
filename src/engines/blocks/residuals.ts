import { concatenate, dot, indices, newVector } from "../../math/vectors.ts";
import { locateRows, newStencil } from "../statistics/sites.ts";
import type { State } from "./state.ts";
import { gather } from "../statistics/stencils.ts";
import { CHUNK } from "../statistics/rows.ts";
import type { Terms } from "../statistics/sums.ts";
import type { Work } from "../work.ts";
import type { System } from "../statistics/system.ts";

export function termsAt(state: State): Terms {
  return { linear: state.linear, curves: indices(state.solvers.length).map((curve) => state.valuesAtSites(curve)) };
}

/** Room for the widest stencil, a surface's. */
const STENCIL = newStencil(CHUNK, 16);

/** Calls `use` with the residuals of each run of rows, or of one run in every `stride`. */
export function forEachResidual(
  system: System,
  { linear, curves }: Terms,
  use: (residuals: Float64Array, from: number) => void,
  stride = 1,
): void {
  const residuals = newVector(Math.min(CHUNK, system.rows));
  const subtracters = curves.map((values, j) => {
    const { sites } = system.sums[j];
    const curve = system.curves[j];
    const negated = values.map((value) => -value);
    return (
      (curve.only || curve.multiplier ? undefined : sites.adder?.(negated)) ??
      ((from: number, to: number, rows: Float64Array) =>
        gather(locateRows(curve, sites, from, to, STENCIL), sites.width, to - from, negated, rows))
    );
  });
  for (let from = 0; from < system.rows; from += stride * CHUNK) {
    const to = Math.min(system.rows, from + CHUNK);
    system.source.readResponse(from, to, residuals);
    system.linear.addTo(residuals, from, to, linear, -1);
    for (const subtract of subtracters) subtract(from, to, residuals);
    use(residuals.subarray(0, to - from), from);
  }
}

export function residualsAt(system: System, state: State): Float64Array {
  const all = new Float64Array(system.rows);
  forEachResidual(system, termsAt(state), (residuals, from) => all.set(residuals, from));
  return all;
}

/** Every row's predictor, with any offset. */
export function predictorsOf(system: System, terms: Terms): Float64Array {
  const { response } = system.source.regression;
  const all = new Float64Array(system.rows);
  forEachResidual(system, terms, (residuals, from) => {
    for (let at = 0; at < residuals.length; at++) all[from + at] = response[from + at] - residuals[at];
  });
  return all;
}

export const predictorsAt = (system: System, state: State) => predictorsOf(system, termsAt(state));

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
  if (system.remote) return new Float64Array(0);
  const runs: Float64Array[] = [];
  const { response } = system.source.regression;
  const keep = (residuals: Float64Array, from: number) =>
    runs.push(residuals.map((left, at) => response[from + at] - left));
  forEachResidual(system, termsAt(state), keep, checkedStride(system.rows));
  return concatenate(runs);
}

/** The unweighted sum of squared residuals: from the cross-products where they can give it, and else from the rows. */
export function* squaredResiduals(system: System, terms: Terms): Work<number> {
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
  if (!system.summed.regression.weights && total > 1e-6 * system.totalSquares) return total;
  if (system.remote) return yield* system.remote.squaredResiduals(terms);
  total = 0;
  forEachResidual(system, terms, (residuals) => (total += dot(residuals, 0, residuals, 0, residuals.length)));
  return total;
}
