import type { Warning } from "../../ir/diagnostics.ts";
import { LIMITS } from "../../ir/limits.ts";
import { indices } from "../../math/vectors.ts";
import { forEachResidual, termsAt } from "../gaussian/residuals.ts";
import type { State } from "../gaussian/state.ts";
import type { System } from "../gaussian/system.ts";
import { isCutShort, type Survey } from "../hyper/survey.ts";

/** How finely a curve is looked at. It starts cheap, and grows when the data show that it must. */
export interface Resolution {
  /** Grid cells across an input's spread. */
  cells: number;
  /** The scan goes on to bases of this size, however poorly they fit. */
  rank: number;
}

export function firstResolution(rows: number): Resolution {
  return { cells: rows > 20_000 ? 64 : 32, rank: 32 };
}

const MOST_CELLS = 2048;
const MOST_BINS = 4096;
/** Interpolation error that is allowed, in squared noise sds summed over the rows. */
const INTERPOLATION_BUDGET = 0.1;
const SIGNIFICANT = 4;

/** The number of bins at which residuals that share a bin agree most clearly, or 0 if they never do. */
function clearestScale(sums: Float64Array, squares: Float64Array, fourths: number): number {
  let [best, bestScore] = [0, SIGNIFICANT];
  for (let bins = sums.length; bins >= 16; bins /= 2) {
    let [agreement, spread] = [0, -fourths];
    for (let bin = 0; bin < bins; bin++) {
      agreement += sums[bin] ** 2 - squares[bin];
      spread += squares[bin] ** 2;
    }
    const score = agreement / Math.sqrt(2 * spread);
    if (spread > 1e-9 * fourths && score > bestScore) [best, bestScore] = [bins, score];
    for (let bin = 0; bin < bins / 2; bin++) {
      sums[bin] = sums[2 * bin] + sums[2 * bin + 1];
      squares[bin] = squares[2 * bin] + squares[2 * bin + 1];
    }
  }
  return best;
}

/** For each curve, the scale of any pattern along its input that the fit has left in the residuals. */
function leftoverScales(system: System, state: State, curves: number[]): number[] {
  const { problem, rows } = system;
  const bins = Math.min(MOST_BINS, 2 ** Math.ceil(Math.log2(2 * rows)));
  const tallies = curves.map(() => ({ sums: new Float64Array(bins), squares: new Float64Array(bins), fourths: 0 }));
  forEachResidual(system, termsAt(state), (residuals, from) => {
    curves.forEach((curve, i) => {
      const { inputs, scales, multiplier, only } = problem.curves[curve];
      const [[input], { sums, squares }, { weights }] = [inputs, tallies[i], problem];
      const [start, density] = [scales[0].min, bins / scales[0].spread];
      let fourths = 0;
      for (let at = 0, row = from; at < residuals.length; at++, row++) {
        if (only && only.codes[row] !== only.level) continue;
        const residual = residuals[at] * (weights ? weights[row] : 1) * (multiplier ? multiplier[row] : 1);
        // Inputs beyond the spread wrap round, which only adds a little noise.
        const bin = ((input[row] - start) * density) & (bins - 1);
        const square = residual * residual;
        sums[bin] += residual;
        squares[bin] += square;
        fourths += square * square;
      }
      tallies[i].fourths += fourths;
    });
  });
  return tallies.map(({ sums, squares, fourths }) => clearestScale(sums, squares, fourths));
}

/** Interpolation error at the shapes that matter, over what is allowed. */
function excessError(survey: Survey): number {
  const errors = survey
    .support(4)
    .map(({ node, ratio, score }) => node.interpolationError() * ratio * Math.exp(score - survey.best.score));
  return Math.max(...errors) / INTERPOLATION_BUDGET;
}

/** Raises the resolution of any curve that needs it, and says whether one did. */
export function raiseResolutions(system: System, state: State, surveys: Survey[], resolutions: Resolution[]): boolean {
  const { curves } = system.problem;
  let raised = false;
  const searched = indices(curves.length).filter(
    (curve) =>
      curves[curve].inputs.length === 1 &&
      curves[curve].shape.some(({ step }) => step !== "fixed") &&
      state.nodes[curve].basis.columns,
  );
  if (searched.length > 0) {
    leftoverScales(system, state, searched).forEach((bins, i) => {
      const resolution = resolutions[searched[i]];
      const rank = Math.min(LIMITS.rank, 3 * bins);
      if (rank <= resolution.rank) return;
      Object.assign(resolution, { rank, cells: Math.max(resolution.cells, Math.min(bins, 512)) });
      raised = true;
    });
  }
  if (raised) return true;
  surveys.forEach((survey, curve) => {
    const excess = excessError(survey);
    if (!(excess > 1) || resolutions[curve].cells >= MOST_CELLS) return;
    // A cubic's squared error falls with the eighth power of the cell's width.
    const growth = Math.min(8, Math.max(2, 1.2 * excess ** (curves[curve].inputs.length / 8)));
    resolutions[curve].cells = Math.min(MOST_CELLS, Math.ceil(growth * resolutions[curve].cells));
    raised = true;
  });
  return raised;
}

/** Says so where the finest resolution still falls short. */
export function resolutionWarnings(system: System, surveys: Survey[]): Warning[] {
  return surveys.flatMap((survey, curve) => {
    const { label, inputs } = system.problem.curves[curve];
    const cut = survey.support(2).some(isCutShort);
    if (!cut && !(excessError(survey) > 100)) return [];
    const suggestion =
      inputs.length === 1
        ? "Use prior=gp(matern52), which has no such limit, or take the log of a skewed input."
        : "Take the log of any skewed input, or fit a smaller region.";
    const message = `${label} has finer detail than ${LIMITS.rank} basis functions can follow, so it is smoothed too much.`;
    return [{ code: "rank-limit", message, suggestion }];
  });
}
