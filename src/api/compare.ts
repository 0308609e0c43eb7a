import type { Bound } from "../compile/bind.ts";
import { rereadable } from "../data/sources.ts";
import type { Data } from "../data/table.ts";
import { affordableSettings, heldOutDensities } from "../engines/evidence/leave-one-out.ts";
import { type Evidence, logMarginalOf } from "../engines/evidence/marginal.ts";
import type { Block } from "../engines/blocks/block.ts";
import { hyperDraws } from "../engines/chains/collect.ts";
import { wholeBlockOf, workOf } from "../engines/blocks/cost.ts";
import type { Work } from "../engines/work.ts";
import { count, fail, quote, type Warning } from "../ir/diagnostics.ts";
import { labelOf, printNumber } from "../ir/print.ts";
import type { Problem } from "../ir/problem.ts";
import { sum, variance } from "../math/statistics.ts";
import { indices } from "../math/vectors.ts";
import { Fitted } from "../results/fitted.ts";
import { heldOutFromDraws, MANY_ROWS } from "../results/diagnostics/held-out.ts";
import { type HeldOut, heldOut } from "../results/diagnostics/pareto.ts";
import { CompiledModel } from "./compile.ts";
import type { FitOptions } from "./options.ts";
import { asPart, pace } from "./pace.ts";
import type { Binding } from "./request.ts";
import { type Run, sample } from "./sample.ts";
import { poolOf } from "./threads/pool.ts";

/** One model's scores, from `compare`. */
export interface Comparison {
  model: string;
  rows: number;
  /** The leave-one-out log predictive density, summed over the rows. Higher is better. */
  elpd: number;
  se: number;
  /** Less the best model's, with the standard error of that difference. */
  elpdDifference: number;
  differenceSe: number;
  /** The worst row's Pareto shape, or null where the scores are exact. */
  paretoK: number | null;
  /** Null for a family other than the Gaussian, or with a constraint. */
  logMarginal: number | null;
  logMarginalError: number | null;
  /** Against the model with the highest marginal likelihood. Null for a model with `eb`. */
  bayesFactor: number | null;
  logBayesFactor: number | null;
  warnings: Warning[];
}

interface Score {
  rows: HeldOut[];
  exact: boolean;
  evidence?: Evidence;
  empirical: boolean;
  warnings: Warning[];
}

/** Multiplications allowed for each of the two scores. */
const MOST_WORK = 3e9;
const UNRELIABLE = 0.7;
/** With this many rows for each degree of freedom, few rows move the fit, and the draws serve. */
const ROWS_PER_DEGREE = 50;

/** Integrates the coefficients and curves exactly, so that only the hyperparameters need importance sampling. */
function* heldOutInClosedForm({ sampler, chains }: Required<Run>, joint: Block, settings: number): Work<HeldOut[]> {
  const [tuned] = sampler.predictors;
  const { system } = tuned;
  const records = chains.map(({ predictors }) => predictors[0]);
  const densities: Float64Array[] = [];
  for (const state of hyperDraws(tuned, records, settings))
    yield void densities.push(heldOutDensities(system, joint, state));
  return indices(system.rows).map((row) => heldOut(Float64Array.from(densities, (values) => values[row])));
}

function* score(run: Required<Run>, { bound: { frame, problem }, library }: Binding): Work<Score> {
  const { sampler, record, fit } = run;
  const [tuned] = sampler.predictors;
  const { system, centre, slices, noiseSlice } = tuned;
  const joint = wholeBlockOf(system, centre, indices(slices.length));
  const isGaussian = problem.isConjugate && tuned.constrained.length === 0;
  const work = isGaussian ? workOf(joint, centre) : Infinity;
  const exact = work < Infinity && ![...slices, noiseSlice].some((slice) => slice?.pseudoTarget.varies);
  const isSlight =
    system.rows >= Math.max(MANY_ROWS, ROWS_PER_DEGREE * (system.linear.count + sum(record.posterior.edf)));
  const settings = exact ? 1 : work < Infinity && !isSlight ? affordableSettings(system, joint, centre, MOST_WORK) : 0;
  const rows =
    settings > 0
      ? yield* heldOutInClosedForm(run, joint, settings)
      : yield* heldOutFromDraws(new Fitted(record, library), frame, problem.response, problem.sizes);

  const warnings = [...fit.warnings];
  const doubtful = rows.filter(({ k }) => k > UNRELIABLE).length;
  if (doubtful > 0) {
    const message = `The leave-one-out score is unreliable for ${count(doubtful, "row")}, whose Pareto k is above ${UNRELIABLE}.`;
    warnings.push({ code: "pareto-k", message, suggestion: "Those rows pull the fit hard: look for outliers." });
  }
  const evidence = work < Infinity ? yield* logMarginalOf(tuned, joint, MOST_WORK / work) : undefined;
  if (!evidence && isGaussian) {
    warnings.push({
      code: "no-marginal",
      message: "The marginal likelihood cannot be computed with more than one term that is this large or this rough.",
    });
  }
  if (evidence && evidence.error > 0.1) {
    warnings.push({
      code: "rough-marginal",
      message: `The log marginal likelihood has a Monte Carlo error of ${printNumber(evidence.error, 2)}.`,
    });
  }
  return { rows, exact, evidence, empirical: record.posterior.parameters.some(({ kind }) => kind === "eb"), warnings };
}

