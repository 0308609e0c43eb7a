import { fail, type Warning } from "../../ir/diagnostics.ts";
import { hypersOf, separateBlocks } from "../../ir/plan.ts";
import { findMode, type Mode } from "../../math/mode.ts";
import { Random } from "../../math/random.ts";
import { indices } from "../../math/vectors.ts";
import type { Block } from "../blocks/block.ts";
import { blockOf, wholeBlockOf, workOf } from "../blocks/cost.ts";
import { isNarrow } from "../blocks/narrow.ts";
import { State } from "../blocks/state.ts";
import { RampRegression } from "../constraints/regression.ts";
import { Axis, Coordinates } from "../hyperparameters/axis.ts";
import { FOR_SAMPLING, HyperGrid, LARGE_RANK } from "../hyperparameters/grid.ts";
import { climb, scan as scanGrid } from "../hyperparameters/scan.ts";
import { Space } from "../hyperparameters/space.ts";
import type { System } from "../statistics/system.ts";
import { CollapsedSlice } from "../steps/collapsed-slice.ts";
import { PseudoTarget } from "../steps/pseudo-target.ts";
import type { Work } from "../work.ts";
import { type Move, scheduleMoves } from "./blocking.ts";
import { maximiseEvidence } from "./empirical-bayes.ts";
import { reachOf, type Resolution } from "./resolution.ts";

/** σ² is at its floor once it is within this many times it. */
const NEAR_FLOOR = 4;
/** Sweeps of backfitting that bring several curves near their means. */
const BACKFITS = 6;
/** Multiplications in a factor, past which a scan of its block takes seconds. */
const COSTLY_BLOCK = 1e6;
/** A climb takes steps of these lengths along a shape's axes. */
const FIRST_STEP = 0.25;
const LAST_STEP = 0.125;

/** Where σ² has a block of its own, it is found again until it moves by under this share, or this many times. */
const SETTLED_NOISE = 0.05;
const MOST_NOISE_ROUNDS = 12;
const isNear = (a: number, b: number, share = SETTLED_NOISE) => Math.abs(Math.log(a / b)) < share;

/** The block of all the curves, which empirical Bayes needs. */
function jointBlock(system: System, state: State): Block {
  const block = wholeBlockOf(system, state, indices(state.solvers.length));
  if (workOf(block, state) === Infinity) {
    const message = "Empirical Bayes cannot be computed with more than one term that is this large or this rough.";
    fail("limit", message, undefined, "Keep to one such Markov or iid term, or give the others prior=gp(se).");
  }
  return block;
}

/** σ² starts at half of what the linear terms' first guess leaves, and amplitudes at a tenth of their priors' centres. */
function firstState(system: System, noiseAxis: Axis | undefined, spaces: readonly Space[]): State {
  const noise =
    noiseAxis?.valueAt(noiseAxis.coordinateOf(system.totalSquares / system.rows / 2 + system.noiseFloor)) ?? 1;
  const own = spaces.map(({ axes, amplitudes, shape }) =>
    axes
      .slice(0, axes.length - shape.length)
      .map((axis) => axis.valueAt(axis.centre + (amplitudes.includes(axis) ? Math.log(system.shareLeft / 10) : 0))),
  );
  const solvers = spaces.map((space, curve) =>
    space.solverAt(space.origin, (100 * FOR_SAMPLING.omission * noise) / own[curve][0]),
  );
  return new State(system, solvers, Float64Array.of(noise, ...own.flat()));
}

/** Finds where a Gaussian system's posterior lies, and the blocks in which to sample it. */
export class Tuner {
  spaces: Space[];
  readonly state: State;
  moves: Move[];
  readonly grids: HyperGrid[] = [];
  readonly warnings: Warning[] = [];
  /** Whether some curves' blocks hold σ², which then has a block of its own. */
  readonly hasNarrow: boolean;
  /** A block for each curve, and then any for the coefficients. */
  alone: Block[];
  readonly noise?: Axis;
  private readonly regressions: RampRegression[] = [];

  constructor(
    readonly system: System,
    private readonly resolutions: readonly Resolution[],
  ) {
    const curves = indices(system.curves.length);
    this.spaces = curves.map((curve) => Space.of(system, curve));
    this.noise = system.noise && new Axis(system.noise);
    this.state = firstState(system, this.noise, this.spaces);
    this.hasNarrow = curves.some((curve) => isNarrow(system, curve));
    this.alone = separateBlocks(system.curves, this.hasNarrow).map((own) => blockOf(system, this.state, own));
    this.moves = this.alone.map((block) => ({ block, curves: block.members }));
  }

