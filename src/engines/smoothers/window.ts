import type { SmootherChoice } from "../../ir/smoothing.ts";
import { normalCdf } from "../../math/special.ts";
import { lastAtMost, lastAtMostAfter } from "../../math/statistics.ts";

const KERNELS = {
  epanechnikov: {
    radius: 1,
    reach: 1,
    cdf: (u: number) => (Math.abs(u) < 1 ? 0.5 + 0.75 * u - 0.25 * u * u * u : +(u > 0)),
  },
  // Past the radius a weight is below rounding error, and past the reach a window counts as empty.
  gaussian: { radius: 8.5, reach: 6, cdf: normalCdf },
};

/** The kernel's sd at a bandwidth of 1. */
export function kernelSd({ kernel }: SmootherChoice): number {
  return kernel === "gaussian" ? 1 : Math.sqrt(1 / 5);
}

/** An empty window grows until the nearest site is this far through it. */
const WIDENED_TO = 2 / 3;

function massesOf(sites: Float64Array, counts: Float64Array, { smoother }: SmootherChoice) {
  if (smoother === "priestley_chao")
    return { masses: sites.map((site, i) => (i > 0 ? site - sites[i - 1] : sites[1] - site)) };
  if (smoother !== "gasser_muller") return { masses: counts };
  const last = sites.length - 1;
  const edges = new Float64Array(last + 2).map((_, i) => (sites[Math.max(i - 1, 0)] + sites[Math.min(i, last)]) / 2);
  return { masses: sites.map((_, i) => edges[i + 1] - edges[i]), edges };
}

/** One row of a smoother matrix at a time, over the distinct inputs. Tied rows share their site's weight equally. */
export class Window {
  /** The row's weights are those of the sites from `from` up to `to`, and sum to one. */
  readonly weights: Float64Array;
  from = 0;
  to = 0;
  /** The site at or before the last point. Rows mostly come in order, so searches start from the last ones. */
  private before = 0;
  /** How far the kernel reaches. */
  readonly radius: number;
  /** Each site's weight before the kernel, or what that is proportional to where the kernel is flat across it. */
  readonly masses: Float64Array;
  /** For Gasser–Müller, where each site's interval starts, and then where the last ends. */
  private readonly edges?: Float64Array;

  constructor(
    readonly sites: Float64Array,
    counts: Float64Array,
    readonly choice: SmootherChoice,
    readonly h: number,
    like: Pick<Window, "masses"> & { weights?: Float64Array; edges?: Float64Array } = massesOf(sites, counts, choice),
  ) {
    ({ masses: this.masses, edges: this.edges } = like);
    this.weights = like.weights ?? new Float64Array(sites.length);
    this.radius = KERNELS[choice.kernel].radius * h;
  }

  withBandwidth(h: number): Window {
    const { sites, masses, choice, weights, edges } = this;
    return new Window(sites, masses, choice, h, { masses, weights, edges });
  }

  /**
   * The window over runs of sites, each taken at its centre of mass, and where each run starts. A run has under one
   * part in `parts` of a bandwidth, and under four times that of the sites within one.
   */
  merged(parts: number): { window: Window; starts: Float64Array } {
    const { sites, masses, edges, h } = this;
    const [starts, centres, totals]: number[][] = [[], [], []];
    for (let from = 0, to = 0, [behind, ahead] = [0, 0]; from < sites.length; from = to) {
      [behind, ahead] = [
        lastAtMostAfter(sites, sites[from] - h, behind),
        lastAtMostAfter(sites, sites[from] + h, ahead),
      ];
      const last = edges
        ? lastAtMostAfter(edges, edges[from] + h / parts, from) - 1
        : lastAtMostAfter(sites, sites[from] + h / parts, from);
      to = Math.max(from + 1, Math.min(last + 1, from + Math.floor((2 * (ahead - behind)) / parts)));
      let total = 0;
      let moment = 0;
      for (let site = from; site < to; site++) {
        total += masses[site];
        moment += masses[site] * (sites[site] - sites[from]);
      }
      starts.push(from);
      totals.push(total);
      centres.push(sites[from] + moment / total);
    }
    starts.push(sites.length);
    const like = {
      masses: Float64Array.from(totals),
      edges: edges && Float64Array.from(starts, (start) => edges[start]),
    };
    return {
      window: new Window(Float64Array.from(centres), like.masses, this.choice, h, like),
      starts: Float64Array.from(starts),
    };
  }

