// Correlated effects are sampled as one term, and reported as one for each column.
import type { SiteDraws } from "../../ir/posterior.ts";
import { cholesky, rootOfCovariance } from "../../math/cholesky.ts";
import { addProducts, indices, vectorAt } from "../../math/vectors.ts";

/** The mean of the covariance, from the draws of its variances and partial correlations. */
function meanCovariance(parameters: readonly Float64Array[], width: number): Float64Array {
  const covariance = new Float64Array(width * width);
  const root = new Float64Array(width * width);
  const { length } = parameters[0];
  for (let draw = 0; draw < length; draw++) {
    rootOfCovariance(
      parameters.map((values) => values[draw]),
      width,
      root,
    );
    for (let i = 0; i < width; i++) addProducts(covariance, i * width, root, i + 1, root, i * width, width, 1 / length);
  }
  return covariance;
}

export function splitEffects(draws: SiteDraws, parameters: readonly Float64Array[], width: number): SiteDraws[] {
  const labels = draws.sites.length;
  const kept = draws.deviations.length / draws.mean.length;
  const root = meanCovariance(parameters, width);
  cholesky(root, width);
  return indices(width).map((column) => {
    const deviations = new Float32Array(kept * labels);
    for (let draw = 0; draw < kept; draw++) {
      const start = (draw * width + column) * labels;
      deviations.set(draws.deviations.subarray(start, start + labels), draw * labels);
    }
    const sd = root[column * (width + 1)];
    return {
      ...draws,
      mean: vectorAt(draws.mean, column, labels).slice(),
      deviations,
      amplitude: draws.amplitude.map(() => sd * sd),
      shares: indices(width)
        .slice(column + 1)
        .map((later) => root[later * width + column] / sd),
    };
  });
}
