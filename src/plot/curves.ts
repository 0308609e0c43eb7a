import * as Plot from "@observablehq/plot";
import { type CurveSummary, HalflineError, type Residuals } from "../index.ts";
import {
  axisFor,
  BLUE,
  COLOURS,
  GREY,
  legend,
  type PlotOptions,
  type Plottable,
  position,
  render,
  residualsIfAny,
  short,
  tick,
  WIDTH,
} from "./canvas.ts";
import { plotIntervals } from "./parameters.ts";

type Rows = Residuals["curves"][string];

const DAY = 86_400_000;
const MOST_NAMED_GROUPS = 30;

function curveOf(fit: Plottable, label?: string): [string, CurveSummary] {
  const curves = Object.entries(fit.summary().curves);
  const found = label === undefined ? curves[0] : curves.find(([name]) => name === label);
  if (found) return found;
  const suggestion = `Its curves are: ${curves.map(([name]) => name).join(", ") || "none"}.`;
  throw new HalflineError([
    { code: "unknown-name", message: `The fit has no curve ${label ?? "to plot"}.`, suggestion },
  ]);
}

function band({ x, lower, upper, mean }: CurveSummary, colour: string, opacity: number): Plot.Markish[] {
  const places = x.map(position);
  return [
    Plot.areaY(places, { x: places, y1: lower, y2: upper, fill: colour, fillOpacity: opacity }),
    Plot.line(places, { x: places, y: mean, stroke: colour, strokeWidth: 2 }),
  ];
}

function plotLine(
  label: string,
  curve: CurveSummary,
  rows: Rows | undefined,
  showsResiduals: boolean,
  options: PlotOptions,
): string {
  const start = position(curve.x[0]);
  const unit = typeof curve.x[0] === "string" ? DAY : 1;
  const period = curve.period ? unit * curve.period : Infinity;
  const places = rows?.inputs[0].map((x) => start + ((unit * x - start) % period)) ?? [];
  const partials = (showsResiduals && rows?.partial) || [];
  // A few wild residuals would flatten the curve, so the axis holds only the bulk of them.
  const sorted = partials.filter(Number.isFinite).sort((a, b) => a - b);
  const bulk = sorted.slice(Math.floor(sorted.length / 100), sorted.length - Math.floor(sorted.length / 100));
  const domain = [Math.min(...curve.lower, ...bulk), Math.max(...curve.upper, ...bulk)];
  const inView = partials.map((value) => (value >= domain[0] && value <= domain[1] ? value : NaN));
  return render(`${label} with its band`, options, {
    x: axisFor(curve.inputs[0], curve.x[0]),
    y: {
      label: short(label, 50),
      labelArrow: false,
      domain,
      grid: true,
      ticks: 6,
      tickFormat: tick,
      insetBottom: 14,
      insetTop: 4,
    },
    marks: [
      Plot.dot(inView, { x: places, y: inView, r: 1.8, fill: GREY, fillOpacity: inView.length > 300 ? 0.25 : 0.5 }),
      ...band(curve, BLUE, 0.22),
      Plot.vector([...new Set(places)], {
        x: (x: number) => x,
        frameAnchor: "bottom",
        anchor: "start",
        length: 7,
        shape: "spike",
        r: 0,
        stroke: GREY,
        strokeWidth: 1,
        strokeOpacity: 0.5,
      }),
    ],
  });
}

const SHADES = ["#053061", "#2166ac", "#67a9cf", "#d1e5f0", "#fddbc7", "#ef8a62", "#b2182b", "#67001f"];

/** With more than two inputs, the slice at the middle of the others. */
function plotSurface(
  label: string,
  { inputs, points = [], mean }: CurveSummary,
  rows: Rows | undefined,
  options: PlotOptions,
): string {
  const axes = inputs.map((_, input) => [...new Set(points.map((point) => point[input]))]);
  const values = mean.filter((_, at) =>
    axes.every((axis, input) => input < 2 || points[at][input] === axis[axis.length >> 1]),
  );
  const [across, up] = axes.map((axis) => axis.map(position));
  const rough = (Math.max(...values.map(Math.abs)) || 1) / 4;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const reach = 4 * decade * ([1, 1.5, 2, 2.5, 3, 4, 5, 7.5].find((step) => step * decade >= rough) ?? 10);
  const thresholds = SHADES.map((_, i) => (reach * (i - 4)) / 4);
  const key = legend(
    thresholds.flatMap((from, i) =>
      values.some((value) => value >= from) && values.some((value) => value < from + reach / 4)
        ? [[`${tick(from)} to ${tick(from + reach / 4)}`, SHADES[i]] as const]
        : [],
    ),
    options.width ?? WIDTH,
  );
  // A sample stands at the middle of its cell.
  const bounds = (axis: number[]) => [
    1.5 * axis[0] - axis[1] / 2,
    1.5 * axis[axis.length - 1] - axis[axis.length - 2] / 2,
  ];
  const [[x1, x2], [y1, y2]] = [bounds(across), bounds(up)];
  const [x, y] = [0, 1].map(
    (input) => rows?.inputs[input].map((value) => value * (typeof axes[input][0] === "string" ? DAY : 1)) ?? [],
  );
  return render(`${label} as contours`, options, {
    height: 320 + key.marginTop,
    marginTop: key.marginTop,
    x: { ...axisFor(inputs[0], axes[0][0]), domain: [across[0], across.at(-1)] },
    y: { ...axisFor(inputs[1], axes[1][0]), labelAnchor: "top", domain: [up[0], up.at(-1)] },
    color: { type: "threshold", domain: thresholds.slice(1).map((from) => from - 1e-9 * reach), range: SHADES },
    marks: [
      Plot.contour(values, {
        width: across.length,
        height: up.length,
        x1,
        x2,
        y1,
        y2,
        fill: Plot.identity,
        clip: true,
        thresholds,
        stroke: "white",
        strokeWidth: 0.5,
      }),
      Plot.dot(x, { x, y, r: 2, fill: "#111", stroke: "white", strokeWidth: 0.6, opacity: x.length > 300 ? 0.3 : 0.9 }),
      ...key.marks,
    ],
  });
}

