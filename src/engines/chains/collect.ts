import type { ExpansionDraws, GroupedDraws, Parameter, PriorDraws, SiteDraws } from "../../ir/posterior.ts";
import { hypersOf } from "../../ir/plan.ts";
import type { Hyper } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { extent, lastAtMost, mean, sum, variance } from "../../math/statistics.ts";
import { addScaled, concatenate, indices, transposed, vectorAt } from "../../math/vectors.ts";
import { placesOf } from "../blocks/state.ts";
import type { Knots, Solver } from "../solvers/solver.ts";
import type { Tuned } from "../steps/sampler.ts";
import { compacted } from "./compact.ts";
import type { CurveRecord, PredictorRecord } from "./record.ts";
import type { Storage } from "./storage.ts";

type Own<Draws> = Draws extends unknown ? Omit<Draws, "shapes" | "shape" | "amplitude" | "centre"> : never;

export interface Collected<Draws = PriorDraws> {
  draws: Draws;
  /** The posterior mean at the engine's sites. */
  atSites: Float64Array;
}

function joined<Kept extends Float32Array | Float64Array>(
  records: CurveRecord[],
  type: new (length: number) => Kept,
): Kept {
  const all = new type(sum(records.map(({ kept }) => kept.length)));
  records.reduce((start, { kept }) => (all.set(kept, start), start + kept.length), 0);
  return all;
}

function collectWeights(
  solvers: Solver[],
  shape: Float64Array,
  records: CurveRecord[],
  { every }: Storage,
  isWithin: boolean,
): Collected<Own<ExpansionDraws | GroupedDraws>> {
  const expansions = solvers.map(({ storage }) => ("expansions" in storage ? storage.expansions() : []));
  const draws = isWithin
    ? ({ kind: "grouped", expansions, weights: joined(records, Float32Array), every } as const)
    : ({ kind: "expansion", expansions: expansions.flat(), weights: joined(records, Float64Array) } as const);
  const means = solvers.map(({ basis }) => new Float64Array(basis.size));
  const share = 1 / Math.ceil(shape.length / every);
  for (let draw = 0, at = 0; draw < shape.length; draw += every) {
    const own = means[shape[draw]];
    for (let i = 0; i < own.length; i++) own[i] += share * draws.weights[at++];
  }
  const [atSites, ...parts] = solvers.map(({ basis }, i) => basis.valuesOf(means[i]));
  for (const part of parts) addScaled(atSites, 0, part, 0, 1, part.length);
  return { draws, atSites };
}

function collectSites(
  tuned: Tuned,
  curve: number,
  records: CurveRecord[],
  knots: Knots,
  every: number,
): Collected<Own<SiteDraws>> {
  const { inputs, sites, order } = knots;
  const total = records.length * records[0].point.length;
  const shift = new Float64Array(records[0].sums.length);
  for (const { sums } of records) addScaled(shift, 0, sums, 0, 1 / total, shift.length);
  const atKnots = (states: Float64Array) =>
    Float64Array.from(indices(order).flatMap((i) => sites.map((site) => states[i * inputs.length + site])));
  const deviations = joined(records, Float32Array);
  const shiftAtKnots = atKnots(shift);
  for (let at = 0; at < deviations.length;)
    for (let i = 0; i < shiftAtKnots.length; i++) deviations[at++] -= shiftAtKnots[i];
  const means = shift.map((amount, i) => tuned.centre.curves[curve][i] + amount);
  const [least, most] = extent(inputs);
  const { labels, bends = inputs } = tuned.system.sums[curve].sites;
  const starts = labels?.starts;
  return {
    draws: {
      kind: "sites",
      sites: Float64Array.from(sites, (site) => inputs[site]),
      meanGap: (most - least) / Math.max(1, bends.length / (starts ? starts.length - 1 : 1) - 1),
      bends:
        bends === inputs
          ? undefined
          : inputs.subarray(1).map((to, i) => lastAtMost(bends, to) - lastAtMost(bends, inputs[i])),
      mean: atKnots(means),
      deviations,
      every,
      starts: starts && Float64Array.from(starts),
    },
    atSites: tuned.centre.solvers[curve].basis.valuesOf(means),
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

export function collectCurve(tuned: Tuned, chains: PredictorRecord[], curve: number, storage: Storage): Collected {
  const records = chains.map(({ curves }) => curves[curve]);
  const points = concatenate(records.map(({ point }) => point));
  const used = [...new Set(points)].sort((a, b) => a - b);
  const position = new Map(used.map((point, i) => [point, i]));
  const shape = points.map((point) => position.get(point)!);
  const solvers = used
    .map((point) => tuned.slices[curve].pseudoTarget.components[point].solver)
    .map((solver) => solver.eigenbasis?.of ?? solver);
  const { draws, atSites } = storage.knots
    ? collectSites(tuned, curve, records, storage.knots, storage.every)
    : collectWeights(solvers, shape, records, storage, tuned.system.curves[curve].within !== undefined);
  const amplitude = collectVariances(tuned, chains)[placesOf(tuned.system, curve)[0]].slice();
  const centre = concatenate(records.map((record) => record.centre));
  const shapes = solvers.map((solver) => [...solver.shape]);
  return { draws: compacted(tuned, curve, solvers, { ...draws, shapes, shape, amplitude, centre }), atSites };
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
    const centre = mean(positions);
    const own = variance(positions);
    const shrink = Math.sqrt(own / (own + spacing[i] ** 2 / 12));
    return positions.map((at) =>
      axis.valueAt(axis.centre + centre + shrink * (at - centre + (uniform() - 0.5) * spacing[i])),
    );
  };
  const places = placesOf(tuned.system, curve);
  const variances = collectVariances(tuned, chains);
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
    const { variances, curves } = chains[Math.floor(at / length)];
    const draw = at % length;
    state.variances.set(vectorAt(variances, draw, state.variances.length));
    curves.forEach(({ point }, curve) => {
      state.solvers[curve] = slices[curve].pseudoTarget.components[point[draw]].solver;
      state.roomFor(curve);
    });
    yield state;
  }
}
