// With many rows the working posterior is nearly the true one. If the log of their ratio has sd s, then to first order
// no posterior mean is off by more than s sds. This measures s, and corrects the sampler only as far as it must.
import { approximateSteps, type Grouping } from "../../ir/plan.ts";
import type { Problem } from "../../ir/problem.ts";
import { Random } from "../../math/random.ts";
import { mean, sum, variance } from "../../math/statistics.ts";
import { indices } from "../../math/vectors.ts";
import { predictorsAt } from "../blocks/residuals.ts";
import type { State } from "../blocks/state.ts";
import type { System } from "../statistics/system.ts";
import type { TunedFamily } from "../steps/family-slice.ts";
import { LogRatio, type RowSample } from "../steps/log-ratio.ts";
import { Sampler, type Tuned } from "../steps/sampler.ts";
import type { Work } from "../work.ts";

/** It is tried with at least this many rows, and the second figure for each coefficient and label. */
const [FEWEST_ROWS, ROWS_PER_NUMBER] = [4000, 100];
/** The sd of a log ratio that may be left uncorrected, and the most that one Metropolis step for a whole sweep can correct. */
const [NEGLIGIBLE, CORRECTABLE] = [0.05, 0.6];
/** It is measured over this many draws. The first few are taken to all the rows, to find those that matter. */
const [DRAWS, SCOUTS] = [100, 3];
const [ROWS_TO_MEASURE, FEWEST_SAMPLED] = [6000, 1000];

export function mayApproximate({ family, response, predictors: [{ curves, linear }, ...others] }: Problem): boolean {
  const labels = curves.map(({ structure, context }) => (structure.kind === "labels" ? context.inputs[0].max : 0));
  const isPlain = !curves.some(({ constrained, within, isErrors }) => constrained ?? within ?? isErrors);
  const fewest = Math.max(FEWEST_ROWS, ROWS_PER_NUMBER * (linear.columns.length + sum(labels)));
  return isPlain && others.length === 0 && !family.cuts && response.length >= fewest;
}

/** A row's part in the log ratio is about its weight times the cube of its distance from the centre. */
function importances(system: System, centre: Float64Array, scouts: readonly State[]): Float64Array {
  const { weights } = system.source.regression;
  const sizes = new Float64Array(centre.length);
  for (const state of scouts) {
    const rows = predictorsAt(system, state);
    for (let row = 0; row < rows.length; row++) sizes[row] += (rows[row] - centre[row]) * (rows[row] - centre[row]);
  }
  for (let row = 0; row < sizes.length; row++) sizes[row] *= weights![row] * Math.sqrt(sizes[row]);
  return sizes;
}

/** About `wanted` rows, half of them by importance and half evenly. With room for over half the rows, it takes them all. */
function sampleRows(importance: Float64Array, wanted: number): RowSample {
  const { length } = importance;
  const usual = mean(importance);
  const { uniform } = new Random(0, "rows");
  const sample: RowSample = { rows: [], chances: [] };
  // Rows are taken at the arrivals of a Poisson process, which no cycle in their order can bias.
  for (let row = 0, wait = -Math.log(uniform()); row < length; row++) {
    const rate = 2 * wanted > length ? Infinity : ((wanted / length) * (1 + importance[row] / usual)) / 2;
    if ((wait -= rate) > 0) continue;
    wait = -Math.log(uniform());
    sample.rows.push(row);
    sample.chances.push(-Math.expm1(-rate));
  }
  return sample;
}

/** A sampler that keeps to the working posterior, if that is near enough to the true one. */
export function* approximateSampler(
  problem: Problem,
  groupings: readonly Grouping[],
  tuned: Tuned,
  family: TunedFamily,
): Work<Sampler | undefined> {
  const { system, centre } = tuned;
  const random = new Random(0, "measure");
  const samplerOf = (error: number, logRatio?: LogRatio) =>
    new Sampler(approximateSteps(problem, groupings, logRatio?.rows), [tuned], family, { error, logRatio });
  const chain = samplerOf(0).start(random);
  const draws = indices(DRAWS).map(() => (chain.sweep(), chain.states[0].clone()));
  const atCentre = predictorsAt(system, centre);
  const importance = importances(system, atCentre, draws.slice(0, SCOUTS));
  function* measured(wanted: number) {
    const logRatio = new LogRatio(system, family, centre, atCentre, sampleRows(importance, wanted));
    const [ratios, differences]: number[][] = [[], []];
    for (const state of draws) {
      ratios.push(logRatio.at(state, indices(family.pseudoTarget.dimension).map(random.normal), family.centre.slice()));
      yield void differences.push(logRatio.halfDifference);
    }
    const [sd, error] = [ratios, differences].map((own) => Math.sqrt(variance(own)));
    return { logRatio, sd, error, wanted };
  }
  // Sampling the rows only adds to the sd, so it is still a bound.
  let found = yield* measured(ROWS_TO_MEASURE);
  if (found.sd <= NEGLIGIBLE) return samplerOf(found.sd);
  do {
    if (!(found.sd ** 2 - found.error ** 2 <= CORRECTABLE ** 2)) return undefined;
    const enough = found.wanted * (found.error / (0.8 * NEGLIGIBLE)) ** 2;
    found = yield* measured(Math.max(FEWEST_SAMPLED, found.error > 0 ? enough : found.wanted / 4));
  } while (found.error > NEGLIGIBLE);
  return samplerOf(found.error, found.logRatio);
}
