import type { System } from "../statistics/system.ts";
import { EffectsSolver } from "./effects.ts";
import { basisSolvers, kernelSolvers } from "./low-rank/solver.ts";
import { stateSpaceSolvers } from "./state-space/solver.ts";
import type { SolverMaker } from "./solver.ts";

/** The only place where the engine chooses a backend, and it looks at nothing but the prior's structure. */
export function solverMakerFor(system: System, curve: number): SolverMaker {
  const { structure } = system.curves[curve];
  switch (structure.kind) {
    case "basis":
      return basisSolvers(system, curve, structure);
    case "kernel":
      return kernelSolvers(system, curve, structure);
    case "markov":
      return stateSpaceSolvers(system, curve, structure);
    case "labels":
      return () => new EffectsSolver(system, curve);
  }
}
