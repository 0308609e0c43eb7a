import type { Frame } from "../../compile/design/frame.ts";
import { fail, quote } from "../../ir/diagnostics.ts";
import { phaseOf } from "../../ir/structure.ts";
import { mean, variance } from "../../math/statistics.ts";
import { addScaled, indices } from "../../math/vectors.ts";
import { Combination } from "../combination.ts";
import { estimateFrom } from "../estimate.ts";
import type { Fitted } from "../fitted.ts";
import { jointDraws } from "../joint.ts";
import { type Transform, transformTo } from "../scales.ts";
import { meanTermsOf, movesInSteps, scenario, shown, termsOf, uses } from "../scenario.ts";
import { valuesAt } from "../typical.ts";
import { refuse } from "./contrast.ts";
import { continuous, gridAlong, periodAlong } from "./grid.ts";
import { type Held, heldIn } from "./held.ts";
import { type Answer, answerOf, levelOf, type QuestionOptions, withDraws } from "./options.ts";

/** Where the expected response is highest. For a column of dates, all but `sd` are dates. */
export interface Peak extends Record<"mean" | "lower" | "upper", number | string>, Held {
  sd: number;
  height: Answer;
  /** Of the place, in days for dates. They are not enumerable. */
  readonly draws: Float64Array;
  /** The probability that it is at an end of the fitted range. */
  atEdge: number;
}

const TO_SEARCH = { fewest: 201, most: 500_000, perLandmark: 3 };
/** A point that is this many sds below another, at both their best, is never the highest. */
const HOPELESS = 4;
/** Heights that differ by under this share are the same but for rounding. */
const LEVEL = 1e-13;
/** A smoother has no prior to hold it back, so with fewer rows than this in its window it follows their noise. */
const FEWEST_ROWS = 5;

/** The rows that could be highest, with their neighbours. */
function contenders(fitted: Fitted, frame: Frame, sign: number): number[] {
  const combination = new Combination();
  const { covariances } = fitted;
  let floor = -Infinity;
  const ceilings = indices(frame.rows).map((row) => {
    const fault = fitted.combine(frame, row, combination);
    if (fault) refuse(fault);
    const reach = HOPELESS * Math.sqrt(combination.variance(covariances));
    floor = Math.max(floor, sign * combination.mean - reach);
    return sign * combination.mean + reach;
  });
  // A top between two points can be higher than either, by less than the fall to the next.
  const isHigh = (row: number) =>
    1.5 * ceilings[row] - Math.min(ceilings[row], ceilings[row - 1] ?? Infinity, ceilings[row + 1] ?? Infinity) / 2 >=
    floor;
  return indices(frame.rows).filter((row) => isHigh(row - 1) || isHigh(row) || isHigh(row + 1));
}

/** Gives the joint draws of the predictor at each of some rows. The result is reused by the next call. */
function predictorsAt(fitted: Fitted, frame: Frame, rows: readonly number[]): (at: number) => Float64Array {
  const zeros = new Float64Array(frame.rows);
  const linear = { ...frame, curves: frame.curves.map((curve) => ({ ...curve, multiplier: zeros })) };
  const curves = fitted.curves.map((_, i) =>
    jointDraws(
      fitted,
      i,
      rows.map((row) => Array.from(fitted.pointOf(frame, i, row))),
    ),
  );
  const combination = new Combination();
  const draws = new Float64Array(fitted.drawCount);
  return (at) => {
    fitted.combine(linear, rows[at], combination);
    combination.writeDraws(draws);
    curves.forEach((drawsAt, i) => {
      const weight = fitted.weightOf(frame, i, rows[at]);
      if (weight !== 0) addScaled(draws, 0, drawsAt(at), 0, weight, draws.length);
    });
    return draws;
  };
}

/** The top of the parabola through three points, as distances from the middle one. */
function vertex(left: number, leftFall: number, right: number, rightFall: number): [number, number] {
  const bend = (leftFall / left + rightFall / right) / (left + right);
  const slope = leftFall / left - bend * left;
  return bend > 0 ? [slope / (2 * bend), slope ** 2 / (4 * bend)] : [0, 0];
}

