import type { Bound } from "../compile/bind.ts";
import { writtenCoefficients } from "../compile/design/linear.ts";
import { describeSteps } from "../compile/plan.ts";
import type { Warning } from "../ir/diagnostics.ts";
import type { Estimated } from "../ir/posterior.ts";
import type { Library } from "../ir/library.ts";
import { variance } from "../math/statistics.ts";
import { withOverallMean } from "./centring.ts";
import { Fitted } from "./fitted.ts";
import { asReported } from "./hyperparameters.ts";
import { countWarnings } from "./diagnostics/counts.ts";
import { noiseWarnings } from "./diagnostics/noise.ts";
import type { FitRecord } from "./record.ts";

/** Residuals with under this share of the response's variance are rounding error, whose pattern means nothing. */
const ROUNDING = 1e-20;

function misfitWarnings(bound: Bound, { posterior, warnings, atRows }: Estimated): Warning[] {
  const { problem } = bound;
  const isExact = posterior.smoothing
    ? posterior.rmse ** 2 < ROUNDING * variance(problem.response)
    : warnings.some(({ code }) => code === "exact-fit");
  if (isExact) return [];
  const ofCounts = atRows.means ? countWarnings(bound, atRows.means, posterior.edf) : [];
  return ofCounts.length > 0 ? ofCounts : noiseWarnings(bound, atRows);
}

/** Makes a fit's record from what an engine found. It does all that needs the rows, which the record will not hold. */
export function recordOf(
  run: Pick<FitRecord, "model" | "seed" | "level">,
  bound: Bound,
  estimated: Estimated,
  library: Library,
): FitRecord {
  const { design, problem, rows } = bound;
  const plan = estimated.steps ? { ...bound.plan, blocks: describeSteps(estimated.steps, bound.names) } : bound.plan;
  const isNew = ({ code }: Warning) => !bound.warnings.some((earlier) => earlier.code === code);
  const warnings = [...bound.warnings, ...[...estimated.warnings, ...misfitWarnings(bound, estimated)].filter(isNew)];
  const posterior = {
    ...estimated.posterior,
    coefficients: writtenCoefficients(design, estimated.posterior.coefficients),
    parameters: asReported(design.curves, estimated.posterior.parameters, library.priors),
  };
  const record = { ...run, design, plan, rows, posterior, warnings };
  const fitted = new Fitted(record, library);
  const curves = posterior.curves.map((draws, i) => {
    const own = problem.predictors
      .flatMap((predictor) => predictor.curves)
      .find(({ label }) => label === design.curves[i].label);
    return own ? withOverallMean(fitted, i, own) : draws;
  });
  return { ...record, posterior: { ...posterior, curves } };
}
