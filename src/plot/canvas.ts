import * as Plot from "@observablehq/plot";
import { type Data, type Fit, HalflineError, printable, printNumber } from "../index.ts";

/** A fit, or the parts of one that have crossed from a worker. */
export type Plottable = Pick<Fit, "summary" | "residuals" | "draws">;

/** The options of every plot. */
export interface PlotOptions {
  /** The rows to show. A fit that was loaded has none of its own. */
  data?: Data;
  width?: number;
}

let page: Document | undefined;

/** Left uncalled, plots are made in the global `document`. */
export function drawOn(document: Document): void {
  page = document;
}

/** Okabe and Ito's colours, which stay apart under colour blindness. */
export const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"];
export const [BLUE] = COLOURS;
export const GREY = "#667085";
export const WIDTH = 440;
const CHARACTER_WIDTH = 6.8;

export function short(text: string, most = 28): string {
  const safe = printable(text);
  return safe.length > most ? `${safe.slice(0, most - 1)}…` : safe;
}

export function marginFor(labels: readonly string[]): number {
  return 16 + CHARACTER_WIDTH * Math.max(...labels.map(({ length }) => length));
}

/** A legend drawn inside the SVG, so that the picture stands alone. */
export function legend(
  entries: readonly (readonly [string, string])[],
  width: number,
): { marks: Plot.Markish[]; marginTop: number } {
  let [dx, line] = [0, 0];
  const placed = entries.map(([label, colour]) => {
    const length = 26 + CHARACTER_WIDTH * label.length;
    if (dx > 0 && dx + length > width - 60) [dx, line] = [0, line + 1];
    return { label, colour, line, dx: (dx += length) - length };
  });
  const marginTop = 48 + 16 * line;
  const marks = placed.flatMap((entry) => {
    const place = { frameAnchor: "top-left", dy: 16 * entry.line + 24 - marginTop } as const;
    return [
      Plot.text(["■"], { ...place, dx: entry.dx, fill: entry.colour }),
      Plot.text([entry.label], { ...place, dx: entry.dx + 14 }),
    ];
  });
  return { marks, marginTop };
}

export const tick = (value: number) => printNumber(value, 8).replace("-", "−");

/** Dates are placed by their milliseconds, and a local time as the same time in UTC. */
export const position = (x: number | string) => (typeof x === "string" ? Date.parse(x.replace(/T[\d:.]+$/, "$&Z")) : x);

export function axisFor(name: string, sample: number | string): Plot.ScaleOptions {
  return {
    label: short(name, 50),
    labelAnchor: "center",
    labelArrow: false,
    ticks: 6,
    ...(typeof sample === "string" ? { type: "utc" } : { tickFormat: tick }),
  };
}

/** Draws a plot as the text of an SVG file. */
export function render(description: string, { width = WIDTH }: PlotOptions, options: Plot.PlotOptions): string {
  if (!(width >= 100))
    throw new HalflineError([{ code: "value", message: "A plot's width must be a number from 100." }]);
  const svg = Plot.plot({
    document: page ?? document,
    className: "halfline-plot",
    width,
    height: 280,
    marginLeft: 52,
    marginTop: 28,
    marginBottom: 40,
    marginRight: 24,
    ariaLabel: printable(description).replace(/[<>&]/g, " "),
    ...options,
  });
  const attributes = { xmlns: "http://www.w3.org/2000/svg", role: "img", "font-size": "12" };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  return svg.outerHTML;
}

/** The rows about a fit, unless it has none. */
export function residualsIfAny(fit: Plottable, { data }: PlotOptions) {
  try {
    return fit.residuals(data);
  } catch (error) {
    if (!data && error instanceof HalflineError) return undefined;
    throw error;
  }
}
