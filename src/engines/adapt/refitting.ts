// Fits a curve's pseudo-target, which was laid under the working likelihood, to the places that a pilot chain visited.
import { mean, sum, variance } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { type Axis, Coordinates } from "../hyperparameters/axis.ts";
import { CurveSlice } from "../steps/collapsed-slice.ts";
import type { Place } from "../steps/pseudo-target.ts";

/** A pilot is short, so only this share of a shift that it shows is believed. */
const TRUST = 0.8;
/** Each fit takes the axes in turn, this many times. */
const ROUNDS = 8;
/** Added to the variance of a log that a regression is on, so that one that hardly moved gets no slope. */
const RIDGE = 0.01;

/** Moves the components towards the places' mean: their coordinates by a shift, and the grid by an exponential tilt. */
export function tilted(slice: CurveSlice, places: readonly Place[]): CurveSlice {
  const { components } = slice.pseudoTarget;
  let weights = components.map(({ weight }) => weight);
  const meanOf = (values: number[]) => sum(values.map((value, i) => value * weights[i])) / sum(weights);
  const axes = slice.space.shape.map((_, axis) => {
    const along = components.map(({ position }) => position[axis]);
    return { along, wanted: TRUST * mean(places.map(({ index }) => along[index])) + (1 - TRUST) * meanOf(along) };
  });
  for (let round = 0; round < ROUNDS; round++) {
    for (const { along, wanted } of axes) {
      const centre = meanOf(along);
      // A Newton step, which is kept short where the mean has far to go.
      const slope = (wanted - centre) / meanOf(along.map((at) => (at - wanted) ** 2)) || 0;
      weights = weights.map((weight, i) => weight * Math.exp(slope * (along[i] - centre)));
    }
  }
  const shifts = components[0].at.map((_, i) => mean(places.map(({ index, at }) => at[i] - components[index].at[i])));
  const moved = components.map((own, k) => ({
    ...own,
    weight: weights[k],
    at: own.at.map((at, i) => at + TRUST * shifts[i]),
  }));
  return new CurveSlice(slice, moved);
}

/** Gives the slice a last coordinate, which is held as σ², from the regression of its `values` on the `places`. */
export function extended(
  slice: CurveSlice,
  axis: Axis,
  places: readonly Place[],
  values: readonly number[],
): CurveSlice {
  const {
    pseudoTarget: { components },
    space,
    coordinates,
  } = slice;
  const inputsOf = ({ index, at }: Place) => [...at, ...components[index].position.slice(0, space.shape.length)];
  const rows = places.map(inputsOf);
  const centres = rows[0].map((_, i) => mean(rows.map((row) => row[i])));
  const slopes = centres.map(() => 0);
  const level = mean(values);
  const fitted = (inputs: number[]) => level + sum(inputs.map((input, i) => slopes[i] * (input - centres[i])));
  const residuals = () => rows.map((row, k) => values[k] - fitted(row));
  for (const turn of indices(ROUNDS * slopes.length)) {
    const i = turn % slopes.length;
    const column = rows.map((row) => row[i]);
    const covariance = mean(residuals().map((residual, k) => residual * (column[k] - centres[i])));
    slopes[i] += (covariance - RIDGE * slopes[i]) / (variance(column) + RIDGE);
  }
  const sd = Math.sqrt(variance(residuals()));
  const longer = components.map((own, index) => ({
    ...own,
    at: [...own.at, fitted(inputsOf({ index, at: own.at }))],
    sd: [...own.sd, sd],
    slopes: [...own.slopes, slopes.slice(0, own.at.length)],
  }));
  return new CurveSlice(slice, longer, new Coordinates([...coordinates.axes, axis], [...coordinates.places, 0]));
}