/** Where each draw is highest, or with a `sign` of −1 lowest, over rows at increasing `x`. */
function extremesAlong(
  fitted: Fitted,
  frame: Frame,
  x: Float64Array,
  sign: number,
  isSmooth: boolean,
  transform?: Transform,
) {
  // Any other transform keeps the order of a draw's rows, and so can wait until the top is found.
  const [early, late] = transform?.readsRow ? [transform] : [undefined, transform];
  const rows = early ? indices(frame.rows) : contenders(fitted, frame, sign);
  const drawsAt = predictorsAt(fitted, frame, rows);
  const [places, heights, before, current, highest] = indices(5).map(() =>
    new Float64Array(fitted.drawCount).fill(-Infinity),
  );
  // Tops are compared between the points, since two cycles can differ by less than the grid's error.
  const passOn = (row: number, next?: Float64Array) => {
    for (let draw = 0; draw < current.length; draw++) {
      const here = current[draw];
      const after = next ? sign * next[draw] : -Infinity;
      if (here >= before[draw] && here >= after) {
        const [shift, rise] =
          isSmooth && before[draw] + after > -Infinity
            ? vertex(x[row] - x[row - 1], here - before[draw], x[row + 1] - x[row], here - after)
            : [0, 0];
        if (here + rise > heights[draw]) [places[draw], heights[draw]] = [x[row] + shift, here + rise];
      }
      highest[draw] = Math.max(highest[draw], here);
      before[draw] = next ? here : -Infinity;
      current[draw] = after;
    }
  };
  const ends = new Map<number, Float64Array>();
  rows.forEach((row, at) => {
    const draws = drawsAt(at);
    const fault = early?.apply(draws, frame, row);
    if (fault) refuse(fault);
    passOn(row - 1, draws);
    if (row === 0 || row === x.length - 1) ends.set(x[row], current.slice());
    if (rows[at + 1] !== row + 1) passOn(row);
  });
  // A constrained draw can be level at its top. If that stretch reaches an end, the end stands for it.
  const tie = LEVEL * Math.sqrt(variance(highest) + mean(highest) ** 2);
  for (const [place, values] of ends)
    values.forEach((value, draw) => value >= highest[draw] - tie && ([places[draw], heights[draw]] = [place, value]));
  const tops = heights.map((height) => sign * height);
  late?.apply(tops, frame, 0);
  return {
    places,
    heights: tops,
    atEdge: mean(places.map((place) => Number(place === x[0] || place === x[x.length - 1]))),
  };
}

/** Those of some values at which every smoother of the column rests on enough rows, if there are such. */
function wellSupported(fitted: Fitted, name: string, x: Float64Array, frame: Frame): Float64Array {
  const along = indices(fitted.curves.length).filter((i) => uses(fitted.record.design.curves[i].inputs[0], name));
  const kept = x.filter((_, row) =>
    along.every((i) => (fitted.curves[i].rowsBehind?.(fitted.pointOf(frame, i, row)) ?? Infinity) >= FEWEST_ROWS),
  );
  return kept.length > 2 ? kept : x;
}

/** Places on a circle, each moved by whole periods to lie nearest their circular mean. */
function unwrapped(places: Float64Array, origin: number, period: number): Float64Array {
  const angles = places.map((place) => (2 * Math.PI * (place - origin)) / period);
  const turn = Math.atan2(mean(angles.map(Math.sin)), mean(angles.map(Math.cos))) / (2 * Math.PI);
  const centre = phaseOf(origin + turn * period, origin, period);
  return places.map((place) => phaseOf(place, centre - period / 2, period));
}

export function peak(all: Fitted, name: string, options: QuestionOptions & { lowest?: boolean }): Peak {
  const { design } = all.record;
  const column = continuous(design, name);
  const [min, max] = column.range;
  // Over a whole period the ends meet, so the range has no edge.
  const repeats = periodAlong(design, column.name);
  const period = repeats !== undefined && 0.9 * repeats <= max - min ? repeats : undefined;
  const grid = gridAlong(all, column, [{ ...options.given }], TO_SEARCH, period ? [min, min + period] : undefined);
  const frameAt = (at: Float64Array) =>
    scenario(design, at.length, { ...options.given, [column.name]: valuesAt(column, at) });
  const x = all.record.posterior.smoothing ? wellSupported(all, column.name, grid, frameAt(grid)) : grid;
  const frame = frameAt(x);
  const fitted = all.usingFrames([frame]);
  const held = heldIn(design, {
    frames: [frame],
    changed: [name],
    given: Object.keys(options.given ?? {}),
    cancels: false,
  });
  const transform = transformTo(fitted, options.scale);
  if (
    !transform?.readsRow &&
    !termsOf(meanTermsOf(design))
      .flat()
      .some((part) => uses(part, column.name))
  )
    fail("value", `The expected response does not move with ${quote(column.name)}, so it has no peak.`);
  const isSmooth =
    !movesInSteps(design, column.name) &&
    !fitted.curves.some(({ isRough }, i) => isRough && !frame.curves[i].isLeftOut);
  const { places, heights, atEdge } = extremesAlong(fitted, frame, x, options.lowest ? -1 : 1, isSmooth, transform);
  const level = levelOf(fitted, options);
  const draws = period ? unwrapped(places, min, period) : places;
  const place = estimateFrom(draws.slice(), level);
  const fields = {
    mean: shown(column, place.mean),
    sd: place.sd,
    lower: shown(column, place.lower),
    upper: shown(column, place.upper),
    height: answerOf(fitted, heights, options, {}),
    atEdge: period ? 0 : atEdge,
    ...held,
  };
  return withDraws(fields, () => draws);
}
