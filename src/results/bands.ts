import { printDate } from "../data/dates.ts";
import type { Constraint } from "../ir/constraint.ts";
import type { CurveDesign, Design } from "../ir/design.ts";
import type { PriorDraws } from "../ir/posterior.ts";
import { labelOf } from "../ir/print.ts";
import { type Form, sharesByName } from "../ir/prior.ts";
import { evenlySpaced, quantileInPlace } from "../math/statistics.ts";
import { curvesWithin, reportedDraws, reportedMean } from "./centring.ts";
import type { Fitted } from "./fitted.ts";

export interface Bands {
  mean: number[];
  sd: number[];
  lower: number[];
  upper: number[];
  /** A band that holds the whole curve, and not just each point, with the stated probability. */
  simultaneousLower: number[];
  simultaneousUpper: number[];
}

/** One term's values along its inputs, with their bands. */
export interface CurveSummary extends Bands {
  kind: "curve" | "surface" | "labels";
  /** The inputs' names. */
  inputs: string[];
  /** The first input at each point: a number, an ISO date or a label. */
  x: (number | string)[];
  /** For a surface, every input at each point. */
  points?: (number | string)[][];
  /** For one of the curves of a term with `by=`. */
  by?: { term: string; factor: string; level: string };
  /** Under `within=`: how many labels there are, and the mean curves of some. The bands are then a new label's. */
  within?: { factor: string; count: number; curves: { label: string; mean: number[] }[] };
  /** For a curve that repeats, of which one period is given. */
  period?: number;
  /** For a term of a family's parameter, that parameter. The curve is on its log or logit scale, if it is bounded. */
  parameter?: string;
  /** The prior or the smoother that it was fitted under. */
  prior: string;
  /** Whether it is a series of correlated errors. */
  isErrors?: boolean;
  constraints?: Constraint[];
  /** Under a prior with several forms, the posterior probability of each. */
  forms?: Record<string, number>;
  /** Effective degrees of freedom. */
  edf: number;
}

/** Of a curve within each label, this many are given, at this many points. */
const SHOWN_LABELS = 40;
const POINTS_WITHIN = 41;
/** Along each input of a surface in two, three and four of them. */
const SURFACE_POINTS = [25, 7, 4];

/** One input's values to show a curve at: enough for its wiggles, over one period if it repeats, and whole days. */
function gridOf({ range, period, dates, within }: CurveDesign, edf: number, input = 0): number[] {
  const { min, max } = range[input];
  const end = Math.min(max, min + (period ?? Infinity));
  const alongOne = within === undefined ? 1 + 100 * Math.min(10, Math.ceil((edf + 1) / 16)) : POINTS_WITHIN;
  const count = range.length > 1 ? SURFACE_POINTS[range.length - 2] : alongOne;
  const grid = evenlySpaced(min, end, count);
  const wholeDays = dates[input] && Number.isInteger(min) && Number.isInteger(max) && end - min >= 2;
  return wholeDays ? [...new Set(grid.map(Math.round))] : grid;
}

function pointsOf(curve: CurveDesign, edf: number): number[][] {
  if (curve.factor !== undefined) return Array.from({ length: curve.range[0].max + 1 }, (_, label) => [label]);
  return curve.inputs.reduce<number[][]>(
    (points, _, input) => gridOf(curve, edf, input).flatMap((value) => points.map((point) => [...point, value])),
    [[]],
  );
}

