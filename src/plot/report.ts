import { type Fit, intervalHeadings, printEstimate, printNumber, type Summary, type Warning } from "../index.ts";
import { type PlotOptions, type Plottable, residualsIfAny } from "./canvas.ts";
import { plotCentiles } from "./centiles.ts";
import { plotPredictive, plotResiduals } from "./checks.ts";
import { plotCurve, plotGroups } from "./curves.ts";
import { type Content, figure, Html, markup, table } from "./html.ts";
import { plotCoefficients, plotTrace } from "./parameters.ts";
import { STYLE } from "./style.ts";

const MOST_TRACES = 6;

const percent = ({ level }: Summary) => `${printNumber(100 * level)}%`;
const section = (title: string, ...contents: Content[]) => markup`<section><h2>${title}</h2>${contents}</section>`;
const figures = (contents: Content) => markup`<div class="figures">${contents}</div>`;
const note = (text: string) => markup`<p class="note">${text}</p>`;

export function warningsHtml(warnings: readonly Warning[]): Html {
  return markup`${warnings.map(({ message, suggestion }) => markup`<p class="warning">${message} ${suggestion}</p>`)}`;
}

function overview({ rows, family, response, rmse, smoothing, guessed }: Summary): Html {
  const dropped = rows.dropped > 0 ? `, after dropping ${rows.dropped}` : "";
  const event = family.event === undefined ? "" : `, where the event is ${response} = ${family.event}`;
  const link =
    family.link === "identity"
      ? ""
      : ` The family is ${family.name}${event}, and terms are on the ${family.link === "logit" ? "log-odds" : family.link} scale.`;
  const predicted = Object.entries(family.predicted ?? {}).map(
    ([name, own]) => ` Terms that start with “${name}.” are on its ${own === "identity" ? "own" : own} scale.`,
  );
  const score = smoothing
    ? ` The method is ${smoothing.method}, with a GCV score of ${printNumber(smoothing.gcv)}.`
    : "";
  const guesses = [
    guessed?.encoding,
    guessed?.decimal && `decimal ${guessed.decimal === "," ? "commas" : "points"}`,
  ].filter(Boolean);
  const taken = guesses.length > 0 ? ` The file was read with ${guesses.join(" and ")}.` : "";
  return markup`<p>Fitted to ${rows.used.toLocaleString("en")} rows${dropped}.${taken}${link}${predicted} The fit misses ${response} by ${printNumber(rmse, 3)} in a typical row (root mean square).${score}</p>`;
}

function curvesSection(fit: Plottable, summary: Summary, options: PlotOptions): Content {
  const curves = Object.entries(summary.curves);
  const terms = new Set(curves.flatMap(([, { kind, by }]) => (kind === "curve" && by ? [by.term] : [])));
  const explanation = `Curves are centred on their means over the rows, and random terms and errors are not. Each is shaded with its ${percent(summary)} band. Marks along the bottom show where there are data, and any dots are rows with the other terms taken out.`;
  return (
    curves.length > 0 &&
    section(
      "Curves",
      curves.some(([, { kind }]) => kind === "curve") && note(explanation),
      figures([
        ...[...terms].map((term) =>
          figure(plotGroups(fit, term, options), `${term} in each group, each centred over all the rows.`),
        ),
        ...curves.map(([label, { edf, within, parameter, constraints }]) => {
          const labels = within
            ? ` The lines are ${within.curves.length} of the ${within.count} labels of ${within.factor}, not centred, and the band is a new label's.`
            : "";
          return figure(
            plotCurve(fit, label, options),
            `${label}: ${edf.toFixed(1)} effective degrees of freedom.${constraints ? ` It is kept ${constraints.join(" and ")}.` : ""}${labels}${parameter ? ` It adds to the predictor of ${parameter}.` : ""}`,
          );
        }),
      ]),
    )
  );
}

/** Rows can be shown among centiles only where one column is all that they differ in. */
function centilesSection(fit: Plottable | Fit, { columns, family }: Summary, options: PlotOptions): Content {
  if (!("centiles" in fit) || fit.columns.length !== 1 || family.event !== undefined || family.levels) return false;
  const [name] = fit.columns;
  if (!columns.every((own) => own.name !== name || own.kind === "number" || own.kind === "date")) return false;
  const caption = "The lines have 3, 10, 25, 50, 75, 90 and 97% of new observations below them.";
  return section("Centiles", figures(figure(plotCentiles(fit, name, options), caption)));
}

