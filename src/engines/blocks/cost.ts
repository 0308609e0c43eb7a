// What a block costs, and the focus that makes it cheapest.
import { sum } from "../../math/statistics.ts";
import { EffectsSolver } from "../solvers/effects.ts";
import type { System } from "../statistics/system.ts";
import { type Block, DenseBlock } from "./block.ts";
import { AllColumns } from "./columns.ts";
import { isNarrow, isWide, NarrowColumns } from "./narrow.ts";
import type { State } from "./state.ts";
import { WideBlock } from "./wide.ts";

/** A low-rank curve with fewer functions than this is cheaper as dense columns, which need no rotating. */
const LEAST_FOCUS_RANK = 48;
/** Whitening costs about as much for each innovation as this many multiplications. */
const WHITENING = 15;

/** The focus that leaves the fewest dense columns. */
function chooseFocus(system: System, { solvers }: State, members: readonly number[]): readonly number[] {
  if (members.length <= 1) return members;
  const sizeOf = (curves: readonly number[]) => sum(curves.map((curve) => solvers[curve].basis.size));
  const labelsOf = (curve: number) => system.sums[curve].sites.labels?.count ?? 0;
  const effects = members
    .filter((curve) => solvers[curve] instanceof EffectsSolver)
    .sort((a, b) => labelsOf(b) - labelsOf(a));
  const above = (lowest: number) =>
    effects.reduce(
      (levels, curve) =>
        levels.every((lower) => lower !== curve && system.summed.parentsOf(lower, curve)) ? [...levels, curve] : levels,
      [lowest],
    );
  const pays = (curve: number) =>
    !solvers[curve].basis.columns || sizeOf([curve]) >= Math.max(LEAST_FOCUS_RANK, sizeOf(members) / 2);
  return members
    .filter(pays)
    .map(above)
    .reduce((best, levels) => (sizeOf(levels) > sizeOf(best) ? levels : best), []);
}

/** A block with every coefficient in it. `priorWeight` near 0 makes their prior flat. */
export function wholeBlockOf(system: System, state: State, members: readonly number[], priorWeight?: number): Block {
  const columns = new AllColumns(system, members, priorWeight);
  return new DenseBlock(system, members, chooseFocus(system, state, members), columns, false);
}

/** The cheapest block for some curves, or with none for the coefficients. */
export function blockOf(system: System, state: State, members: readonly number[], priorWeight?: number): Block {
  if (members.length === 0 && (isWide(system) || system.curves.some((_, curve) => isNarrow(system, curve))))
    return new WideBlock(system);
  if (members.length === 0 || !members.every((curve) => isNarrow(system, curve)))
    return wholeBlockOf(system, state, members, priorWeight);
  const columns = new NarrowColumns(system, state, members, priorWeight);
  return new DenseBlock(system, members, chooseFocus(system, state, members), columns, true);
}

/** The multiplications in one factor of a block: infinite if a member has no dense view that is good enough. */
export function workOf(block: Block, { solvers }: State): number {
  const { focus, others, columns } = block;
  if (block instanceof WideBlock) return columns.count ** 2;
  const views = others.map((curve) => solvers[curve].dense());
  if (!views.every(({ complete }) => complete)) return Infinity;
  const size = views.reduce((total, { basis }) => total + basis.size, columns.count + 1);
  const innovations = sum(focus.curves.map((curve) => solvers[curve].innovationCount));
  return size ** 3 / 6 + innovations * size * (size / 2 + WHITENING);
}

/** The multiplications in turning deviates into a block's coefficients, and in taking those to the sites. */
export function placingWork(
  system: System,
  { members }: Block,
  { solvers }: State,
): Record<"placing" | "atSites", number> {
  const perRank = (of: (curve: number) => number) => sum(members.map((curve) => solvers[curve].rank * of(curve)));
  return {
    placing: perRank((curve) => (solvers[curve].eigenbasis ? 1 : 2 * solvers[curve].basis.size)),
    atSites: perRank((curve) => system.sums[curve].sites.count),
  };
}
