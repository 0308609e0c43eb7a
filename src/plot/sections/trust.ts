// Whether the model suits the rows, and whether the sampler settled.
import type { Code, Residuals, Summary } from "../../index.ts";
import { sum } from "../../math/statistics.ts";
import type { PlotOptions } from "../canvas.ts";
import { plotNeighbours, plotPredictive, plotResiduals, plotSpread } from "../checks.ts";
import { type Content, figure, figures, markup, note, section } from "../html.ts";
import { bendOf, distributionOf, isSortedByResponse, neighboursOf, spreadOf } from "../misfit.ts";
import { plotTrace } from "../parameters.ts";
import { plottable, type Snapshot } from "../snapshot.ts";
import { sampleNote } from "./finding.ts";

/** With fewer pairs of neighbouring rows, their correlation says nothing. */
const FEWEST_PAIRS = 10;

/** The fit's own warnings about its residuals, which rest on other tests. */
const OF_RESIDUALS: readonly Code[] = ["correlated-residuals", "uneven-noise", "overdispersion"];

/** Past this share of the rows in degrees of freedom, the noise's size is too unsure for a row to be taken out well. */
const MOST_FREEDOM = 0.6;

const interpolates = ({ curves, rows }: Summary) =>
  sum(Object.values(curves).map(({ kind, within, edf }) => (kind === "labels" || within ? 0 : edf))) >
  MOST_FREEDOM * rows.used;

function verdictOf(summary: Summary, residuals: Residuals, testsNeighbours: boolean): Content {
  const spread = spreadOf(residuals, summary);
  const bend = bendOf(residuals, summary);
  const hasCurve = Object.values(summary.curves).some(({ inputs }) => inputs.includes(bend!));
  // A wrong mean would be blamed on the noise by the other tests.
  const faults = bend
    ? [
        `The residuals bend along ${bend}. Try ${hasCurve ? "a rougher prior, or a curve for each group" : `a curve, f(${bend})`}.`,
      ]
    : [
        distributionOf(residuals).isAmiss &&
          "The residuals do not have the distribution that the family expects. Try another family.",
        spread.isAmiss &&
          `The residuals ${spread.z > 0 ? "grow" : "shrink"} with ${spread.name}. Try a transformation, another family, or terms for the spread.`,
        testsNeighbours &&
          neighboursOf(residuals).isAmiss &&
          "Neighbouring rows have alike residuals. If the file is in order of time or of groups, add correlated errors or a random term.",
      ].filter(Boolean);
  if (faults.length > 0) return faults.map((fault) => markup`<p class="warning">${fault}</p>`);
  if (summary.warnings.some(({ code }) => OF_RESIDUALS.includes(code)))
    return markup`<p>The tests here add nothing to the warning about residuals at the top.</p>`;
  const last = testsNeighbours ? ", uneven spread or correlation down the file" : " or uneven spread";
  return markup`<p>The tests find no missed curve, wrong distribution${last}. A slight fault can pass them, so compare other models too.</p>`;
}

export function checksSection(snapshot: Snapshot, options: PlotOptions): Content {
  const { summary, residuals } = snapshot;
  if (!residuals?.rows.length) return note("There are no rows to hand, so the fit is not checked against them.");
  const fit = plottable(snapshot);
  const { first, correlation } = neighboursOf(residuals);
  const hasErrors = Object.values(summary.curves).some(({ isErrors }) => isErrors);
  const untested = hasErrors
    ? "The model's correlated errors are left in"
    : interpolates(summary) && "The curves all but pass through the rows";
  const isSorted = isSortedByResponse(residuals);
  const hasNeighbours = !hasErrors && !isSorted && first.length >= FEWEST_PAIRS;
  return section(
    "Does the model fit?",
    untested
      ? markup`<p>${untested}, so the residuals are drawn and not tested.</p>`
      : verdictOf(summary, residuals, hasNeighbours),
    note("Each row is scored against the fit without it."),
    isSorted && note("The response mostly rises or falls down the file, so correlation is not tested."),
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
          `In the file's order, the correlation is ${correlation.toFixed(2)}.${correlation < 0 ? " Below zero is usual where neighbours share a random term or a rough curve." : ""}`,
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
