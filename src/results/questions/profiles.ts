// Slopes and differences: at one place, or along a column.
import type { Frame } from "../../compile/design/frame.ts";
import { mapValues, type Values } from "../../data/column.ts";
import { fail, quote } from "../../ir/diagnostics.ts";
import { mean, sortedDistinct, sum, variance } from "../../math/statistics.ts";
import { type Bands, bandsFrom } from "../bands.ts";
import type { Fitted } from "../fitted.ts";
import { coefficientsWith, reportedCentre } from "../parameters.ts";
import { isProportional, scaleOfRatio, transformOfChange } from "../scales.ts";
import { type Changes, movesInSteps, scenario, type Setting, shown, uses } from "../scenario.ts";
import { type Cell, valuesAt, valuesOf } from "../typical.ts";
import { Contrast, contrastOf, refuse } from "./contrast.ts";
import { type Continuous, continuous, gridAlong } from "./grid.ts";
import { type Held, heldIn } from "./held.ts";
import {
  type Answer,
  answerOf,
  type ChangeOptions,
  levelOf,
  type QuestionOptions,
  shareAbove,
  withDraws,
} from "./options.ts";

/** The options of `difference`. */
export interface DifferenceOptions extends ChangeOptions {
  from: Setting;
  to: Setting;
}

/** An estimate at each of several values of a column. */
export interface Profile extends Bands {
  x: (number | string)[];
  probabilityPositive: number[];
  /** For each point. They are not enumerable. */
  readonly draws: Float64Array[];
}

type At = Cell | readonly Cell[] | undefined;

const TO_SHOW = { fewest: 101, most: 2001, perLandmark: 1 };

function pointsAlong(fitted: Fitted, column: Continuous, at: At, settings: readonly Changes[]): Values {
  if (at !== undefined) return valuesOf(column, [at].flat());
  const x = gridAlong(fitted, column, settings, TO_SHOW);
  const isWholeDays = column.kind === "date" && column.range.every(Number.isInteger) && x[x.length - 1] - x[0] >= 2;
  return valuesAt(column, isWholeDays ? sortedDistinct(x.map(Math.round)) : x);
}

function profileOf(
  fitted: Fitted,
  column: Continuous,
  { values }: Values,
  drawsAt: (row: number) => Float64Array,
  options: ChangeOptions,
  held: Held,
): Profile & Held {
  const probabilityPositive: number[] = [];
  const counted = (row: number) => {
    const draws = drawsAt(row);
    probabilityPositive[row] = shareAbove(draws, options);
    return draws;
  };
  const bands = bandsFrom(values.length, counted, fitted, levelOf(fitted, options));
  const x = Array.from(values, (value) => shown(column, value));
  return withDraws({ x, ...bands, probabilityPositive, ...held }, () => x.map((_, row) => drawsAt(row).slice()));
}

export function difference(
  all: Fitted,
  options: DifferenceOptions & { along?: string; at?: At },
): (Answer | Profile) & Held {
  const { design } = all.record;
  const { from, to, along, at, given, ratio } = options;
  const scale = ratio ? scaleOfRatio(all, options.scale) : options.scale;
  if (typeof from !== "object" || typeof to !== "object")
    fail("value", "A difference needs two settings.", undefined, "Give, say, { from: { x: 1 }, to: { x: 2 } }.");
  if (along === undefined && at !== undefined)
    fail("value", "at needs along, to say which column its values belong to.");
  const column = along === undefined ? undefined : continuous(design, along);
  if (column && [from, to].some((setting) => Object.hasOwn(setting, column.name)))
    fail("value", `${quote(column.name)} cannot be both set and the column to go along.`);

  const settings = [from, to].map((setting) => ({ ...given, ...setting }));
  const x = column && pointsAlong(all, column, at, settings);
  const frames = settings.map((setting) =>
    scenario(design, x?.values.length ?? 1, x ? { ...setting, [column.name]: x } : setting),
  );
  const fitted = all.usingFrames(frames);
  const transform = transformOfChange(fitted, scale);
  const set = [...Object.keys(settings[0]), ...Object.keys(settings[1]), ...(column ? [column.name] : [])];
  const changed = set.filter((name) => String(settings[0][name]) !== String(settings[1][name]));
  const held = heldIn(design, {
    frames,
    changed,
    given: set,
    cancels: ratio ? isProportional(all, scale) : !transform,
  });
  const drawsAt = contrastOf(fitted, frames, transform, ratio);
  return x ? profileOf(fitted, column, x, drawsAt, options, held) : answerOf(fitted, drawsAt(0), options, held);
}

function refuseNoSlope(fitted: Fitted, name: string, { curves }: Frame): void {
  const { design } = fitted.record;
  if (movesInSteps(design, name))
    fail(
      "value",
      `The model moves in steps as ${quote(name)} changes, so it has no slope there.`,
      undefined,
      "Ask for a difference.",
    );
  const rough = design.curves.find(
    ({ inputs }, i) => !curves[i].isLeftOut && fitted.curves[i].isRough && uses(inputs[0], name),
  );
  if (rough)
    fail(
      "value",
      `${rough.label} is too rough to have a slope.`,
      undefined,
      "Ask for a difference, or use a smoother prior.",
    );
}

