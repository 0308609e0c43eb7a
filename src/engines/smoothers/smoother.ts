import { lastAtMost, lastAtMostAfter } from "../../math/statistics.ts";
import type { SmootherChoice } from "../../ir/smoothing.ts";
import { addScaled, dot } from "../../math/vectors.ts";
import { atRows, perRow, siteSums, type Ties } from "./ties.ts";
import type { Window } from "./window.ts";

export interface Accuracy {
  /** A smoother with no more weights than this is computed in full. */
  exactUpTo: number;
  /** Otherwise crowded stretches are interpolated, from cubics this many to a bandwidth. */
  pieces: Record<SmootherChoice["kernel"], number>;
  /** And their windows take runs of sites together, about this many to a bandwidth. */
  runs: number;
}

export const FOR_SEARCH: Accuracy = { exactUpTo: 2e5, pieces: { epanechnikov: 2, gaussian: 1 }, runs: 16 };
export const FOR_FIT: Accuracy = { exactUpTo: 5e7, pieces: { epanechnikov: 12, gaussian: 6 }, runs: 512 };

/** A stretch is interpolated only if it has this many sites. */
const CROWDED = 12;
const MOST_KEPT = 4e6;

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

/** Each node's Lagrange polynomial in powers of t, which runs from 0 at the first node to 1 at the last. */
function cardinalsOf(sites: Float64Array, nodes: readonly number[]): number[][] {
  const places = nodes.map((node) => (sites[node] - sites[nodes[0]]) / (sites[nodes[3]] - sites[nodes[0]]));
  return places.map((t, i) => {
    const a = places[(i + 1) % 4];
    const b = places[(i + 2) % 4];
    const c = places[(i + 3) % 4];
    const scale = 1 / ((t - a) * (t - b) * (t - c));
    return [-a * b * c * scale, (a * b + b * c + a * c) * scale, -(a + b + c) * scale, scale];
  });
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
  /** What the rows' weights are over: the sites, or runs of them that start at these. */
  private readonly source: { window: Window; starts?: Float64Array };

  constructor(
    readonly ties: Ties,
    readonly window: Window,
    accuracy: Accuracy,
  ) {
    const { sites } = ties;
    this.source = { window };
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
    if (widthAt(sites.length >> 1) > 4 * accuracy.runs) this.source = window.merged(accuracy.runs);
    for (let from = 0, to = 0; from < sites.length; from = to) {
      to = lastAtMostAfter(sites, sites[from] + length, from) + 1;
      const nodes = to - from >= CROWDED ? nodesOf(sites, from, to) : undefined;
      const last = this.stretches.at(-1);
      if (!nodes && last && !last.nodes) last.to = to;
      else this.stretches.push({ from, to, nodes });
    }
  }

  #rowAt(site: number): Row {
    if (this.kept[site]) return this.kept[site];
    const { from, to, weights } = this.source.window.moveTo(this.ties.sites[site]);
    if (this.work > MOST_KEPT || this.ties.sites.length > 1e4) return { from, to, weights, start: from };
    return (this.kept[site] = { from, to, weights: weights.slice(from, to), start: 0 });
  }

  /** Four numbers for a stretch's nodes, from the sums of a column against 1, t, t² and t³. It is the transpose of `interpolate`. */
  #shares({ from, to, nodes }: Required<Stretch>, column: Float64Array): number[] {
    const { sites } = this.ties;
    const origin = sites[from];
    const scale = 1 / (sites[to - 1] - sites[from]);
    let m0 = 0;
    let m1 = 0;
    let m2 = 0;
    let m3 = 0;
    for (let site = from; site < to; site++) {
      const t = (sites[site] - origin) * scale;
      const value = column[site];
      m0 += value;
      m1 += value * t;
      m2 += value * t * t;
      m3 += value * t * t * t;
    }
    return cardinalsOf(sites, nodes).map(([c0, c1, c2, c3]) => c0 * m0 + c1 * m1 + c2 * m2 + c3 * m3);
  }

  /** Fills a stretch with the cubic through some values at its nodes. */
  #interpolate({ from, to, nodes }: Required<Stretch>, values: readonly number[], column: Float64Array): void {
    const { sites } = this.ties;
    const origin = sites[from];
    const scale = 1 / (sites[to - 1] - sites[from]);
    const cardinals = cardinalsOf(sites, nodes);
    const [c0, c1, c2, c3] = cardinals.map((_, power) =>
      values.reduce((total, value, i) => total + value * cardinals[i][power], 0),
    );
    for (let site = from; site < to; site++) {
      const t = (sites[site] - origin) * scale;
      column[site] = c0 + t * (c1 + t * (c2 + t * c3));
    }
  }

  /** A row's weight on its own site, for each unit of that site's mass. */
  #ownWeight({ from, weights, start }: Row, site: number): number {
    const { window, starts } = this.source;
    const own = starts ? lastAtMost(starts, site) : site;
    return weights[start + own - from] / window.masses[own];
  }

  get trace(): number {
    if (this.knownTrace === undefined) this.apply([]);
    return this.knownTrace!;
  }

  /** Each run's mean of some values, by mass. */
  #inRuns(values: Float64Array): Float64Array {
    const { window, starts } = this.source;
    const { masses } = this.window;
    return starts
      ? window.masses.map(
          (mass, run) => dot(masses, starts[run], values, starts[run], starts[run + 1] - starts[run]) / mass,
        )
      : values;
  }

  /** The transpose of that. */
  #fromRuns(values: Float64Array): Float64Array {
    const { window, starts } = this.source;
    const { masses } = this.window;
    if (!starts) return values;
    const all = new Float64Array(masses.length);
    values.forEach((value, run) =>
      addScaled(all, starts[run], masses, starts[run], value / window.masses[run], starts[run + 1] - starts[run]),
    );
    return all;
  }

  /** S times each column. */
  apply(columns: readonly Float64Array[]): Float64Array[] {
    const { ties } = this;
    const { masses } = this.window;
    const isKnown = this.knownTrace !== undefined;
    const means = columns.map((column) => this.#inRuns(perRow(siteSums(ties, column), ties)));
    const smoothed = columns.map(() => new Float64Array(ties.sites.length));
    let trace = 0;
    for (const { from, to, nodes } of this.stretches) {
      const shares = nodes && !isKnown ? this.#shares({ from, to, nodes }, masses) : undefined;
      for (let i = 0; i < (nodes?.length ?? to - from); i++) {
        const site = nodes ? nodes[i] : from + i;
        const row = this.#rowAt(site);
        for (let k = 0; k < means.length; k++)
          smoothed[k][site] = dot(row.weights, row.start, means[k], row.from, row.to - row.from);
        if (!isKnown) trace += this.#ownWeight(row, site) * (shares?.[i] ?? masses[site]);
      }
      if (nodes)
        for (const own of smoothed)
          this.#interpolate(
            { from, to, nodes },
            nodes.map((site) => own[site]),
            own,
          );
    }
    this.knownTrace ??= trace;
    return smoothed.map((values) => atRows(ties, values));
  }

  /** Sᵀ times each column. */
  applyTransposed(columns: readonly Float64Array[]): Float64Array[] {
    const { ties, source } = this;
    const sums = columns.map((column) => siteSums(ties, column));
    const spread = columns.map(() => new Float64Array(source.window.sites.length));
    for (const { from, to, nodes } of this.stretches) {
      const shares = nodes && sums.map((own) => this.#shares({ from, to, nodes }, own));
      for (let i = 0; i < (nodes?.length ?? to - from); i++) {
        const row = this.#rowAt(nodes ? nodes[i] : from + i);
        for (let k = 0; k < sums.length; k++)
          addScaled(
            spread[k],
            row.from,
            row.weights,
            row.start,
            shares?.[k][i] ?? sums[k][from + i],
            row.to - row.from,
          );
      }
    }
    return spread.map((values) => atRows(ties, perRow(this.#fromRuns(values), ties)));
  }
}