  /** A fresh grid of a curve, in the block where its hyperparameters are updated. */
  gridOf(curve: number, state = this.state, depth = FOR_SAMPLING.depth): HyperGrid {
    const { block } = this.moves.find(({ curves }) => curves.includes(curve))!;
    return new HyperGrid(this.spaces[curve], block, state, this.system.rows, { ...FOR_SAMPLING, depth });
  }

  /** At the place of each constrained curve. */
  get constrained(): RampRegression[] {
    const { system, state, regressions } = this;
    system.curves.forEach(
      ({ constrained }, curve) => constrained && (regressions[curve] ??= new RampRegression(system, curve, state)),
    );
    return regressions;
  }

  /** The curves that are drawn in Gaussian blocks. */
  get unconstrained(): number[] {
    return this.system.curves.flatMap(({ constrained }, curve) => (constrained ? [] : curve));
  }

  /** Finds σ² given the curves, and leaves the state there. */
  findNoise(): { coordinates: Coordinates; mode: Mode } {
    const { state, system } = this;
    const block = this.alone.at(-1)!;
    const coordinates = new Coordinates([this.noise]);
    block.condition(state);
    const start = { at: coordinates.read(state.variances), sd: coordinates.axes.map(() => Math.sqrt(2 / system.rows)) };
    const logDensity = (at: readonly number[]) => coordinates.move(state.variances, at) + block.logMarginal(state);
    const mode = findMode(logDensity, start, FOR_SAMPLING.gain);
    refuseImpossible(logDensity(mode.at));
    block.draw(state);
    return { coordinates, mode };
  }

  /** The step for σ² in the coefficients' own block. */
  noiseSlice(): CollapsedSlice {
    if (this.hasNarrow) this.backfit(1, this.state, new Random(0, "noise").normal);
    const { coordinates, mode } = this.findNoise();
    if (this.hasNarrow) this.backfit(1);
    return new CollapsedSlice(coordinates, new PseudoTarget([{ ...mode, weight: 1 }]));
  }

