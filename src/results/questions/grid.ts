// Values of a column at which to look, close together wherever any term has detail.
import type { Frame } from "../../compile/design/frame.ts";
import type { ColumnUse, Design } from "../../ir/design.ts";
import { fail, quote } from "../../ir/diagnostics.ts";
import { childrenOf, type Expression } from "../../ir/model.ts";
import { evenlySpaced, extent, lastAtMost, sortedDistinct, sum } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { Fitted } from "../fitted.ts";
import { type Changes, columnNamed, movesInSteps, scenario, stepsWith, termsOf, uses } from "../scenario.ts";
import { valuesAt } from "../typical.ts";

export type Continuous = ColumnUse & { range: [number, number] };

export interface Fineness {
  /** Evenly spaced points to start from, and the most that they may become. */
  fewest: number;
  most: number;
  /** Points between two of a curve's landmarks. */
  perLandmark: number;
}

/** A linear term's range counts as this many landmarks, and a curve has at least as many. */
const FEWEST_LANDMARKS = 20;
const LANDMARKS_PER_DEGREE = 2;
/** A gap is cut into at most this many parts a round, so the rounds reach 10⁻¹⁴ of the range. */
const MOST_PARTS = 8;
const MOST_ROUNDS = 14;

export function continuous(design: Design, name: string): Continuous {
  const column = columnNamed(design, name);
  if (column.range && column.kind !== "boolean") return { ...column, range: column.range };
  const message = `${quote(column.name)} holds groups, and this question needs a number or a date.`;
  fail("value", message, undefined, "Ask for an effect or a difference.");
}

const applies = (fitted: Fitted, frame: Frame, curve: number, row: number) =>
  fitted.weightOf(frame, curve, row, fitted.record.design.curves[curve].parameter) !== 0;

const isColumn = (input: Expression, name: string) => input.kind === "name" && input.name === name;

/** The period with which the whole model repeats along a column, if it does. */
export function periodAlong(design: Design, name: string): number | undefined {
  const cycles = design.curves.filter(({ period, inputs }) => period && isColumn(inputs[0], name));
  const others = termsOf({
    ...design,
    curves: design.curves.map((curve) => (cycles.includes(curve) ? { ...curve, inputs: [] } : curve)),
  });
  if (cycles.length === 0 || others.flat().some((part) => uses(part, name))) return undefined;
  const longest = Math.max(...cycles.map(({ period }) => period!));
  return cycles.every(({ period }) => Math.abs(longest / period! - Math.round(longest / period!)) < 1e-9)
    ? longest
    : undefined;
}

/** Where each input lies among a curve's landmarks, counted in them. */
function positionsAmong(fitted: Fitted, curve: number, input: number): (x: number) => number {
  const { design, posterior } = fitted.record;
  const { period } = design.curves[curve];
  const all = sortedDistinct(Float64Array.from(fitted.curves[curve].landmarks(input)));
  const count = Math.min(
    all.length,
    Math.max(FEWEST_LANDMARKS, Math.ceil(LANDMARKS_PER_DEGREE * posterior.edf[curve])),
  );
  if (period) return (x) => (count * x) / period;
  const marks = Float64Array.from(evenlySpaced(0, all.length - 1, count), (at) => all[Math.round(at)]);
  return (x) => {
    const before = lastAtMost(marks, x);
    return before < 0 || before === count - 1
      ? Math.max(0, before)
      : before + (x - marks[before]) / (marks[before + 1] - marks[before]);
  };
}

/** For each term that moves smoothly with a column, how far along it each row of a frame is. */
function positionsIn(fitted: Fitted, name: string): (frame: Frame) => Float64Array[] {
  const { coefficients, curves } = fitted.record.design;
  const isSmooth = (part?: Expression) => part !== undefined && uses(part, name) && !stepsWith(part, name);
  const ofCurves = curves.flatMap(({ inputs, factor }, curve) =>
    inputs.flatMap((part, input) =>
      factor === undefined && isSmooth(part) ? [{ curve, input, place: positionsAmong(fitted, curve, input) }] : [],
    ),
  );
  return (frame) => [
    ...[
      ...frame.linear.filter((_, i) => isSmooth(coefficients[i].expression)),
      ...frame.curves.filter((_, i) => isSmooth(curves[i].multiplier)).map(({ multiplier }) => multiplier),
    ].map((values) => {
      const [least, most] = extent(values!.filter(Number.isFinite));
      return values!.map((value) => (FEWEST_LANDMARKS * value) / (most - least));
    }),
    ...ofCurves
      .filter(({ curve }) => !curves[curve].by || applies(fitted, frame, curve, 0))
      .map(({ curve, input, place }) => frame.curves[curve].inputs[input].map(place)),
  ];
}

