import type { Hyperparameters, MarkovStructure } from "../../../ir/prior.ts";
import { indices } from "../../../math/vectors.ts";
import type { SiteSums } from "../../statistics/sums.ts";

/**
 * The most that the rows between two knots may say: their precision times the prior variance gained across the gap.
 * Given both ends, each derivative in the state leaves a sixteenth as much of that variance open, and allows as much more.
 * Results fill a gap from the prior, except that a straight curve gets no more than a line, and so needs short gaps.
 */
const MOST_INFORMATION = { bridged: 0.05, straight: 1e-4 };

/** About `most` sites spread in both rank and distance, and more wherever the data see detail between them. */
export function markovKnots(
  { sites, weights }: SiteSums,
  structure: MarkovStructure,
  hyper: Hyperparameters,
  ratio: number,
  most: number,
): number[] {
  if (sites.count <= most) return indices(sites.count);
  const [inputs] = sites.coordinates;
  const derivatives = structure.step(1, hyper).noise.length - 1;
  const allowed = structure.covarianceBeyond ? MOST_INFORMATION.straight : MOST_INFORMATION.bridged * 16 ** derivatives;
  const last = inputs.length - 1;
  const knots = [0];
  for (let site = 1, weight = 0; site < last; site++) {
    const previous = knots[knots.length - 1];
    const gap = inputs[site + 1] - inputs[previous];
    const steps = site + 1 - previous;
    const gained = structure.covarianceBeyond?.(gap, gap, gap / steps) ?? structure.step(gap, hyper).noise[0][0];
    weight += weights[site];
    const isFar = gap > (4 * (inputs[last] - inputs[0])) / most || steps > (2 * last) / most;
    if (!isFar && weight * ratio * gained <= allowed) continue;
    knots.push(site);
    weight = 0;
  }
  return [...knots, last];
}
