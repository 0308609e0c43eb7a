import { definePrior } from "../ir/prior.ts";
import { QuadraticSpline } from "../math/spline.ts";
import { sum } from "../math/statistics.ts";

/**
 * The prior of a constrained curve: a sum of a few ramps, which `engines/constraints` chooses. They are held in a basis
 * of a level, and a step for each rise of a spline's coefficients. With independent weights that is a random walk, whose
 * fit tells tuning roughly where the posterior lies.
 */
export const ramps = definePrior({
  name: "ramps",
  structure({ inputs: [{ min, max }], knots = [min, max] }) {
    const spline = new QuadraticSpline(knots);
    return {
      kind: "basis",
      size: spline.size,
      variance: (index) => (index > 0 ? spline.unitOfRise ** 2 : 1),
      evaluate(x, index) {
        const { first, weights } = spline.at(x[0]);
        return index <= first ? 1 : index > first + 2 ? 0 : sum(weights.slice(index - first));
      },
    };
  },
});
