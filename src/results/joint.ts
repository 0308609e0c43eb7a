// A curve's draws leave out a remainder, such as a Gaussian process's own variation beyond the data. Whatever reads a
// curve at several points at once must draw it with its correlations.
import type { Point } from "../ir/prior.ts";
import { PivotedCholesky } from "../math/pivoted-cholesky.ts";
import { lastAtMost, variance } from "../math/statistics.ts";
import { addScaled, dot, indices } from "../math/vectors.ts";
import { Combination } from "./combination.ts";
import type { Fitted } from "./fitted.ts";

/** Independent remainders take turns among this many streams of noise. */
const STREAMS = 251;
/** Past this many points, each takes the noise of the nearest of an even sample. */
const MOST_POINTS = 1001;
/** A remainder under this share of the draws' variance is left out. Within the data, a Gaussian process's always is. */
export const NEGLIGIBLE = 1e-4;

function evenSample(points: readonly Point[]): Point[] {
  const distinct = [...new Map(points.map((point) => [Array.from(point).join(), point])).values()];
  distinct.sort((a, b) => a[0] - b[0]);
  const count = Math.min(MOST_POINTS, distinct.length);
  return indices(count).map((i) => distinct[Math.round((i * (distinct.length - 1)) / Math.max(1, count - 1))]);
}

/** Under `within=`, each label's remainder is a curve of its own. */
function noiseByLabel(fitted: Fitted, index: number, allPoints: () => readonly Point[]): (x: Point) => Float64Array {
  const byLabel = new Map<number, { points: Point[]; noiseAt: (x: Point) => Float64Array }>();
  const entryOf = (x: Point) => {
    const label = x[x.length - 1];
    const points = [] as Point[];
    if (!byLabel.has(label))
      byLabel.set(label, { points, noiseAt: remainderNoise(fitted, index, () => points, label) });
    return byLabel.get(label)!;
  };
  return (x) => {
    if (byLabel.size === 0) for (const point of allPoints()) entryOf(point).points.push(point);
    return entryOf(x).noiseAt(x);
  };
}

/** Gives standard normal noise at any of some points, correlated as a curve's remainder is. */
export function remainderNoise(
  fitted: Fitted,
  index: number,
  allPoints: () => readonly Point[],
  label?: number,
): (x: Point) => Float64Array {
  const curve = fitted.curves[index];
  const { factor, within, range } = fitted.record.design.curves[index];
  const stream = (k: number) => fitted.noise((Math.abs(k) + 97 * index + 31 * Math.abs(label ?? 0)) % STREAMS);
  if (factor !== undefined) return (x) => stream(x[0]);
  if (within !== undefined && label === undefined) return noiseByLabel(fitted, index, allPoints);

  const prepare = () => {
    const points = evenSample(allPoints());
    const covariance = (a: Point, b: Point) => curve.roughCorrelation?.(a, b) ?? curve.remainder(a, b);
    const variances = Float64Array.from(points, (point) => covariance(point, point));
    const scales = variances.map((value) => (value > 0 ? value ** -0.5 : 0));
    const correlations = new PivotedCholesky(scales.map(Math.sign), scales.map(Math.sign), (pivot) =>
      scales.map((scale, i) => scale && scale * scales[pivot] * covariance(points[pivot], points[i])),
    );
    correlations.extend(1e-3, points.length);
    return { points, firsts: Float64Array.from(points, (point) => point[0]), columns: correlations.columns };
  };
  let prepared: ReturnType<typeof prepare> | undefined;
  const noises: Float64Array[] = [];
  const distance = (a: Point, b: Point) =>
    range.reduce((total, { min, max }, i) => total + ((a[i] - b[i]) / (max - min)) ** 2, 0);
  return (x) => {
    const { points, firsts, columns } = (prepared ??= prepare());
    const before = Math.max(0, lastAtMost(firsts, x[0]));
    const candidates = x.length > 1 ? indices(points.length) : [before, Math.min(before + 1, points.length - 1)];
    const at = candidates.reduce((best, i) => (distance(x, points[i]) < distance(x, points[best]) ? i : best));
    if (noises[at]) return noises[at];
    const noise = new Float64Array(fitted.drawCount);
    columns.forEach(
      (column, k) => Math.abs(column[at]) > 1e-3 && addScaled(noise, 0, stream(k), 0, column[at], noise.length),
    );
    const sd = Math.sqrt(dot(noise, 0, noise, 0, noise.length) / noise.length);
    for (let draw = 0; draw < noise.length; draw++) noise[draw] /= sd;
    return (noises[at] = sd > 0 ? noise : stream(at));
  };
}

/** The draws of a weighted sum of a curve's values at some points. */
export function sumOver(fitted: Fitted, index: number, points: readonly Point[], weights: Float64Array): Float64Array {
  const direct = fitted.curves[index].sumOver?.(points, weights);
  if (!direct) {
    const total = new Float64Array(fitted.drawCount);
    const drawsAt = jointDraws(fitted, index, points);
    weights.forEach((weight, point) => addScaled(total, 0, drawsAt(point), 0, weight, total.length));
    return total;
  }
  const { draws, remainders } = direct;
  const noiseAt = remainderNoise(fitted, index, () => points);
  const sds = remainders.map((remainder, point) => weights[point] * Math.sqrt(Math.max(0, remainder)));
  // The least are left out for as long as they would be negligible together, however they are correlated.
  let spare = Math.sqrt(NEGLIGIBLE * variance(draws));
  for (const point of indices(sds.length).sort((a, b) => Math.abs(sds[a]) - Math.abs(sds[b]))) {
    if ((spare -= Math.abs(sds[point])) < 0) addScaled(draws, 0, noiseAt(points[point]), 0, sds[point], draws.length);
  }
  return draws;
}

/** A curve's draws at some points, one point at a time. The result is reused by the next call. */
export function jointDraws(fitted: Fitted, index: number, points: readonly Point[]): (point: number) => Float64Array {
  const combination = new Combination();
  const draws = new Float64Array(fitted.drawCount);
  const noiseAt = remainderNoise(fitted, index, () => points);
  return (point) => {
    fitted.curves[index].addTo(combination.clear(), points[point], 1, points.length <= MOST_POINTS);
    combination.writeDraws(draws);
    if (combination.remainder > NEGLIGIBLE * variance(draws))
      addScaled(draws, 0, noiseAt(points[point]), 0, Math.sqrt(combination.remainder), draws.length);
    return draws;
  };
}
