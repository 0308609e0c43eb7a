import type { System } from "../gaussian/system.ts";
import { labelNode } from "./labels.ts";
import { basisNodes, kernelNodes } from "./low-rank.ts";
import { markovNodes } from "./markov.ts";
import type { NodeMaker } from "./node.ts";

/** The only place where the engine chooses a backend, and it looks at nothing but the prior's structure. */
export function nodeMakerFor(system: System, curve: number): NodeMaker {
  const { structure } = system.problem.curves[curve];
  switch (structure.kind) {
    case "basis":
      return basisNodes(system, curve, structure);
    case "kernel":
      return kernelNodes(system, curve, structure);
    case "markov":
      return markovNodes(system, curve, structure);
    case "labels":
      return () => labelNode(system, curve);
  }
}
