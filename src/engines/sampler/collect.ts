import type { CurveDraws, ExpansionDraws, Parameter, SiteDraws } from "../../ir/posterior.ts";
import type { Hyper } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { mean, variance } from "../../math/statistics.ts";
import { addScaled, concatenate, indices, vectorAt } from "../../math/vectors.ts";
import type { LowRankNode } from "../structures/low-rank.ts";
import { type ChainRecord, type CurveRecord, type Knots, knotsOf } from "./record.ts";
import type { Sampler } from "./sampler.ts";

type Own<Draws> = Omit<Draws, "shapes" | "shape" | "amplitude" | "centre">;

export interface Collected<Draws = CurveDraws> {
  draws: Draws;
  /** The posterior mean at the engine's sites. */
  atSites: Float64Array;
}

function collectExpansion(
  nodes: LowRankNode[],
  shape: Float64Array,
  records: CurveRecord[],
): Collected<Own<ExpansionDraws>> {
  const weights = concatenate(records.map(({ kept }) => kept as Float64Array));
  const means = nodes.map(({ basis }) => new Float64Array(basis.size));
  for (let draw = 0, at = 0; draw < shape.length; at += means[shape[draw++]].length) {
    addScaled(means[shape[draw]], 0, weights, at, 1 / shape.length, means[shape[draw]].length);
  }
  const [atSites, ...parts] = nodes.map(({ basis }, i) => basis.valuesOf(means[i]));
  for (const part of parts) addScaled(atSites, 0, part, 0, 1, part.length);
  return { draws: { kind: "expansion", expansions: nodes.map(({ series }) => series.expansion()), weights }, atSites };
}

function collectSites(
  sites: Float64Array,
  base: Float64Array,
  knots: Knots,
  records: CurveRecord[],
): Collected<Own<SiteDraws>> {
  const total = records.length * records[0].point.length;
  const shift = new Float64Array(records[0].sums.length);
  const squares = new Float64Array(sites.length);
  const deviations = new Float32Array(records.length * records[0].kept.length);
  records.forEach((record, chain) => {
    addScaled(shift, 0, record.sums, 0, 1 / total, shift.length);
    addScaled(squares, 0, record.squares, 0, 1 / total, squares.length);
    deviations.set(record.kept, chain * record.kept.length);
  });
  const shiftAtKnots = indices(knots.order).flatMap((i) => knots.sites.map((site) => shift[i * sites.length + site]));
  for (let at = 0; at < deviations.length;) for (const amount of shiftAtKnots) deviations[at++] -= amount;
  const means = shift.map((amount, i) => base[i] + amount);
  const variances = squares.map((square, i) => Math.max(0, square - shift[i] ** 2));
  return {
    draws: {
      kind: "sites",
      sites,
      mean: means,
      variance: variances,
      knots: Float64Array.from(knots.sites),
      deviations,
    },
    atSites: means.subarray(0, sites.length),
  };
}

export function collectCurve(sampler: Sampler, chains: ChainRecord[], curve: number): Collected {
  const records = chains.map(({ curves }) => curves[curve]);
  const points = concatenate(records.map(({ point }) => point));
  const used = [...new Set(points)].sort((a, b) => a - b);
  const position = new Map(used.map((point, i) => [point, i]));
  const shape = points.map((point) => position.get(point)!);
  const nodes = used.map((point) => sampler.updates[curve].reference.components[point].node);
  const knots = knotsOf(sampler, curve);
  const { draws, atSites } = knots
    ? collectSites(sampler.system.sums[curve].sites.coordinates[0], sampler.centre.curves[curve], knots, records)
    : collectExpansion(nodes as LowRankNode[], shape, records);
  const amplitude = concatenate(records.map((record) => record.amplitude));
  const centre = concatenate(records.map((record) => record.centre));
  return { draws: { ...draws, shapes: nodes.map((node) => [...node.shape]), shape, amplitude, centre }, atSites };
}

/** `written` says how the model set the parameter, and `tuned` is it after any empirical Bayes. */
export function parameterOf(written: Hyper, tuned: Hyper, draws: () => Float64Array): Parameter {
  if (tuned.step !== "fixed") return { name: written.name, kind: "sampled", values: draws() };
  return { name: written.name, kind: written.step === "eb" ? "eb" : "fixed", values: Float64Array.of(tuned.value) };
}

export function collectHypers(sampler: Sampler, chains: ChainRecord[], curve: number, seed: number): Parameter[] {
  const { space, reference, spacing } = sampler.updates[curve];
  const { amplitude, shape } = sampler.system.problem.curves[curve];
  const points = concatenate(chains.map(({ curves }) => curves[curve].point));
  const { uniform } = new Random(seed, `cells of curve ${curve}`);

  // A lattice point stands for its cell. Draws are spread over the cell, then drawn in to keep their variance.
  const spreadOverCells = (i: number) => {
    const axis = space.shape[i];
    const positions = points.map((point) => reference.components[point].position[i]);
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

/** Each coefficient's draws for the columns as given, and their mean as the engine holds it. */
export function collectLinear({ system: { linear } }: Sampler, chains: ChainRecord[]) {
  const held = concatenate(chains.map((chain) => chain.linear));
  const total = chains.length * chains[0].noise.length;
  const draws = indices(linear.count).map(() => new Float64Array(total));
  const [raw, means] = [new Float64Array(linear.count), new Float64Array(linear.count)];
  for (let draw = 0; draw < total; draw++) {
    const coefficients = vectorAt(held, draw, linear.count);
    linear.toRaw(coefficients, raw);
    for (let i = 0; i < linear.count; i++) {
      draws[i][draw] = raw[i];
      means[i] += coefficients[i] / total;
    }
  }
  return { draws, means };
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
      state.nodes[curve] = sampler.updates[curve].reference.components[point[draw]].node;
      state.amplitudes[curve] = amplitude[draw];
      state.roomFor(curve);
    });
    yield state;
  }
}
