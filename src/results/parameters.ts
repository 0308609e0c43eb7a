import type { Design } from "../ir/design.ts";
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

/** The coefficients as they are reported, then every other parameter. */
export function reportedParameters(design: Design, posterior: Posterior): Parameter[] {
  const coefficients = coefficientsWith(design, posterior, reportedCentre).map((values, i): Parameter => {
    const { name, fixed } = design.coefficients[i];
    return values.every((value) => value === fixed)
      ? { name, kind: "fixed", values: values.slice(0, 1) }
      : { name, kind: posterior.smoothing ? "estimate" : "sampled", values };
  });
  const all = [...coefficients, ...posterior.parameters].flatMap((parameter) =>
    parameter.name === "sigma2"
      ? [parameter, { ...parameter, name: "sigma", values: parameter.values.map(Math.sqrt) }]
      : [parameter],
  );
  return all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i);
}
