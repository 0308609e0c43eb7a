import * as Plot from "@observablehq/plot";
import { type CentileOptions, type Centiles, type Fit, printNumber } from "../index.ts";
import { axisFor, BLUE, GREY, type PlotOptions, render, valueAxis } from "./canvas.ts";
import { position } from "./dates.ts";

const HEIGHT = 340;
/** Labels lie at least this share of the axis apart. */
const LABEL_ROOM = 0.04;

/** Quantiles of a new observation along a column, over the rows. */
export function plotCentiles(fit: Fit, column: string, options: PlotOptions & CentileOptions = {}): string {
  const { quantiles, given, scale, data } = options;
  const { response, columns } = fit.summary();
  const centiles = fit.centiles(column, { quantiles, given, scale, data });
  return drawCentiles(centiles, column, scale === "original" ? columns[0].name : response, options);
}

export function drawCentiles(centiles: Centiles, column: string, response: string, options: PlotOptions): string {
  const { x, curves, observed = { x: [], y: [] } } = centiles;
  const places = x.map(position);
  const all = [...observed.y, ...curves.flatMap(({ values }) => values)];
  const room = LABEL_ROOM * (Math.max(...all) - Math.min(...all));
  // Where lines are too close for all to be named, the median and then the outermost are.
  const rank = (quantile: number) => (quantile === 0.5 ? 1 : Math.abs(quantile - 0.5));
  const labels: { text: string; y: number }[] = [];
  for (const { quantile, values } of curves.toSorted((a, b) => rank(b.quantile) - rank(a.quantile))) {
    const y = values.at(-1)!;
    if (labels.every((other) => Math.abs(other.y - y) >= room))
      labels.push({ text: `${printNumber(100 * quantile)}%`, y });
  }
  return render(`Centiles of ${response} along ${column}`, options, {
    height: HEIGHT,
    marginRight: 48,
    x: axisFor(column, x[0]),
    y: valueAxis(response),
    marks: [
      Plot.dot(observed.y, { x: observed.x.map(position), y: observed.y, r: 1.8, fill: GREY, fillOpacity: 0.4 }),
      ...curves.map(({ quantile, values }) =>
        Plot.line(places, { x: places, y: values, stroke: BLUE, strokeWidth: quantile === 0.5 ? 2.2 : 1.1 }),
      ),
      Plot.text(labels, { y: "y", text: "text", frameAnchor: "right", textAnchor: "start", dx: 4, fill: BLUE }),
    ],
  });
}
