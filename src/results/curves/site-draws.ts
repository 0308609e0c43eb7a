import type { SiteDraws } from "../../ir/posterior.ts";
import { mean } from "../../math/statistics.ts";

/** One in `every` of the draws of one number of the state at one site, with the mean of them all. */
export function drawsAtSite(draws: SiteDraws, site: number, derivative: number, every: number): Float64Array {
  const at = derivative * draws.sites.length + site;
  const stride = (draws.mean.length * every) / draws.every;
  const values = new Float64Array(Math.ceil(draws.shape.length / every));
  for (let draw = 0; draw < values.length; draw++) values[draw] = draws.deviations[draw * stride + at];
  const shift = draws.mean[at] - mean(values);
  for (let draw = 0; draw < values.length; draw++) values[draw] += shift;
  return values;
}
