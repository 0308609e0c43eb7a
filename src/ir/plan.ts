// The steps of a sweep. Compiling gives each curve a block of its own, tuning may join blocks, and the sampler runs the result.
import type { Constrained } from "./constraint.ts";
import type { Structure } from "./prior.ts";

/** One predictor's linear coefficients, with some of its curves by their indices. */
export interface BlockMembers {
  predictor: number;
  curves: readonly number[];
  /** Whether it holds σ², and moves the coefficients only along the directions that make up for its curves. */
  isNarrow?: boolean;
}

export type Step =
  /** Sets every `eb` hyperparameter, once, before sampling. */
  | { kind: "empirical-bayes" }
  /** σ² and any curve's hyperparameters, with the block integrated out. */
  | { kind: "slice"; block: BlockMembers; curve?: number }
  | { kind: "conjugate"; block: BlockMembers }
  /** Slice steps for some curves and a conjugate draw, all under a working likelihood, accepted or refused together. */
  | { kind: "metropolis"; block: BlockMembers; curves: readonly number[] }
  /** A curve's hyperparameters and any `spread` of the family, while the block keeps its standardised distance from its working posterior's mean. */
  | { kind: "transport"; block: BlockMembers; curve: number; chance: number; spread?: string }
  /** Moves that distance, in a share `chance` of the sweeps. */
  | { kind: "hamiltonian"; block: BlockMembers; leapfrogs: number; chance: number }
  /**
   * A constrained curve and its amplitude, with the coefficients following. Outside the Gaussian family, a working
   * likelihood guides it. With `chance`, flatter ones do, in that share of the sweeps.
   */
  | { kind: "constrained"; block: BlockMembers; chance?: number }
  /** Scales the whole of the first predictor, with its amplitudes. */
  | { kind: "stretch" }
  | { kind: "family-slice" }
  /** The family's parameters from a normal distribution, where the working posterior stands for the true one. */
  | { kind: "family-draw" }
  /** A whole sweep under the working likelihood, forwards or backwards, accepted or refused by the true one in so many rows. */
  | { kind: "sweep-metropolis"; groupings: readonly Grouping[]; rows: number };

export interface PlannedHyper {
  name: string;
  step: "fixed" | "slice" | "eb";
}

export interface CurveOutline extends Record<"amplitudes" | "correlations" | "shape", readonly PlannedHyper[]> {
  label: string;
  prior: string;
  structure: Pick<Structure, "kind">;
  /** Present if it has a discrete hyperparameter, which is always sampled. */
  forms?: unknown;
  constrained?: Pick<Constrained, "constraints">;
}

/** All of a problem that its steps depend on. It is known without data. */
export interface Outline {
  parameters: readonly (PlannedHyper | undefined)[];
  predictors: readonly { curves: readonly CurveOutline[] }[];
  isConjugate: boolean;
}

/** How a block is moved under a likelihood that is not Gaussian. A pilot run chooses. */
export interface Correction {
  /** Whether a fresh draw from the working posterior is accepted often enough to be the way that hyperparameters move. */
  afresh: boolean;
  leapfrogs: number;
  /** The shares of the sweeps that have a Hamiltonian step, and a transport step at the place of each curve, if not all. */
  chance: number;
  transports?: readonly number[];
}

export const UNTUNED: Correction = { afresh: true, leapfrogs: 2, chance: 1 };

/** A block, and the curves whose hyperparameters move with it integrated out. */
export interface Grouping {
  block: BlockMembers;
  curves: readonly number[];
  correction?: Correction;
}

export function hypersOf<Hyper>(curve: Record<"amplitudes" | "correlations" | "shape", readonly Hyper[]>): Hyper[] {
  return [...curve.amplitudes, ...curve.correlations, ...curve.shape];
}

export const isSampled = (hyper?: PlannedHyper): hyper is PlannedHyper => hyper?.step === "slice";

