import type { Plan, PlannedBlock, PlannedPrior } from "../ir/design.ts";
import { distribution, printDistribution } from "../ir/distributions.ts";
import { count, listOf } from "../ir/diagnostics.ts";
import {
  type BlockMembers,
  hypersOf,
  isSampled,
  type Outline,
  type PlannedHyper,
  planSteps,
  sampledNames,
  type Step,
} from "../ir/plan.ts";
import { printNumber } from "../ir/print.ts";
import type { Hyper, Normal } from "../ir/problem.ts";
import type { WrittenHyper } from "./resolve/values.ts";

const BACKENDS = {
  basis: "a basis, cut to the functions that the data can see",
  kernel: "a kernel, in as low a rank as leaves the posterior unchanged",
  markov: "a Markov chain, by Kalman filter",
  labels: "independent effects, by a block-diagonal solve",
};

/** What a plan's indices stand for. */
export interface PlanNames {
  outline: Outline;
  family: string;
  /** For each predictor, those that are not fixed. */
  coefficients: string[][];
}

const namesOf = (hypers: readonly PlannedHyper[]) => [...new Set(hypers.map(({ name }) => name))];

/** The words for a block, and for the sampled hyperparameters of some of its curves. */
function wordsFor({ predictor, curves: members, isNarrow }: BlockMembers, { outline, coefficients }: PlanNames) {
  const { curves } = outline.predictors[predictor];
  const labels = members.map((curve) => curves[curve].label);
  return {
    terms: [...coefficients[predictor], ...labels],
    all: listOf([isNarrow ? "a few directions of the coefficients" : "the coefficients", ...labels]),
    solvers: members
      .map((i) => `; ${curves[i].label} is ${curves[i].prior}: ${BACKENDS[curves[i].structure.kind]}`)
      .join(""),
    sampled: (own: readonly number[]) => [...new Set(own.flatMap((curve) => sampledNames(curves[curve])))],
  };
}

const shareOfSweeps = (chance: number) => (chance < 1 ? `, in ${printNumber(100 * chance, 2)}% of sweeps` : "");

function describeStep(step: Step, names: PlanNames): PlannedBlock {
  const { outline, family } = names;
  const ofFamily = namesOf(outline.parameters.filter(isSampled));
  if (step.kind === "family-slice") return { step: "slice", parameters: ofFamily, method: "given the predictors" };
  if (step.kind === "family-draw")
    return { step: "conjugate", parameters: ofFamily, method: "normal, about their mode" };
  if (step.kind === "sweep-metropolis") {
    const all = [...outline.predictors[0].curves.keys()];
    const { terms, sampled, solvers } = wordsFor({ predictor: 0, curves: all }, names);
    const method = `proposed under a Gaussian working likelihood, and corrected to ${family} in ${count(step.rows, "row")}${solvers}`;
    return { step: "metropolis", parameters: [...ofFamily, ...sampled(all), ...terms], method };
  }
  if (step.kind === "stretch") {
    const [{ curves }] = outline.predictors;
    const { terms } = wordsFor({ predictor: 0, curves: [...curves.keys()] }, names);
    const parameters = [...namesOf(curves.flatMap(({ amplitudes }) => amplitudes)), ...terms];
    return { step: "slice", parameters, method: "all scaled together" };
  }
  if (step.kind === "empirical-bayes") {
    const hypers = outline.predictors[0].curves.flatMap(hypersOf).filter((hyper) => hyper.step === "eb");
    return {
      step: step.kind,
      parameters: namesOf(hypers),
      method: "set once, to the maximum of the marginal likelihood",
    };
  }
  const { terms, all, solvers, sampled } = wordsFor(step.block, names);
  switch (step.kind) {
    case "slice": {
      const parameters = [
        ...(step.block.isNarrow || !outline.isConjugate ? [] : ofFamily),
        ...sampled(step.curve === undefined ? [] : [step.curve]),
      ];
      return { step: step.kind, parameters, method: `with ${all} integrated out` };
    }
    case "conjugate":
      return {
        step: step.kind,
        parameters: terms,
        method: `Gaussian${outline.isConjugate ? "" : ", under the working likelihood"}${solvers}`,
      };
    case "metropolis": {
      const method = `proposed under a Gaussian working likelihood, and corrected to ${family}`;
      return { step: step.kind, parameters: [...sampled(step.curves), ...terms], method };
    }
    case "transport": {
      const method = `with ${all} carried along by a Gaussian working posterior${shareOfSweeps(step.chance)}`;
      return { step: "slice", parameters: [...(step.spread ? [step.spread] : []), ...sampled([step.curve])], method };
    }
    case "constrained": {
      const { label, constrained } = outline.predictors[step.block.predictor].curves[step.block.curves[0]];
      const guide = step.chance === undefined ? "a Gaussian working likelihood" : "flatter working likelihoods";
      const corrected = outline.isConjugate
        ? ""
        : ` under ${guide}, corrected to ${family}${shareOfSweeps(step.chance ?? 1)}`;
      const method = `ramps are added, dropped and swapped${corrected}; ${label} is a sum of ramps that are ${listOf(constrained!.constraints)}`;
      return { step: "metropolis", parameters: [...sampled(step.block.curves), ...terms], method };
    }
    case "hamiltonian": {
      const method = `${count(step.leapfrogs, "leapfrog")} about the working posterior${shareOfSweeps(step.chance)}${solvers}`;
      return { step: step.kind, parameters: terms, method };
    }
  }
}

/** Puts steps into words. */
export function describeSteps(steps: readonly Step[], names: PlanNames): PlannedBlock[] {
  return steps.map((step) => describeStep(step, names)).filter(({ parameters }) => parameters.length > 0);
}

export function planOf(names: PlanNames, priors: readonly PlannedPrior[]): Plan {
  return {
    priors: priors.filter(({ name }, i) => priors.findIndex((other) => other.name === name) === i),
    blocks: describeSteps(planSteps(names.outline), names),
  };
}

export function printCoefficientPrior(prior: Normal | number): string {
  return typeof prior === "number"
    ? printNumber(prior)
    : printDistribution(distribution("normal", prior.mean, prior.sd));
}

/** `root` names the parameter's square root, for a prior that is on that. */
export function plannedHyper(
  root: string | undefined,
  hyper: Hyper | (WrittenHyper & { name: string }),
  isDefault: boolean,
): PlannedPrior {
  const { name } = hyper;
  if (hyper.step === "fixed") return { name, prior: printNumber(hyper.value), default: isDefault };
  if (hyper.step === "eb" || !hyper.prior) return { name, prior: "eb", default: isDefault };
  return { name: hyper.onRoot && root ? root : name, prior: printDistribution(hyper.prior), default: isDefault };
}
