import type { Point } from "../ir/prior.ts";
import { PivotedCholesky } from "../math/pivoted-cholesky.ts";
import { variance } from "../math/statistics.ts";
import { addScaled } from "../math/vectors.ts";
import { Combination } from "./combination.ts";
import type { Fitted } from "./fitted.ts";

/** Independent remainders take turns among this many streams of noise. */
const STREAMS = 256;

/** A curve's draws at some points, one point at a time, with the remainder's correlation between them kept. */
export function jointDraws(fitted: Fitted, index: number, points: readonly Point[]): (point: number) => Float64Array {
  const curve = fitted.curves[index];
  const [combination, draws] = [new Combination(), new Float64Array(fitted.drawCount)];
  const independent = fitted.record.design.curves[index].factor !== undefined;
  let columns: Float64Array[] | undefined;

  const noise = new Float64Array(fitted.drawCount);
  const factorRemainder = (tolerance: number) => {
    const covariance = (a: Point, b: Point) => curve.roughCorrelation?.(a, b) ?? curve.remainder(a, b);
    const withAll = (pivot?: number) =>
      Float64Array.from(points, (point) => covariance(points[pivot!] ?? point, point));
    const factor = new PivotedCholesky(withAll(), new Float64Array(points.length).fill(1), withAll);
    factor.extend(curve.roughCorrelation ? 1e-3 : tolerance, points.length);
    return factor.columns;
  };
  return (point) => {
    curve.addTo(combination.clear(), points[point], 1, true);
    if (independent) return combination.writeDraws(draws, fitted.noise(point % STREAMS));
    combination.writeDraws(draws);
    // Within the data a Gaussian process leaves next to nothing out, and the factor is never needed.
    const tolerance = 1e-4 * variance(draws);
    if (combination.remainder <= tolerance) return draws;
    noise.fill(0);
    (columns ??= factorRemainder(tolerance)).forEach((column, k) => {
      if (column[point] !== 0) addScaled(noise, 0, fitted.noise(k % STREAMS), 0, column[point], noise.length);
    });
    addScaled(draws, 0, noise, 0, Math.sqrt(combination.remainder / (variance(noise) || 1)), draws.length);
    return draws;
  };
}
