// The model's own terms and parameters, on the scale of its predictor.
import { type CurveSummary, intervalHeadings, printEstimate, printNumber, type Summary } from "../../index.ts";
import type { PlotOptions, Plottable } from "../canvas.ts";
import { plotCurve } from "../curves.ts";
import { type Content, figure, figures, note, section, table } from "../html.ts";
import { plotCoefficients } from "../parameters.ts";
import { percent } from "./finding.ts";

function parameterTable({ parameters, sampling, level }: Summary, names: string[]): Content {
  const rows = names.map((name) => {
    const parameter = parameters[name];
    return parameter.sd > 0
      ? [name, ...printEstimate(parameter)]
      : [name, printNumber(parameter.mean), parameter.kind, "", ""];
  });
  return table("numbers", ["", ...(sampling ? ["mean", "sd"] : ["estimate", "se"]), ...intervalHeadings(level)], rows);
}

function scalesOf({ family, response }: Summary): string {
  const scale =
    family.link === "identity" ? `scale of ${response}` : `${family.link === "logit" ? "log-odds" : family.link} scale`;
  const predicted = Object.entries(family.predicted ?? {}).map(
    ([name, own]) => ` Those that start with “${name}.” are on its ${own === "identity" ? "own" : own} scale.`,
  );
  return `These are on the ${scale}.${predicted.join("")}`;
}

export function coefficientsSection(fit: Plottable, options: PlotOptions): Content {
  const summary = fit.summary();
  const { coefficients, ratios = {}, family, level } = summary;
  // A ratio near 1 needs the digits that its interval does.
  const ratioRows = Object.entries(ratios).map(([name, { median, lower, upper }]) => [
    name,
    ...printEstimate({ mean: median, sd: (upper - lower) / 4, lower, upper }).toSpliced(1, 1),
  ]);
  const perDay = summary.columns.some(({ name, kind }) => kind === "date" && coefficients.includes(name))
    ? " A date's is for one day."
    : "";
  const ofCounts = family.name.startsWith("zero_inflated")
    ? " The mean's terms are for the counts apart from the extra zeros."
    : "";
  const caption = "Each is the change for one unit of its term, with the others held still.";
  return (
    coefficients.length > 0 &&
    section(
      "Coefficients",
      note(`${scalesOf(summary)}${perDay}${ofCounts}`),
      parameterTable(summary, coefficients),
      ratioRows.length > 0 && table("numbers", [family.ratio!, "median", ...intervalHeadings(level)], ratioRows),
      coefficients.filter((name) => !/(^|\.)intercept$/.test(name)).length > 1 &&
        figures(figure(plotCoefficients(fit, options), caption)),
    )
  );
}

function captionOf(label: string, { kind, inputs, edf, within, parameter, constraints }: CurveSummary): string {
  return [
    `${label}: ${edf.toFixed(1)} effective degrees of freedom.`,
    constraints && `It is kept ${constraints.join(" and ")}.`,
    within &&
      kind === "curve" &&
      `The lines are ${within.curves.length} of the ${within.count} labels of ${within.factor}, not centred, and the band is a new label's.`,
    kind === "surface" && inputs.length > 2 && "This is one slice, and the dots are the rows of every slice.",
    parameter && `It adds to the predictor of ${parameter}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function curvesSection(fit: Plottable, options: PlotOptions): Content {
  const summary = fit.summary();
  const curves = Object.entries(summary.curves);
  const explanation = `${scalesOf(summary)} Curves and surfaces are centred on their means over the rows, and random terms and errors are not. Bands and intervals hold ${percent(summary)}. Marks along the bottom show where there are data, and dots about a curve are rows with the other terms taken out.`;
  return (
    curves.length > 0 &&
    section(
      "Each term alone",
      note(explanation),
      figures(
        curves.map(([label, curve]) => [
          figure(plotCurve(fit, label, options), captionOf(label, curve)),
          curve.kind === "surface" &&
            figure(plotCurve(fit, label, { ...options, sd: true }), `How unsure ${label} is. Darker is less sure.`),
        ]),
      ),
    )
  );
}

export function hyperparametersSection(summary: Summary): Content {
  const names = Object.keys(summary.parameters).filter((name) => !summary.coefficients.includes(name));
  return names.length > 0 && section("The family's parameters and hyperparameters", parameterTable(summary, names));
}
