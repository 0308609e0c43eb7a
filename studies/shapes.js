// Draws curves of amplitude 1 from gp(adaptive) and from ramps, by their definitions in the manual. Inputs are sorted and distinct.
import { column, mean } from "./common.js";

const total = (values) => values.reduce((a, b) => a + b, 0);
const cumulative = (values) => column(values.length + 1, (i) => total(values.slice(0, i)));
const differences = (values) => values.slice(1).map((value, i) => value - values[i]);
const middles = (values) => values.slice(1).map((value, i) => (value + values[i]) / 2);

/** The polygon through some points, at `x`. */
function interpolate(xs, ys, x) {
  const i = Math.min(
    xs.length - 2,
    Math.max(
      0,
      xs.findLastIndex((own) => own <= x),
    ),
  );
  return ys[i] + ((x - xs[i]) / (xs[i + 1] - xs[i])) * (ys[i + 1] - ys[i]);
}

const ranksOf = (x) => x.map((_, i) => i / (x.length - 1));

function choose(options, uniform) {
  let left = uniform() * total(options.map(({ weight }) => weight));
  return options.find(({ weight }) => (left -= weight) <= 0) ?? options.at(-1);
}

/** For inputs with no far tail, each form's weight and its covariance. */
export function adaptiveForms(x) {
  const [first, last, quantile] = [x[0], x.at(-1), (share) => interpolate(ranksOf(x), x, share)];
  const spread = Math.min(last - first, (quantile(0.9) - quantile(0.1)) / 0.8);
  const median = quantile(0.5);
  const along = (share) => 0.75 * (first + share * (last - first)) + 0.25 * quantile(share);
  const smoothIn = (warp) => (a, b, lengthscale) => Math.exp(-(((warp(a) - warp(b)) / lengthscale) ** 2) / 2);
  const warped = (at, place, share) => {
    const [low, high] = [Math.max(0, place - share), Math.min(1, place + share)];
    const [centre, width] = [at(place), (share * (at(high) - at(low))) / (high - low)];
    const asinh = (value) => Math.asinh((value - centre) / width);
    const scale = spread / (asinh(last) - asinh(first));
    return { weight: 0.045, covariance: smoothIn((value) => scale * asinh(value)) };
  };
  return [
    { weight: 0.15, covariance: smoothIn((value) => value) },
    { weight: 0.4, covariance: (a, b) => 1 + (4 * (a - median) * (b - median)) / spread ** 2 },
    ...[0, 1].flatMap((end) => [warped(quantile, end, 0.01), warped(along, end, 0.1)]),
    ...column(6, (i) => warped(along, (i + 1) / 7, 0.07)),
  ];
}

export const adaptiveForm = (x, uniform) => choose(adaptiveForms(x), uniform).covariance;

/** Cox and de Boor's recursion. */
function bSpline(knots, index, degree, x) {
  if (degree === 0) return Number(knots[index] <= x && x < knots[index + 1]);
  const part = (i, share) => (Number.isFinite(share) ? share * bSpline(knots, i, degree - 1, x) : 0);
  return (
    part(index, (x - knots[index]) / (knots[index + degree] - knots[index])) +
    part(index + 1, (knots[index + degree + 1] - x) / (knots[index + degree + 1] - knots[index + 1]))
  );
}

/** Each ramp's weight, and its density at each of some pieces with these edges in (0, 1). */
function profilesOn(edges) {
  const [lengths, places] = [differences(edges), middles(edges)];
  const alongs = lengths.map((_, i) => (i + 0.5) / lengths.length);
  const bothWays = (density) => [
    lengths.map((length, i) => length * density(alongs[i], places[i])),
    lengths.map((length, i) => length * density(1 - alongs[i], 1 - places[i])),
  ];
  const sharing = (weight, profiles) => profiles.map((profile) => ({ weight: weight / profiles.length, profile }));
  const poles = [0.003, 0.01, 0.03, 0.1, 0.3];
  return [
    ...sharing(0.35, [lengths]),
    ...sharing(0.12, column(15, (i) => bothWays((along) => Number(along > (i + 1) / 16))).flat()),
    ...sharing(0.12, column(8, (i) => bothWays((along) => Math.max(0, along - i / 8))).flat()),
    ...sharing(
      0.16,
      [1, 2].flatMap((power) => poles.flatMap((pole) => bothWays((_, place) => (place + pole) ** -power))),
    ),
    ...[4, 8, 16, 32].flatMap((count) =>
      sharing(
        0.055,
        column(count + 1, (i) => alongs.map((along) => Math.exp(-((count * along - i) ** 2) / 2))),
      ),
    ),
    ...sharing(
      0.03,
      lengths.map((_, i) => lengths.map((_length, j) => Number(i === j))),
    ),
  ];
}

/** Gives a function that draws a curve at the inputs. `slope` and `bend` are the signs that it must have, or 0. */
export function rampDrawer(x, slope, bend) {
  const pieces = Math.max(16, Math.round(4 * Math.cbrt(x.length)));
  const along = x.map((value, i) => (i / (x.length - 1) + (value - x[0]) / (x.at(-1) - x[0])) / 2);
  const inner = column(pieces + 1, (i) => interpolate(along, x, i / pieces));
  const knots = [x[0], x[0], ...inner, x.at(-1), x.at(-1)];
  const polygon = middles(knots.slice(1, -1)).map((point) => (point - x[0]) / (x.at(-1) - x[0]));
  const basis = x.map((value) => polygon.map((_, i) => bSpline(knots, i, 2, Math.min(value, x.at(-1) - 1e-12))));
  const runs = differences(polygon);
  const atInputs = (rises) => {
    const heights = cumulative(rises);
    const values = basis.map((row) => total(row.map((weight, i) => weight * heights[i])));
    return values.map((value) => (value - mean(values)) / (Math.max(...heights) - Math.min(...heights)));
  };
  const risesOf = (profile) => {
    if (!bend) return profile.map((own) => slope * own);
    const slopes = cumulative(profile).map((own) => bend * own);
    const chord = total(slopes.map((own, i) => own * runs[i]));
    const least = slope === 0 ? chord : slope * Math.min(...slopes.map((own) => slope * own));
    return slopes.map((own, i) => (own - least) * runs[i]);
  };
  const line = atInputs(runs);
  const ramps = [
    ...profilesOn(bend ? middles(polygon) : polygon).map(({ weight, profile }) => ({
      weight,
      values: atInputs(risesOf(profile)),
    })),
    ...(slope && bend ? [{ weight: 0.35, values: line.map((value) => slope * value) }] : []),
  ];
  return function draw(normal, uniform) {
    const chosen = [];
    while (uniform() < 0.85) chosen.push(choose(ramps, uniform));
    if (new Set(chosen).size < chosen.length) return draw(normal, uniform);
    const [level, tilt, heights] = [normal(), slope ? 0 : normal(), chosen.map(() => Math.abs(normal()))];
    return x.map((_, row) => level + tilt * line[row] + total(chosen.map(({ values }, i) => heights[i] * values[row])));
  };
}
