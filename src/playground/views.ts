import { type Diagnostic, printNumber } from "../index.ts";
import type { Plottable } from "../plot/canvas.ts";
import { plotCurve, plotOverlay } from "../plot/curves.ts";
import { figure, type Html, markup, table } from "../plot/html.ts";
import { warningsHtml } from "../plot/report.ts";
import type { PriorResult, Snapshot } from "./messages.ts";

export function plottable({ summary, residuals, draws }: Snapshot): Plottable {
  const shown = { ...summary, warnings: summary.warnings.map(withControls) };
  return { summary: () => shown, residuals: () => residuals, draws: (name) => draws.get(name) ?? [] };
}

/** The library's options are controls here. */
function withControls<Said extends Diagnostic>(said: Said): Said {
  const namesOption = /\{ (?:decimal|dates|case|encoding|missing):|the sheet option/.test(said.suggestion ?? "");
  if (said.suggestion?.includes("everyRow")) return { ...said, suggestion: undefined };
  return namesOption ? { ...said, suggestion: 'Settle it under "How to read the file".' } : said;
}

export function errorsHtml(diagnostics: readonly Diagnostic[]): Html {
  return markup`${diagnostics.map(withControls).map(({ message, suggestion, span }) => markup`<p class="error">${span && `Line ${span.line}: `}${message} ${suggestion}</p>`)}`;
}

export function comparisonHtml(results: readonly PriorResult[]): Html {
  const fits = Object.fromEntries(results.map(({ prior, snapshot }) => [prior, plottable(snapshot)]));
  const labels = Object.keys(results[0].snapshot.summary.curves).filter((label) => /^f\([^,]*\)/.test(label));
  const panels = labels.flatMap((label) =>
    results.map(({ prior }) => figure(plotCurve(fits[prior], label, { width: 320 }), prior)),
  );
  const rows = results.map(({ prior, score }) => [
    prior,
    ...[score.elpd, score.elpdDifference, score.differenceSe].map((value) => value.toFixed(1)),
    score.bayesFactor === null ? "–" : printNumber(score.bayesFactor, 2),
  ]);
  const warnings = results.flatMap(({ prior, score }) =>
    score.warnings.map((warning) => ({ ...warning, message: `${prior}: ${warning.message}` })),
  );
  const scores = markup`<div>${table("numbers", ["prior", "elpd", "difference", "se", "Bayes factor"], rows)}
    <p class="note">A higher elpd predicts better. A difference within two of its se is not clear.</p></div>`;
  return markup`<section><h2>The three priors</h2>${warningsHtml(warnings)}<div class="figures thirds">${panels}</div>
    <div class="figures">${figure(plotOverlay(fits, labels[0]), false)}${scores}</div></section>
    <h2>The model as written</h2>`;
}
