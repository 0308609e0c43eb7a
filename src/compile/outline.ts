// The plan as far as it is known without data: factors are not expanded, and defaults have no numbers.
import type { Plan } from "../ir/design.ts";
import { hypersOf } from "../ir/plan.ts";
import { labelOf } from "../ir/print.ts";
import { amplitudeNameOf, keyOf } from "../ir/prior.ts";
import { plannedHyper, planOf, printCoefficientPrior } from "./plan.ts";
import { effectNames, type EffectsTerm } from "./resolve/effects.ts";
import { structureKindOf } from "./resolve/prior-call.ts";
import { smoothingPlan } from "./resolve/smoothers.ts";
import { type PredictorSpec, prefixOf, type Spec } from "./resolve/spec.ts";
import type { CurveTerm } from "./resolve/terms.ts";
import type { WrittenHyper } from "./resolve/values.ts";

const UNRESOLVED = { prior: "scales with the data", default: true };

const hyperOf = (name: string, root: string | undefined, written: WrittenHyper | undefined) => ({
  name,
  step: written?.step ?? "slice",
  planned: written ? plannedHyper(root, { ...written, name }, false) : { name, ...UNRESOLVED },
});

function outlineOfCurve({ name, call, inputs, constraints }: CurveTerm, prefix: string) {
  const label = prefix + name;
  return {
    label,
    prior: keyOf(call.prior),
    structure: { kind: structureKindOf(call, inputs.length) },
    amplitudes: [hyperOf(`${label}.${amplitudeNameOf(call.prior)}`, `${label}.sd`, call.amplitude)],
    correlations: [],
    shape: Object.keys(call.prior.hyperparameters ?? {}).map((key) =>
      hyperOf(`${label}.${key}`, undefined, call.shape.get(key)?.[0]),
    ),
    constrained: constraints && { constraints },
    forms: call.prior.forms && hyperOf(`${label}.form`, undefined, undefined),
  };
}

function outlinesOfEffects({ group: labels, intercept, slopes, correlated, calls }: EffectsTerm, prefix: string) {
  const group = prefix + labelOf(labels);
  const all = [...(intercept ? ["intercept"] : []), ...slopes.map(({ name }) => name)];
  return (correlated ? [all] : all.map((column) => [column])).map((columns) => ({
    label: effectNames.curve(group, columns.join()),
    prior: keyOf(calls[0].prior),
    structure: { kind: "labels" as const },
    amplitudes: columns.map((column) => {
      const { amplitude } = calls[all.indexOf(column)] ?? calls[0];
      return hyperOf(effectNames.variance(group, column), effectNames.sd(group, column), amplitude);
    }),
    correlations: columns.flatMap((column, i) =>
      columns.slice(0, i).map((earlier) => {
        const name = effectNames.correlation(group, earlier, column);
        return { name, step: "slice" as const, planned: { name, prior: "lkj(1)", default: true } };
      }),
    ),
    shape: [],
    forms: undefined,
  }));
}

function outlineOfPredictor(spec: PredictorSpec) {
  const prefix = prefixOf(spec);
  const intercept = spec.intercept ? [{ name: "intercept", group: "intercept", prior: undefined }] : [];
  const coefficients = [...intercept, ...spec.linear].map((term) => ({
    name: prefix + term.name,
    written: spec.priorOf(term.name, term),
  }));
  return {
    free: coefficients.filter(({ written }) => typeof written !== "number").map(({ name }) => name),
    priors: coefficients.map(({ name, written }) =>
      written === undefined ? { name, ...UNRESOLVED } : { name, prior: printCoefficientPrior(written), default: false },
    ),
    curves: [
      ...spec.curves.map((curve) => outlineOfCurve(curve, prefix)),
      ...spec.effects.flatMap((term) => outlinesOfEffects(term, prefix)),
    ],
  };
}

export function outlinePlan({ predictors: specs, settings, familyPriors, isConjugate }: Spec): Plan {
  const predictors = specs.map(outlineOfPredictor);
  const [{ curves }] = specs;
  if (curves[0]?.smoother) return smoothingPlan(predictors[0].free, curves, settings.method);
  const { family } = settings.family;
  const parameters = family.parameters
    .filter((_, i) => !specs.some(({ of }) => of?.parameter === i))
    .map(({ name, root }) => hyperOf(name, root, familyPriors.get(name)));
  const hypers = [
    ...parameters,
    ...predictors.flatMap((own) =>
      own.curves.flatMap((curve) => [...hypersOf(curve), ...(curve.forms ? [curve.forms] : [])]),
    ),
  ];
  const names = {
    outline: { parameters, predictors, isConjugate },
    family: family.name,
    coefficients: predictors.map(({ free }) => free),
  };
  return planOf(names, [...predictors.flatMap(({ priors }) => priors), ...hypers.map(({ planned }) => planned)]);
}
