// Chooses where a curve is held: at its distinct inputs, or in cells.
import { count, fail } from "../../../ir/diagnostics.ts";
import { LIMITS } from "../../../ir/limits.ts";
import type { Quadrature } from "../../../ir/posterior.ts";
import { type CurveProblem, type CurveRows, ownInputs } from "../../../ir/problem.ts";
import { distinct, distinctUpTo } from "../../../math/distinct.ts";
import { orderBy } from "../../../math/ranks.ts";
import { indices } from "../../../math/vectors.ts";
import { applies, locateRows, newStencil, pointsOf, type Sites } from "../sites.ts";
import { cutsInCrowds, NO_CUTS, type ScaledRows } from "./cells.ts";
import { cubicSites, MOST_SITES } from "./cubic.ts";
import { gaussSites } from "./gauss.ts";

/** A Markov curve is held in cells only if it has more than this many distinct inputs for each. */
export const INPUTS_PER_CELL = 8;

function sitesAt(coordinates: Float64Array[], siteOfRow: Int32Array): Sites {
  return {
    count: coordinates[0].length,
    width: 1,
    coordinates,
    locate(from, to, { first, weights }) {
      first.set(siteOfRow.subarray(from, to));
      weights.fill(1, 0, to - from);
    },
  };
}

/** A site at every distinct input, unless there are more than `limit`. */
function exactSites(curve: CurveRows, limit: number): Sites | undefined {
  const [input] = curve.inputs;
  if (curve.inputs.length === 1) {
    const found = distinctUpTo(ownInputs(curve)[0], limit);
    let own = 0;
    return (
      found &&
      sitesAt(
        [found.values],
        curve.only
          ? new Int32Array(input.length).map((_, row) => (applies(curve, row) ? found.ranks[own++] : 0))
          : found.ranks,
      )
    );
  }
  const siteOfRow = new Int32Array(input.length);
  const known = new Map<string, number>();
  const firstRows: number[] = [];
  for (let row = 0; row < input.length; row++) {
    if (!applies(curve, row)) continue;
    const key = curve.inputs.map((values) => values[row]).join();
    if (!known.has(key)) known.set(key, firstRows.push(row) - 1);
    if (known.size > limit) return undefined;
    siteOfRow[row] = known.get(key)!;
  }
  return sitesAt(
    curve.inputs.map((values) => Float64Array.from(firstRows, (row) => values[row])),
    siteOfRow,
  );
}

/** A site at each distinct input of each label, in order of label and then of the first input. */
function sitesWithin({ inputs }: CurveRows, within: Float64Array): Sites {
  const order = orderBy([within, ...inputs]);
  const siteOfRow = new Int32Array(order.length);
  const [firstRows, starts]: number[][] = [[], []];
  order.forEach((row, i) => {
    const previous = order[i - 1];
    if (within[row] !== within[previous]) starts.push(firstRows.length);
    if (within[row] !== within[previous] || inputs.some((input) => input[row] !== input[previous])) firstRows.push(row);
    siteOfRow[row] = firstRows.length - 1;
  });
  const atSites = (values: Float64Array) => Float64Array.from(firstRows, (row) => values[row]);
  const labels = {
    count: starts.length,
    ofSite: Int32Array.from(atSites(within)),
    starts: [...starts, firstRows.length],
  };
  return { ...sitesAt(inputs.map(atSites), siteOfRow), labels };
}

/** A site for each label or, where its effects multiply several columns, for each row. */
function labelSites({ inputs: [codes], columns, context }: CurveProblem): Sites {
  const count = context.inputs[0].max + 1;
  const own = Int32Array.from(indices(columns ? codes.length : count));
  const ofRow = Int32Array.from(codes);
  return columns
    ? { ...sitesAt([codes], own), labels: { count, ofSite: ofRow } }
    : { ...sitesAt([Float64Array.from(own)], ofRow), labels: { count, ofSite: own } };
}

/** With up to this many distinct inputs, cells would save too little. */
export const mostExact = ([along, across]: readonly number[]) =>
  Math.ceil(Math.min(MOST_SITES, across === undefined ? 6 * along : 20 * along * across));

function sitesFor(curve: ScaledRows & Pick<CurveProblem, "forms">, cells: readonly number[]): Sites {
  const exact = exactSites(curve, mostExact(cells));
  if (exact) return exact;
  const grid = cubicSites(curve, cells, curve.forms && cells.length === 1 ? cutsInCrowds(curve, cells[0]) : NO_CUTS);
  return exactSites(curve, grid.count) ?? grid;
}

/** `cells` is how many to lay across each input's spread, less any voids in it. */
export function chooseSites(curve: CurveProblem, cells: readonly number[]): Sites {
  const { inputs, structure } = curve;
  if (structure.kind === "labels") return labelSites(curve);
  if (curve.constrained) {
    // A cubic is exact between a quadratic spline's knots.
    const grid = cubicSites(curve, [0], Float64Array.from(curve.constrained.knots.slice(1, -1)));
    return exactSites(curve, grid.count) ?? grid;
  }
  if (curve.within) {
    const sites = sitesWithin(curve, curve.within);
    const limit = structure.kind === "markov" ? LIMITS.markovSites : LIMITS.withinSites;
    const message = `${curve.label} may have ${count(limit, "distinct input")} over all its labels, under this prior.`;
    return sites.count <= limit ? sites : fail("limit", message, undefined, "Round its input, or use a Matérn prior.");
  }
  if (
    structure.kind === "markov" &&
    !curve.isErrors &&
    INPUTS_PER_CELL * cells[0] < Math.min(inputs[0].length, LIMITS.markovSites)
  ) {
    const exact = exactSites(curve, Math.ceil(INPUTS_PER_CELL * cells[0]));
    return exact ?? gaussSites(curve, cells[0], structure.covarianceBeyond && distinct(ownInputs(curve)[0]).values);
  }
  if (structure.kind === "markov" || inputs.length > 2) {
    const isSearched = curve.shape.some(({ step }) => step !== "fixed");
    const limit = inputs.length <= 2 ? LIMITS.markovSites : isSearched ? LIMITS.searchedSites : LIMITS.scatteredSites;
    const message = `${curve.label} may have ${count(limit, "distinct input")} under this prior.`;
    return (
      exactSites(curve, limit) ??
      fail("limit", message, undefined, "Round its inputs, fix its lengthscales, or use gp(se) in one or two of them.")
    );
  }
  return sitesFor(curve, cells);
}

/** Points and weights whose weighted sum of a curve is its mean over some rows. */
export function quadratureOver(rows: ScaledRows, cells: number): Quadrature {
  const { length } = rows.inputs[0];
  const sites =
    rows.inputs.length > 2
      ? exactSites(rows, Infinity)!
      : sitesFor(
          rows,
          rows.inputs.map(() => cells ** (1 / rows.inputs.length)),
        );
  const weights = new Float64Array(sites.count);
  const stencil = locateRows(rows, sites, 0, length, newStencil(length, sites.width));
  const { first, weights: shares } = stencil;
  for (let row = 0, at = 0; row < length; row++)
    for (let site = first[row]; site < first[row] + sites.width; site++) weights[site] += shares[at++] / length;
  return { points: pointsOf(sites), weights };
}
