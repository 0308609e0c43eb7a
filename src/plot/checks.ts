import * as Plot from "@observablehq/plot";
import { mean } from "../math/statistics.ts";
import { indices } from "../math/vectors.ts";
import { axisFor, BLUE, colourAt, GREY, type PlotOptions, type Plottable, render, tick } from "./canvas.ts";
import { position } from "./dates.ts";
import { bendOf, BINS, distributionOf, neighboursOf, spreadOf } from "./misfit.ts";
import { residualsOf } from "./snapshot.ts";

/** E|z| for a standard normal z. */
const USUAL_SIZE = Math.sqrt(2 / Math.PI);
const dots = (x: number[], y: number[]) =>
  Plot.dot(x, { x, y, r: 2, fill: BLUE, fillOpacity: x.length > 300 ? 0.35 : 0.6 });
const axis = { labelArrow: false, ticks: 6, tickFormat: tick } as const;

/** Standardised residuals against the expected response, or against a column along which they bend. */
export function plotResiduals(fit: Plottable, options: PlotOptions = {}): string {
  const [rows, summary] = [residualsOf(fit, options), fit.summary()];
  const column = bendOf(rows, summary);
  const values = column === undefined ? rows.expected : rows.columns[column];
  return render(`Residuals against ${column ?? "the expected response"}`, options, {
    x: { ...axisFor(column ?? `expected ${summary.response}`, values[0]), inset: 6 },
    y: { ...axis, label: "standardised residual", grid: true, inset: 6 },
    marks: [Plot.ruleY([0], { stroke: GREY }), dots(values.map(position), rows.standardised)],
  });
}

/** How many rows fall in each tenth of their own predictive distribution. A good model puts as many in each. */
export function plotPredictive(fit: Plottable, options: PlotOptions = {}): string {
  const { counts, even } = distributionOf(residualsOf(fit, options));
  const chance = 2 * Math.sqrt(even * (1 - 1 / BINS));
  return render("Rows in each tenth of their predictive distribution", options, {
    x: { ...axis, label: "place in the predictive distribution", labelAnchor: "center" },
    y: { ...axis, label: "rows" },
    marks: [
      Plot.rect([0], {
        x1: 0,
        x2: 1,
        y1: Math.max(0, even - chance),
        y2: even + chance,
        fill: GREY,
        fillOpacity: 0.18,
      }),
      Plot.rectY(counts, {
        x1: (_, bin) => bin / BINS,
        x2: (_, bin) => (bin + 1) / BINS,
        y: counts,
        fill: BLUE,
        fillOpacity: 0.6,
        insetLeft: 2,
        insetRight: 2,
      }),
      Plot.ruleY([even], { stroke: GREY, strokeDasharray: "4 3" }),
    ],
  });
}

/** The residuals' sizes, with their mean in each fifth of the rows. A good model keeps it level. */
export function plotSpread(fit: Plottable, options: PlotOptions = {}): string {
  const { name, x: values, sizes } = spreadOf(residualsOf(fit, options), fit.summary());
  const x = values.map(position);
  const order = indices(x.length).sort((a, b) => x[a] - x[b]);
  const fifths = indices(5).map((fifth) => order.slice((fifth * x.length) / 5, ((fifth + 1) * x.length) / 5));
  const [middles, means] = [x, sizes].map((all) => fifths.map((rows) => mean(rows.map((row) => all[row]))));
  return render(`The size of residuals against ${name}`, options, {
    x: { ...axisFor(name, values[0]), inset: 6 },
    y: { ...axis, label: "size of residual", grid: true, insetTop: 6 },
    marks: [
      dots(x, sizes),
      Plot.ruleY([USUAL_SIZE], { stroke: GREY, strokeDasharray: "4 3" }),
      Plot.line(middles, { x: middles, y: means, stroke: colourAt(1), strokeWidth: 2, marker: "dot" }),
    ],
  });
}

/** Each residual against that of the row before. A good model leaves no rising trend. */
export function plotNeighbours(fit: Plottable, options: PlotOptions = {}): string {
  const { first, second } = neighboursOf(residualsOf(fit, options));
  return render("Each residual against that of the row before", options, {
    x: { ...axis, label: "residual of the row before", labelAnchor: "center", inset: 6 },
    y: { ...axis, label: "residual", grid: true, inset: 6 },
    marks: [Plot.ruleX([0], { stroke: GREY }), Plot.ruleY([0], { stroke: GREY }), dots(first, second)],
  });
}
