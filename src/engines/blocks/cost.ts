import type { System } from "../statistics/system.ts";
import type { Block } from "./block.ts";
import type { State } from "./state.ts";

/** The multiplications in one factor of a block: infinite if a member has no dense view that is good enough. */
export function workOf(system: System, block: Block, state: State): number {
  const views = block.others.map((curve) => state.solvers[curve].dense());
  if (!views.every(({ complete }) => complete)) return Infinity;
  const size = views.reduce((total, { basis }) => total + basis.size, system.linear.count + 1);
  return size ** 3 / 6 + ((state.solvers[block.focus]?.innovationCount ?? 0) * size * (size + 30)) / 2;
}