/** A curve's sampled hyperparameters. */
export function sampledNames(curve: CurveOutline): string[] {
  const names = hypersOf(curve).flatMap((hyper) => (isSampled(hyper) ? hyper.name : []));
  return curve.forms ? [...names, `${curve.label}.form`] : names;
}

/** A block for each curve. A constrained or narrow one does not draw all the coefficients, so they may need their own. */
export function separateBlocks(curves: readonly Pick<CurveOutline, "constrained">[], hasNarrow = false): number[][] {
  return [
    ...curves.map((_, curve) => [curve]),
    ...(hasNarrow || curves.every(({ constrained }) => constrained) ? [[]] : []),
  ];
}

function separately({ predictors }: Outline): Grouping[] {
  return predictors.flatMap(({ curves }, predictor) =>
    separateBlocks(curves).map((own) => ({ block: { predictor, curves: own }, curves: own })),
  );
}

function constrainedSteps({ block, correction = UNTUNED }: Grouping, isConjugate: boolean): Step[] {
  const step = { kind: "constrained", block } as const;
  const { chance } = correction;
  return isConjugate || chance === 0 ? [step] : [step, { ...step, chance }];
}

function conjugateSteps({ block, curves }: Grouping, samplesNoise: boolean): Step[] {
  const slices = block.curves.length === 0 && samplesNoise ? [undefined] : curves;
  return [...slices.map((curve): Step => ({ kind: "slice", block, curve })), { kind: "conjugate", block }];
}

function correctedSteps({ block, curves, correction = UNTUNED }: Grouping): Step[] {
  const { afresh, leapfrogs, chance, transports } = correction;
  const steps: Step[] = [
    ...(afresh ? [{ kind: "metropolis", block, curves } as const] : []),
    ...curves.map((curve) => ({ kind: "transport", block, curve, chance: transports?.[curve] ?? 1 }) as const),
    { kind: "hamiltonian", block, leapfrogs, chance },
  ];
  return steps.filter((step) => !("chance" in step) || step.chance !== 0);
}

/** The steps where the working likelihood is taken as the true one or, with `rows`, is corrected once a sweep. */
export function approximateSteps(outline: Outline, groupings: readonly Grouping[], rows?: number): Step[] {
  const steps = planSteps({ predictors: outline.predictors, parameters: [], isConjugate: true }, groupings);
  if (rows !== undefined)
    return [...steps.filter(({ kind }) => kind === "empirical-bayes"), { kind: "sweep-metropolis", groupings, rows }];
  return outline.parameters.some(isSampled) ? [...steps, { kind: "family-draw" }] : steps;
}

export function planSteps(
  outline: Outline,
  groupings: readonly Grouping[] = separately(outline),
  stretches = false,
): Step[] {
  const { predictors, parameters, isConjugate } = outline;
  const isEmpirical = predictors.some(({ curves }) => curves.flatMap(hypersOf).some(({ step }) => step === "eb"));
  const samplesFamily = parameters.some(isSampled);
  const sweep = groupings.flatMap((grouping) => {
    const { predictor, curves: members } = grouping.block;
    if (predictors[predictor].curves[members[0]]?.constrained) return constrainedSteps(grouping, isConjugate);
    const moves = (curve: number) =>
      (isConjugate && samplesFamily && !grouping.block.isNarrow) ||
      sampledNames(predictors[predictor].curves[curve]).length > 0;
    const moving = { ...grouping, curves: grouping.curves.filter(moves) };
    return isConjugate ? conjugateSteps(moving, samplesFamily) : correctedSteps(moving);
  });
  return [
    ...(isEmpirical ? [{ kind: "empirical-bayes" } as const] : []),
    ...sweep,
    ...(stretches ? [{ kind: "stretch" } as const] : []),
    ...(samplesFamily && !isConjugate ? [{ kind: "family-slice" } as const] : []),
  ];
}
