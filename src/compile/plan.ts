import { gaussian } from "../families/index.ts";
import type { Family } from "../ir/family.ts";
import type { Plan, PlannedBlock, PlannedPrior } from "../ir/design.ts";
import { distribution, printDistribution } from "../ir/distributions.ts";
import { listOf } from "../ir/diagnostics.ts";
import {
  type BlockMembers,
  hypersOf,
  isSampled,
  type Outline,
  type PlannedHyper,
  planSteps,
  type Step,
} from "../ir/plan.ts";
import { printNumber } from "../ir/print.ts";
import { amplitudeNameOf, keyOf } from "../ir/prior.ts";
import type { Hyper, Normal } from "../ir/problem.ts";
import { structureKindOf } from "./resolve/prior-call.ts";
import { smoothingPlan } from "./resolve/smoothers.ts";
import type { Spec } from "./resolve/spec.ts";
import type { WrittenHyper } from "./resolve/values.ts";

const BACKENDS = {
  basis: "a basis, cut to the functions that the data can see",
  kernel: "a kernel, in as low a rank as leaves the posterior unchanged",
  markov: "a Markov chain, by Kalman filter",
  labels: "independent effects, by a diagonal solve",
};

/** What a plan's indices stand for. */
export interface PlanNames {
  outline: Outline;
  /** Those that are not fixed. */
  coefficients: string[];
  /** Each curve's prior. */
  priors: string[];
}

/** Puts steps into words. */
export function describeSteps(steps: readonly Step[], names: PlanNames): PlannedBlock[] {
  const { outline, coefficients, priors } = names;
  const { curves, noise, likelihood } = outline;
  const namesOf = (hypers: readonly PlannedHyper[]) => [...new Set(hypers.map(({ name }) => name))];
  const sampledOf = (own: readonly number[]) =>
    namesOf(own.flatMap((curve) => [noise, ...hypersOf(outline, curve)]).filter(isSampled));
  const labelsOf = (block: BlockMembers) => block.flatMap((curve) => curves[curve]?.label ?? []);
  const termsOf = (block: BlockMembers) => [...coefficients, ...labelsOf(block)];
  const solversOf = (block: BlockMembers) =>
    labelsOf(block)
      .map((label, i) => `; ${label} is ${priors[block[i]]}: ${BACKENDS[curves[block[i]].structure.kind]}`)
      .join("");
  const collapsing = (block: BlockMembers) => `with ${listOf(["the coefficients", ...labelsOf(block)])} integrated out`;
  const describe = (step: Step): PlannedBlock | PlannedBlock[] => {
    switch (step.kind) {
      case "empirical-bayes": {
        const hypers = curves.flatMap((_, curve) => hypersOf(outline, curve)).filter((hyper) => hyper.step === "eb");
        return {
          step: step.kind,
          parameters: namesOf(hypers),
          method: "set once, to the maximum of the marginal likelihood",
        };
      }
      case "slice":
        return { step: step.kind, parameters: sampledOf([step.curve]), method: collapsing(step.block) };
      case "conjugate":
        return { step: step.kind, parameters: termsOf(step.block), method: `Gaussian${solversOf(step.block)}` };
      case "metropolis":
        return {
          step: step.kind,
          parameters: [...sampledOf(step.curves), ...termsOf(step.block)],
          method: `proposed under a Gaussian working likelihood, and corrected to ${likelihood?.family.name}${step.carried === undefined ? "" : `; ${curves[step.carried].label} moves only with its mean`}${solversOf(step.block)}`,
        };
      case "elliptical-slice":
        return { step: "slice", parameters: termsOf(step.block), method: "elliptical, about the working posterior" };
      case "label-metropolis":
        return {
          step: "metropolis",
          parameters: termsOf(step.block),
          method: "the coefficients, and then each label alone",
        };
      case "amplitude-metropolis":
        return { step: "metropolis", parameters: [curves[step.curve].amplitude.name], method: "by a random walk" };
      case "family-slice":
        return {
          step: "slice",
          parameters: namesOf(likelihood!.parameters.filter(isSampled)),
          method: "given the predictors",
        };
      case "sometimes": {
        const share = step.chance < 1 ? `, in ${printNumber(100 * step.chance, 2)}% of sweeps` : "";
        return describeSteps(step.chance > 0 ? step.steps : [], names).map((inner) => ({
          ...inner,
          method: inner.method + share,
        }));
      }
    }
  };
  return steps.flatMap(describe).filter(({ parameters }) => parameters.length > 0);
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

const UNRESOLVED = { prior: "scales with the data", default: true };

/** The plan as far as it is known without data: factors are not expanded, and defaults have no numbers. */
export function outlinePlan(spec: Spec): Plan {
  const terms = [
    ...(spec.intercept ? [{ name: "intercept", group: "intercept", prior: undefined }] : []),
    ...spec.linear,
  ];
  const coefficients = terms.map((term) => ({ name: term.name, written: spec.priorOf(term.name, term) }));
  const free = coefficients.filter(({ written }) => typeof written !== "number").map(({ name }) => name);
  if (spec.curves[0]?.smoother) return smoothingPlan(free, spec.curves, spec.settings.method);
  const { family } = spec.settings.family;
  const hyperOf = (name: string, root: string | undefined, written: WrittenHyper | undefined) => ({
    name,
    step: written?.step ?? "slice",
    planned: written ? plannedHyper(name, root, written, false) : { name, ...UNRESOLVED },
  });
  const parameters = family.parameters.map(({ name, root }) => hyperOf(name, root, spec.familyPriors.get(name)));
  const curves = spec.curves.map(({ name, call, inputs }) => ({
    label: name,
    structure: { kind: structureKindOf(call, inputs.length) },
    amplitude: hyperOf(`${name}.${amplitudeNameOf(call.prior)}`, `${name}.sd`, call.amplitude),
    shape: Object.keys(call.prior.hyperparameters ?? {}).map((key) =>
      hyperOf(`${name}.${key}`, undefined, call.shape.get(key)?.[0]),
    ),
  }));
  const outline = { curves, ...noiseOf(family, parameters, { family, parameters }) };
  const hypers = [...parameters, ...curves.flatMap(({ amplitude, shape }) => [amplitude, ...shape])];
  return planOf({ outline, coefficients: free, priors: spec.curves.map(({ call }) => keyOf(call.prior)) }, [
    ...coefficients.map(({ name, written }) =>
      written === undefined ? { name, ...UNRESOLVED } : { name, prior: printCoefficientPrior(written), default: false },
    ),
    ...hypers.map(({ planned }) => planned),
  ]);
}

/** The Gaussian family's σ² is the engine's own. Any other has a `likelihood`, and a working one of variance 1. */
export function noiseOf<Parameter, Other>(family: Family, parameters: readonly Parameter[], likelihood: Other) {
  return family === gaussian
    ? { noise: parameters[0] }
    : { likelihood, noise: { name: "", step: "fixed", value: 1 } as const };
}

/** `root` names the parameter's square root, for a prior that is on that. */
export function plannedHyper(
  name: string,
  root: string | undefined,
  hyper: WrittenHyper | Hyper,
  isDefault: boolean,
): PlannedPrior {
  if (hyper.step === "fixed") return { name, prior: printNumber(hyper.value), default: isDefault };
  if (hyper.step === "eb" || !hyper.prior) return { name, prior: "eb", default: isDefault };
  return { name: hyper.onRoot && root ? root : name, prior: printDistribution(hyper.prior), default: isDefault };
}
