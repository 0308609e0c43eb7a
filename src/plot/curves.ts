import * as Plot from "@observablehq/plot";
import { type CurveSummary, HalflineError, type Residuals } from "../index.ts";
import {
  axisFor,
  BLUE,
  colourAt,
  domainOf,
  GREY,
  legend,
  type PlotOptions,
  type Plottable,
  render,
  valueAxis,
} from "./canvas.ts";
import { DAY, position } from "./dates.ts";
import { plotIntervals } from "./parameters.ts";
import { residualsIfAny } from "./snapshot.ts";
import { plotSurface } from "./surface.ts";

type Rows = Residuals["curves"][string];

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

export function band(
  { x, lower, upper, mean }: Pick<CurveSummary, "x" | "mean" | "lower" | "upper">,
  colour: string,
  opacity: number,
): Plot.Markish[] {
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
  const domain = domainOf([...curve.lower, ...curve.upper], partials);
  const inView = partials.map((value) => (value >= domain[0] && value <= domain[1] ? value : NaN));
  return render(`${label} with its band`, options, {
    x: axisFor(curve.inputs[0], curve.x[0]),
    y: { ...valueAxis(label), domain, insetBottom: 14, insetTop: 4 },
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
    y: valueAxis(label),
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
    y: valueAxis(label),
    marks: [
      Plot.areaY(places, { x: places, y1: lower, y2: upper, fill: GREY, fillOpacity: 0.15 }),
      ...within!.curves.map(({ mean }) => Plot.line(places, { x: places, y: mean, stroke: BLUE, strokeOpacity: 0.5 })),
    ],
  });
}

/** A curve with its band, partial residuals and rug; a surface; or with `sd` its uncertainty; or a random effect's groups. The first, if none is named. */
export function plotCurve(fit: Plottable, name?: string, options: PlotOptions & { sd?: boolean } = {}): string {
  const [label, curve] = curveOf(fit, name);
  if (curve.kind === "labels") return plotEffects(label, curve, options);
  if (curve.within && curve.kind === "curve") return plotWithin(label, curve, options);
  const rows = residualsIfAny(fit, options)?.curves[label];
  if (curve.kind === "surface") return plotSurface(label, curve, rows, options);
  return plotLine(label, curve, rows, fit.summary().family.event === undefined, options);
}

/** The same curve from several fits, by the names that the legend gives them. */
export function plotOverlay(
  fits: Readonly<Record<string, Plottable>>,
  name?: string,
  options: PlotOptions = {},
): string {
  const curves = Object.values(fits).map((fit) => curveOf(fit, name));
  if (curves.length === 0) throw new HalflineError([{ code: "value", message: "There are no fits to overlay." }]);
  const [[label, first]] = curves;
  const key = legend(
    Object.keys(fits).map((title, i) => [title, colourAt(i)]),
    options,
  );
  return render(`${label}, overlaid`, options, {
    height: 252 + key.marginTop,
    marginTop: key.marginTop,
    x: axisFor(first.inputs[0], first.x[0]),
    y: valueAxis(label),
    marks: [...curves.flatMap(([, curve], i) => band(curve, colourAt(i), 0.13)), ...key.marks],
  });
}
