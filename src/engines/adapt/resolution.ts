import type { Warning } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import type { CurveProblem } from "../../ir/problem.ts";
import { sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import { type HyperGrid, isCutShort } from "../hyperparameters/grid.ts";
import type { Reach } from "../hyperparameters/scan.ts";
import type { Work } from "../work.ts";
import { leftoverPatterns, type Pattern } from "./leftovers.ts";

/** How finely a curve is looked at. It starts cheap, and grows when the data show that it must. */
export interface Resolution {
  /** Grid cells across each input's spread. */
  cells: number[];
  /** The scan goes on to bases of this size, however poorly they fit. */
  rank: number;
}

const FIRST_RANK = 32;
/** Functions that a basis may need for each bin that shows a pattern, and for each other input of a surface. */
const RANK_PER_BIN = 3;
const RANK_PER_INPUT = 4;
const MOST_FIRST_CELLS = 512;
const MOST_CELLS = 2048;
/** A Markov curve starts with this many cells for each cube root of the rows. */
const MARKOV_CELLS = 2;
/** The most that cells multiply by at once. */
const MOST_GROWTH = 8;
const MOST_MARKOV_GROWTH = 64;
/** Interpolation error that is allowed, in squared noise sds summed over the rows. */
export const INTERPOLATION_BUDGET = 0.1;
/** A pattern that is left with this correlation inflates σ by 15%. */
const STRONG_PATTERN = 0.25;

/** Ends the tuning, for the caller to give these curves their finer priors. */
export class Outgrown extends Error {
  constructor(readonly labels: readonly string[]) {
    super(`No basis can hold ${labels.join()}.`);
  }
}

export function firstResolution({ inputs, structure }: CurveProblem, rows: number): Resolution {
  const cells = structure.kind === "markov" ? Math.max(32, MARKOV_CELLS * Math.cbrt(rows)) : rows > 20_000 ? 64 : 32;
  return { cells: inputs.map(() => cells ** (1 / inputs.length)), rank: FIRST_RANK };
}

/** How far to scan. A thorough scan goes from the prior's centre to about the gap between two inputs. */
export function reachOf({ structure, scales }: CurveProblem, { rank }: Resolution, rows: number): Reach {
  const thorough = rank > FIRST_RANK || structure.kind === "markov";
  const voids = Math.max(...scales.map(({ spread, occupied }) => Math.log(spread / occupied)));
  return { rank, thorough, distance: voids + (thorough ? Math.max(9, Math.log(rows) - 1) : 5) };
}

/** The patterns left by curves whose basis could still change to follow them. */
export function patternsLeft(system: System, state: State): Work<Pattern[]> {
  const { curves } = system;
  const searched = indices(curves.length).filter(
    (curve) =>
      system.sums[curve].sites.chords ??
      (curves[curve].shape.some(({ step }) => step !== "fixed") && state.solvers[curve].basis.columns),
  );
  return leftoverPatterns(system, state, searched);
}

/** A kernel's functions lie where the rows are, and a basis's are spread over the whole range. */
function rankFor({ curves }: System, { curve, input, bins }: Pattern): number {
  const { structure, scales } = curves[curve];
  const { min, max, occupied } = scales[input];
  return (
    RANK_PER_BIN *
    bins *
    RANK_PER_INPUT ** (scales.length - 1) *
    (structure.kind === "basis" ? (max - min) / occupied : 1)
  );
}

/** Interpolation error along one input at the shapes that matter, over what is allowed. */
function excessError(grid: HyperGrid, input: number): number {
  const errors = grid
    .support(4)
    .map(({ solver, ratio, score }) => solver.interpolationError(input) * ratio * Math.exp(score - grid.best.score));
  return Math.max(...errors) / INTERPOLATION_BUDGET;
}

/** Raises the resolution of any curve that needs it, and says whether one did. */
export function raiseResolutions(
  system: System,
  patterns: readonly Pattern[],
  grids: HyperGrid[],
  resolutions: Resolution[],
): boolean {
  const before = JSON.stringify(resolutions);
  const ranks = resolutions.map(({ rank }) => rank);
  for (const pattern of patterns) {
    const resolution = resolutions[pattern.curve];
    if (system.sums[pattern.curve].sites.chords) {
      resolution.cells = [Math.max(resolution.cells[0], RANK_PER_BIN * pattern.bins)];
      continue;
    }
    const rank = Math.min(LIMITS.rank, rankFor(system, pattern));
    if (rank <= ranks[pattern.curve]) continue;
    resolution.rank = Math.max(resolution.rank, rank);
    resolution.cells = resolution.cells.map((cells, i) =>
      i === pattern.input ? Math.max(cells, Math.min(pattern.bins, MOST_FIRST_CELLS)) : cells,
    );
  }
  if (JSON.stringify(resolutions) !== before) return true;
  grids.forEach((grid, curve) => {
    if (system.sums[curve].sites.isFull) return;
    resolutions[curve].cells = resolutions[curve].cells.map((cells, input, { length }) => {
      const excess = length * excessError(grid, input);
      if (!(excess > 1)) return cells;
      const growth = Math.max(2 ** (1 / length), 1.2 * excess ** (1 / grid.best.solver.errorPower!));
      // A Markov curve has no most, since in the end it is held at every input.
      return Math.ceil(
        system.sums[curve].sites.chords
          ? Math.min(MOST_MARKOV_GROWTH, growth) * cells
          : Math.min(MOST_CELLS, Math.min(MOST_GROWTH, growth) * cells),
      );
    });
  });
  return JSON.stringify(resolutions) !== before;
}

/** The curves for which the finest resolution still falls short. */
export function outgrownCurves(system: System, grids: HyperGrid[], patterns: readonly Pattern[]): CurveProblem[] {
  return system.curves.filter(({ inputs, structure, hasFiner }, curve) => {
    const grid = grids[curve];
    // A kernel needs no more functions than it has distinct inputs, so what tied rows share is no detail of the curve.
    const { count, middleOf } = system.sums[curve].sites;
    if (structure.kind === "markov") return false;
    const isWhole = structure.kind === "kernel" && !middleOf && count <= LIMITS.rank;
    const isBeyond = (pattern: Pattern) =>
      !isWhole &&
      pattern.curve === curve &&
      pattern.correlation > STRONG_PATTERN &&
      rankFor(system, pattern) > LIMITS.rank;
    const isCoarse = () => sum(inputs.map((_, input) => excessError(grid, input))) > 100;
    // A rougher prior would do worse than a full basis that leaves no pattern.
    const mayGain = !hasFiner || patterns.some((pattern) => pattern.curve === curve);
    return (mayGain && grid.support(2).some(isCutShort)) || patterns.some(isBeyond) || isCoarse();
  });
}

export function rankWarning({ label, inputs }: CurveProblem): Warning {
  const suggestion =
    inputs.length === 1
      ? "Give a cycle its own term with gp(periodic), or use prior=gp(adaptive) or gp(matern52), which have no such limit."
      : "Take the log of any skewed input, or fit a smaller region.";
  const message = `${label} has finer detail than ${LIMITS.rank} basis functions can follow, so it is smoothed too much.`;
  return { code: "rank-limit", message, suggestion };
}
