import type { SmootherChoice } from "../../ir/smoothing.ts";
import { evenlySpaced, quantileInPlace } from "../../math/statistics.ts";
import type { Work } from "../work.ts";
import type { Ties } from "./smoother.ts";
import { kernelSd } from "./window.ts";

export interface Bandwidth {
  h: number;
  /** Set where the best score was at an end of the search. */
  edge?: "smallest" | "largest";
}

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
  score: (h: number) => Work<number>,
  near?: number,
): Work<Bandwidth> {
  const { sites, siteOfRow } = ties;
  const gaps = sites.subarray(1).map((site, i) => site - sites[i]);
  // Tied rows can stand alone, so they allow a bandwidth below the usual gap.
  const shortest = Math.max(
    quantileInPlace(gaps, 0) / 2,
    (quantileInPlace(gaps, 0.5) * sites.length) / siteOfRow.length,
  );
  // Bandwidths are scaled to smooth as much as the Epanechnikov kernel's.
  const unit = Math.sqrt(1 / 5) / kernelSd(choice);
  const [least, most] = [shortest, 2 * (sites[sites.length - 1] - sites[0])].map((h) => Math.log(unit * h));
  const many = sites.length > MANY_SITES;
  const whole = evenlySpaced(least, most, 3 + Math.ceil((most - least) / (many ? 0.8 : 0.08)));
  const grid = many && near ? whole.filter((logH) => Math.abs(logH - Math.log(near)) < 1.7) : whole;
  const scores: number[] = [];
  for (const logH of grid) scores.push(yield* score(Math.exp(logH)));
  // Of scores that differ only by rounding, take the smoothest fit.
  const lowest = Math.min(...scores);
  const best = scores.findLastIndex(
    (value) => value <= lowest * (1 + 1e-9) + 1e-24 * Math.max(...scores.filter(Number.isFinite)),
  );
  if (grid !== whole && !(best > 0 && best < grid.length - 1)) return yield* searchBandwidth(ties, choice, score);
  if (best < 0 || best === grid.length - 1) return { h: Math.exp(most), edge: "largest" };
  if (best === 0 || scores[best - 1] === Infinity) return { h: Math.exp(grid[best]), edge: "smallest" };

  let [low, middle, high, middleScore] = [grid[best - 1], grid[best], grid[best + 1], scores[best]];
  while (high - low > 2 * searchPrecision(sites)) {
    const tried = middle + GOLDEN * (high - middle > middle - low ? high - middle : low - middle);
    const triedScore = yield* score(Math.exp(tried));
    const [kept, dropped] = triedScore < middleScore ? [tried, middle] : [middle, tried];
    if (dropped < kept) low = dropped;
    else high = dropped;
    [middle, middleScore] = [kept, Math.min(triedScore, middleScore)];
  }
  return { h: Math.exp(middle) };
}
