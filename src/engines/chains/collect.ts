import type { CurveDraws, ExpansionDraws, Parameter, SiteDraws } from "../../ir/posterior.ts";
import type { Hyper } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { mean, sum, variance } from "../../math/statistics.ts";
import { addScaled, concatenate, indices, transposed, vectorAt } from "../../math/vectors.ts";
import type { LowRankSolver } from "../solvers/low-rank/solver.ts";
import type { ChainRecord, CurveRecord } from "./record.ts";
import type { Sampler } from "../steps/sampler.ts";
import type { Knots } from "./storage.ts";

type Own<Draws> = Omit<Draws, "shapes" | "shape" | "amplitude" | "centre">;

export interface Collected<Draws = CurveDraws> {
  draws: Draws;
  /** The posterior mean at the engine's sites. */
  atSites: Float64Array;
}

function collectExpansion(
  solvers: LowRankSolver[],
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
    draws: { kind: "expansion", expansions: solvers.map(({ series }) => series.expansion()), weights },
    atSites,
  };
}

function collectSites(
  sites: Float64Array,
  base: Float64Array,
  knots: Knots,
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

export function collectCurve(sampler: Sampler, chains: ChainRecord[], curve: number, knots?: Knots): Collected {
  const records = chains.map(({ curves }) => curves[curve]);
  const points = concatenate(records.map(({ point }) => point));
  const used = [...new Set(points)].sort((a, b) => a - b);
  const position = new Map(used.map((point, i) => [point, i]));
  const shape = points.map((point) => position.get(point)!);
  const solvers = used.map((point) => sampler.slices[curve].pseudoTarget.components[point].solver);
  const { draws, atSites } = knots
    ? collectSites(sampler.system.sums[curve].sites.coordinates[0], sampler.centre.curves[curve], knots, records)
    : collectExpansion(solvers as LowRankSolver[], shape, records);
  const amplitude = concatenate(records.map((record) => record.amplitude));
  const centre = concatenate(records.map((record) => record.centre));
  return { draws: { ...draws, shapes: solvers.map((solver) => [...solver.shape]), shape, amplitude, centre }, atSites };
}

/** `written` says how the model set the parameter, and `tuned` is it after any empirical Bayes. */
export function parameterOf(written: Hyper, tuned: Hyper, draws: () => Float64Array): Parameter {
  if (tuned.step !== "fixed") return { name: written.name, kind: "sampled", values: draws() };
  return { name: written.name, kind: written.step === "eb" ? "eb" : "fixed", values: Float64Array.of(tuned.value) };
}

export function collectHypers(sampler: Sampler, chains: ChainRecord[], curve: number, seed: number): Parameter[] {
  const { space, pseudoTarget, spacing } = sampler.slices[curve];
  const { amplitude, shape } = sampler.system.problem.curves[curve];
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
  return [
    parameterOf(amplitude, space.amplitude.hyper, () =>
      concatenate(chains.map(({ curves }) => curves[curve].amplitude)),
    ),
    ...shape.map((hyper, i) => parameterOf(hyper, space.shape[i].hyper, () => spreadOverCells(i))),
  ];
}

/** Each coefficient's draws, and their mean measured from the engine's origin. */
export function collectLinear({ system: { linear } }: Sampler, chains: ChainRecord[]) {
  const held = transposed(concatenate(chains.map((chain) => chain.linear)), linear.count);
  const columns = indices(linear.count).map((i) => vectorAt(held, i, held.length / linear.count));
  return {
    draws: columns.map((column, i) => column.map((value) => value + linear.origin[i])),
    means: Float64Array.from(columns, mean),
  };
}

/** The hyperparameters of up to `count` draws spread through the chains, one after another in one state. */
export function* hyperDraws(sampler: Sampler, chains: ChainRecord[], count: number) {
  const state = sampler.centre.clone();
  const length = chains[0].noise.length;
  const total = chains.length * length;
  const taken = Math.min(count, total);
  for (let i = 0; i < taken; i++) {
    const at = Math.floor(((i + 0.5) * total) / taken);
    const [{ noise, curves }, draw] = [chains[Math.floor(at / length)], at % length];
    state.noise = noise[draw];
    curves.forEach(({ point, amplitude }, curve) => {
      state.solvers[curve] = sampler.slices[curve].pseudoTarget.components[point[draw]].solver;
      state.amplitudes[curve] = amplitude[draw];
      state.roomFor(curve);
    });
    yield state;
  }
}