/** The column's range: one period of it if the model repeats, and only where the settings' groups all have data. */
function endsOf(fitted: Fitted, { name, range }: Continuous, settings: readonly Changes[]): [number, number] {
  const { design } = fitted.record;
  const period = periodAlong(design, name);
  if (period) return [range[0], Math.min(range[1], range[0] + period)];
  const frames = settings.map((setting) => scenario(design, 1, setting));
  const own = design.curves.flatMap(({ inputs, by, range: ranges, period: repeats }, curve) =>
    by && !repeats && frames.some((frame) => applies(fitted, frame, curve, 0))
      ? ranges.filter((_, i) => isColumn(inputs[i], name))
      : [],
  );
  const from = Math.max(range[0], ...own.map(({ min }) => min));
  const to = Math.min(range[1], ...own.map(({ max }) => max));
  return from < to ? [from, to] : range;
}

const readsHours = (part?: Expression): boolean =>
  part !== undefined && ((part.kind === "call" && part.name === "hour") || childrenOf(part).some(readsHours));

/** `ends` takes the place of the column's own. */
export function gridAlong(
  fitted: Fitted,
  column: Continuous,
  settings: readonly Changes[],
  { fewest, most, perLandmark }: Fineness,
  ends = endsOf(fitted, column, settings),
): Float64Array {
  const { design } = fitted.record;
  const { name, kind } = column;
  const framesAt = (x: Float64Array) =>
    settings.map((setting) => scenario(design, x.length, { ...setting, [name]: valuesAt(column, x) }));
  const stepsInDay =
    kind === "date" && movesInSteps(design, name) ? (termsOf(design).flat().some(readsHours) ? 24 : 1) : 0;
  const start = Math.min(most, Math.max(fewest, 1 + Math.ceil(stepsInDay * (ends[1] - ends[0]))));
  const positions = positionsIn(fitted, name);
  let x: Float64Array = Float64Array.from(evenlySpaced(...ends, start));
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const terms = framesAt(x).flatMap(positions);
    const wanted = x
      .subarray(1)
      .map((_, i) => perLandmark * Math.max(0, ...terms.map((along) => Math.abs(along[i + 1] - along[i]) || 0)));
    const more = wanted.map((need) => Math.max(1, Math.min(MOST_PARTS, Math.ceil(need - 1e-6))) - 1);
    // Where not all can be added, each gap gets its share, or a season over many years would be aliased.
    const share = Math.min(1, (most - x.length) / (sum(more) || 1));
    const parts = more.map((own) => 1 + Math.floor(own * share));
    if (parts.every((part) => part === 1)) break;
    const from = x;
    x = sortedDistinct(
      Float64Array.from(
        [...parts]
          .flatMap((part, i) => indices(part).map((k) => from[i] + (k * (from[i + 1] - from[i])) / part))
          .concat(ends[1]),
      ),
    );
  }
  // A group's own range in an input that is computed, such as log(x), is known only in that input.
  const frames = framesAt(x);
  const isOwn = (row: number) =>
    design.curves.every(
      ({ by, inputs, range, period }, curve) =>
        !by ||
        period !== undefined ||
        frames.every(
          (frame) =>
            !applies(fitted, frame, curve, row) ||
            inputs.every((part, i) => {
              const value = frame.curves[curve].inputs[i][row];
              return !uses(part, name) || (value >= range[i].min && value <= range[i].max);
            }),
        ),
    );
  const within = x.filter((_, row) => isOwn(row));
  return within.length > 2 ? within : x;
}
