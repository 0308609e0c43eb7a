import type { FamilyName } from "../families/index.ts";
import {
  type ColumnReading,
  type Design,
  groupOf,
  type Guesses,
  type Plan,
  predictedParameters,
  type RowCount,
} from "../ir/design.ts";
import { listOf, type Warning } from "../ir/diagnostics.ts";
import type { Family } from "../ir/family.ts";
import type { LinkName } from "../ir/links.ts";
import { namesIn } from "../ir/model.ts";
import type { ParameterKind, Smoothing } from "../ir/posterior.ts";
import { labelOf, printNumber } from "../ir/print.ts";
import { POSITIVE } from "../ir/ranges.ts";
import { quantileInPlace } from "../math/statistics.ts";
import { type CurveSummary, summariseCurve } from "./bands.ts";
import { convergenceOf } from "./diagnostics/convergence.ts";
import type { Estimate } from "./estimate.ts";
import type { Fitted } from "./fitted.ts";
import { meanTermsOf, termsOf } from "./scenario.ts";

/** For a parameter that was not sampled, `mean` holds its value and the convergence figures are null. */
export interface ParameterSummary extends Estimate {
  ess: number | null;
  essTail: number | null;
  rhat: number | null;
  kind: ParameterKind;
}

/** All that a fit reports, as plain JSON. */
export interface Summary {
  model: string;
  response: string;
  /** `ratio` says what `ratios` are of, and `levels` are an ordered response's, from the lowest. `predicted` has the link of each parameter with terms of its own. */
  family: {
    name: FamilyName | (string & {});
    link: LinkName;
    ratio?: string;
    event?: string;
    levels?: string[];
    predicted?: Record<string, string>;
  };
  rows: RowCount;
  /** How each column that the model uses was read. */
  columns: ColumnReading[];
  /** For each of the mean's terms that is not random, the columns in it. */
  terms: string[][];
  /** What was guessed of the file. */
  guessed?: Guesses;
  /** A fit has one of these two. */
  sampling?: { chains: number; draws: number; thin: number; seed: number };
  smoothing?: Smoothing;
  level: number;
  parameters: Record<string, ParameterSummary>;
  /** The names of the parameters that are coefficients. */
  coefficients: string[];
  /** Under a log, logit or cloglog link, each of the mean's coefficients as a ratio. */
  ratios?: Record<string, { median: number; lower: number; upper: number }>;
  curves: Record<string, CurveSummary>;
  rmse: number;
  plan: Plan;
  warnings: Warning[];
}

const MOST_RHAT = 1.01;
const LEAST_ESS_PER_CHAIN = 100;

export function summariseParameters(fitted: Fitted): Record<string, ParameterSummary> {
  const { parameters, record } = fitted;
  const summarise = fitted.summariser();
  const orNull = (value: number) => (Number.isFinite(value) ? value : null);
  const summaries = parameters.map(({ name, kind, values }) => {
    const {
      ess = NaN,
      essTail = NaN,
      rhat = NaN,
    } = kind === "sampled" ? convergenceOf(values, record.posterior.chains) : {};
    const estimate = summarise(values.slice());
    return [name, { ...estimate, ess: orNull(ess), essTail: orNull(essTail), rhat: orNull(rhat), kind }] as const;
  });
  return Object.fromEntries(summaries);
}

export function convergenceWarnings(parameters: Record<string, ParameterSummary>, chains: number): Warning[] {
  const entries = Object.entries(parameters);
  const apart = entries.filter(([, { rhat }]) => rhat !== null && rhat > MOST_RHAT);
  const few = entries.filter(
    ([, { ess, essTail }]) => Math.min(ess ?? Infinity, essTail ?? Infinity) < LEAST_ESS_PER_CHAIN * chains,
  );
  const names = (list: typeof entries) => listOf(list.map(([name]) => name));
  const suggestion = "Ask for more draws. If that does not help, remove terms that overlap or tighten their priors.";
  if (apart.length > 0) {
    const worst = printNumber(Math.max(...apart.map(([, { rhat }]) => rhat ?? 0)));
    return [
      { code: "convergence", message: `The chains disagree about ${names(apart)} (R-hat up to ${worst}).`, suggestion },
    ];
  }
  if (few.length === 0) return [];
  const message = `There are under ${LEAST_ESS_PER_CHAIN} effective draws a chain of ${names(few)}, so their intervals are rough.`;
  return [{ code: "low-ess", message, suggestion }];
}

/** What the exponential of a coefficient is, if it is anything. */
function ratioOf({ link, discrete, natural, cuts }: Family): string | undefined {
  if (link === "log") return discrete ? "rate ratio" : natural?.mean ? "ratio" : "ratio of means";
  return link === "logit" ? "odds ratio" : link === "cloglog" && !cuts ? "hazard ratio" : undefined;
}

/** The scale of each parameter's own predictor. */
function predictedOf({ family, record }: Fitted): Record<string, string> | undefined {
  const scales = predictedParameters(record.design).map((i) => {
    const { name, root, range = POSITIVE } = family.parameters[i];
    return [root ?? name, range.max < Infinity ? "logit" : range.min > -Infinity ? "log" : "identity"] as const;
  });
  return scales.length > 0 ? Object.fromEntries(scales) : undefined;
}

function ratiosOf(
  { record, parameters: draws }: Fitted,
  parameters: Record<string, ParameterSummary>,
): Summary["ratios"] {
  const ratios = record.design.coefficients.flatMap(({ name, mean, parameter }) => {
    if (mean === undefined || parameter !== undefined) return [];
    const [median, lower, upper] = [
      quantileInPlace(draws.find((own) => own.name === name)!.values.slice(), 0.5),
      parameters[name].lower,
      parameters[name].upper,
    ].map(Math.exp);
    return [[name, { median, lower, upper }] as const];
  });
  return Object.fromEntries(ratios);
}

function fixedTermsOf(design: Design): string[][] {
  const curves = design.curves.filter((curve) => groupOf(curve) === undefined);
  return termsOf(meanTermsOf({ ...design, curves, offsets: [] }))
    .map((term) => [...new Set(term.flatMap((part) => (part ? namesIn(part) : [])).map(({ name }) => name))])
    .filter((names) => names.length > 0);
}

export function summarise(fitted: Fitted, parameters: Record<string, ParameterSummary>, warnings: Warning[]): Summary {
  const { model, design, rows, posterior, seed, level, plan } = fitted.record;
  const { link } = fitted.family;
  const ratio = ratioOf(fitted.family);
  const predicted = predictedOf(fitted);
  const { smoothing, chains, draws, thin } = posterior;
  return {
    model,
    response: labelOf(design.response),
    family: {
      name: design.family,
      link,
      ...(ratio && { ratio }),
      ...(predicted && { predicted }),
      ...(design.event !== undefined && { event: design.event }),
      ...(design.levels && { levels: design.levels.map(({ label }) => label) }),
    },
    rows,
    columns: design.columns.map(({ name, kind, reading }) => ({ name, kind, reading })),
    terms: fixedTermsOf(design),
    ...(design.guessed && { guessed: design.guessed }),
    ...(smoothing ? { smoothing } : { sampling: { chains, draws, thin, seed } }),
    level,
    parameters,
    coefficients: design.coefficients.map(({ name }) => name).filter((name) => Object.hasOwn(parameters, name)),
    ...(ratio && { ratios: ratiosOf(fitted, parameters) }),
    curves: Object.fromEntries(design.curves.map(({ label }, i) => [label, summariseCurve(fitted, i)])),
    rmse: posterior.rmse,
    plan,
    warnings,
  };
}
