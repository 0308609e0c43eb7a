import type { Point } from "../../ir/prior.ts";
import type { CurveRows } from "../../ir/problem.ts";

/** For each row: the first of the `width` consecutive sites that give its value, and their weights. */
export interface Stencil {
  first: Int32Array;
  weights: Float64Array;
}

/** For a term that is independent from label to label, the label of each site. */
export interface Labels {
  count: number;
  ofSite: Int32Array;
  /** Where sites are in order of label: where each one's start, and then their end. */
  starts?: number[];
}

/**
 * The points at which an engine holds a curve: the distinct inputs or, when those are many, a few points in each
 * occupied cell of a grid, from which rows are interpolated. Every later cost depends on sites, not rows.
 */
export interface Sites {
  count: number;
  /** The sites that a row takes. With two, no site has a product with another over the rows. */
  width: number;
  coordinates: Float64Array[];
  labels?: Labels;
  /** Writes the stencil of rows `from` up to `to`, starting at its index 0. */
  locate(from: number, to: number, stencil: Stencil): void;
  /** A quicker way than by stencils to add the curve with some values at the sites to a run of rows. */
  adder?(values: Float64Array): (from: number, to: number, rows: Float64Array) => void;
  /** A point halfway across a cell along one input, where interpolation in that input is at its worst. */
  middleOf?(cell: number, input: number): Point;
  /** Whether the grid is coarser than was asked, since it may have no more sites. */
  isFull?: boolean;
  /** Where the sites depend on the rows' weights, those for some weights. */
  under?(weights: Float64Array | undefined): Sites;
  /** The sites between which and the next any rows lie on a line. */
  chords?: Int32Array;
  /** For a curve that bends only at its inputs and is held at fewer points, all those inputs in order. */
  bends?: Float64Array;
}

/** Sites, apart from the rows that take them. */
export type Geometry = Omit<Sites, "locate">;

export function applies({ only }: CurveRows, row: number): boolean {
  return !only || only.codes[row] === only.level;
}

export function newStencil(rows: number, width: number): Stencil {
  return { first: new Int32Array(rows), weights: new Float64Array(rows * width) };
}

/** Zeroes the rows that belong to another level's curve. */
export function maskRows(curve: CurveRows, width: number, from: number, to: number, { weights }: Stencil): void {
  if (!curve.only) return;
  for (let row = from; row < to; row++) {
    if (!applies(curve, row)) weights.fill(0, (row - from) * width, (row - from + 1) * width);
  }
}

export function multiplyRows({ multiplier }: CurveRows, width: number, from: number, to: number, stencil: Stencil) {
  if (!multiplier) return;
  for (let i = 0; i < (to - from) * width; i++) stencil.weights[i] *= multiplier[from + Math.floor(i / width)];
}

/** What each row takes from the sites, its level and multiplier included. */
export function locateRows(curve: CurveRows, sites: Sites, from: number, to: number, stencil: Stencil): Stencil {
  sites.locate(from, to, stencil);
  maskRows(curve, sites.width, from, to, stencil);
  multiplyRows(curve, sites.width, from, to, stencil);
  return stencil;
}

export function pointsOf({ coordinates }: Geometry): Point[] {
  return Array.from({ length: coordinates[0].length }, (_, site) => coordinates.map((values) => values[site]));
}
