// A tuner first fits constrained curves as if they were free. This tests their constraints, and then imposes them.
import { Random } from "../../math/random.ts";
import { indices } from "../../math/vectors.ts";
import { ConstrainedStep } from "../steps/constrained.ts";
import type { Work } from "../work.ts";
import { scheduleMoves } from "./blocking.ts";
import { contradictions } from "./contradictions.ts";
import type { Tuner } from "./tuner.ts";

/** σ² and the constrained curves depend on each other, so they are found in turn this many times. */
const CONSTRAINING_ROUNDS = 2;

/** A constraint is tested on this many draws of the other terms. */
const FREE_DRAWS = 16;

/** Tests each constraint against the fit that is free of them. */
function* testConstraints(tuner: Tuner, random: Random): Work<void> {
  const { system, moves } = tuner;
  if (system.curves.length > 1) tuner.moves = scheduleMoves(system, tuner.state, tuner.alone, true);
  const sharing = tuner.moves.flatMap(({ curves }) =>
    curves.length > 1 && curves.some((curve) => system.curves[curve].constrained) ? curves : [],
  );
  yield* tuner.mapEach([...sharing, ...sharing], tuner.scan);
  const state = tuner.state.clone();
  const draws = indices(FREE_DRAWS).map(() => (tuner.backfit(1, state, random.normal), state.clone()));
  tuner.moves = moves;
  for (const { curve } of tuner.constrained.filter(Boolean)) {
    // The log of a variance with ν degrees of freedom has variance 2/ν.
    const df = tuner.noise?.free ? 2 / tuner.grids[curve].best.mode.sd.at(-1)! ** 2 : Infinity;
    tuner.warnings.push(...contradictions(system, curve, draws, Math.min(df, system.rows)));
  }
}

/** Takes the constrained curves from their free fits into their cones, and maps the rest of the posterior again. */
export function* constrain(tuner: Tuner): Work<void> {
  if (tuner.constrained.length === 0) return;
  const random = new Random(0, "constraints");
  const { unconstrained } = tuner;
  yield* testConstraints(tuner, random);
  for (let round = 0; round < CONSTRAINING_ROUNDS; round++) {
    for (const own of tuner.constrained.filter(Boolean)) yield void new ConstrainedStep(own).start(tuner.state, random);
    if (unconstrained.length === 0) tuner.findNoise();
    yield* tuner.mapEach(unconstrained, function* (grid) {
      yield* tuner.scan(grid);
      yield* grid.refine();
    });
  }
}
