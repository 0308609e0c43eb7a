import { type CurveSummary, intervalHeadings, printable, printEstimate, printNumber } from "../index.ts";
import { table } from "./terminal.ts";

const [WIDTH, HEIGHT] = [60, 9];
const SHADES = " .:-=+*#%@";

const shown = (x: number | string) => (typeof x === "number" ? printNumber(x) : printable(x.slice(0, 20)));

function withAxes(lines: string[], top: string, bottom: string, left: string, right: string): string {
  const margin = Math.max(top.length, bottom.length);
  const width = lines[0].length;
  const label = (row: number) => (row === 0 ? top : row === lines.length - 1 ? bottom : "").padStart(margin);
  return [
    ...lines.map((line, row) => `${label(row)} │${line}`.trimEnd()),
    `${" ".repeat(margin)} └${"─".repeat(width)}`,
    `${" ".repeat(margin + 2)}${left}${right.padStart(width - left.length)}`,
  ].join("\n");
}

/** The mean as dots, within its band. */
function sketchCurve({ x, mean, lower, upper }: CurveSummary): string {
  const [low, high] = [Math.min(...lower), Math.max(...upper)];
  const rowOf = (value: number) => Math.round((HEIGHT - 1) * (high > low ? (high - value) / (high - low) : 0.5));
  const grid = Array.from({ length: HEIGHT }, () => Array.from({ length: WIDTH }, () => " "));
  for (let column = 0; column < WIDTH; column++) {
    const at = Math.round((column * (x.length - 1)) / (WIDTH - 1));
    for (let row = rowOf(upper[at]); row <= rowOf(lower[at]); row++) grid[row][column] = "░";
    grid[rowOf(mean[at])][column] = "•";
  }
  return withAxes(
    grid.map((row) => row.join("")),
    printNumber(high, 3),
    printNumber(low, 3),
    shown(x[0]),
    shown(x[x.length - 1]),
  );
}

/** The mean as shades, with the second input running upwards. */
function sketchSurface({ x, points = [], mean }: CurveSummary): string {
  const across = new Set(x).size;
  const [low, high] = [Math.min(...mean), Math.max(...mean)];
  const shade = (value: number) =>
    SHADES[Math.round(((SHADES.length - 1) * (value - low)) / (high - low || 1))].repeat(2);
  const lines: string[] = [];
  for (let start = 0; start < mean.length; start += 2 * across)
    lines.unshift(
      mean
        .slice(start, start + across)
        .map(shade)
        .join(""),
    );
  const plot = withAxes(
    lines,
    shown(points[points.length - 1][1]),
    shown(points[0][1]),
    shown(x[0]),
    shown(x[across - 1]),
  );
  return `${plot}\nfrom ${printNumber(low, 3)} (blank) to ${printNumber(high, 3)} (@)`;
}

/** Of more labels than twice this, only the lowest and highest are listed. */
const LISTED = 10;

function listLabels({ x, mean, sd, lower, upper }: CurveSummary, level: number): string {
  const order = [...mean.keys()].sort((a, b) => mean[a] - mean[b]);
  const rowOf = (at: number) => [
    `  ${String(x[at])}`,
    ...printEstimate({ mean: mean[at], sd: sd[at], lower: lower[at], upper: upper[at] }),
  ];
  const [few, ends] = [order.length <= 2 * LISTED, LISTED / 2];
  const rows = few ? order.map(rowOf) : [...order.slice(0, ends).map(rowOf), ["  …"], ...order.slice(-ends).map(rowOf)];
  const rest = few ? "" : `\n  These are the lowest and highest of ${order.length}. All are in --json.`;
  return table([["", "mean", "sd", ...intervalHeadings(level)], ...rows]) + rest;
}

export function sketch(curve: CurveSummary, level: number): string {
  if (curve.kind === "labels") return listLabels(curve, level);
  if (curve.within)
    return `  One for each of ${curve.within.count} labels of ${printable(curve.within.factor)}. The report plots them.`;
  if (curve.kind === "curve") return sketchCurve(curve);
  return curve.inputs.length === 2 ? sketchSurface(curve) : "  Its values are in --json.";
}
