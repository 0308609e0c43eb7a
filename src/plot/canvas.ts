import * as Plot from "@observablehq/plot";
import { type Data, type Fit, HalflineError, printable, printNumber } from "../index.ts";
import { extent } from "../math/statistics.ts";

/** A fit, or the parts of one that have crossed from a worker. */
export type Plottable = Pick<Fit, "summary" | "residuals" | "draws">;

/** The options of every plot. */
export interface PlotOptions {
  /** The rows to show. A fit that was loaded has none of its own. */
  data?: Data;
  /** Whether `data` are the fitted rows, as in `residuals`. */
  fitted?: boolean;
  width?: number;
}

let page: Document | undefined;

/** Left uncalled, plots are made in the global `document`. */
export function drawOn(document: Document): void {
  page = document;
}

/** Okabe and Ito's colours, which stay apart under colour blindness. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"];
export const [BLUE] = COLOURS;
export const colourAt = (series: number) => COLOURS[series % COLOURS.length];
export const GREY = "#667085";
export const WIDTH = 440;
/** What the widest tick labels may take from a legend's line. */
const LEGEND_MARGINS = 90;
/** In pixels, for the widest of the usual system fonts. */
const [DIGIT_WIDTH, WIDE_WIDTH] = [7.7, 12];
const WIDE = /[MWmw@%\u1100-\u11ff\u2e80-\u{10ffff}]/u;

export const widthOf = (text: string) =>
  Array.from(text).reduce((total, letter) => total + (WIDE.test(letter) ? WIDE_WIDTH : DIGIT_WIDTH), 0);

/** Text within some pixels. Its middle gives way, since a name's level or unit comes last. */
export function short(text: string, room: number): string {
  const letters = Array.from(printable(text));
  for (let kept = Math.min(letters.length, Math.floor(room / DIGIT_WIDTH)); ; kept--) {
    const half = kept >> 1;
    const cut = kept === letters.length ? letters : [...letters.slice(0, half), "…", ...letters.slice(half - kept)];
    if (kept <= 2 || widthOf(cut.join("")) <= room) return cut.join("");
  }
}

/** A legend drawn inside the SVG, so that the picture stands alone. An entry with no colour is a heading. */
export function legend(
  entries: readonly (readonly [string, string?])[],
  { width = WIDTH }: PlotOptions,
): { marks: Plot.Markish[]; marginTop: number } {
  let [dx, line] = [0, 0];
  const room = width - LEGEND_MARGINS;
  const placed = entries.map(([name, colour]) => {
    const label = short(name, room - 14);
    const length = (colour ? 22 : 4) + widthOf(label);
    if (dx > 0 && dx + length > room) [dx, line] = [0, line + 1];
    return { label, colour, line, dx: (dx += length) - length };
  });
  const marginTop = 48 + 16 * line;
  const marks = placed.flatMap((entry) => {
    const place = { frameAnchor: "top-left", dy: 16 * entry.line + 24 - marginTop } as const;
    return [
      entry.colour ? Plot.text(["■"], { ...place, dx: entry.dx, fill: entry.colour }) : null,
      Plot.text([entry.label], { ...place, dx: entry.dx + (entry.colour ? 14 : 0) }),
    ];
  });
  return { marks, marginTop };
}

export const tick = (value: number) => printNumber(value, 8).replace("-", "−");

export function axisFor(name: string, sample: number | string): Plot.ScaleOptions {
  return {
    label: name,
    labelAnchor: "center",
    labelArrow: false,
    ticks: 6,
    ...(typeof sample === "string" ? { type: "utc" } : { tickFormat: tick }),
  };
}

export const valueAxis = (label: string): Plot.ScaleOptions => ({
  label,
  labelArrow: false,
  grid: true,
  ticks: 6,
  tickFormat: tick,
});

/** The widths of an axis's tick labels. */
function tickWidths(svg: Element, axis: "x" | "y"): number[] {
  const labels = [...svg.querySelectorAll(`[aria-label="${axis}-axis tick label"] text`)];
  return labels
    .flatMap((label) => (label.children.length > 0 ? [...label.children] : label))
    .map((line) => widthOf(line.textContent));
}

/** Draws a plot as the text of an SVG file, with margins that hold its tick labels. */
export function render(description: string, { width = WIDTH }: PlotOptions, options: Plot.PlotOptions): string {
  if (!(width >= 100))
    throw new HalflineError([{ code: "value", message: "A plot's width must be a number from 100." }]);
  const labelled = (axis: Plot.ScaleOptions | undefined, room: number) =>
    axis?.label ? { ...axis, label: short(axis.label, room) } : axis;
  const draw = (room: { marginLeft: number; marginRight: number }, ticks = options.x?.ticks) =>
    Plot.plot({
      document: page ?? document,
      className: "halfline-plot",
      width,
      height: 280,
      marginTop: 28,
      marginBottom: 40,
      ariaLabel: printable(description).replace(/[<>&]/g, " "),
      ...options,
      ...room,
      x: { ...labelled(options.x, width - Math.abs(room.marginLeft - room.marginRight) - 8), ticks },
      y: labelled(options.y, width - 8),
    });
  const usual = { marginLeft: 52, marginRight: options.marginRight ?? 24 };
  let svg = draw(usual);
  const across = tickWidths(svg, "x");
  const widest = Math.max(0, ...across);
  const needed = {
    marginLeft: Math.ceil(Math.max(usual.marginLeft, widest / 2, ...tickWidths(svg, "y").map((own) => own + 11))),
    marginRight: Math.ceil(Math.max(usual.marginRight, widest / 2)),
  };
  const fitting = (width - needed.marginLeft - needed.marginRight) / (widest + 6);
  const isCrowded = across.length > fitting;
  // A scale may give half as many ticks again as it is asked for.
  if (isCrowded || needed.marginLeft > usual.marginLeft || needed.marginRight > usual.marginRight)
    svg = draw(needed, isCrowded ? Math.max(2, Math.floor(fitting / 1.5)) : undefined);
  const attributes = { xmlns: "http://www.w3.org/2000/svg", role: "img", "font-size": "12" };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  return svg.outerHTML;
}

/** An axis that holds some bands, and all but the outer 1% of the rows, since a few wild ones would flatten a curve. */
export function domainOf(bands: number[], rows: number[]): [number, number] {
  const ordered = rows.filter(Number.isFinite).sort((a, b) => a - b);
  const wild = Math.floor(ordered.length / 100);
  return extent([...bands.filter(Number.isFinite), ...ordered.slice(wild, ordered.length - wild)]);
}