  /** Curves at their means lie too close to the rows, so σ² is found from draws of them, until it stays put. */
  *#settleNoise(): Work<void> {
    const { state } = this;
    const { normal } = new Random(0, "noise");
    for (
      let round = 0, before = 0;
      round < MOST_NOISE_ROUNDS && this.noise?.free && !isNear(before, state.noise);
      round++
    ) {
      before = state.noise;
      this.backfit(1, state, normal);
      yield void this.findNoise();
    }
    this.backfit(1);
  }

  readonly scan = (grid: HyperGrid): Work<void> => {
    const { curve } = grid.space;
    // Large bases are too costly to search twice.
    if (this.grids[curve]?.best.rank > 2 * LARGE_RANK) return grid.follow(this.grids[curve]);
    return scanGrid(grid, reachOf(this.system.curves[curve], this.resolutions[curve], this.system.rows));
  };

  *mapEach(curves: readonly number[], explore: (grid: HyperGrid) => Work<void>): Work<void> {
    for (const curve of curves) {
      const grid = this.gridOf(curve);
      yield* explore(grid);
      refuseImpossible(grid.best.score);
      grid.settle();
      this.grids[curve] = grid;
    }
  }

  /** Sets the coefficients to their means at the present hyperparameters or, with `normal`, draws them. */
  backfit(sweeps = this.moves.length > 1 ? BACKFITS : 1, state = this.state, normal?: () => number): void {
    for (let sweep = 0; sweep < sweeps; sweep++) {
      for (const { block } of this.moves) {
        block.condition(state);
        block.draw(state, normal);
      }
    }
  }

  /** Whether a curve has been scanned in the costly block that it shares, at the hyperparameters that it will have. */
  #isCostlyToRescan(curve: number): boolean {
    const { block } = this.moves.find(({ curves }) => curves.includes(curve))!;
    const isShared = block.members.length > 1 && this.grids[curve].space === this.spaces[curve];
    return isShared && workOf(block, this.state) > COSTLY_BLOCK;
  }

  #isAtFloor(): boolean {
    const { system, state, noise } = this;
    return noise?.free === true && !system.fitsExactly && state.noise < NEAR_FLOOR * system.noiseFloor;
  }

  /** Searches the whole range of every hyperparameter, and sets those under empirical Bayes. It gives up on an exact fit. */
  *search(roughly: boolean): Work<"done" | "exact"> {
    const { system, state, scan } = this;
    const all = indices(this.spaces.length);
    if (all.length === 0) this.findNoise();
    if (all.length > 1 || this.hasNarrow) {
      this.backfit(BACKFITS / 2);
      // A curve that went first could take the groups' variance as fine detail, and keep it.
      const hasLabels = (curve: number) => system.sums[curve].sites.labels !== undefined;
      for (let round = 0; round < MOST_NOISE_ROUNDS; round++) {
        if (this.hasNarrow && round === 0) yield* this.#settleNoise();
        const before = state.noise;
        yield* this.mapEach([...all.filter(hasLabels), ...all.filter((curve) => !hasLabels(curve))], scan);
        if (!this.hasNarrow) break;
        yield* this.#settleNoise();
        if (isNear(before, state.noise, 8 * SETTLED_NOISE) || this.#isAtFloor()) break;
      }
      // A narrow block's directions follow its curve's functions, which the scan has changed.
      this.alone = this.alone.map((block) => (block.holdsNoise ? blockOf(system, state, block.members) : block));
      this.moves = scheduleMoves(system, state, this.alone);
      // Curves that are integrated out together can trade roles, which takes a second look to settle.
      yield* this.mapEach(
        this.moves.flatMap(({ curves }) => (curves.length > 1 ? curves : [])),
        scan,
      );
    }
    if (system.curves.flatMap(hypersOf).some(({ step }) => step === "eb")) {
      const found = yield* maximiseEvidence(this.spaces, jointBlock(system, state), state, system.rows, scan);
      this.spaces = found.spaces;
      this.warnings.push(...found.warnings);
    }
    for (const curve of all) {
      yield* this.mapEach([curve], this.#isCostlyToRescan(curve) ? (grid) => grid.resume(this.grids[curve]) : scan);
      if (this.#isAtFloor()) return "exact";
      if (roughly) continue;
      yield* this.grids[curve].refine();
      this.grids[curve].settle();
    }
    if (this.hasNarrow) yield* this.#settleNoise();
    if (all.length > 1) this.moves = scheduleMoves(system, state, this.alone);
    return this.#isAtFloor() ? "exact" : "done";
  }

  /** Takes the hyperparameters and the blocks that another tuner found for the same model. */
  adopt(earlier: Tuner): void {
    const { state, system } = this;
    state.variances.set(earlier.state.variances);
    earlier.grids.forEach(({ best }, curve) => {
      state.solvers[curve] = this.spaces[curve].solverAt(best.position, FOR_SAMPLING.omission / best.ratio);
      state.roomFor(curve).fill(0);
    });
    this.moves = earlier.moves.map((move) => ({
      ...move,
      block: move.block.members.length > 0 ? blockOf(system, state, move.block.members) : this.alone.at(-1)!,
    }));
    this.backfit();
  }

  /** Goes uphill from another tuner's hyperparameters, and returns how much the log density rose. */
  *climb(earlier: Tuner): Work<number> {
    this.adopt(earlier);
    let rise = 0;
    yield* this.mapEach(indices(this.spaces.length), function* (grid) {
      const { position, mode } = earlier.grids[grid.space.curve].best;
      const start = grid.visit(position, mode);
      yield* climb(grid, start, FIRST_STEP, LAST_STEP);
      const shift = mode.at.reduce((total, at, i) => total + ((at - start.mode.at[i]) / start.mode.sd[i]) ** 2, 0);
      rise += shift / 2 + grid.best.score - start.score;
    });
    return rise;
  }

  /** Maps the whole posterior, starting at a `climbed` tuner's hyperparameters and on the grids of one that `scanned`. */
  *resume(climbed: Tuner, scanned: Tuner): Work<void> {
    this.adopt(climbed);
    yield* this.mapEach(indices(this.spaces.length), function* (grid) {
      yield* grid.resume(scanned.grids[grid.space.curve]);
      yield* grid.refine();
    });
  }
}

function refuseImpossible(logDensity: number): void {
  if (logDensity > -Infinity) return;
  const message = "The model gives these data no probability, so it cannot be fitted.";
  fail("numerical", message, undefined, "Check that fixed values and priors are in the data's own units.");
}
