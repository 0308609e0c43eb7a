import { fail, type Warning } from "../../ir/diagnostics.ts";
import { indices } from "../../math/vectors.ts";
import { Block } from "../blocks/block.ts";
import { workOf } from "../blocks/cost.ts";
import { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import { maximiseEvidence, usesEmpiricalBayes } from "./empirical-bayes.ts";
import { Space } from "../hyperparameters/space.ts";
import { FOR_SAMPLING, HyperGrid } from "../hyperparameters/grid.ts";
import type { Work } from "../work.ts";
import { reachOf, type Resolution } from "./resolution.ts";
import { type Move, scheduleMoves } from "./blocking.ts";

/** The block of all the curves, which empirical Bayes needs. */
function jointBlock(system: System, state: State): Block {
  const block = new Block(system, indices(state.solvers.length));
  if (workOf(system, block, state) === Infinity) {
    const message = "Empirical Bayes cannot be computed with more than one term that is this large or this rough.";
    fail("limit", message, undefined, "Keep to one such Markov or iid term, or give the others prior=gp(se).");
  }
  return block;
}

/** Finds where a Gaussian system's posterior lies, and the blocks in which to sample it. */
export class Tuner {
  spaces: Space[];
  readonly state: State;
  moves: Move[];
  readonly grids: HyperGrid[] = [];
  readonly warnings: Warning[] = [];
  private readonly alone: Block[];
  private exact = false;

  constructor(
    readonly system: System,
    private readonly resolutions: readonly Resolution[],
  ) {
    const curves = indices(system.sums.length);
    this.spaces = curves.map((curve) => Space.of(system, curve));
    this.alone = curves.map((curve) => new Block(system, [curve]));
    this.moves = this.alone.map((block) => ({ block, curves: block.members }));

    const axis = this.spaces[0].noise;
    const noise = axis.valueAt(axis.coordinateOf(system.totalSquares / system.rows / 2 + system.noiseFloor));
    const amplitudes = Float64Array.from(this.spaces, ({ amplitude }) =>
      amplitude.valueAt(amplitude.centre + Math.log(system.shareLeft / 10)),
    );
    const solvers = this.spaces.map((space, curve) =>
      space.solverAt(
        space.shape.map(() => 0),
        (100 * FOR_SAMPLING.omission * noise) / amplitudes[curve],
      ),
    );
    this.state = new State(system.linear.count, solvers, amplitudes, noise);
  }

  /** A fresh grid of a curve, in the block where its hyperparameters are updated. */
  gridOf(curve: number, state = this.state): HyperGrid {
    const { block } = this.moves.find(({ curves }) => curves.includes(curve))!;
    return new HyperGrid(this.spaces[curve], block, state, this.system.rows);
  }

  /** The same for a search, in which labels that another block carries are integrated out with it. */
  private searchGridOf(curve: number): HyperGrid {
    const shared = this.moves.find(({ carried, curves }) => carried === curve && curves.length > 0);
    return shared ? new HyperGrid(this.spaces[curve], shared.block, this.state, this.system.rows) : this.gridOf(curve);
  }

  private readonly scan = (grid: HyperGrid): Work<void> => {
    const { curve } = grid.space;
    return grid.scan(reachOf(this.system.problem.curves[curve], this.resolutions[curve]));
  };

  private *mapEach(curves: readonly number[], explore: (grid: HyperGrid) => Work<void>): Work<void> {
    for (const curve of curves) {
      const grid = this.searchGridOf(curve);
      yield* explore(grid);
      if (grid.best.score === -Infinity) {
        const message = "The model gives these data no probability, so it cannot be fitted.";
        fail("numerical", message, undefined, "Check that fixed values and priors are in the data's own units.");
      }
      grid.settle();
      this.grids[curve] = grid;
    }
  }

  /** Sets the coefficients to their means at the present hyperparameters. */
  backfit(sweeps: number): void {
    for (let sweep = 0; sweep < sweeps; sweep++) {
      for (const { block } of this.moves) {
        block.condition(this.state);
        block.draw(this.state);
      }
    }
  }

  /** Searches the whole range of every hyperparameter, and sets those under empirical Bayes. */
  *search(roughly: boolean): Work<void> {
    const { system, state, scan } = this;
    const all = indices(this.spaces.length);
    const empirical = this.spaces.some(usesEmpiricalBayes);
    if (all.length > 1) {
      this.backfit(3);
      // A curve that went first could take the groups' variance as fine detail, and keep it.
      const isOnLabels = (curve: number) => system.problem.curves[curve].structure.kind === "labels";
      yield* this.mapEach([...all.filter(isOnLabels), ...all.filter((curve) => !isOnLabels(curve))], scan);
      this.moves = scheduleMoves(system, state, this.alone);
      // Curves that are integrated out together can trade roles, which takes a second look to settle.
      yield* this.mapEach(
        this.moves.flatMap(({ block, curves }) => (curves.length > 0 && block.members.length > 1 ? block.members : [])),
        scan,
      );
    }
    if (empirical) {
      const joint = jointBlock(system, state);
      this.spaces = yield* maximiseEvidence(this.spaces, joint, state, system.rows, scan, this.warnings);
    }
    yield* this.mapEach(all, (grid) => (roughly ? scan(grid) : this.map(grid)));
    if (all.length > 1) this.moves = scheduleMoves(system, state, this.alone);
  }

  /** Takes the hyperparameters and the blocks that another tuner found for the same model. */
  adopt(earlier: Tuner): void {
    const { state, system } = this;
    earlier.grids.forEach(({ best }, curve) => {
      state.solvers[curve] = this.spaces[curve].solverAt(best.position, FOR_SAMPLING.omission / best.ratio);
      state.amplitudes[curve] = earlier.state.amplitudes[curve];
      state.roomFor(curve).fill(0);
    });
    this.moves = earlier.moves.map((move) => ({ ...move, block: new Block(system, move.block.members) }));
  }

  *resume(earlier: Tuner): Work<void> {
    this.adopt(earlier);
    this.backfit(this.spaces.length > 1 ? 6 : 1);
    yield* this.mapEach(indices(this.spaces.length), function* (grid) {
      yield* grid.resume(earlier.grids[grid.space.curve]);
      yield* grid.refine();
    });
  }

  private *map(grid: HyperGrid): Work<void> {
    const { system, state } = this;
    yield* this.scan(grid);
    // At its floor σ² would follow the rounding error. A higher floor makes the density smooth again.
    if (
      !this.exact &&
      grid.space.noise.free &&
      grid.space.noise.valueAt(grid.best.mode.at[0]) < 4 * system.noiseFloor
    ) {
      this.exact = true;
      state.noise = system.noiseFloor *= 300;
      const message =
        "The model fits the response to within rounding error, so sigma and the intervals reflect only that.";
      this.warnings.push({
        code: "exact-fit",
        message,
        suggestion: "Check that the response is not computed from the terms.",
      });
      grid.forget();
      yield* this.scan(grid);
    }
    yield* grid.refine();
  }
}
