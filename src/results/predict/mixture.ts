// A few weighted values of a family's parameters that stand for all their draws (Julier and Uhlmann's sigma points).
import type { Frame } from "../../compile/design/frame.ts";
import { mean, variance } from "../../math/statistics.ts";
import { addScaled, dot } from "../../math/vectors.ts";
import type { FamilyDraws } from "../family-draws.ts";
import type { Fitted } from "../fitted.ts";
import { type Mixture, type Predictive, quantilesByScore } from "./predictive.ts";

/** A parameter that the earlier ones determine to within this share of its variance adds no points. */
const DETERMINED = 1e-8;

/** Draws less their mean, with a length of 1. */
function unitOf(draws: Float64Array): Float64Array {
  const centre = mean(draws);
  const length = Math.sqrt(draws.length * variance(draws, centre));
  return draws.map((value) => (value - centre) / length);
}

/** The parameters' normal scores, as orthonormal directions among the draws and each parameter's loading on each. */
function directionsOf(coordinates: readonly Float64Array[]) {
  const units = coordinates.map((own) => (own.some((value) => value !== own[0]) ? unitOf(own) : undefined));
  const directions: Float64Array[] = [];
  const along = (a: Float64Array, b?: Float64Array) => (b ? dot(a, 0, b, 0, a.length) : 0);
  for (const rest of units.flatMap((unit) => (unit ? [unit.slice()] : []))) {
    for (const earlier of directions) addScaled(rest, 0, earlier, 0, -along(earlier, rest), rest.length);
    if (along(rest, rest) > DETERMINED) directions.push(unitOf(rest));
  }
  return directions.map((direction) => ({ direction, loadings: units.map((unit) => along(direction, unit)) }));
}

/** `extra` gives a variance that a parameter's draws leave out. In one parameter, this is the three-point Gauss–Hermite rule. */
export function sigmaPoints({ coordinates, scales }: FamilyDraws, extra: (parameter: number) => number) {
  const directions = directionsOf(coordinates);
  const quantiles = coordinates.map((own, i) => {
    if (own.length === 1 || extra(i) === 0) return own.length > 1 ? quantilesByScore(own.slice()) : () => own[0];
    const centre = mean(own);
    const sd = Math.sqrt(variance(own) + extra(i));
    return (score: number) => centre + sd * score;
  });
  const valuesAt = (scoreOf: (i: number) => number) => quantiles.map((at, i) => scales[i].valueAt(at(scoreOf(i))));
  const squaredReach = Math.max(3, directions.length);
  return [
    { values: valuesAt(() => 0), weight: 1 - directions.length / squaredReach, shift: 0 },
    ...directions.flatMap(({ direction, loadings }) =>
      [-Math.sqrt(squaredReach), Math.sqrt(squaredReach)].map((score) => ({
        values: valuesAt((i) => score * loadings[i]),
        weight: 1 / (2 * squaredReach),
        shift: 0,
        along: { direction, score },
      })),
    ),
  ] as (Mixture[number] & { along?: { direction: Float64Array; score: number } })[];
}

/** Gives a row's predictive distribution. `values` must be at that row, and any `draws` are those of its predictor. */
export function predictiveMaker(fitted: Fitted, values: FamilyDraws) {
  const shared = values.predicted.length > 0 ? undefined : sigmaPoints(values, () => 0);
  return (
    frame: Frame,
    row: number,
    size: number,
    predictor: { mean: number; variance: number; draws?: Float64Array },
  ): Predictive => {
    const leftOut = (parameter?: number) => {
      const { groups, errors } = fitted.leftOutOf(frame, row, parameter);
      return groups + errors;
    };
    const { mean: centre, variance: own, draws } = predictor;
    // The predictor's regression on each direction moves with it, and only the rest is integrated over.
    const mixture = (shared ?? sigmaPoints(values, leftOut)).map(({ along, ...point }) =>
      along && draws
        ? { ...point, shift: (along.score * dot(along.direction, 0, draws, 0, draws.length)) / Math.sqrt(draws.length) }
        : point,
    );
    const rest = Math.max(0, own - mixture.reduce((total, { weight, shift }) => total + weight * shift ** 2, 0));
    const extra = leftOut();
    if (!draws || extra > 0) return { mixture, size, predictorAt: (score) => centre + Math.sqrt(rest + extra) * score };
    const quantileAt = quantilesByScore(draws.slice());
    const share = own > 0 ? Math.sqrt(rest / own) : 1;
    return { mixture, size, predictorAt: (score) => centre + share * (quantileAt(score) - centre) };
  };
}
