// The steps of a sweep. Compiling gives each curve a block of its own, tuning may join blocks, and the sampler runs the result.
import type { Structure } from "./prior.ts";
import { indices } from "../math/vectors.ts";

/** The linear coefficients with these curves, by their indices. */
export type BlockMembers = readonly number[];

export type Step =
  /** Sets every `eb` hyperparameter, once, before sampling. */
  | { kind: "empirical-bayes" }
  /** A curve's hyperparameters and σ², with the block integrated out. */
  | { kind: "slice"; block: BlockMembers; curve: number }
  | { kind: "conjugate"; block: BlockMembers }
  /** Slice steps for some curves and a conjugate draw, all under a working likelihood, accepted or refused together. */
  | ({ kind: "metropolis" } & Omit<Grouping, "pilot">)
  | { kind: "elliptical-slice"; block: BlockMembers }
  | { kind: "label-metropolis"; block: BlockMembers }
  | { kind: "amplitude-metropolis"; curve: number }
  | { kind: "family-slice" }
  | { kind: "sometimes"; chance: number; steps: readonly Step[] };

export interface PlannedHyper {
  name: string;
  step: "fixed" | "slice" | "eb";
}

/** All of a problem that its steps depend on. It is known without data. */
export interface Outline {
  curves: readonly {
    label: string;
    structure: Pick<Structure, "kind">;
    amplitude: PlannedHyper;
    shape: readonly PlannedHyper[];
  }[];
  noise: PlannedHyper;
  likelihood?: { family: { name: string }; parameters: readonly PlannedHyper[] };
}

/** A block, and the curves whose hyperparameters move with it integrated out. */
export interface Grouping {
  block: BlockMembers;
  curves: readonly number[];
  /** A member with too many labels to propose afresh. Its effects keep their distance from their conditional mean. */
  carried?: number;
  /** How often its Metropolis step was accepted in a pilot run, and how many rows that had. */
  pilot?: { acceptance: number; rows: number };
}

/** A Metropolis step with a lower acceptance rate is followed in every sweep by steps that mix without it. */
const NEEDS_HELP = 0.6;
/** With a lower rate still, a proposal for all of a term's labels at once is not made. */
const HOPELESS = 0.25;
/** With few rows a posterior's tails can outweigh the working likelihood's and hold a chain, and those steps cost little. */
const FEW_ROWS = 400;

export function hypersOf({ curves }: Outline, curve: number): PlannedHyper[] {
  return curve < curves.length ? [curves[curve].amplitude, ...curves[curve].shape] : [];
}

export const isSampled = ({ step }: PlannedHyper) => step === "slice";

function correctedSteps(outline: Outline, { block, curves, carried, pilot }: Grouping): Step[] {
  const isOnLabels = block.length === 1 && outline.curves[block[0]]?.structure.kind === "labels";
  const helpers: Step[] = [
    { kind: isOnLabels ? "label-metropolis" : "elliptical-slice", block },
    ...curves
      .filter((curve) => isSampled(outline.curves[curve].amplitude))
      .map((curve): Step => ({ kind: "amplitude-metropolis", curve })),
  ];
  const needsHelp = !pilot || pilot.acceptance < NEEDS_HELP || isOnLabels;
  const chance = needsHelp ? 1 : Math.min(1, ((1 - pilot.acceptance) * FEW_ROWS) / pilot.rows);
  const isHopeless = isOnLabels && pilot && pilot.acceptance < HOPELESS;
  return [
    ...(isHopeless ? [] : [{ kind: "metropolis", block, curves, carried } as const]),
    { kind: "sometimes", chance, steps: helpers },
  ];
}

/** A model with no curve has one block all the same, in which the engine holds an empty curve. */
function separately({ curves }: Outline): Grouping[] {
  return indices(Math.max(1, curves.length)).map((curve) => ({ block: [curve], curves: [curve] }));
}

export function planSteps(outline: Outline, groupings: readonly Grouping[] = separately(outline)): Step[] {
  const { curves, noise, likelihood } = outline;
  const isEmpirical = curves.some((_, curve) => hypersOf(outline, curve).some(({ step }) => step === "eb"));
  const sweep = groupings.flatMap(({ block, curves: all, ...rest }): Step[] => {
    const sampled = all.filter((curve) => [noise, ...hypersOf(outline, curve)].some(isSampled));
    return likelihood
      ? correctedSteps(outline, { block, curves: sampled, ...rest })
      : [...sampled.map((curve): Step => ({ kind: "slice", block, curve })), { kind: "conjugate", block }];
  });
  return [
    ...(isEmpirical ? [{ kind: "empirical-bayes" } as const] : []),
    ...sweep,
    ...(likelihood?.parameters.some(isSampled) ? [{ kind: "family-slice" } as const] : []),
  ];
}
