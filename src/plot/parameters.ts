import * as Plot from "@observablehq/plot";
import type { Estimate } from "../index.ts";
import { BLUE, colourAt, GREY, type PlotOptions, type Plottable, render, short, tick, WIDTH } from "./canvas.ts";

const TRACE_POINTS = 250;

export function plotIntervals(
  label: string,
  estimates: (Omit<Estimate, "sd"> & { name: string })[],
  options: PlotOptions,
  marksZero = true,
): string {
  const names = estimates.map(({ name }) => short(name, (options.width ?? WIDTH) / 2));
  const y = [...names.keys()];
  return render(`${label}, with intervals`, options, {
    height: 56 + (names.length > 12 ? 16 : 26) * names.length,
    marginTop: 8,
    x: {
      label,
      labelAnchor: "center",
      labelArrow: false,
      grid: true,
      ticks: 5,
      tickFormat: tick,
      inset: 8,
    },
    y: { type: "band", label: null, tickSize: 0, tickFormat: (row: number) => names[row] },
    marks: [
      Plot.ruleX(marksZero ? [0] : [], { stroke: GREY }),
      Plot.ruleY(estimates, { y, x1: "lower", x2: "upper", stroke: BLUE, strokeWidth: 2 }),
      Plot.dot(estimates, { y, x: "mean", fill: BLUE, r: 3.5 }),
    ],
  });
}

/** Every coefficient's interval, without the intercepts unless they are all that there is. */
export function plotCoefficients(fit: Plottable, options: PlotOptions = {}): string {
  const { family, coefficients, parameters } = fit.summary();
  const intercepts = ["intercept", ...Object.keys(family.predicted ?? {}).map((name) => `${name}.intercept`)];
  const slopes = coefficients.filter((name) => !intercepts.includes(name));
  const shown = slopes.length > 0 ? slopes : coefficients;
  return plotIntervals(
    "coefficient",
    shown.map((name) => ({ name, ...parameters[name] })),
    options,
  );
}

/** A parameter's draws in order, with a colour for each chain. */
export function plotTrace(fit: Plottable, name: string, options: PlotOptions = {}): string {
  const chains = fit.draws(name);
  const stride = Math.ceil(chains[0].length / TRACE_POINTS);
  const x = [...chains[0].keys()].filter((draw) => draw % stride === 0);
  const values = chains.map((draws) => x.map((draw) => draws[draw]));
  const [least, most] = [Math.min(...values.flat()), Math.max(...values.flat())];
  return render(`The draws of ${name}`, options, {
    height: 150,
    marginBottom: 36,
    x: { label: "draw", labelAnchor: "center", labelArrow: false, ticks: 5, tickFormat: tick },
    y: {
      label: name,
      labelArrow: false,
      ticks: 3,
      ...(least > 0 && most > 30 * least ? { type: "log", tickFormat: "~g", tickSize: 0 } : { tickFormat: tick }),
    },
    marks: values.map((y, chain) =>
      Plot.line(x, { x, y, stroke: colourAt(chain), strokeWidth: 0.7, strokeOpacity: 0.7 }),
    ),
  });
}
