import { type Fit, printNumber, type Summary, type Warning } from "../index.ts";
import type { PlotOptions } from "./canvas.ts";
import { type Content, Html, markup, note, section, table } from "./html.ts";
import { effectsSection, findingsSection } from "./sections/finding.ts";
import { coefficientsSection, curvesSection, hyperparametersSection } from "./sections/terms.ts";
import { checksSection, convergenceSection } from "./sections/trust.ts";
import { plottable, type Snapshot, snapshotOf } from "./snapshot.ts";
import { STYLE } from "./style.ts";

export function warningsHtml(warnings: readonly Warning[]): Html {
  return markup`${warnings.map(({ message, suggestion }) => markup`<p class="warning">${message} ${suggestion}</p>`)}`;
}

function overview({ rows, family, response, rmse, smoothing, guessed }: Summary): Html {
  const dropped = rows.dropped > 0 ? `, after dropping ${rows.dropped}` : "";
  const event = family.event === undefined ? "" : `, where the event is ${response} = ${family.event}`;
  const named =
    family.name === "gaussian" && family.link === "identity" ? "" : ` The family is ${family.name}${event}.`;
  const miss =
    family.event === undefined
      ? ` The fit misses ${response} by ${printNumber(rmse, 3)} in a typical row (root mean square).`
      : "";
  const score = smoothing
    ? ` The method is ${smoothing.method}, with a GCV score of ${printNumber(smoothing.gcv)}.`
    : "";
  const guesses = [
    guessed?.encoding,
    guessed?.decimal && `decimal ${guessed.decimal === "," ? "commas" : "points"}`,
  ].filter(Boolean);
  const taken = guesses.length > 0 ? ` The file was read with ${guesses.join(" and ")}.` : "";
  return markup`<p>Fitted to ${rows.used.toLocaleString("en")} rows${dropped}.${taken}${named}${miss}${score}</p>`;
}

function inputsSections({ plan, columns }: Summary): Content {
  const priors = plan.priors.map(({ name, prior, default: isDefault }) => [
    name,
    prior === "eb" ? "set by empirical Bayes" : prior,
    isDefault ? "default" : "written",
  ]);
  return [
    priors.length > 0 &&
      section("Priors", note("Defaults are wide, and scale with the data."), table("words", ["", "prior", ""], priors)),
    section(
      "Data",
      table(
        "words",
        ["column", "read as"],
        columns.map(({ name, reading }) => [name, reading]),
      ),
    ),
  ];
}

/** A report's body, without the model's text. */
export function resultsHtml(snapshot: Snapshot, options: PlotOptions = {}): Html {
  const { summary } = snapshot;
  return markup`${[
    overview(summary),
    warningsHtml(summary.warnings),
    findingsSection(snapshot, options),
    effectsSection(snapshot),
    coefficientsSection(plottable(snapshot), options),
    checksSection(snapshot, options),
    curvesSection(plottable(snapshot), options),
    hyperparametersSection(summary),
    convergenceSection(snapshot, options),
    inputsSections(summary),
  ]}`;
}

/** A whole HTML page, which needs no network and runs no script. */
export function report(fit: Fit, options: PlotOptions = {}): string {
  return pageOf(snapshotOf(fit, options), { width: options.width });
}

export function pageOf(snapshot: Snapshot, options: PlotOptions = {}): string {
  const { response, model } = snapshot.summary;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>A model of ${response}</title>
<style>${new Html(STYLE)}</style>
</head>
<body><main class="report"><h1>A model of ${response}</h1><pre>${model.trim()}</pre>${resultsHtml(snapshot, options)}${note("Made with halfline.")}</main></body>
</html>
`.text;
}
