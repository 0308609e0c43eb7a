import { gaussian } from "../families/index.ts";
import type { Family } from "../ir/family.ts";
import type { Plan, PlannedBlock, PlannedPrior } from "../ir/design.ts";
import { distribution, printDistribution } from "../ir/distributions.ts";
import { printNumber } from "../ir/print.ts";
import { amplitudeNameOf, keyOf, type Structure } from "../ir/prior.ts";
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

export interface PlannedParts {
  family: Family;
  /** Those that are not fixed. */
  coefficients: string[];
  curves: { label: string; prior: string; kind: Structure["kind"] }[];
  hypers: Pick<Hyper, "name" | "step">[];
  priors: PlannedPrior[];
}

export function planOf({ family, coefficients, curves, hypers, priors }: PlannedParts): Plan {
  const named = (step: string) => [...new Set(hypers.filter((hyper) => hyper.step === step).map(({ name }) => name))];
  const backends = curves.map(({ label, prior, kind }) => `; ${label} is ${prior}: ${BACKENDS[kind]}`);
  const blocks: PlannedBlock[] = [
    { step: "empirical-bayes", parameters: named("eb"), method: "set once, to the maximum of the marginal likelihood" },
    {
      step: "slice",
      parameters: named("slice"),
      method: "with the coefficients and the curve that they govern integrated out",
    },
    {
      step: family === gaussian ? "conjugate" : "metropolis",
      parameters: [...coefficients, ...curves.map(({ label }) => label)],
      method: `${family === gaussian ? "Gaussian" : `proposed by conjugate blocks under a Gaussian stand-in, and corrected to ${family.name}`}${backends.join("")}`,
    },
  ];
  return {
    priors: priors.filter(({ name }, i) => priors.findIndex((other) => other.name === name) === i),
    blocks: blocks.filter(({ parameters }) => parameters.length > 0),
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
  const hypers: { name: string; root?: string; written?: WrittenHyper }[] = [
    ...family.parameters.map(({ name, root }) => ({ name, root, written: spec.familyPriors.get(name) })),
    ...spec.curves.flatMap(({ name, call: { prior, amplitude, shape } }) => [
      { name: `${name}.${amplitudeNameOf(prior)}`, root: `${name}.sd`, written: amplitude },
      ...Object.keys(prior.hyperparameters ?? {}).map((key) => ({
        name: `${name}.${key}`,
        written: shape.get(key)?.[0],
      })),
    ]),
  ];
  return planOf({
    family,
    coefficients: free,
    curves: spec.curves.map(({ name, call, inputs }) => ({
      label: name,
      prior: keyOf(call.prior),
      kind: structureKindOf(call, inputs.length),
    })),
    hypers: hypers.map(({ name, written }) => ({ name, step: written?.step ?? "slice" })),
    priors: [
      ...coefficients.map(({ name, written }) =>
        written === undefined
          ? { name, ...UNRESOLVED }
          : { name, prior: printCoefficientPrior(written), default: false },
      ),
      ...hypers.map(({ name, root, written }) =>
        written ? plannedHyper(name, root, written, false) : { name, ...UNRESOLVED },
      ),
    ],
  });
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
