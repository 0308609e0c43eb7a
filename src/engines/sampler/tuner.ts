import { fail, type Warning } from "../../ir/diagnostics.ts";
import { indices } from "../../math/vectors.ts";
import { Block } from "../gaussian/block.ts";
import { State } from "../gaussian/state.ts";
import type { System } from "../gaussian/system.ts";
import { maximiseEvidence, usesEmpiricalBayes } from "../hyper/empirical-bayes.ts";
import { Space } from "../hyper/space.ts";
import { FOR_SAMPLING, Survey } from "../hyper/survey.ts";
import type { Work } from "../work.ts";
import { reachOf, type Resolution } from "./resolution.ts";
import { type Move, scheduleMoves, workOf } from "./schedule.ts";

/** The block of all the curves, which empirical Bayes needs. */
function jointBlock(system: System, state: State): Block {
  const block = new Block(system, indices(state.nodes.length));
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
  readonly surveys: Survey[] = [];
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
    const nodes = this.spaces.map((space, curve) =>
      space.nodeAt(
        space.shape.map(() => 0),
        (100 * FOR_SAMPLING.omission * noise) / amplitudes[curve],
      ),
    );
    this.state = new State(system.linear.count, nodes, amplitudes, noise);
  }

  /** A fresh survey of a curve, in the block where its hyperparameters are updated. */
  surveyOf(curve: number, state = this.state): Survey {
    const { block } = this.moves.find(({ curves }) => curves.includes(curve))!;
    return new Survey(this.spaces[curve], block, state, this.system.rows);
  }

  private readonly scan = (survey: Survey): Work<void> => {
    const { curve } = survey.space;
    return survey.scan(reachOf(this.system.problem.curves[curve], this.resolutions[curve]));
  };

  private *surveyEach(curves: readonly number[], explore: (survey: Survey) => Work<void>): Work<void> {
    for (const curve of curves) {
      const survey = this.surveyOf(curve);
      yield* explore(survey);
      if (survey.best.score === -Infinity) {
        const message = "The model gives these data no probability, so it cannot be fitted.";
        fail("numerical", message, undefined, "Check that fixed values and priors are in the data's own units.");
      }
      survey.settle();
      this.surveys[curve] = survey;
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
      yield* this.surveyEach(all, scan);
      this.moves = scheduleMoves(system, state, this.alone);
      // Curves that are integrated out together can trade roles, which takes a second look to settle.
      yield* this.surveyEach(
        this.moves.flatMap(({ curves }) => (curves.length > 1 ? curves : [])),
        scan,
      );
    }
    if (empirical) {
      const joint = jointBlock(system, state);
      this.spaces = yield* maximiseEvidence(this.spaces, joint, state, system.rows, scan, this.warnings);
    }
    yield* this.surveyEach(all, (survey) => (roughly ? scan(survey) : this.map(survey)));
    if (all.length > 1) this.moves = scheduleMoves(system, state, this.alone);
  }

  /** Takes the hyperparameters and the blocks that another tuner found for the same model. */
  adopt(earlier: Tuner): void {
    const { state, system } = this;
    earlier.surveys.forEach(({ best }, curve) => {
      state.nodes[curve] = this.spaces[curve].nodeAt(best.position, FOR_SAMPLING.omission / best.ratio);
      state.amplitudes[curve] = earlier.state.amplitudes[curve];
      state.roomFor(curve).fill(0);
    });
    this.moves = earlier.moves.map(({ block, curves }) => ({ block: new Block(system, block.members), curves }));
  }

  *resume(earlier: Tuner): Work<void> {
    this.adopt(earlier);
    this.backfit(this.spaces.length > 1 ? 6 : 1);
    yield* this.surveyEach(indices(this.spaces.length), function* (survey) {
      yield* survey.resume(earlier.surveys[survey.space.curve]);
      yield* survey.refine();
    });
  }

  private *map(survey: Survey): Work<void> {
    const { system, state } = this;
    yield* this.scan(survey);
    // At its floor σ² would follow the rounding error. A higher floor makes the density smooth again.
    if (
      !this.exact &&
      survey.space.noise.free &&
      survey.space.noise.valueAt(survey.best.peak.at[0]) < 4 * system.noiseFloor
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
      survey.forget();
      yield* this.scan(survey);
    }
    yield* survey.refine();
  }
}