function estimatesSection(
  fit: Plottable,
  { parameters, coefficients, ratios = {}, family, level, sampling }: Summary,
  options: PlotOptions,
): Html {
  const rows = Object.entries(parameters).map(([name, parameter]) =>
    parameter.sd > 0
      ? [name, ...printEstimate(parameter)]
      : [name, printNumber(parameter.mean), parameter.kind, "", ""],
  );
  const ratioRows = Object.entries(ratios).map(([name, { median, lower, upper }]) => [
    name,
    ...[median, lower, upper].map((value) => printNumber(value, 3)),
  ]);
  const tables = [
    table("numbers", ["", ...(sampling ? ["mean", "sd"] : ["estimate", "se"]), ...intervalHeadings(level)], rows),
    ratioRows.length > 0 && table("numbers", [family.ratio!, "median", ...intervalHeadings(level)], ratioRows),
  ];
  const plot =
    coefficients.some((name) => !/(^|\.)intercept$/.test(name)) &&
    figure(plotCoefficients(fit, options), "Each is the change for one unit of its term, with the others held still.");
  return section("Estimates", figures([markup`<div>${tables}</div>`, plot]));
}

function checksSection(fit: Plottable, options: PlotOptions): Content {
  return (
    residualsIfAny(fit, options) &&
    section(
      "Does the model fit?",
      figures([
        figure(
          plotResiduals(fit, options),
          "A good model leaves an even band, mostly between −2 and 2, with no trend or funnel.",
        ),
        figure(
          plotPredictive(fit, options),
          "Under a good model most bars end in the grey band. Tall outer bars mean that predictions are too sure, and a hump that the noise has heavier tails than assumed.",
        ),
      ]),
    )
  );
}

function convergenceSection(
  fit: Plottable,
  { sampling, parameters, warnings, plan }: Summary,
  options: PlotOptions,
): Content {
  const sampled = Object.entries(parameters).flatMap(([name, { ess, rhat }]) =>
    ess && rhat && name !== "sigma2" ? [{ name, ess, rhat }] : [],
  );
  if (!sampling || sampled.length === 0) return false;
  const slowest = sampled.toSorted((a, b) => a.ess - b.ess).slice(0, MOST_TRACES);
  const doubtful = warnings.some(({ code }) => code === "convergence" || code === "low-ess");
  const verdict = doubtful
    ? "The sampler has not settled, so treat the estimates as rough."
    : "The chains agree, and there are enough draws to trust the estimates.";
  const rhat = Math.max(...sampled.map((parameter) => parameter.rhat)).toFixed(3);
  return section(
    "Did the sampler converge?",
    markup`<p>${verdict} The ${sampling.chains} chains of ${sampling.draws} draws (seed ${sampling.seed}) are worth at least ${Math.round(slowest[0].ess)} independent ones for every parameter, and R-hat is at most ${rhat}.</p>`,
    (plan.approximations ?? []).map((text) => note(`For speed, ${text}.`)),
    note("These parameters mixed most slowly. Each chain has a colour, and they should overlap with no drift."),
    figures(slowest.map(({ name }) => figure(plotTrace(fit, name, options), false))),
  );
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
export function resultsHtml(given: Plottable, options: PlotOptions = {}): Html {
  // Each plot asks for these, and they are worked out once.
  const [summary, residuals] = [given.summary(), residualsIfAny(given, options)];
  const fit: Plottable = {
    summary: () => summary,
    residuals: () => residuals ?? given.residuals(),
    draws: (name) => given.draws(name),
  };
  return markup`${[
    overview(summary),
    warningsHtml(summary.warnings),
    curvesSection(fit, summary, options),
    centilesSection(given, summary, options),
    estimatesSection(fit, summary, options),
    checksSection(fit, options),
    convergenceSection(fit, summary, options),
    inputsSections(summary),
  ]}`;
}

/** A whole HTML page, which needs no network and runs no script. */
export function report(fit: Plottable, options: PlotOptions = {}): string {
  const { response, model } = fit.summary();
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
<body><main class="report"><h1>A model of ${response}</h1><pre>${model.trim()}</pre>${resultsHtml(fit, options)}${note("Made with halfline.")}</main></body>
</html>
`.text;
}
