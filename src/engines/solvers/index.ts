import { asKernel } from "../../ir/structure.ts";
import type { System } from "../statistics/system.ts";
import { EffectsSolver } from "./effects.ts";
import { basisSeries, kernelSeries, seriesWithin } from "./low-rank/series.ts";
import { lowRankSolvers } from "./low-rank/solver.ts";
import { stateSpaceSolvers } from "./state-space/solver.ts";
import type { SolverMaker } from "./solver.ts";

/** The only place where the engine chooses a backend, and it looks at nothing but the prior's structure. */
export function solverMakerFor(system: System, curve: number): SolverMaker {
  const { structure, within, constrained } = system.curves[curve];
  switch (structure.kind) {
    case "basis":
    case "kernel": {
      if (within) return lowRankSolvers(system, curve, seriesWithin(system, curve, asKernel(structure)));
      const seriesAt =
        structure.kind === "basis" ? basisSeries(system, curve, structure) : kernelSeries(system, curve, structure);
      const solverAt = lowRankSolvers(system, curve, seriesAt);
      // A constrained curve needs its whole spline.
      return constrained ? (shape) => solverAt(shape, -Infinity) : solverAt;
    }
    case "markov":
      return stateSpaceSolvers(system, curve, structure);
    case "labels":
      return () => new EffectsSolver(system, curve);
  }
}
