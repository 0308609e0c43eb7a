import { type Diagnostic, printNumber } from "../index.ts";
import { plotCurve, plotOverlay } from "../plot/curves.ts";
import { figure, figures, type Html, markup, note, table } from "../plot/html.ts";
import { warningsHtml } from "../plot/report.ts";
import { plottable, type Snapshot } from "../plot/snapshot.ts";
import type { PriorResult } from "./messages.ts";

/** Leave-one-out scores closer than this are too close to call, whatever their standard error (Sivula and others, 2020). */
const LEAST_GAP = 4;

export function forPage(snapshot: Snapshot): Snapshot {
  return { ...snapshot, summary: { ...snapshot.summary, warnings: snapshot.summary.warnings.map(withControls) } };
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

function verdictOf(results: readonly PriorResult[]): string {
  const [best, ...rest] = results.toSorted((a, b) => b.score.elpd - a.score.elpd);
  const close = rest.filter(({ score }) => -score.elpdDifference < Math.max(LEAST_GAP, 2 * score.differenceSe));
  if (close.length === 0) return `${best.prior} predicts best, by a clear margin.`;
  const names = new Intl.ListFormat("en-GB").format([best, ...close].map(({ prior }) => prior));
  return `There is no clear winner: ${names} predict about as well as each other.`;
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
  return markup`<section><h2>The three priors</h2><p>${verdictOf(results)}</p>${warningsHtml(warnings)}
    ${table("numbers", ["prior", "elpd", "difference", "se", "Bayes factor"], rows)}
    ${note(`A higher elpd predicts better. A difference under ${LEAST_GAP}, or within two of its se, is not clear.`)}
    <div class="figures thirds">${panels}</div>${figures(figure(plotOverlay(fits, labels[0]), false))}</section>
    <h2>The model as written</h2>`;
}
