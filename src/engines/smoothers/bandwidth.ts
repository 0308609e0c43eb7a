import type { SmootherChoice } from "../../ir/smoothing.ts";
import { evenlySpaced, extent, quantileInPlace, sampleOf } from "../../math/statistics.ts";
import type { Work } from "../work.ts";
import { siteSums, type Ties } from "./ties.ts";
import { kernelSd } from "./window.ts";

export interface Bandwidth {
  h: number;
  /** Set where the best score was at an end of the search. */
  edge?: "smallest" | "largest";
}

export interface Scored {
  score: number;
  residual: Float64Array;
  trace: number;
}

/** With this many inputs, nearly all distinct, the search stops short of bandwidths that cannot win. */
const VERY_MANY_SITES = 20_000;

/** Half the mean squared difference of neighbours' residuals is σ² (Rice, 1984). This is three standard errors under that. */
function leastNoise(ties: Ties, residual: Float64Array): number {
  const { counts } = ties;
  const sums = siteSums(ties, residual);
  let squares = 0;
  for (let i = 1; i < sums.length; i++) {
    const difference = sums[i] * counts[i - 1] - sums[i - 1] * counts[i];
    squares += (difference * difference) / (counts[i] * counts[i - 1] * (counts[i] + counts[i - 1]));
  }
  return (squares / sums.length) * (1 - 3 / Math.sqrt(sums.length));
}

/** GCV lies above σ² by more than this times the trace's share of the rows. */
const LEAST_PENALTY = 0.6;

const GOLDEN = (3 - Math.sqrt(5)) / 2;
/** With more distinct inputs than this the score is smooth in h, and a coarser search finds its minimum. */
const MANY_SITES = 500;

/** How closely, in natural logs, a search places the bandwidth. */
export function searchPrecision(sites: Float64Array): number {
  return sites.length > MANY_SITES ? 0.02 : 1e-4;
}

/**
 * Scores a grid from the inputs' usual gap to twice their range, then closes in by golden sections. With many inputs,
 * a bandwidth `near` which to look saves most of the grid.
 */
export function* searchBandwidth(
  ties: Ties,
  choice: SmootherChoice,
  scoreAt: (h: number) => Work<Scored>,
  near?: number,
): Work<Bandwidth> {
  const { sites, siteOfRow } = ties;
  const gaps = sites.subarray(1).map((site, i) => site - sites[i]);
  // Tied rows can stand alone, so they allow a bandwidth below the usual gap.
  const shortest = Math.max(
    extent(gaps)[0] / 2,
    (quantileInPlace(sampleOf(gaps, VERY_MANY_SITES), 0.5) * sites.length) / siteOfRow.length,
  );
  // Bandwidths are scaled to smooth as much as the Epanechnikov kernel's.
  const unit = Math.sqrt(1 / 5) / kernelSd(choice);
  const [least, most] = [shortest, 2 * (sites[sites.length - 1] - sites[0])].map((h) => Math.log(unit * h));
  const many = sites.length > MANY_SITES;
  const whole = evenlySpaced(least, most, 3 + Math.ceil((most - least) / (many ? 0.8 : 0.08)));
  const grid = many && near ? whole.filter((logH) => Math.abs(logH - Math.log(near)) < 1.7) : whole;
  const scores: number[] = [];
  const mayStop = sites.length > Math.max(VERY_MANY_SITES, 0.9 * siteOfRow.length);
  let noise = 0;
  let floor = 0;
  for (const h of grid.map(Math.exp).reverse()) {
    const least = Math.min(...scores);
    const scored = floor > least ? undefined : yield* scoreAt(h);
    scores.unshift(scored?.score ?? Infinity);
    if (!mayStop || !scored) continue;
    if (scores.length > 1 && scores[0] > scores[1] && scores[1] === least) noise = leastNoise(ties, scored.residual);
    floor = scored.score > least ? noise * (1 + (LEAST_PENALTY * scored.trace) / siteOfRow.length) : 0;
  }
  // Of scores that differ only by rounding, take the smoothest fit.
  const lowest = Math.min(...scores);
  const best = scores.findLastIndex(
    (value) => value <= lowest * (1 + 1e-9) + 1e-24 * Math.max(...scores.filter(Number.isFinite)),
  );
  if (grid !== whole && !(best > 0 && best < grid.length - 1)) return yield* searchBandwidth(ties, choice, scoreAt);
  if (best < 0 || best === grid.length - 1) return { h: Math.exp(most), edge: "largest" };
  if (best === 0 || scores[best - 1] === Infinity) return { h: Math.exp(grid[best]), edge: "smallest" };

  let low = grid[best - 1];
  let middle = grid[best];
  let high = grid[best + 1];
  let middleScore = scores[best];
  while (high - low > 2 * searchPrecision(sites)) {
    const tried = middle + GOLDEN * (high - middle > middle - low ? high - middle : low - middle);
    const { score: triedScore } = yield* scoreAt(Math.exp(tried));
    const [kept, dropped] = triedScore < middleScore ? [tried, middle] : [middle, tried];
    if (dropped < kept) low = dropped;
    else high = dropped;
    [middle, middleScore] = [kept, Math.min(triedScore, middleScore)];
  }
  return { h: Math.exp(middle) };
}
