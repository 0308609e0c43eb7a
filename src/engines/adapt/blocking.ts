import type { Grouping } from "../../ir/plan.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import { dot, indices } from "../../math/vectors.ts";
import { Block } from "../blocks/block.ts";
import { workOf } from "../blocks/cost.ts";
import type { State } from "../blocks/state.ts";
import { onDifferentRows, type System } from "../statistics/system.ts";

/** A `Grouping` with its block made. */
export interface Move {
  block: Block;
  curves: readonly number[];
  carried?: number;
}

export const groupingsOf = (moves: readonly Move[]): Grouping[] =>
  moves.map(({ block, ...rest }) => ({ block: block.members, ...rest }));

interface Sharing {
  /** The least coupling at which curves share a block. */
  coupling: number;
  /** How many times a sweep factors the block. */
  factors(members: number): number;
  /** How many times the cost of the sweeps that it saves a block may cost, and the most that it may. */
  generosity: number;
  mostWork: number;
}

const DRAW_TOGETHER: Sharing = { coupling: 0.3, factors: () => 1, generosity: 1.5, mostWork: 1e7 };
const COLLAPSE_TOGETHER: Sharing = {
  coupling: 0.75,
  factors: (members) => 2.5 * members,
  generosity: 15,
  mostWork: 2.5e6,
};
const POWER_STEPS = 30;
/** What a sweep costs for each curve besides its factors, in multiplications. */
const OVERHEAD = 8000;

/**
 * The autocorrelation that drawing two curves in turn would leave in their slowest direction. It equals the rate at
 * which backfitting them converges, which a few sweeps from a random start reveal.
 */
function coupling(system: System, from: State, first: Block, second: Block): number {
  const state = from.clone();
  const { normal } = new Random(0, "coupling");
  const { weights, share } = system.sums[second.focus];
  let previous: Float64Array | undefined;
  const changes: number[] = [];
  for (let step = 0; step < POWER_STEPS; step++) {
    for (const block of [first, second]) {
      block.condition(state);
      block.draw(state, step === 0 ? normal : undefined);
    }
    const values = state.valuesAtSites(second.focus);
    const change = values.map((value, site) => value - (previous?.[site] ?? 0));
    const centre = dot(share, 0, change, 0, change.length);
    changes.push(Math.sqrt(change.reduce((total, value, site) => total + weights[site] * (value - centre) ** 2, 0)));
    previous = values;
    if (step > 1 && changes[step] <= 1e-6 * changes[1]) return 0;
  }
  return changes[POWER_STEPS - 1] / changes[POWER_STEPS - 2];
}

/** Outside the Gaussian family, a fresh proposal for more labels than this is never accepted. */
const MANY_LABELS = 200;

function hasManyLabels({ problem, sums }: System, curve: number): boolean {
  const isOnLabels = problem.curves[curve].structure.kind === "labels";
  return problem.likelihood !== undefined && isOnLabels && sums[curve].sites.count > MANY_LABELS;
}

/** Joins the most strongly coupled curves first, wherever a block costs less than the sweeps that it saves. */
function group(system: System, state: State, pairs: number[][], sharing: Sharing): number[][] {
  const groups = indices(state.solvers.length).map((curve) => [curve]);
  const apart = groups.map((members) => OVERHEAD + 3 * workOf(system, new Block(system, members), state));
  for (const [a, b, strength] of pairs) {
    if (groups[a] === groups[b] || !(strength > sharing.coupling)) continue;
    const joined = [...groups[a], ...groups[b]].sort((x, y) => x - y);
    if (joined.filter((curve) => hasManyLabels(system, curve)).length > 1) continue;
    const sweepsSaved = (1 + strength) / Math.max(1e-3, 1 - strength);
    const allowed = sharing.generosity * sweepsSaved * sum(joined.map((curve) => apart[curve]));
    if (
      sharing.factors(joined.length) * workOf(system, new Block(system, joined), state) >
      Math.min(allowed, sharing.mostWork)
    )
      continue;
    for (const curve of joined) groups[curve] = joined;
  }
  return [...new Set(groups)];
}

/** Chooses the blocks of a sweep. `alone` has a block for each curve. */
export function scheduleMoves(system: System, state: State, alone: readonly Block[]): Move[] {
  const { curves } = system.problem;
  const pairs = indices(curves.length)
    .flatMap((a) => indices(a).map((b) => [a, b]))
    .filter(([a, b]) => !onDifferentRows(curves[a], curves[b]))
    .map(([a, b]) => [a, b, coupling(system, state, alone[a], alone[b])])
    .sort((x, y) => y[2] - x[2]);
  const collapsed = group(system, state, pairs, COLLAPSE_TOGETHER);
  const ofFew = pairs.filter(([a, b]) => !hasManyLabels(system, a) && !hasManyLabels(system, b));
  const drawn = group(system, state, ofFew, DRAW_TOGETHER).filter(
    (members) => !collapsed.some((other) => members.every((curve) => other.includes(curve))),
  );
  const moveOf = (members: number[], updated: number[]): Move => {
    if (members.length === 1) return { block: alone[members[0]], curves: updated };
    const carried = members.find((curve) => hasManyLabels(system, curve));
    return { block: new Block(system, members), curves: updated.filter((curve) => curve !== carried), carried };
  };
  const together = collapsed.map((members) => moveOf(members, members));
  return [
    ...together,
    ...together.flatMap(({ carried }) => (carried === undefined ? [] : moveOf([carried], [carried]))),
    ...drawn.map((members) => moveOf(members, [])),
  ];
}
