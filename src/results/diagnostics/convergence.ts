// Rank-normalised split R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).
import { foldedOrder, scoresInOrder, sortOrder } from "../../math/ranks.ts";
import { mean, variance } from "../../math/statistics.ts";
import { concatenate, dot, indices, vectorAt } from "../../math/vectors.ts";

export interface Convergence {
  /** The effective sample size in the bulk, and in the 5% tails. */
  ess: number;
  essTail: number;
  rhat: number;
}

/** Bounds the work on a chain that is stuck, whose size is hopeless by then anyway. */
const LONGEST_LAG = 5000;

interface Spread {
  within: number;
  total: number;
}

/** Centres each piece in place. */
function spreadOf(values: Float64Array, pieces: number): Spread {
  const length = values.length / pieces;
  const means = indices(pieces).map((piece) => mean(vectorAt(values, piece, length)));
  means.forEach((centre, piece) => {
    for (let i = piece * length; i < (piece + 1) * length; i++) values[i] -= centre;
  });
  const biased = dot(values, 0, values, 0, values.length) / values.length;
  return { within: (biased * length) / (length - 1), total: biased + (variance(means) * pieces) / (pieces - 1) };
}

/** Geyer's initial monotone sequence. */
function effectiveSize(centred: Float64Array, pieces: number, { within, total }: Spread): number {
  const length = centred.length / pieces;
  const correlation = (lag: number) => {
    let products = 0;
    for (let start = 0; start < centred.length; start += length)
      products += dot(centred, start, centred, start + lag, length - lag);
    return 1 - (within - products / centred.length) / total;
  };
  let lag = 0;
  let even = 1;
  let pair = 1 + correlation(1);
  let least = Infinity;
  let time = -1;
  while (lag < Math.min(length - 5, LONGEST_LAG) && pair > 0) {
    time += 2 * (least = Math.min(least, pair));
    even = correlation((lag += 2));
    pair = even + correlation(lag + 1);
  }
  if (lag === 0) time += 2;
  if (even > 0 || pair >= 0) time += even;
  return total > 0 ? centred.length / Math.max(time, 1 / Math.log10(centred.length)) : NaN;
}

/** `draws` holds the chains one after another. A figure that cannot be computed is NaN. */
export function convergenceOf(draws: Float64Array, chains: number): Convergence {
  const length = draws.length / chains;
  const half = Math.floor(length / 2);
  const pieces = 2 * chains;
  const halves = (chain: number) =>
    [chain * length, (chain + 1) * length - half].map((from) => draws.subarray(from, from + half));
  const split = length % 2 === 0 ? draws : concatenate(indices(chains).flatMap(halves));
  const order = sortOrder(split);
  const orderOfAll = split === draws ? order : sortOrder(draws);
  const [low, median, high] = [0.05, 0.5, 0.95].map((probability) => {
    const position = probability * (draws.length - 1);
    const [below, above] = [Math.floor(position), Math.ceil(position)].map((rank) => draws[orderOfAll[rank]]);
    return above - (Math.ceil(position) - position) * (above - below);
  });

  const derived = new Float64Array(split.length);
  const tails = [low, high].map((cut) => {
    for (let i = 0; i < split.length; i++) derived[i] = split[i] <= cut ? 1 : 0;
    return effectiveSize(derived, pieces, spreadOf(derived, pieces));
  });
  for (let i = 0; i < split.length; i++) derived[i] = Math.abs(split[i] - median);
  const scores = scoresInOrder(split, order);
  const ofDistances = scoresInOrder(derived, foldedOrder(split, order, median));
  const bulk = spreadOf(scores, pieces);
  const folded = spreadOf(ofDistances, pieces);
  return {
    ess: effectiveSize(scores, pieces, bulk),
    essTail: Math.min(...tails),
    rhat: Math.sqrt(Math.max(bulk.total / bulk.within, folded.total / folded.within)),
  };
}
