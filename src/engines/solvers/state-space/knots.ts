import type { Hyperparameters, MarkovStructure } from "../../../ir/prior.ts";
import { indices } from "../../../math/vectors.ts";
import type { SiteSums } from "../../statistics/sums.ts";

/**
 * The most that the rows between two knots may say: their precision times the prior variance gained across the gap.
 * Results fill a gap from the prior, except that a straight curve gets no more than a line, and so needs short gaps.
 */
const MOST_INFORMATION = { bridged: 0.05, straight: 1e-4 };

/** Far fewer knots are tried first, with this share of the most and the second of that information. */
const [SPARSE, STRICT] = [0.25, 0.1];

interface Curve {
  sums: SiteSums;
  structure: MarkovStructure;
  hyper: Hyperparameters;
  /** The amplitude over σ². */
  ratio: number;
}

/** About `most` sites spread in both rank and distance, and more wherever the data see detail between them. */
function knotsOf({ sums: { sites, weights }, structure, hyper, ratio }: Curve, most: number, share: number): number[] {
  if (sites.count <= most) return indices(sites.count);
  const [inputs] = sites.coordinates;
  const allowed = share * MOST_INFORMATION[structure.covarianceBeyond ? "straight" : "bridged"];
  const last = inputs.length - 1;
  const knots = [0];
  for (let site = 1, weight = 0; site < last; site++) {
    const previous = knots[knots.length - 1];
    const [gap, steps] = [inputs[site + 1] - inputs[previous], site + 1 - previous];
    const gained = structure.covarianceBeyond?.(gap, gap, gap / steps) ?? structure.step(gap, hyper).noise[0][0];
    weight += weights[site];
    const isFar = gap > (4 * (inputs[last] - inputs[0])) / most || steps > (2 * last) / most;
    if (!isFar && weight * ratio * gained <= allowed) continue;
    knots.push(site);
    weight = 0;
  }
  return [...knots, last];
}

export function markovKnots(curve: Curve, most: number): number[] {
  const sparse = knotsOf(curve, SPARSE * most, STRICT);
  return sparse.length <= most ? sparse : knotsOf(curve, most, 1);
}
