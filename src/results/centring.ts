// A curve is fitted centred on its own rows, and with a part of any product above it. It is reported as it was written.
import { inputPlaces } from "../compile/defaults/lower-terms.ts";
import { inputScale } from "../compile/defaults/scales.ts";
import { quadratureOver } from "../engines/statistics/layout/choose.ts";
import { heldAt } from "../ir/design.ts";
import type { CurveDraws, Quadrature } from "../ir/posterior.ts";
import type { Point } from "../ir/prior.ts";
import { type CurveProblem, inLevel } from "../ir/problem.ts";
import { extent, mean } from "../math/statistics.ts";
import { addScaled } from "../math/vectors.ts";
import { Combination, thinned } from "./combination.ts";
import type { Fitted } from "./fitted.ts";
import { jointDraws, sumOver } from "./joint.ts";
import { reportedCentre } from "./parameters.ts";

/** Cells of the quadrature over other levels' rows: at least the first, and the second for each degree of freedom. */
const FEWEST_CELLS = 32;
const CELLS_PER_DEGREE = 2;

/** What the rows of other levels add to one level's curve's mean over all. */
export function otherRowsOf({ inputs, only }: CurveProblem, edf: number): Quadrature {
  const others = inputs.map((input) => inLevel(input, only!, false));
  const scales = others.map((values) => {
    const [min, max] = extent(values);
    return inputScale(values, { min, max });
  });
  const cells = Math.ceil(Math.max(FEWEST_CELLS, CELLS_PER_DEGREE * edf));
  const { points, weights } = quadratureOver({ inputs: others, scales }, cells);
  return { points, weights: weights.map((weight) => (others[0].length / inputs[0].length) * weight) };
}

/** A curve's draws, with each one's mean over all the rows if the curve applies to only some. */
export function withOverallMean(all: Fitted, index: number, otherRows: () => Quadrature): CurveDraws {
  const { design, posterior } = all.record;
  const draws = posterior.curves[index];
  const { by, meanGoesTo } = design.curves[index];
  if (!by || draws.kind === "smooth" || meanGoesTo.length === 0) return draws;
  const fitted = all.using((curve) => curve === index);
  const { points, weights } = otherRows();
  const gain = sumOver(fitted, index, points, weights);
  return { ...draws, overall: draws.centre.map((own, draw) => own + gain[Math.floor(draw / fitted.every)]) };
}

/** The curves that add up to a reported one, each with its weight and its own inputs among the reported one's. */
export function curvesWithin({ record }: Fitted, index: number) {
  const { curves } = record.design;
  // Independent random effects stay where they were fitted, so that their variance describes them.
  const above = curves.flatMap(({ lower = [], factor, effect }, curve) =>
    lower
      .filter((term) => (factor === undefined || (effect?.width ?? 1) > 1) && term.curves.includes(index))
      .map(({ amount }) => ({ curve, weight: -amount })),
  );
  return [{ curve: index, weight: 1 }, ...above].map((part) => {
    const places = inputPlaces(curves[part.curve], curves[index]);
    return { ...part, pointOf: (x: Point): Point => (part.curve === index ? x : places.map((place) => x[place])) };
  });
}

/** The rest of a reported curve: draws, each with its weight at a point. */
function restOf(fitted: Fitted, index: number): { draws: Float64Array; weightAt: (x: Point) => number }[] {
  const { design, posterior } = fitted.record;
  const own = posterior.curves[index];
  const recentring = own.centre.map((centre, draw) => centre - reportedCentre(own)[draw]);
  const free = design.coefficients.filter(({ fixed }) => fixed === undefined);
  const products = design.coefficients.flatMap((coefficient) => {
    const { lower = [], fixed = NaN } = coefficient;
    return lower
      .filter(({ curves }) => curves.includes(index))
      .map((term) => ({
        draws: posterior.coefficients[free.indexOf(coefficient)] ?? recentring.map(() => fixed),
        weightAt: (x: Point) => -heldAt(term, x[term.input]),
      }));
  });
  return [{ draws: recentring, weightAt: () => 1 }, ...products].map((part) => ({
    ...part,
    draws: thinned(part.draws, fitted.every),
  }));
}

/** A curve's draws as reported, one point at a time. The result is reused by the next call. */
export function reportedDraws(
  fitted: Fitted,
  index: number,
  points: readonly Point[],
): (point: number) => Float64Array {
  const [own, ...above] = curvesWithin(fitted, index).map(({ curve, weight, pointOf }) => ({
    drawsAt: jointDraws(fitted, curve, points.map(pointOf)),
    weight,
  }));
  const rest = restOf(fitted, index);
  return (point) => {
    const total = own.drawsAt(point);
    for (const { drawsAt, weight } of above) addScaled(total, 0, drawsAt(point), 0, weight, total.length);
    for (const { draws, weightAt } of rest) addScaled(total, 0, draws, 0, weightAt(points[point]), total.length);
    return total;
  };
}

/** Their mean, at any point. */
export function reportedMean(fitted: Fitted, index: number): (x: Point) => number {
  const curves = curvesWithin(fitted, index);
  const rest = restOf(fitted, index).map(({ draws, weightAt }) => ({ level: mean(draws), weightAt }));
  const combination = new Combination();
  return (x) => {
    combination.clear();
    for (const { curve, weight, pointOf } of curves) fitted.curves[curve].addTo(combination, pointOf(x), weight);
    return rest.reduce((total, { level, weightAt }) => total + level * weightAt(x), combination.mean);
  };
}