function plotEffects(label: string, { x, mean, lower, upper }: CurveSummary, options: PlotOptions): string {
  const sorted = x
    .map((name, i) => ({ name: String(name), mean: mean[i], lower: lower[i], upper: upper[i] }))
    .sort((a, b) => b.mean - a.mean);
  if (sorted.length <= MOST_NAMED_GROUPS) return plotIntervals(label, sorted, options);
  const shown = sorted
    .toReversed()
    .map((effect, rank) => ({ ...effect, rank }))
    .filter(({ rank }) => rank % Math.ceil(sorted.length / 300) === 0);
  return render(`${label} for each group`, options, {
    x: axisFor("groups, in order of effect", 0),
    y: { label: short(label, 50), labelArrow: false, grid: true, tickFormat: tick },
    marks: [
      Plot.ruleX(shown, { x: "rank", y1: "lower", y2: "upper", stroke: BLUE, strokeOpacity: 0.3 }),
      Plot.line(shown, { x: "rank", y: "mean", stroke: BLUE }),
    ],
  });
}

/** Some labels' mean curves, over the band within which a new label's would lie. */
function plotWithin(label: string, { x, inputs, lower, upper, within }: CurveSummary, options: PlotOptions): string {
  const places = x.map(position);
  return render(`${label} for each ${within!.factor}`, options, {
    x: axisFor(inputs[0], x[0]),
    y: { label: short(label, 50), labelArrow: false, grid: true, ticks: 6, tickFormat: tick },
    marks: [
      Plot.areaY(places, { x: places, y1: lower, y2: upper, fill: GREY, fillOpacity: 0.15 }),
      ...within!.curves.map(({ mean }) => Plot.line(places, { x: places, y: mean, stroke: BLUE, strokeOpacity: 0.5 })),
    ],
  });
}

/** A curve with its band, partial residuals and rug; a surface; or a random effect's groups. The first, if none is named. */
export function plotCurve(fit: Plottable, name?: string, options: PlotOptions = {}): string {
  const [label, curve] = curveOf(fit, name);
  if (curve.kind === "labels") return plotEffects(label, curve, options);
  if (curve.within && curve.kind === "curve") return plotWithin(label, curve, options);
  const rows = residualsIfAny(fit, options)?.curves[label];
  if (curve.kind === "surface") return plotSurface(label, curve, rows, options);
  return plotLine(label, curve, rows, fit.summary().family.event === undefined, options);
}

function overlay(label: string, series: [string, CurveSummary][], options: PlotOptions): string {
  const [[, first]] = series;
  const colour = (i: number) => COLOURS[i % COLOURS.length];
  const key = legend(
    series.map(([name], i) => [short(name), colour(i)]),
    options.width ?? WIDTH,
  );
  return render(`${label}, overlaid`, options, {
    height: 252 + key.marginTop,
    marginTop: key.marginTop,
    x: axisFor(first.inputs[0], first.x[0]),
    y: { label: short(label, 50), labelArrow: false, grid: true, ticks: 6, tickFormat: tick },
    marks: [...series.flatMap(([, curve], i) => band(curve, colour(i), 0.13)), ...key.marks],
  });
}

/** The curves of a term with `by=`, each centred on all the rows. */
export function plotGroups(fit: Plottable, term: string, options: PlotOptions = {}): string {
  const groups = Object.values(fit.summary().curves).filter(({ kind, by }) => kind === "curve" && by?.term === term);
  if (groups.length === 0)
    throw new HalflineError([{ code: "unknown-name", message: `The fit has no curves ${term} with by=.` }]);
  return overlay(
    term,
    groups.map((curve) => [`${curve.by?.factor} = ${curve.by?.level}`, curve]),
    options,
  );
}

/** The same curve from several fits, by the names that the legend gives them. */
export function plotOverlay(
  fits: Readonly<Record<string, Plottable>>,
  name?: string,
  options: PlotOptions = {},
): string {
  const curves = Object.entries(fits).map(([title, fit]) => ({ title, found: curveOf(fit, name) }));
  if (curves.length === 0) throw new HalflineError([{ code: "value", message: "There are no fits to overlay." }]);
  return overlay(
    curves[0].found[0],
    curves.map(({ title, found }) => [title, found[1]]),
    options,
  );
}
