// Finds where on a grid the posterior lies.
import type { Start } from "../../math/mode.ts";
import type { Work } from "../work.ts";
import { FARTHEST, type GridPoint, type HyperGrid, LARGE_RANK } from "./grid.ts";

/** How far a scan goes on past a fall in the score. */
export interface Reach {
  /** In natural logs. */
  distance: number;
  /** It stops once a basis has this many functions. */
  rank: number;
  /** Whether it takes one step more, and goes along each axis alone as well as along them all. */
  thorough: boolean;
  /** With this many functions it stops, however promising. */
  mostRank?: number;
}

/** Forms are first compared with about this many functions, and then this many of them may climb among large bases. */
const SMALL_RANK = 24;
const LEADERS = 2;

/** Walks from a visit in one direction. A fall in the score does not stop it, since a better mode may lie beyond. */
function* walk(
  grid: HyperGrid,
  origin: GridPoint,
  direction: readonly number[],
  { distance: reach, rank, thorough, mostRank = Infinity }: Reach,
): Work<void> {
  let last = origin;
  let level = 0;
  let full = 0;
  for (let distance = grid.spacing[0]; distance <= FARTHEST;) {
    const position = origin.position.map((at, axis) => at + (direction[axis] ?? 0) * distance);
    const visit = grid.visit(position, last.mode, true);
    yield;
    level = Math.abs(visit.score - last.score) < 1e-4 ? level + 1 : 0;
    // A shape that is too smooth can fill its basis by straining its amplitude, just short of the shape that fits.
    if (visit.rank >= rank) full++;
    const promising = visit.score > grid.floor && level < 3;
    const exploring = full <= Number(thorough) && distance < reach && visit.logPrior > origin.logPrior - 10 * reach;
    if ((!promising && !exploring) || visit.rank >= mostRank) break;
    distance += promising ? grid.spacing[0] : 1;
    if (visit.score > -Infinity) last = visit;
  }
}

/** A pattern search: steps along each axis while that gains enough, then halves the step. */
export function* climb(
  grid: HyperGrid,
  from: Pick<GridPoint, "position"> & { mode: Start },
  firstStep: number,
  lastStep: number,
): Work<void> {
  let top = grid.visit(from.position, from.mode, true);
  for (let step = firstStep; step >= lastStep;) {
    const before = top;
    for (const axis of grid.freeAxes) {
      for (const move of [step, -step]) {
        const tried = grid.neighbour(top, axis, move);
        if (tried.score > top.score + 10 * grid.precision.gain) top = tried;
        yield;
      }
    }
    if (top === before) step /= 2;
  }
}

/** Each form climbs from where the first did best. Large bases are costly, so only those that lead go on to them. */
function* scanForms(grid: HyperGrid, reach: Reach): Work<void> {
  yield* scanShapes(grid, { ...reach, mostRank: SMALL_RANK });
  const start = grid.best;
  const tops: GridPoint[] = [];
  for (const form of grid.space.forms.keys())
    tops.push(yield* grid.ascend(grid.visit(start.position.with(-1, form), start.mode, true), LARGE_RANK));
  const leaders = tops.sort((a, b) => b.score - a.score).slice(0, LEADERS);
  for (const top of leaders) if (top.rank > LARGE_RANK) yield* grid.ascend(top);
}

export function* scan(grid: HyperGrid, reach: Reach): Work<void> {
  if (grid.space.forms.length > 1) yield* scanForms(grid, reach);
  yield* scanShapes(grid, reach);
}

/** Walks out from the prior's centre both ways. */
function* scanShapes(grid: HyperGrid, reach: Reach): Work<void> {
  const { shape, origin } = grid.space;
  const centre = grid.visit(origin, grid.start, true);
  if (grid.freeAxes.length === 0) return;
  const along = (axes: readonly number[], sign: number) => shape.map((_, axis) => (axes.includes(axis) ? sign : 0));
  for (const sign of [1, -1]) yield* walk(grid, centre, along(grid.freeAxes, sign), reach);
  if (!reach.thorough || grid.freeAxes.length === 1) return;
  // Detail in one input is cheapest to see where the others are smooth.
  for (const axis of grid.freeAxes) {
    const others = origin.map((_, i) => Number(i !== axis && grid.freeAxes.includes(i)));
    yield* walk(grid, grid.visit(others, centre.mode, true), along([axis], -1), reach);
  }
}
