import { type Design, interceptOf } from "../ir/design.ts";
import type { Family } from "../ir/family.ts";
import type { CurveDraws, Parameter, Posterior } from "../ir/posterior.ts";
import { addScaled } from "../math/vectors.ts";

/** The mean on which a curve is reported. */
export const reportedCentre = (draws: CurveDraws) => (draws.kind !== "smooth" && draws.overall) || draws.centre;

/** Every coefficient's draws, with the curves' means moved in. */
export function coefficientsWith(
  design: Design,
  posterior: Posterior,
  centreOf: (draws: CurveDraws) => Float64Array,
): Float64Array[] {
  const total = posterior.chains * posterior.draws;
  let next = 0;
  const coefficients = design.coefficients.map(({ fixed }) =>
    fixed === undefined ? posterior.coefficients[next++].slice() : new Float64Array(total).fill(fixed),
  );
  design.curves.forEach(({ lower = [] }, curve) => {
    const centre = centreOf(posterior.curves[curve]);
    for (const { curves, amount } of [{ curves: [curve], amount: -1 }, ...lower]) {
      for (const { coefficient, sign } of curves.flatMap((taker) => design.curves[taker].meanGoesTo))
        addScaled(coefficients[coefficient], 0, centre, 0, -amount * sign, total);
    }
  });
  return coefficients;
}

/** The intercept as it would be reported. Under an ordered response, it is the part of the predictor that the cuts take. */
export function interceptDraws(design: Design, posterior: Posterior): Float64Array {
  return coefficientsWith(design, posterior, reportedCentre)[interceptOf(design.coefficients)];
}

function cutsOf(family: Family, gaps: readonly Parameter[], intercept: Float64Array): Parameter[] {
  const all = Array.from(intercept, (_, draw) => family.cuts!(gaps.map(({ values }) => values[draw % values.length])));
  return all[0].map((_, k) => ({
    name: `cut[${k + 1}]`,
    kind: "sampled",
    values: intercept.map((level, draw) => all[draw][k] - level),
  }));
}

/** The coefficients as they are reported, then every other parameter. */
export function reportedParameters(design: Design, posterior: Posterior, family: Family): Parameter[] {
  const coefficients = coefficientsWith(design, posterior, reportedCentre).map((values, i): Parameter => {
    const { name, fixed } = design.coefficients[i];
    return values.every((value) => value === fixed)
      ? { name, kind: "fixed", values: values.slice(0, 1) }
      : { name, kind: posterior.smoothing ? "estimate" : "sampled", values };
  });
  const { length } = family.parameters;
  const all = family.cuts
    ? [
        ...coefficients.slice(1),
        ...cutsOf(family, posterior.parameters.slice(0, length), interceptDraws(design, posterior)),
        ...posterior.parameters.slice(length),
      ]
    : [
        ...coefficients,
        ...posterior.parameters.flatMap((own) => {
          const root = family.parameters.find(({ name }) => name === own.name)?.root;
          return root ? [own, { ...own, name: root, values: own.values.map(Math.sqrt) }] : own;
        }),
      ];
  return all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i);
}
