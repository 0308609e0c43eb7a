// Rounds a curve's many draws by far less than the data can see, so that they can be saved in a byte or two each.
import { rowsOfSites, rowsOfWeights } from "../../ir/packed.ts";
import type { ExpansionDraws, PriorDraws, SiteDraws } from "../../ir/posterior.ts";
import { chainCoding, pack, plainCoding } from "../../math/packing.ts";
import { lastAtMost, quantileInPlace } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import type { Solver } from "../solvers/solver.ts";
import type { Tuned } from "../steps/sampler.ts";

/** Fewer numbers than this are kept as they are. So are fewer draws than the second, whose coding would outweigh them. */
const FEWEST_NUMBERS = 80_000;
const FEWEST_DRAWS = 500;
/** The prior's precision is taken at this quantile of the amplitude. */
const LOW_AMPLITUDE = 0.05;

function packWeights({ centre }: Tuned, solvers: readonly Solver[], draws: ExpansionDraws): ExpansionDraws {
  const ofPrior = 1 / quantileInPlace(draws.amplitude.slice(), LOW_AMPLITUDE);
  const precisions = solvers.flatMap(({ basis }) => {
    const gram = basis.productsWith(basis);
    return indices(basis.size).map((i) => gram[i * (basis.size + 1)] / centre.noise + ofPrior);
  });
  return { ...draws, packed: pack(plainCoding(Float64Array.from(precisions)), rowsOfWeights(draws), draws.weights) };
}

function packSites({ system, centre }: Tuned, curve: number, draws: SiteDraws): SiteDraws {
  const { sites, weights } = system.sums[curve];
  const { mean, deviations } = draws;
  const rows = rowsOfSites(draws);
  const order = mean.length / draws.sites.length;
  const precisions = new Float64Array(mean.length);
  // The rows up to the next kept site see this one's value.
  weights.forEach((weight, site) => {
    const kept = draws.sites.length === sites.count ? site : lastAtMost(draws.sites, sites.coordinates[0][site]);
    precisions[order * kept] += weight / centre.noise;
  });
  const depth = system.curves[curve].structure.kind === "markov" ? 2 * order : 0;
  return { ...draws, packed: pack(chainCoding(deviations, rows[0].places, depth, precisions), rows, deviations) };
}

/** `solvers` are those of its shapes. */
export function compacted(tuned: Tuned, curve: number, solvers: readonly Solver[], draws: PriorDraws): PriorDraws {
  const { constrained, columns } = tuned.system.curves[curve];
  // Rounding could break a constraint, and correlated effects are still to be split.
  if (constrained ?? columns ?? draws.amplitude.includes(0)) return draws;
  if (draws.kind === "expansion")
    return draws.weights.length > FEWEST_NUMBERS ? packWeights(tuned, solvers, draws) : draws;
  const pays =
    draws.kind === "sites" && draws.deviations.length > Math.max(FEWEST_NUMBERS, FEWEST_DRAWS * draws.mean.length);
  return pays ? packSites(tuned, curve, draws) : draws;
}
