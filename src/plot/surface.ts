import * as Plot from "@observablehq/plot";
import { type CurveSummary, printNumber, type Residuals } from "../index.ts";
import { axisFor, legend, type PlotOptions, render, tick } from "./canvas.ts";
import { DAY, position } from "./dates.ts";

const ABOUT_ZERO = ["#053061", "#2166ac", "#67a9cf", "#d1e5f0", "#fddbc7", "#ef8a62", "#b2182b", "#67001f"];
const FROM_ZERO = ["#fcfbfd", "#efedf5", "#dadaeb", "#bcbddc", "#9e9ac8", "#807dba", "#6a51a3", "#4a1486"];

/** The least round number that is no smaller. */
function roundUp(value: number): number {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * ([1, 1.5, 2, 2.5, 3, 4, 5, 7.5].find((step) => step * decade >= value) ?? 10);
}

/** A sample stands at the middle of its cell. */
const boundsOf = (axis: number[]) => [1.5 * axis[0] - axis[1] / 2, 1.5 * axis.at(-1)! - axis.at(-2)! / 2];

/** A surface's mean or its sd. With more than two inputs, the slice at the middle of the others. */
export function plotSurface(
  label: string,
  { inputs, points = [], mean, sd, within }: CurveSummary,
  rows: Residuals["curves"][string] | undefined,
  options: PlotOptions & { sd?: boolean },
): string {
  const axes = inputs.map((_, input) => [...new Set(points.map((point) => point[input]))]);
  const middles = axes.map((axis) => axis[axis.length >> 1]);
  const values = (options.sd ? sd : mean).filter((_, at) =>
    middles.every((middle, input) => input < 2 || points[at][input] === middle),
  );
  const slice = middles.map((at, i) => `${inputs[i]} = ${typeof at === "number" ? printNumber(at) : at}`).slice(2);
  const [shades, belowZero] = options.sd ? [FROM_ZERO, 0] : [ABOUT_ZERO, ABOUT_ZERO.length / 2];
  const step = roundUp((Math.max(...values.map(Math.abs)) || 1) / (shades.length - belowZero));
  const thresholds = shades.map((_, i) => step * (i - belowZero));
  const title = options.sd ? `sd of ${label}` : within ? `${label} for a new ${within.factor}` : `${label}, centred`;
  const key = legend(
    [
      [slice.length > 0 ? `${title},` : `${title}:`],
      ...(slice.length > 0 ? [[`sliced at ${slice.join(", ")}:`] as const] : []),
      ...thresholds.flatMap((from, i) =>
        values.some((value) => value >= from) && values.some((value) => value < from + step)
          ? [[`${tick(from)} to ${tick(from + step)}`, shades[i]] as const]
          : [],
      ),
    ],
    options,
  );
  const [across, up] = axes.map((axis) => axis.map(position));
  const [[x1, x2], [y1, y2]] = [across, up].map(boundsOf);
  const [x, y] = [0, 1].map(
    (input) => rows?.inputs[input].map((value) => value * (typeof axes[input][0] === "string" ? DAY : 1)) ?? [],
  );
  return render(`${options.sd ? title : label} as contours`, options, {
    height: 320 + key.marginTop,
    marginTop: key.marginTop,
    x: { ...axisFor(inputs[0], axes[0][0]), domain: [across[0], across.at(-1)] },
    y: { ...axisFor(inputs[1], axes[1][0]), labelAnchor: "top", domain: [up[0], up.at(-1)] },
    color: { type: "threshold", domain: thresholds.slice(1).map((from) => from - 1e-9 * step), range: shades },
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
