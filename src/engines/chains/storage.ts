// What is kept of a curve that has a value at each site. Each kept draw is whole, so no correlation is lost.
import { count, fail, type Warning } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { MarkovStructure } from "../../ir/prior.ts";
import { sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { Sampler } from "../steps/sampler.ts";

/** A term with up to this many numbers in a draw keeps them all, in every draw. */
const SMALL = 1000;
/** Larger terms keep this share of the draws, or more while that takes under `ROOM` numbers. */
const LEAST_SHARE = 1 / 4;
const ROOM = 4e6;
/** Past this many numbers they keep fewer, down to the fewest that can measure an sd to a tenth. */
const MOST_ROOM = 2e7;
const FEWEST_DRAWS = 50;
/** With fewer draws than this, an sd is off by more than 5%. */
const FEW_DRAWS = 200;
/**
 * The most that the rows between two knots may say: their precision times the prior variance gained across the gap.
 * Results fill a gap from the prior, except that a straight curve gets no more than a line, and so needs short gaps.
 */
const MOST_INFORMATION = { bridged: 0.05, straight: 1e-4 };

export interface Knots {
  sites: number[];
  /** How many numbers of the state are kept at each. */
  order: number;
  /** One draw in this many is kept. */
  every: number;
}

/** Sites spread in both rank and distance, and closer wherever the data see detail between them. */
function markovKnots({ system, centre }: Sampler, curve: number, structure: MarkovStructure, most: number): number[] {
  const { sites, weights } = system.sums[curve];
  const [inputs] = sites.coordinates;
  const hyper = system.problem.curves[curve].nameShape(centre.solvers[curve].shape);
  const ratio = centre.amplitudes[curve] / centre.noise;
  const allowed = MOST_INFORMATION[structure.covarianceBeyond ? "straight" : "bridged"];
  const last = inputs.length - 1;
  const knots = [0];
  for (let site = 1, weight = 0; site < last; site++) {
    const previous = knots[knots.length - 1];
    const [gap, steps] = [inputs[site + 1] - inputs[previous], site + 1 - previous];
    const gained = structure.covarianceBeyond?.(gap, gap, gap / steps) ?? structure.step(gap, hyper).noise[0][0];
    weight += weights[site];
    const isFar = gap > (4 * (inputs[last] - inputs[0])) / most || steps > (2 * last) / most;
    if (!isFar && weight * ratio * gained <= allowed) continue;
    knots.push(site);
    weight = 0;
  }
  return [...knots, last];
}

function knotsOf(sampler: Sampler, curve: number): Omit<Knots, "every"> | undefined {
  const { structure } = sampler.system.problem.curves[curve];
  if (structure.kind === "basis" || structure.kind === "kernel") return undefined;
  const sites = sampler.system.sums[curve].sites.count;
  if (structure.kind === "labels") return { sites: indices(sites), order: 1 };
  const order = structure.covarianceBeyond ? 1 : sampler.centre.solvers[curve].coefficientCount / sites;
  const most = SMALL / order;
  return { sites: sites <= most ? indices(sites) : markovKnots(sampler, curve, structure, most), order };
}

/** For each curve that is not of low rank, what a run of this many draws in all keeps of it. */
export function storageOf(sampler: Sampler, draws: number): (Knots | undefined)[] {
  const all = sampler.slices.map((_, curve) => knotsOf(sampler, curve));
  const widths = all.map((knots) => (knots ? knots.sites.length * knots.order : 0));
  const large = sum(widths.filter((width) => width > SMALL));
  const kept = Math.max(ROOM / large, Math.min(LEAST_SHARE * Math.max(draws, 4000), MOST_ROOM / large), FEWEST_DRAWS);
  const every = Math.max(1, Math.floor(draws / kept));
  return all.map((knots, curve) => knots && { ...knots, every: widths[curve] > SMALL ? every : 1 });
}

/** Refuses a run whose draws would not fit in memory, and says where few of them will be kept. */
export function checkRoom(sampler: Sampler, draws: number): Warning[] {
  const storage = storageOf(sampler, draws);
  const widths = sampler.slices.map(({ pseudoTarget }, curve) => {
    const knots = storage[curve];
    return knots
      ? (knots.sites.length * knots.order) / knots.every
      : Math.max(...pseudoTarget.components.map(({ solver }) => solver.basis.size));
  });
  const most = Math.floor(LIMITS.numbers / 2 / (sum(widths) + sampler.system.linear.count + 1));
  if (draws > most) {
    const message = `There is room for ${count(most, "draw")} of this model, over all chains.`;
    fail("limit", message, undefined, "Ask for fewer draws.");
  }
  return storage.flatMap((knots, curve) => {
    const kept = Math.ceil(draws / (knots?.every ?? 1));
    if (kept === draws || kept >= FEW_DRAWS) return [];
    const { label } = sampler.system.problem.curves[curve];
    const error = Math.round(100 / Math.sqrt(2 * kept));
    const message = `There is room for only ${kept} draws of ${label}, so the sds of predictions are uncertain by about ${error}%.`;
    return { code: "few-draws", message };
  });
}