function measureOf({ family: { discrete, support }, response }: Problem): string {
  return discrete ? "probabilities" : support && response.includes(support.min) ? "a probability of zero" : "densities";
}

function checkComparable(bounds: readonly Bound[]): void {
  if (bounds.some(({ smoothing }) => smoothing)) {
    fail(
      "smoother",
      "Kernel smoothers have no predictive density to compare.",
      undefined,
      "Compare their GCV scores, which fit prints.",
    );
  }
  const [first, other] = new Set(bounds.map(({ design }) => labelOf(design.response)));
  if (other !== undefined) {
    fail(
      "compare",
      `The models have different left-hand sides, ${quote(first)} and ${quote(other)}, so their scores are not on one scale.`,
    );
  }
  const [one, another] = [...new Map(bounds.map(({ problem }) => [measureOf(problem), problem.family.name]))];
  if (another) {
    const message = `${one[1]} gives ${one[0]} and ${another[1]} gives ${another[0]}, so their scores cannot be compared.`;
    fail("compare", message);
  }
}

function tabulate(models: readonly CompiledModel[], scores: readonly Score[]): Comparison[] {
  const pointwise = scores.map(({ rows }) => rows.map(({ logDensity }) => logDensity));
  const totals = pointwise.map(sum);
  const best = pointwise[totals.indexOf(Math.max(...totals))];
  const standardError = (values: number[]) => values.length * Math.sqrt(variance(values) / (values.length - 1));
  const marginals = scores.map(({ evidence, empirical }) =>
    evidence && !empirical ? evidence.logMarginal : -Infinity,
  );
  return scores.map(({ rows, exact, evidence, warnings }, i) => {
    const logBayesFactor = marginals[i] > -Infinity ? marginals[i] - Math.max(...marginals) : null;
    return {
      model: models[i].text,
      rows: rows.length,
      elpd: totals[i],
      se: standardError(pointwise[i]),
      elpdDifference: totals[i] - sum(best),
      differenceSe: standardError(pointwise[i].map((value, row) => value - best[row])),
      paretoK: exact ? null : rows.reduce((worst, { k }) => Math.max(worst, k), -Infinity),
      logMarginal: evidence?.logMarginal ?? null,
      logMarginalError: evidence?.error ?? null,
      bayesFactor: logBayesFactor === null ? null : Math.exp(logBayesFactor),
      logBayesFactor,
      warnings,
    };
  });
}

/** Fits each model to the rows that all of them can use, and scores it. Results are in the order given. */
export async function compare(
  models: readonly (string | CompiledModel)[],
  given: Data,
  options: FitOptions = {},
): Promise<Comparison[]> {
  if (!Array.isArray(models) || models.length === 0) fail("compare", "compare needs an array of one or more models.");
  const compiled = models.map((model: string | CompiledModel) =>
    model instanceof CompiledModel ? model : new CompiledModel(model),
  );
  if (options.offThread) fail("value", "compare cannot take offThread.", undefined, "Call it in a worker of your own.");
  const data = rereadable(given);
  let bindings = compiled.map((model) => model.bind(data, options));
  checkComparable(bindings.map(({ bound }) => bound));
  const masks = bindings.flatMap(({ bound }) => (bound.dropped ? [bound.dropped] : []));
  if (masks.length > 0) {
    const excluded = masks[0].map((_, row) => Number(masks.some((mask) => mask[row])));
    bindings = compiled.map((model) => model.bind(data, options, excluded));
  }
  function* scoreAll(): Work<Comparison[]> {
    const scores: Score[] = [];
    for (const [i, binding] of bindings.entries()) {
      const run = yield* asPart(
        sample(binding, { poolOf: poolOf(binding.options.workers) }),
        i / models.length,
        (i + 1) / models.length,
      );
      scores.push(yield* score(run as Required<Run>, binding));
    }
    return tabulate(compiled, scores);
  }
  return pace(scoreAll(), options);
}
