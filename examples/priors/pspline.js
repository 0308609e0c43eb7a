import { definePrior } from "halfline";

/**
 * The cubic B-spline centred on 0, with knots one apart.
 * @param {number} t
 */
function bSpline(t) {
  const distance = Math.abs(t);
  return (Math.max(0, 2 - distance) ** 3 - 4 * Math.max(0, 1 - distance) ** 3) / 6;
}

/** A basis: B-splines whose coefficients have independent second differences. Use it as prior=pspline(segments=20). */
export const pspline = definePrior({
  name: "pspline",
  arguments: { segments: { type: "integer", min: 2, max: 200, default: 20 } },
  structure: ({ args: { segments }, inputs: [{ min, max }] }) => ({
    kind: "basis",
    size: segments + 2,
    support: [min, max],
    // Function 0 is the overall slope. Each later one bends the coefficients at one knot.
    evaluate([x], index) {
      const t = (segments * (x - min)) / (max - min);
      let value = 0;
      for (let knot = Math.floor(t) - 1; knot <= t + 2; knot++)
        value += Math.max(0, knot - index + 1) * bSpline(t - knot);
      return value / segments;
    },
    variance: (index) => (index === 0 ? 1 : 100 / segments),
  }),
});
