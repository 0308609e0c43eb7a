// What is reported of a constrained curve besides its draws.
import { Matrix, SingularValueDecomposition } from "ml-matrix";
import type { ExpansionDraws, Parameter } from "../../ir/posterior.ts";
import { PivotedCholesky } from "../../math/pivoted-cholesky.ts";
import { QuadraticSpline } from "../../math/spline.ts";
import { mean, sum } from "../../math/statistics.ts";
import { dot } from "../../math/vectors.ts";
import type { RampRegression } from "../constraints/regression.ts";
import { byQuantity } from "./collect.ts";

/** The fitted values' slopes in the responses sum to the trace of the data's precision times the posterior covariance. */
export function constrainedEdf(regression: RampRegression, { weights, centre }: ExpansionDraws, noise: number): number {
  const columns = byQuantity([weights], weights.length / centre.length).map((draws) => {
    const average = mean(draws);
    return draws.map((draw) => draw - average);
  });
  const covariance = (a: Float64Array, b: Float64Array) => dot(a, 0, b, 0, a.length) / a.length;
  const root = new PivotedCholesky(
    Float64Array.from(columns, (column) => covariance(column, column)),
    new Float64Array(columns.length).fill(1),
    (pivot) => Float64Array.from(columns, (column) => covariance(column, columns[pivot])),
  );
  root.extend(0, columns.length);
  const { length } = root.columns;
  if (length === 0) return 0;
  const products = Matrix.from1DArray(length, length, [...regression.productsOf(root.columns)]);
  // A working likelihood can overstate what the data say in a direction, and none counts for more than 1.
  return sum(new SingularValueDecomposition(products).diagonal.map((value) => Math.min(1, value / noise)));
}

/** From the least input to the greatest. */
export function changeOf({ system, curve }: RampRegression, { weights, centre }: ExpansionDraws): Parameter {
  const { label, constrained } = system.curves[curve];
  const { size, unitOfRise } = new QuadraticSpline(constrained!.knots);
  const values = centre.map((_, draw) => unitOfRise * sum(weights.subarray(draw * size + 1, (draw + 1) * size)));
  return { name: `${label}.change`, kind: "sampled", values };
}
