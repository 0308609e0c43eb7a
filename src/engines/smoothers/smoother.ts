import { distinct } from "../../math/distinct.ts";
import { lastAtMost, lastAtMostAfter } from "../../math/statistics.ts";
import type { SmootherChoice } from "../../ir/smoothing.ts";
import { addScaled, dot, indices } from "../../math/vectors.ts";
import type { Window } from "./window.ts";

export interface Accuracy {
  /** A smoother with no more weights than this is computed in full. */
  exactUpTo: number;
  /** Otherwise crowded stretches are interpolated, from cubics this many to a bandwidth. */
  pieces: Record<SmootherChoice["kernel"], number>;
}

export const FOR_SEARCH: Accuracy = { exactUpTo: 2e5, pieces: { epanechnikov: 2, gaussian: 1 } };
export const FOR_FIT: Accuracy = { exactUpTo: 5e7, pieces: { epanechnikov: 12, gaussian: 6 } };

/** A stretch is interpolated only if it has this many sites. */
const CROWDED = 12;
const MOST_KEPT = 4e6;

/** Which site each row is at. */
export interface Ties {
  sites: Float64Array;
  counts: Float64Array;
  siteOfRow: Int32Array;
}

export function tiesOf(input: Float64Array): Ties {
  const { values: sites, ranks: siteOfRow } = distinct(input);
  const counts = new Float64Array(sites.length);
  for (const site of siteOfRow) counts[site]++;
  return { sites, counts, siteOfRow };
}

export function siteSums({ sites, siteOfRow }: Ties, column: Float64Array): Float64Array {
  const sums = new Float64Array(sites.length);
  for (let row = 0; row < column.length; row++) sums[siteOfRow[row]] += column[row];
  return sums;
}

export function perRow(sums: Float64Array, { counts }: Ties): Float64Array {
  for (let site = 0; site < sums.length; site++) sums[site] /= counts[site];
  return sums;
}

function atRows({ siteOfRow }: Ties, values: Float64Array): Float64Array {
  const column = new Float64Array(siteOfRow.length);
  for (let row = 0; row < column.length; row++) column[row] = values[siteOfRow[row]];
  return column;
}

/** Sites from `from` up to `to`, whose estimates are a cubic through those at four of them, or at each if `nodes` is left out. */
interface Stretch {
  from: number;
  to: number;
  nodes?: number[];
}

/** Four sites near the ends and the thirds of a stretch, if it has such. */
function nodesOf(sites: Float64Array, from: number, to: number): number[] | undefined {
  const span = sites[to - 1] - sites[from];
  const nodes = [from, ...[0.27, 0.73].map((share) => lastAtMost(sites, sites[from] + share * span, from, to)), to - 1];
  return [1, 2, 3].every((i) => sites[nodes[i]] - sites[nodes[i - 1]] > span / 8) ? nodes : undefined;
}

interface Row {
  from: number;
  to: number;
  weights: Float64Array;
  /** Where the row starts in `weights`. */
  start: number;
}

/** A smoother matrix S at one bandwidth. It is never held whole: each product takes time linear in the rows. */
export class Smoother {
  private readonly stretches: Stretch[] = [];
  /** Roughly the weights in all the rows that are computed. */
  readonly work: number = 0;
  private readonly kept: Row[] = [];
  private knownTrace?: number;

  constructor(
    readonly ties: Ties,
    readonly window: Window,
    accuracy: Accuracy,
  ) {
    const { sites } = ties;
    const widthAt = (site: number) =>
      lastAtMost(sites, sites[site] + window.radius) - lastAtMost(sites, sites[site] - window.radius);
    const stride = Math.ceil(sites.length / 256);
    for (let site = 0; site < sites.length; site += stride) this.work += stride * widthAt(site);
    if (this.work <= accuracy.exactUpTo) {
      this.stretches.push({ from: 0, to: sites.length });
      return;
    }
    const length = window.h / accuracy.pieces[window.choice.kernel];
    this.work = Math.min(this.work, (8 * sites.length * window.radius) / length);
    for (let from = 0, to = 0; from < sites.length; from = to) {
      to = lastAtMostAfter(sites, sites[from] + length, from) + 1;
      const nodes = to - from >= CROWDED ? nodesOf(sites, from, to) : undefined;
      const last = this.stretches.at(-1);
      if (!nodes && last && !last.nodes) last.to = to;
      else this.stretches.push({ from, to, nodes });
    }
  }

  private rowAt(site: number): Row {
    if (this.kept[site]) return this.kept[site];
    const { from, to, weights } = this.window.moveTo(this.ties.sites[site]);
    if (this.work > MOST_KEPT || this.ties.sites.length > 1e4) return { from, to, weights, start: from };
    return (this.kept[site] = { from, to, weights: weights.slice(from, to), start: 0 });
  }

  /** The share of one node in each site of its stretch. */
  private cardinal({ from, to, nodes = [] }: Stretch, node: number, shares: Float64Array): void {
    const { sites } = this.ties;
    const [a, b, c] = nodes.filter((other) => other !== node).map((other) => sites[other]);
    const scale = 1 / ((sites[node] - a) * (sites[node] - b) * (sites[node] - c));
    for (let site = from; site < to; site++)
      shares[site] = scale * (sites[site] - a) * (sites[site] - b) * (sites[site] - c);
  }

  /** Calls `use` with each row that is computed, and the share that each site from `from` up to `to` takes of it. */
  private forEachRow(use: (row: Row, shares: Float64Array, from: number, to: number) => void): void {
    const shares = new Float64Array(this.ties.sites.length).fill(1);
    let trace = 0;
    for (const stretch of this.stretches) {
      const { from, to, nodes } = stretch;
      for (let i = 0; i < (nodes?.length ?? to - from); i++) {
        const site = nodes ? nodes[i] : from + i;
        const row = this.rowAt(site);
        if (nodes) this.cardinal(stretch, site, shares);
        use(row, shares, nodes ? from : site, nodes ? to : site + 1);
        if (this.knownTrace !== undefined) continue;
        const own = row.weights[row.start + site - row.from];
        trace += nodes ? (own / this.window.massOf(site)) * this.window.massIn(shares, from, to) : own;
      }
    }
    this.knownTrace ??= trace;
  }

  get trace(): number {
    if (this.knownTrace === undefined) this.forEachRow(() => {});
    return this.knownTrace!;
  }

  /** S times each column. */
  apply(columns: readonly Float64Array[]): Float64Array[] {
    const means = columns.map((column) => perRow(siteSums(this.ties, column), this.ties));
    const smoothed = means.map(({ length }) => new Float64Array(length));
    this.forEachRow((row, shares, from, to) => {
      for (let i = 0; i < means.length; i++) {
        addScaled(
          smoothed[i],
          from,
          shares,
          from,
          dot(row.weights, row.start, means[i], row.from, row.to - row.from),
          to - from,
        );
      }
    });
    return smoothed.map((values) => atRows(this.ties, values));
  }

  /** Sᵀ times each column. */
  applyTransposed(columns: readonly Float64Array[]): Float64Array[] {
    const sums = columns.map((column) => siteSums(this.ties, column));
    const spread = indices(sums.length).map(() => new Float64Array(this.ties.sites.length));
    this.forEachRow((row, shares, from, to) => {
      for (let i = 0; i < sums.length; i++) {
        addScaled(
          spread[i],
          row.from,
          row.weights,
          row.start,
          dot(shares, from, sums[i], from, to - from),
          row.to - row.from,
        );
      }
    });
    return spread.map((values) => atRows(this.ties, perRow(values, this.ties)));
  }
}