  /** The bandwidth at `x`: wider than `h` only if the window there would be empty. */
  bandwidthAt(x: number): number {
    const { sites, h, choice } = this;
    const before = (this.before = lastAtMostAfter(sites, x, this.before));
    if (choice.smoother === "gasser_muller" && before >= 0 && before < sites.length - 1) return h;
    const nearest = Math.min(
      before < 0 ? Infinity : x - sites[before],
      before + 1 < sites.length ? sites[before + 1] - x : Infinity,
    );
    return nearest < (1 - 1e-6) * KERNELS[choice.kernel].reach * h ? h : nearest / WIDENED_TO;
  }

  /** Whether `x` is in a gap of the data, and further from the window's inputs than they are from each other. */
  #overreaches(x: number): boolean {
    const { sites, from, to } = this;
    const first = sites[from];
    const last = sites[to - 1];
    return x > sites[0] && x < sites[sites.length - 1] && Math.max(first - x, x - last) > last - first;
  }

  /** Whether the window at `x` holds fewer than two distinct inputs, or too close a cluster to carry a line there. */
  isThinAt(x: number): boolean {
    const { sites } = this;
    const reach = KERNELS[this.choice.kernel].reach * this.h;
    if (!(sites[lastAtMost(sites, x - reach) + 2] < x + reach)) return true;
    if (this.choice.smoother !== "local_linear") return false;
    [this.from, this.to] = [x - this.radius, x + this.radius].map((end) => lastAtMost(sites, end) + 1);
    return this.#overreaches(x);
  }

  /** Sets the weights to those of the estimate at `x`. */
  moveTo(x: number): this {
    const { sites, choice } = this;
    const h = this.bandwidthAt(x);
    const radius = KERNELS[choice.kernel].radius * h;
    const margin = choice.smoother === "gasser_muller" ? 1 : 0;
    this.from = Math.max(0, lastAtMostAfter(sites, x - radius, this.from - 1) + 1 - margin);
    this.to = Math.min(sites.length, lastAtMostAfter(sites, x + radius, this.before) + 1 + margin);
    const total = margin ? this.#integrateKernel(x, h) : this.#evaluateKernel(x, h);
    if (choice.smoother === "local_linear") this.#tiltToLine(x, total);
    else this.#scale(1 / total, 0, 0);
    return this;
  }

  #evaluateKernel(x: number, h: number): number {
    const { sites, masses, weights, to } = this;
    const gaussian = this.choice.kernel === "gaussian";
    const inverse = 1 / h;
    let total = 0;
    for (let j = this.from; j < to; j++) {
      const u = (x - sites[j]) * inverse;
      total += weights[j] = masses[j] * (gaussian ? Math.exp(-0.5 * u * u) : Math.max(0, 1 - u * u));
    }
    return total;
  }

  /** The kernel's integral between the midpoints on either side of each site, or the ends of the data. */
  #integrateKernel(x: number, h: number): number {
    const { sites, weights, edges, from, to } = this;
    const { cdf } = KERNELS[this.choice.kernel];
    const last = sites.length - 1;
    // Beyond the right end, the integrals come from the kernel's lower tail, where they keep their digits.
    const sign = x > sites[last] ? -1 : 1;
    const upTo = (edge: number) => sign * cdf((sign * (x - edges![edge])) / h);
    const first = upTo(from);
    let previous = first;
    for (let j = from; j < to; j++) weights[j] = previous - (previous = upTo(j + 1));
    return first - previous;
  }

  /** Weighted least squares for a line, read at `x`. In a thin window it is the mean. */
  #tiltToLine(x: number, total: number): void {
    const { sites, weights, from, to } = this;
    let centre = 0;
    let spread = 0;
    for (let j = from; j < to; j++) centre += weights[j] * (sites[j] - x);
    centre /= total;
    for (let j = from; j < to; j++) spread += weights[j] * (sites[j] - x - centre) ** 2;
    const slope =
      spread > 1e-12 * total * centre * centre && spread > 0 && !this.#overreaches(x) ? -centre / spread : 0;
    this.#scale(1 / total - slope * centre, slope, x);
  }

  #scale(level: number, slope: number, x: number): void {
    const { sites, weights, to } = this;
    for (let j = this.from; j < to; j++) weights[j] *= level + slope * (sites[j] - x);
  }
}
