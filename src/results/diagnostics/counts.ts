import type { Bound } from "../../compile/bind.ts";
import { isNoise } from "../../compile/design/confounding.ts";
import type { Warning } from "../../ir/diagnostics.ts";
import { printNumber } from "../../ir/print.ts";
import type { Problem } from "../../ir/problem.ts";
import { extent, sum } from "../../math/statistics.ts";

/** Counts are overdispersed if their variance passes the family's by this share, and by this many standard errors. */
const LEAST_EXCESS = 0.1;
const LEAST_SCORE = 4;
/** A smooth curve follows single rows once it has this many degrees of freedom for each. */
const CHASING = 0.2;

function separationWarnings({ response, predictors: [{ curves }] }: Problem, means: Float64Array): Warning[] {
  const [[, highestMiss], [lowestHit]] = [0, 1].map((outcome) =>
    extent(means.filter((_, row) => response[row] === outcome)),
  );
  if (!(highestMiss < lowestHit) || curves.some(({ structure, within }) => within ?? structure.kind === "labels"))
    return [];
  const message =
    "The terms together separate the events from the rest perfectly, so the priors decide how large their effects are.";
  return [{ code: "separation", message, suggestion: "Write priors that you believe, or use fewer terms." }];
}

/**
 * Dean's (1992) score for extra variance, (y − μ)² − V − V′(y − μ), weighted by 1/(1 + V). Pearson's weight, 1/V, would
 * let one rare event in a short exposure outweigh all the other rows.
 */
function dispersionOf(response: Float64Array, trials: Float64Array | undefined, means: Float64Array, spare: number) {
  let excess = 0;
  let expected = 0;
  let variance = 0;
  means.forEach((mean, row) => {
    const [share, residual] = trials ? [mean / trials[row] || 0, response[row] - mean] : [0, response[row] - mean];
    const own = mean * (1 - share);
    const weight = 1 / (1 + own);
    // Fitting takes up a share of the variance, which is given back.
    excess += weight * (residual ** 2 - spare * own - (1 - 2 * share) * residual);
    expected += weight * spare * own;
    variance += 2 * (weight * own) ** 2 * (trials ? 1 - 1 / Math.max(1, trials[row]) : 1);
  });
  return { ratio: 1 + excess / expected, score: excess / Math.sqrt(1 + variance) };
}

/** What the fitted means say against a family for counts or yes and no. `edf` is each curve's. */
export function countWarnings({ problem, design }: Bound, means: Float64Array, edf: number[]): Warning[] {
  const { family, sizes, response } = problem;
  const [{ linear }] = problem.predictors;
  if (family.isBinary) return separationWarnings(problem, means);
  if (!family.discrete || family.parameters.length > 0 || family.cuts) return [];

  const rows = response.length;
  const { ratio, score } = dispersionOf(
    response,
    sizes,
    means,
    Math.max(1, rows - linear.columns.length - sum(edf)) / rows,
  );
  const suggestion = sizes
    ? "Add an effect for each row: (1 | row)."
    : "Use family = negative_binomial or, if zeros are too many, zero_inflated_poisson.";
  if (ratio > 1 + LEAST_EXCESS && score > LEAST_SCORE) {
    const message = `The counts vary ${printNumber(ratio, 3)} times as much as ${family.name} allows, so the intervals are too narrow.`;
    return [{ code: "overdispersion", message, suggestion }];
  }
  const chasing = design.curves.find((curve, i) => !isNoise(curve) && edf[i] > Math.max(15, CHASING * rows));
  if (!chasing) return [];
  const message = `${chasing.label} follows single rows, as it does when counts vary more than ${family.name} allows.`;
  return [{ code: "overdispersion", message, suggestion }];
}
