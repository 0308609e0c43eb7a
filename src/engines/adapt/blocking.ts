import type { Grouping } from "../../ir/plan.ts";
import { Random } from "../../math/random.ts";
import { sum } from "../../math/statistics.ts";
import { dot, indices } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import { blockOf, workOf } from "../blocks/cost.ts";
import type { State } from "../blocks/state.ts";
import { onDifferentRows } from "../statistics/rows.ts";
import type { System } from "../statistics/system.ts";

/** A `Grouping` with its block made. */
export interface Move {
  block: Block;
  curves: readonly number[];
}

export const groupingsOf = (moves: readonly Move[], predictor: number): Grouping[] =>
  moves.map(({ block, curves }) => ({
    block: { predictor, curves: block.members, isNarrow: block.holdsNoise },
    curves,
  }));

interface Sharing {
  /** The least coupling at which curves share a block. */
  coupling: number;
  /** How many times a sweep factors the block. */
  factors(members: number): number;
  /** A block may cost this many times the sweeps that it saves, up to `mostWork`. */
  generosity: number;
  mostWork: number;
}

const DRAW_TOGETHER: Sharing = { coupling: 0.3, factors: () => 1, generosity: 1.5, mostWork: 1e7 };
const COLLAPSE_TOGETHER: Sharing = {
  coupling: 0.75,
  factors: (members) => 2.5 * members,
  generosity: 1.5,
  mostWork: 2.5e6,
};
/** Past that it may cost this share of them, since the slowest direction is seldom one that is reported. */
const SURE_SAVING = 0.5;
/** A block that takes no more multiplications a sweep than this is always worth having. */
const CHEAP = 1e5;
/** Nested terms trade variance, however little one of them has at the mode, so they count as this strongly coupled. */
const NESTED = 0.999;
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
  const { weights, share } = system.sums[second.members[0]];
  let previous: Float64Array | undefined;
  const changes: number[] = [];
  for (let step = 0; step < POWER_STEPS; step++) {
    for (const block of [first, second]) {
      block.condition(state);
      block.draw(state, step === 0 ? normal : undefined);
    }
    const values = state.valuesAtSites(second.members[0]);
    const change = values.map((value, site) => value - (previous?.[site] ?? 0));
    const centre = dot(share, 0, change, 0, change.length);
    changes.push(Math.sqrt(change.reduce((total, value, site) => total + weights[site] * (value - centre) ** 2, 0)));
    previous = values;
    if (step > 1 && changes[step] <= 1e-6 * changes[1]) return 0;
  }
  return changes[POWER_STEPS - 1] / changes[POWER_STEPS - 2];
}

/** Joins the most strongly coupled curves first, wherever a block costs less than the sweeps that it saves. */
function group(system: System, state: State, pairs: number[][], sharing: Sharing): number[][] {
  const groups = indices(state.solvers.length).map((curve) => [curve]);
  const apart = groups.map((members) => OVERHEAD + 3 * workOf(blockOf(system, state, members), state));
  for (const [a, b, strength] of pairs) {
    if (groups[a] === groups[b] || !(strength > sharing.coupling)) continue;
    const joined = [...groups[a], ...groups[b]].sort((x, y) => x - y);
    const saved = ((1 + strength) / Math.max(1e-3, 1 - strength)) * sum(joined.map((curve) => apart[curve]));
    const block = blockOf(system, state, joined);
    const allowed = Math.max(CHEAP, SURE_SAVING * saved, Math.min(sharing.generosity * saved, sharing.mostWork));
    // Nested terms cost together what they do apart.
    if (block.others.length > 0 && sharing.factors(joined.length) * workOf(block, state) > allowed) continue;
    for (const curve of joined) groups[curve] = joined;
  }
  return [...new Set(groups)];
}

/**
 * Chooses the blocks of a sweep. `alone` has a block for each curve, and then any for the coefficients. A constrained
 * curve shares one only if it is taken `asFree`.
 */
export function scheduleMoves(system: System, state: State, alone: readonly Block[], asFree = false): Move[] {
  const { curves } = system;
  const mayShare = (curve: number) => asFree || !curves[curve].constrained;
  const areNested = (a: number, b: number) => system.summed.parentsOf(a, b) ?? system.summed.parentsOf(b, a);
  const pairs = indices(curves.length)
    .flatMap((a) => indices(a).map((b) => [a, b]))
    .filter(([a, b]) => !onDifferentRows(curves[a], curves[b]) && mayShare(a) && mayShare(b))
    .map(([a, b]) => [a, b, areNested(a, b) ? NESTED : coupling(system, state, alone[a], alone[b])])
    .sort((x, y) => y[2] - x[2]);
  const collapsed = group(system, state, pairs, COLLAPSE_TOGETHER);
  const drawn = group(system, state, pairs, DRAW_TOGETHER).filter(
    (members) => !collapsed.some((other) => members.every((curve) => other.includes(curve))),
  );
  const moveOf = (members: number[], updated: number[]): Move => ({
    block: members.length === 1 ? alone[members[0]] : blockOf(system, state, members),
    curves: updated,
  });
  return [
    ...collapsed.map((members) => moveOf(members, members)),
    ...drawn.map((members) => moveOf(members, [])),
    ...alone.slice(curves.length).map((block) => ({ block, curves: [] })),
  ];
}