/** Pointwise and simultaneous bands, from each point's draws in turn. */
export function bandsFrom(
  count: number,
  drawsAt: (point: number) => Float64Array,
  fitted: Fitted,
  level = fitted.record.level,
): Bands {
  const summarise = fitted.summariser(level);
  let worst: Float64Array | undefined;
  const estimates = Array.from({ length: count }, (_, point) => {
    const draws = drawsAt(point);
    const estimate = summarise(draws.slice());
    worst ??= new Float64Array(draws.length);
    const scale = estimate.sd > 0 ? 1 / estimate.sd : 0;
    for (let draw = 0; draw < draws.length; draw++)
      worst[draw] = Math.max(worst[draw], scale * Math.abs(draws[draw] - estimate.mean));
    return estimate;
  });
  const critical = worst ? quantileInPlace(worst, level) : 0;
  return {
    mean: estimates.map(({ mean }) => mean),
    sd: estimates.map(({ sd }) => sd),
    lower: estimates.map(({ lower }) => lower),
    upper: estimates.map(({ upper }) => upper),
    simultaneousLower: estimates.map(({ mean, sd, lower }) => Math.min(lower, mean - critical * sd)),
    simultaneousUpper: estimates.map(({ mean, sd, upper }) => Math.max(upper, mean + critical * sd)),
  };
}

function levelsOf({ factors }: Design, { term, levels }: NonNullable<CurveDesign["by"]>): CurveSummary["by"] {
  const factor = levels.map((own) => factors[own.factor].label).join();
  return { term, factor, level: levels.map((own) => factors[own.factor].levels[own.level]).join() };
}

function curvesOfLabels(fitted: Fitted, index: number, points: readonly number[][]): CurveSummary["within"] {
  const { factors, curves } = fitted.record.design;
  const { label: factor, levels } = factors[curves[index].within!];
  const meanAt = reportedMean(fitted, index);
  const shown = evenlySpaced(0, levels.length - 1, Math.min(SHOWN_LABELS, levels.length)).map(Math.round);
  return {
    factor,
    count: levels.length,
    curves: shown.map((label) => ({ label: levels[label], mean: points.map((point) => meanAt([...point, label])) })),
  };
}

function formShares(forms: readonly Form[], { shapes, shape }: PriorDraws): Record<string, number> {
  const counts = forms.map(() => 0);
  for (const drawn of shape) counts[shapes[drawn].at(-1)!]++;
  return sharesByName(forms, (index) => counts[index] / shape.length);
}

export function summariseCurve(all: Fitted, index: number): CurveSummary {
  const fitted = all.using((used) => curvesWithin(all, index).some(({ curve }) => curve === used));
  const { design, posterior } = fitted.record;
  const curve = design.curves[index];
  const edf = posterior.edf[index];
  const points = pointsOf(curve, edf);
  const owner = fitted.family.parameters[curve.parameter ?? -1];
  const labels = curve.factor === undefined ? undefined : design.factors[curve.factor].levels;
  // A cycle is in local time, which belongs to no one offset.
  const isLocal = design.columns.some(({ clock }) => clock?.timezone ?? clock?.offset);
  const offset = curve.period && isLocal ? NaN : 0;
  const shown = points.map((point) =>
    point.map((value, input) => labels?.[value] ?? (curve.dates[input] ? printDate(value, offset) : value)),
  );
  return {
    kind: labels ? "labels" : curve.inputs.length > 1 ? "surface" : "curve",
    inputs: curve.inputs.map(labelOf),
    x: shown.map(([first]) => first),
    ...(curve.inputs.length > 1 && { points: shown }),
    ...bandsFrom(
      points.length,
      reportedDraws(fitted, index, curve.within === undefined ? points : points.map((point) => [...point, -1])),
      fitted,
    ),
    ...(curve.within !== undefined && { within: curvesOfLabels(fitted, index, points) }),
    ...(curve.by && { by: levelsOf(design, curve.by) }),
    ...(curve.period && { period: curve.period }),
    ...(owner && { parameter: owner.root ?? owner.name }),
    prior: curve.prior,
    ...(curve.isErrors && { isErrors: true }),
    ...(curve.constrained && { constraints: curve.constrained.constraints }),
    ...(curve.forms && { forms: formShares(curve.forms, posterior.curves[index] as PriorDraws) }),
    edf,
  };
}
