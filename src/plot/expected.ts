import * as Plot from "@observablehq/plot";
import { type Fit, HalflineError, printNumber, type Residuals, tokenize } from "../index.ts";
import { extent, mean } from "../math/statistics.ts";
import { axisFor, colourAt, domainOf, GREY, legend, type PlotOptions, render, valueAxis } from "./canvas.ts";
import { position } from "./dates.ts";
import { band } from "./curves.ts";
import { type Finding, Findings } from "./findings.ts";
import { plotIntervals } from "./parameters.ts";
import { residualsIfAny } from "./snapshot.ts";

const MOST_LEVELS = 40;

export const printValue = (value: number | string) => (typeof value === "number" ? printNumber(value, 6) : value);

export const printSetting = (setting: Record<string, number | string>) =>
  Object.entries(setting)
    .map(([name, value]) => `${name} = ${printValue(value)}`)
    .join(", ");

type Dot = { x: number; y: number; colour: string };

/** Dots at 0 and 1 show nothing, so each group's rows are pooled in tenths, which keep ties together. */
function sharesOf(dots: Dot[]): Dot[] {
  return [...new Set(dots.map(({ colour }) => colour))].flatMap((colour) => {
    const own = dots.filter((dot) => dot.colour === colour).sort((a, b) => a.x - b.x);
    const pools: Dot[][] = [[]];
    own.forEach((dot, i) => {
      const isFull =
        pools.at(-1)!.length >= own.length / 10 && dot.x > own[i - 1].x && own.length - i >= own.length / 20;
      if (isFull) pools.push([]);
      pools.at(-1)!.push(dot);
    });
    return pools.map((pool) => ({ x: mean(pool.map(({ x }) => x)), y: mean(pool.map(({ y }) => y)), colour }));
  });
}

function drawLevels({ column, quantity, series }: Finding, options: PlotOptions): string {
  const estimates = series.flatMap(({ x, mean: means, lower, upper, given }) =>
    x.map((level, i) => ({
      name:
        Object.keys(given).length > 0
          ? [level, ...Object.values(given)].map(printValue).join(", ")
          : printSetting({ [column]: level }),
      mean: means[i],
      lower: lower[i],
      upper: upper[i],
    })),
  );
  const every = Math.ceil(estimates.length / MOST_LEVELS);
  const shown = every > 1 ? estimates.toSorted((a, b) => b.mean - a.mean).filter((_, i) => i % every === 0) : estimates;
  return plotIntervals(every > 1 ? `${quantity}, for one level in ${every}` : quantity, shown, options, false);
}

export function drawFinding(finding: Finding, rows: Residuals | undefined, options: PlotOptions): string {
  if (finding.isDiscrete) return drawLevels(finding, options);
  const { column, quantity, series, observed = [] } = finding;
  const factors = Object.keys(series[0].given);
  const [start, end] = extent(series.flatMap(({ x }) => x.map(position)));
  const all = observed.map((y, row) => {
    const own = series.findIndex(({ given }) => factors.every((name) => rows!.columns[name][row] === given[name]));
    return {
      x: position(rows!.columns[column][row]),
      y,
      colour: factors.length > 0 && own >= 0 ? colourAt(own) : GREY,
    };
  });
  const points = (finding.isEvent ? sharesOf(all) : all).filter(({ x }) => x >= start && x <= end);
  const domain = domainOf(
    series.flatMap(({ lower, upper }) => [...lower, ...upper]),
    points.map(({ y }) => y),
  );
  const dots = points.filter(({ y }) => y >= domain[0] && y <= domain[1]);
  const levels = series.map(({ given }, i) => [Object.values(given).map(printValue).join(", "), colourAt(i)] as const);
  const key =
    factors.length > 0 ? legend([[`${factors.join(", ")}:`], ...levels], options) : { marginTop: 28, marks: [] };
  return render(`${quantity} along ${column}`, options, {
    height: 252 + key.marginTop,
    marginTop: key.marginTop,
    x: axisFor(column, series[0].x[0]),
    y: { ...valueAxis(quantity), domain, inset: 5 },
    marks: [
      Plot.dot(dots, {
        x: "x",
        y: "y",
        r: finding.isEvent ? 3.5 : 1.8,
        fill: "colour",
        fillOpacity: dots.length > 300 ? 0.3 : 0.5,
      }),
      ...series.flatMap((own, i) => band(own, colourAt(i), series.length > 1 ? 0.14 : 0.22)),
      ...key.marks,
    ],
  });
}

/** The expected response along a column or at its levels, with its band, over the rows, and by group where it differs. */
export function plotExpected(fit: Fit, column: string, options: PlotOptions = {}): string {
  const rows = residualsIfAny(fit, options);
  return drawFinding(new Findings(fit, rows).of(column), rows, options);
}

/** The same along the input of a term with `by=`. */
export function plotGroups(fit: Fit, term: string, options: PlotOptions = {}): string {
  const curve = Object.values(fit.summary().curves).find(({ kind, by }) => kind === "curve" && by?.term === term);
  if (!curve) throw new HalflineError([{ code: "unknown-name", message: `The fit has no curves ${term} with by=.` }]);
  const [input] = curve.inputs;
  const names = [input, ...tokenize(input).map(({ text }) => text.replace(/^`|`$/g, ""))];
  return plotExpected(fit, names.find((name) => fit.columns.includes(name)) ?? input, options);
}
