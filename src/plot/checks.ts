import * as Plot from "@observablehq/plot";
import { BLUE, GREY, type PlotOptions, type Plottable, render, short, tick } from "./canvas.ts";

const BINS = 10;
const axis = { labelArrow: false, ticks: 6, tickFormat: tick } as const;

/** Standardised residuals against the expected response. A good model leaves an even band about zero. */
export function plotResiduals(fit: Plottable, options: PlotOptions = {}): string {
  const { expected, standardised } = fit.residuals(options.data);
  return render("Residuals against the expected response", options, {
    x: { ...axis, label: `expected ${short(fit.summary().response, 40)}`, labelAnchor: "center", inset: 6 },
    y: { ...axis, label: "standardised residual", grid: true, inset: 6 },
    marks: [
      Plot.ruleY([0], { stroke: GREY }),
      Plot.dot(expected, {
        x: expected,
        y: standardised,
        r: 2,
        fill: BLUE,
        fillOpacity: expected.length > 300 ? 0.35 : 0.6,
      }),
    ],
  });
}

/** How many rows fall in each tenth of their own predictive distribution. A good model puts as many in each. */
export function plotPredictive(fit: Plottable, options: PlotOptions = {}): string {
  const { probability } = fit.residuals(options.data);
  const counts = Array.from(
    { length: BINS },
    (_, bin) => probability.filter((value) => Math.min(BINS - 1, Math.floor(BINS * value)) === bin).length,
  );
  const even = probability.length / BINS;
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
