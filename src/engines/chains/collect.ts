import type { CurveDraws, ExpansionDraws, Parameter, SiteDraws } from "../../ir/posterior.ts";
import { hypersOf } from "../../ir/plan.ts";
import type { Hyper } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { mean, sum, variance } from "../../math/statistics.ts";
import { addScaled, concatenate, indices, transposed, vectorAt } from "../../math/vectors.ts";
import { placesOf } from "../blocks/state.ts";
import type { Solver } from "../solvers/solver.ts";
import type { Tuned } from "../steps/sampler.ts";
import type { CurveRecord, PredictorRecord } from "./record.ts";
import type { KeptKnots } from "./storage.ts";

type Own<Draws> = Omit<Draws, "shapes" | "shape" | "amplitude" | "centre">;

export interface Collected<Draws = CurveDraws> {
  draws: Draws;
  /** The posterior mean at the engine's sites. */
  atSites: Float64Array;
}

function collectExpansion(
  solvers: Solver[],
  shape: Float64Array,
  records: CurveRecord[],
): Collected<Own<ExpansionDraws>> {
  const weights = concatenate(records.map(({ kept }) => kept as Float64Array));
  const means = solvers.map(({ basis }) => new Float64Array(basis.size));
  for (let draw = 0, at = 0; draw < shape.length; at += means[shape[draw++]].length) {
    addScaled(means[shape[draw]], 0, weights, at, 1 / shape.length, means[shape[draw]].length);
  }
  const [atSites, ...parts] = solvers.map(({ basis }, i) => basis.valuesOf(means[i]));
  for (const part of parts) addScaled(atSites, 0, part, 0, 1, part.length);
  return {
    draws: {
      kind: "expansion",
      expansions: solvers.flatMap(({ storage }) => ("expansion" in storage ? storage.expansion() : [])),
      weights,
    },
    atSites,
  };
}

function collectSites(
  sites: Float64Array,
  base: Float64Array,
  knots: KeptKnots,
  records: CurveRecord[],
): Collected<Own<SiteDraws>> {
  const total = records.length * records[0].point.length;
  const shift = new Float64Array(records[0].sums.length);
  const deviations = new Float32Array(sum(records.map(({ kept }) => kept.length)));
  let filled = 0;
  for (const { sums, kept } of records) {
    addScaled(shift, 0, sums, 0, 1 / total, shift.length);
    deviations.set(kept, filled);
    filled += kept.length;
  }
  const atKnots = (states: Float64Array) =>
    Float64Array.from(indices(knots.order).flatMap((i) => knots.sites.map((site) => states[i * sites.length + site])));
  const shiftAtKnots = atKnots(shift);
  for (let at = 0; at < deviations.length;) for (const amount of shiftAtKnots) deviations[at++] -= amount;
  const means = shift.map((amount, i) => base[i] + amount);
  return {
    draws: {
      kind: "sites",
      sites: Float64Array.from(knots.sites, (site) => sites[site]),
      meanGap: (sites[sites.length - 1] - sites[0]) / (sites.length - 1),
      mean: atKnots(means),
      deviations,
      every: knots.every,
    },
    atSites: means.subarray(0, sites.length),
  };
}

/** Each of some quantities' draws, from arrays that hold `count` of them for each draw in turn. */
export function byQuantity(records: readonly Float64Array[], count: number): Float64Array[] {
  const held = transposed(concatenate(records), count);
  return indices(count).map((i) => vectorAt(held, i, held.length / count));
}

/** The draws of σ², and then of each curve's amplitudes and correlations. */
export function collectVariances({ centre }: Tuned, chains: PredictorRecord[]): Float64Array[] {
  return byQuantity(
    chains.map(({ variances }) => variances),
    centre.variances.length,
  );
}

export function collectCurve(tuned: Tuned, chains: PredictorRecord[], curve: number, knots?: KeptKnots): Collected {
  const records = chains.map(({ curves }) => curves[curve]);
  const points = concatenate(records.map(({ point }) => point));
  const used = [...new Set(points)].sort((a, b) => a - b);
  const position = new Map(used.map((point, i) => [point, i]));
  const shape = points.map((point) => position.get(point)!);
  const solvers = used.map((point) => tuned.slices[curve].pseudoTarget.components[point].solver);
  const { draws, atSites } = knots
    ? collectSites(tuned.system.sums[curve].sites.coordinates[0], tuned.centre.curves[curve], knots, records)
    : collectExpansion(solvers, shape, records);
  const amplitude = collectVariances(tuned, chains)[placesOf(tuned.system, curve)[0]].slice();
  const centre = concatenate(records.map((record) => record.centre));
  return { draws: { ...draws, shapes: solvers.map((solver) => [...solver.shape]), shape, amplitude, centre }, atSites };
}

/** `written` says how the model set the parameter, and `tuned` is it after any empirical Bayes. */
export function parameterOf(written: Hyper, tuned: Hyper, draws: () => Float64Array): Parameter {
  if (tuned.step !== "fixed") return { name: written.name, kind: "sampled", values: draws() };
  return { name: written.name, kind: written.step === "eb" ? "eb" : "fixed", values: Float64Array.of(tuned.value) };
}

export function collectHypers(tuned: Tuned, chains: PredictorRecord[], curve: number, seed: number): Parameter[] {
  const { space, pseudoTarget, spacing } = tuned.slices[curve];
  const points = concatenate(chains.map(({ curves }) => curves[curve].point));
  const { uniform } = new Random(seed, `cells of curve ${curve}`);

  // A grid point stands for its cell. Draws are spread over the cell, then drawn in to keep their variance.
  const spreadOverCells = (i: number) => {
    const axis = space.shape[i];
    const positions = points.map((point) => pseudoTarget.components[point].position[i]);
    const [centre, own] = [mean(positions), variance(positions)];
    const shrink = Math.sqrt(own / (own + spacing[i] ** 2 / 12));
    return positions.map((at) =>
      axis.valueAt(axis.centre + centre + shrink * (at - centre + (uniform() - 0.5) * spacing[i])),
    );
  };
  const [places, variances] = [placesOf(tuned.system, curve), collectVariances(tuned, chains)];
  return hypersOf(tuned.system.curves[curve]).map((hyper, i) =>
    parameterOf(hyper, space.hypers[i], () =>
      i < places.length ? variances[places[i]].slice() : spreadOverCells(i - places.length),
    ),
  );
}

/** Each coefficient's draws, and their mean measured from the engine's origin. */
export function collectLinear({ system: { linear } }: Tuned, chains: PredictorRecord[]) {
  const columns = byQuantity(
    chains.map((chain) => chain.linear),
    linear.count,
  );
  return {
    draws: columns.map((column, i) => column.map((value) => value + linear.origin[i])),
    means: Float64Array.from(columns, mean),
  };
}

/** The hyperparameters of up to `count` draws spread through the chains, one after another in one state. */
export function* hyperDraws({ centre, slices }: Tuned, chains: PredictorRecord[], count: number) {
  const state = centre.clone();
  const length = chains[0].variances.length / state.variances.length;
  const total = chains.length * length;
  const taken = Math.min(count, total);
  for (let i = 0; i < taken; i++) {
    const at = Math.floor(((i + 0.5) * total) / taken);
    const [{ variances, curves }, draw] = [chains[Math.floor(at / length)], at % length];
    state.variances.set(vectorAt(variances, draw, state.variances.length));
    curves.forEach(({ point }, curve) => {
      state.solvers[curve] = slices[curve].pseudoTarget.components[point[draw]].solver;
      state.roomFor(curve);
    });
    yield state;
  }
}
