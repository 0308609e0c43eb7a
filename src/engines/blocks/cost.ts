// What a block costs, and the focus that makes it cheapest.
import { sum } from "../../math/statistics.ts";
import { EffectsSolver } from "../solvers/effects.ts";
import type { System } from "../statistics/system.ts";
import { Block } from "./block.ts";
import type { State } from "./state.ts";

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
        levels.every((lower) => lower !== curve && system.source.parentsOf(lower, curve)) ? [...levels, curve] : levels,
      [lowest],
    );
  const pays = (curve: number) =>
    !solvers[curve].basis.columns || sizeOf([curve]) >= Math.max(LEAST_FOCUS_RANK, sizeOf(members) / 2);
  return members
    .filter(pays)
    .map(above)
    .reduce((best, levels) => (sizeOf(levels) > sizeOf(best) ? levels : best), []);
}

export function blockOf(system: System, state: State, members: readonly number[], priorWeight?: number): Block {
  return new Block(system, members, chooseFocus(system, state, members), priorWeight);
}

/** The multiplications in one factor of a block: infinite if a member has no dense view that is good enough. */
export function workOf(system: System, { focus, others }: Block, { solvers }: State): number {
  const views = others.map((curve) => solvers[curve].dense());
  if (!views.every(({ complete }) => complete)) return Infinity;
  const size = views.reduce((total, { basis }) => total + basis.size, system.linear.count + 1);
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
    placing: perRank((curve) => 2 * solvers[curve].basis.size),
    atSites: perRank((curve) => system.sums[curve].sites.count),
  };
}
