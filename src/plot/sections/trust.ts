// Whether the model suits the rows, and whether the sampler settled.
import type { PlotOptions } from "../canvas.ts";
import { plotNeighbours, plotPredictive, plotResiduals, plotSpread } from "../checks.ts";
import { type Content, figure, figures, markup, note, section } from "../html.ts";
import { neighboursOf, shapeOf, spreadOf } from "../misfit.ts";
import { plotTrace } from "../parameters.ts";
import { plottable, type Snapshot } from "../snapshot.ts";
import { sampleNote } from "./finding.ts";

/** With fewer pairs of neighbouring rows, their correlation says nothing. */
const FEWEST_PAIRS = 10;

export function checksSection(snapshot: Snapshot, options: PlotOptions): Content {
  const { summary, residuals } = snapshot;
  if (!residuals?.rows.length) return false;
  const fit = plottable(snapshot);
  const shape = shapeOf(residuals);
  const spread = spreadOf(residuals, summary);
  const neighbours = neighboursOf(residuals);
  const hasErrors = Object.values(summary.curves).some(({ isErrors }) => isErrors);
  const hasNeighbours = !hasErrors && neighbours.first.length >= FEWEST_PAIRS;
  // Correlated rows vary together by more than these tests allow for.
  const faults = (
    hasErrors
      ? []
      : [
          shape.isAmiss && "The residuals do not have the shape that the family expects. Try another family.",
          spread.isAmiss &&
            `The residuals ${spread.z > 0 ? "grow" : "shrink"} with ${spread.name}. Try a transformation, another family, or terms for the spread.`,
          hasNeighbours &&
            neighbours.isAmiss &&
            "Neighbouring rows have alike residuals. If the file is in order of time or of groups, add correlated errors or a random term.",
        ]
  ).filter(Boolean);
  const verdict = hasErrors
    ? "These residuals include the model's correlated errors, so they are drawn and not tested."
    : `There is no sign of a wrong shape${hasNeighbours ? ", of uneven spread or of correlation" : " or of uneven spread"}.`;
  return section(
    "Does the model fit?",
    faults.length > 0 ? faults.map((fault) => markup`<p class="warning">${fault}</p>`) : markup`<p>${verdict}</p>`,
    note("Each row is scored against the fit without it."),
    sampleNote(snapshot),
    figures([
      figure(
        plotResiduals(fit, options),
        "A good model leaves an even band, mostly between −2 and 2, with no trend or funnel.",
      ),
      figure(
        plotPredictive(fit, options),
        "Under a good model most bars end in the grey band. Tall outer bars mean that predictions are too sure. A hump means that they are too wide for most rows, as when a few are far out.",
      ),
      figure(
        plotSpread(fit, options),
        "The line is the mean in each fifth of the rows. Under a good model it stays near the dashes.",
      ),
      hasNeighbours &&
        figure(
          plotNeighbours(fit, options),
          `In the file's order, the correlation is ${neighbours.correlation.toFixed(2)}. Below zero is usual where neighbours share a random term or a rough curve.`,
        ),
    ]),
  );
}

export function convergenceSection(snapshot: Snapshot, options: PlotOptions): Content {
  const { sampling, parameters, warnings, plan } = snapshot.summary;
  const slowest = [...snapshot.traces.keys()];
  if (!sampling || slowest.length === 0) return false;
  const doubtful = warnings.some(({ code }) => code === "convergence" || code === "low-ess");
  const verdict = doubtful
    ? "The sampler has not settled, so treat the estimates as rough."
    : "The chains agree, and there are enough draws to trust the estimates.";
  const rhat = Math.max(...Object.values(parameters).map((parameter) => parameter.rhat ?? 0)).toFixed(3);
  return section(
    "Did the sampler converge?",
    markup`<p>${verdict} The ${sampling.chains} chains of ${sampling.draws} draws (seed ${sampling.seed}) are worth at least ${Math.round(parameters[slowest[0]].ess!)} independent ones for every parameter, and R-hat is at most ${rhat}.</p>`,
    (plan.approximations ?? []).map((text) => note(`For speed, ${text}.`)),
    note("These parameters mixed most slowly. Each chain has a colour, and they should overlap with no drift."),
    figures(slowest.map((name) => figure(plotTrace(plottable(snapshot), name, options), false))),
  );
}
