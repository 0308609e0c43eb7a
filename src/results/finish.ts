import type { Bound } from "../compile/bind.ts";
import { writtenCoefficients } from "../compile/design/linear.ts";
import { describeSteps } from "../compile/plan.ts";
import { fail, type Warning } from "../ir/diagnostics.ts";
import { scaleOf } from "../ir/family.ts";
import type { Estimated } from "../ir/posterior.ts";
import type { Library } from "../ir/library.ts";
import { extent, variance } from "../math/statistics.ts";
import { otherRowsOf, withOverallMean } from "./centring.ts";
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
  // A contradicted constraint leaves patterns that the other tests would blame on the noise.
  if (isExact || warnings.some(({ code }) => code === "constraint")) return [];
  const ofCounts = atRows.means ? countWarnings(bound, atRows.means, posterior.edf) : [];
  return ofCounts.length > 0 ? ofCounts : noiseWarnings(bound, atRows);
}

/** Rows whose variances differ by more than this cannot be summed without losing the noisier ones. */
const MOST_UNEVEN = 1e10;

/** Rows with no noise give a likelihood that has no top, so their spread falls for as long as its prior allows. */
function refuseCollapse({ problem: { family, predictors } }: Bound, { atRows: { draws } }: Estimated): void {
  predictors.forEach(({ parameter = -1 }, i) => {
    const own = family.parameters[parameter];
    if (!own?.isSpread || family.discrete) return;
    const [least, most] = extent(draws[0].predictors[i]).map(scaleOf(own).valueAt);
    if (most < MOST_UNEVEN * least) return;
    const message = `Some rows have next to no noise, as a group with one value has, so ${own.root ?? own.name} cannot be measured there.`;
    fail(
      "numerical",
      message,
      undefined,
      "Leave those rows out, or remove the term that sets them apart. For exact zeros, try tweedie.",
    );
  });
}

/** Makes a fit's record from what an engine found. It does all that needs the rows, which the record will not hold. */
export function recordOf(
  run: Pick<FitRecord, "model" | "seed" | "level">,
  bound: Bound,
  estimated: Estimated,
  library: Library,
): FitRecord {
  refuseCollapse(bound, estimated);
  const { design, problem, rows } = bound;
  const { steps, approximations = [] } = estimated;
  const plan = {
    ...bound.plan,
    ...(steps && { blocks: describeSteps(steps, bound.names) }),
    ...(approximations.length > 0 && { approximations }),
  };
  const isNew = ({ code }: Warning) => !bound.warnings.some((earlier) => earlier.code === code);
  const warnings = [...bound.warnings, ...[...estimated.warnings, ...misfitWarnings(bound, estimated)].filter(isNew)];
  const posterior = {
    ...estimated.posterior,
    coefficients: writtenCoefficients(design, estimated.posterior.coefficients),
    parameters: asReported(design.curves, estimated.posterior.parameters, library.priors),
  };
  const record = { ...run, design, plan, rows, posterior, warnings };
  const fitted = new Fitted(record, library);
  const problemOf = (i: number) =>
    problem.predictors.flatMap(({ curves }) => curves).find(({ label }) => label === design.curves[i].label)!;
  const curves = posterior.edf.map((edf, i) =>
    withOverallMean(fitted, i, () => estimated.otherRows?.(i) ?? otherRowsOf(problemOf(i), edf)),
  );
  return { ...record, posterior: { ...posterior, curves } };
}