/** A chord's half-width starts at this share of the range, and changes by the second until its slope settles. */
const FIRST_STEP = 1e-4;
const SHRINK = 16;
const MOST_SHRINKS = 12;
const MOST_WIDENINGS = 2;
/** Two chords agree if they differ by under this share of the slope's sd. */
const SETTLED = 0.01;
/** A step keeps this share of its point's size, or rounding would decide the slope. */
const LEAST_STEP = 1e-13;

const spreadOf = (draws: Float64Array) =>
  Math.max(Math.sqrt(variance(draws)), 1e-7 * Math.abs(mean(draws)), Number.MIN_VALUE);

/** How far apart two sets of draws are, in mean and in sd, over their sd. */
function disagreement(a: Float64Array, b: Float64Array): number {
  return Math.hypot(mean(a) - mean(b), spreadOf(a) - spreadOf(b)) / spreadOf(b);
}

/** Values a little further on. A local clock moves with them, even where it is about to be reset. */
function nudged(from: Values, amountAt: (row: number) => number): Values {
  return mapValues(from, (values) => values.map((value, row) => value + amountAt(row)));
}

/** The size of the linear terms that cancel in a row's predictor, as powers of a year do. Rounding is a share of it. */
function cancellingSize(fitted: Fitted, { linear }: Frame): (row: number) => number {
  const { design, posterior } = fitted.record;
  const sizes = coefficientsWith(design, posterior, reportedCentre).map((draws) => Math.abs(mean(draws)));
  return (row) => sum(linear.map((column, i) => sizes[i] * Math.abs(column?.[row] ?? 0)));
}

export function slope(all: Fitted, name: string, options: QuestionOptions & { at?: At }): (Answer | Profile) & Held {
  const { design } = all.record;
  const { at, given, scale } = options;
  const column = continuous(design, name);
  refuseNoSlope(all, column.name, scenario(design, 1, { ...given }));
  const x = pointsAlong(all, column, at, [{ ...given }]);
  const [min, max] = column.range;
  const frameAt = (values: Values) => scenario(design, values.values.length, { ...given, [column.name]: values });
  const frame = frameAt(x);
  const fitted = all.usingFrames([frame]);
  const sizeAt = cancellingSize(fitted, frame);
  const transform = transformOfChange(fitted, scale);
  const held = heldIn(design, {
    frames: [frame],
    changed: [name],
    given: Object.keys(given ?? {}),
    cancels: !transform,
  });

  const chordsOf = (shrinks: number) => {
    const stepAt = (row: number) =>
      Math.max((FIRST_STEP * (max - min || 1)) / SHRINK ** shrinks, LEAST_STEP * Math.abs(x.values[row]));
    // Within the fitted range, stay within it: some priors say nothing outside.
    const within = (room: number, row: number) => (room >= 0 ? Math.min(room, stepAt(row)) : stepAt(row));
    const below = nudged(x, (row) => -within(x.values[row] - min, row));
    const above = nudged(x, (row) => within(max - x.values[row], row));
    const contrast = new Contrast(fitted, [below, above].map(frameAt), transform);
    return (row: number) => {
      const rise = contrast.at(row);
      if (typeof rise === "string") return rise;
      const rounding = Number.EPSILON * sizeAt(row) * contrast.stretchAt(row);
      const run = above.values[row] - below.values[row];
      return { draws: rise.map((value) => value / run), isRounded: rounding > SETTLED * spreadOf(rise) };
    };
  };
  const chords = new Map<number, ReturnType<typeof chordsOf>>();
  const chordAt = (shrinks: number, row: number) => chords.getOrInsertComputed(shrinks, () => chordsOf(shrinks))(row);
  const isRounded = (chord: ReturnType<typeof chordAt>) => typeof chord !== "string" && chord.isRounded;
  const drawsAt = (row: number) => {
    let best = chordAt(0, row);
    let least = Infinity;
    let shrinks = 0;
    while (isRounded(best) && shrinks > -MOST_WIDENINGS) best = chordAt(--shrinks, row);
    for (let wider = best; shrinks < MOST_SHRINKS && least > SETTLED;) {
      const narrower = chordAt(++shrinks, row);
      if (isRounded(narrower)) break;
      const gap =
        typeof wider === "string" || typeof narrower === "string"
          ? Infinity
          : disagreement(wider.draws, narrower.draws);
      if (gap < least) [best, least] = [narrower, gap];
      wider = narrower;
    }
    return typeof best === "string" ? refuse(best) : best.draws;
  };
  const isProfile = at === undefined || Array.isArray(at);
  return isProfile ? profileOf(fitted, column, x, drawsAt, options, held) : answerOf(fitted, drawsAt(0), options, held);
}
