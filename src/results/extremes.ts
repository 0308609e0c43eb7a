import type { Frame } from "../compile/frame.ts";
import { phaseOf } from "../ir/prior.ts";
import { mean } from "../math/statistics.ts";
import { addScaled, indices } from "../math/vectors.ts";
import { Combination } from "./combination.ts";
import { refuse } from "./contrast.ts";
import type { Fitted } from "./fitted.ts";
import { jointDraws } from "./joint.ts";

/** Where each draw of the linear predictor is highest, or with a `sign` of −1 lowest, over rows at evenly spaced `x`. */
export function extremesAlong(fitted: Fitted, frame: Frame, x: Float64Array, sign: number) {
  const linear = {
    ...frame,
    curves: frame.curves.map((curve) => ({ ...curve, multiplier: new Float64Array(x.length) })),
  };
  const curves = fitted.curves.map((_, i) =>
    jointDraws(
      fitted,
      i,
      indices(x.length).map((row) => Array.from(fitted.pointOf(frame, i, row))),
    ),
  );

  const [best, heights, before, after, previous, draws] = indices(6).map(() => new Float64Array(fitted.drawCount));
  heights.fill(-Infinity);
  const combination = new Combination();
  for (let row = 0; row < x.length; row++) {
    const fault = fitted.combine(frame, row, combination);
    if (fault) refuse(fault);
    fitted.combine(linear, row, combination);
    combination.writeDraws(draws);
    curves.forEach(
      (drawsAt, i) =>
        fitted.weightOf(frame, i, row) &&
        addScaled(draws, 0, drawsAt(row), 0, fitted.weightOf(frame, i, row), draws.length),
    );
    draws.forEach((value, draw) => {
      if (best[draw] === row - 1) after[draw] = sign * value;
      if (sign * value > heights[draw]) [best[draw], heights[draw], before[draw]] = [row, sign * value, previous[draw]];
      previous[draw] = sign * value;
    });
  }
  const atEnd = (row: number) => row === 0 || row === x.length - 1;
  // A parabola through the best point and its neighbours places the peak between them.
  const places = best.map(
    (row, i) =>
      x[row] +
      (atEnd(row) ? 0 : ((x[1] - x[0]) * (after[i] - before[i])) / (2 * (2 * heights[i] - before[i] - after[i]))),
  );
  return {
    places,
    heights: heights.map((height) => sign * height),
    atEdge: mean(best.map((row) => Number(atEnd(row)))),
  };
}

/** Places on a circle, each moved by whole periods to lie nearest their circular mean. */
export function unwrapped(places: Float64Array, origin: number, period: number): Float64Array {
  const angles = places.map((place) => (2 * Math.PI * (place - origin)) / period);
  const turn = Math.atan2(mean(angles.map(Math.sin)), mean(angles.map(Math.cos))) / (2 * Math.PI);
  const centre = phaseOf(origin + turn * period, origin, period);
  return places.map((place) => phaseOf(place, centre - period / 2, period));
}
