import { predictorNeeds, tableOfNewRows } from "../compile/design/frame.ts";
import type { Data } from "../data/table.ts";
import { builtInFamilies } from "../families/index.ts";
import { fail, quote, suggest, type Warning } from "../ir/diagnostics.ts";
import type { Library } from "../ir/library.ts";
import { namesIn } from "../ir/model.ts";
import { checkOptions, type OptionRules, READING_RULES } from "../ir/options.ts";
import { keyOf } from "../ir/prior.ts";
import { indices } from "../math/vectors.ts";
import { builtInPriors } from "../priors/index.ts";
import { Fitted } from "./fitted.ts";
import { type DrawsOptions, predictDraws } from "./predict/draws.ts";
import { predict, type Prediction, type PredictOptions } from "./predict/predict.ts";
import { type CentileOptions, type Centiles, centiles } from "./questions/centiles.ts";
import { type Effect, effect, type EffectOptions } from "./questions/effect.ts";
import { type Expected, expected } from "./questions/expected.ts";
import type { Held } from "./questions/held.ts";
import type { Answer, QuestionOptions } from "./questions/options.ts";
import { type Peak, peak } from "./questions/peak.ts";
import { difference, type DifferenceOptions, type Profile, slope } from "./questions/profiles.ts";
import type { FitRecord, FittedRows } from "./record.ts";
import { type ResidualOptions, type Residuals, residualsOf } from "./diagnostics/residuals.ts";
import { SCALES } from "./scales.ts";
import { toSaved } from "./saved/format.ts";
import { checkProbes, probesOf } from "./saved/probes.ts";
import type { Cell } from "./typical.ts";
import { convergenceWarnings, type ParameterSummary, summarise, summariseParameters, type Summary } from "./summary.ts";

const ANSWER: OptionRules = { level: "number", scale: SCALES };
const QUESTION: OptionRules = { ...ANSWER, given: "object" };

/** A fitted model. `JSON.stringify` saves it, and `load` opens it again. */
export class Fit {
  readonly #fitted: Fitted;
  readonly #rows?: FittedRows;
  #parameters?: Record<string, ParameterSummary>;
  #summary?: Summary;

  /** @internal */
  constructor(record: FitRecord, library: Library, rows?: FittedRows, parameters?: Record<string, ParameterSummary>) {
    this.#parameters = parameters;
    this.#fitted = new Fitted(record, library);
    this.#rows = rows;
    if (record.probes) checkProbes(record.probes, probesOf(record, library));
  }

  /** The same as `summary().parameters`, without the work of the curves' bands. */
  get parameters(): Record<string, ParameterSummary> {
    return (this.#parameters ??= summariseParameters(this.#fitted));
  }

  /** The columns that `predict` reads. */
  get columns(): string[] {
    const { design } = this.#fitted.record;
    const needed = predictorNeeds(design).map(({ column }) => column);
    return [
      ...new Set(
        [...needed, ...[design.weights, design.trials].flatMap((size) => (size ? namesIn(size) : []))].map(
          ({ name }) => name,
        ),
      ),
    ];
  }

  /** The codes for a missing value that it was fitted with, if not the usual ones. */
  get missing(): string[] | undefined {
    return this.#fitted.record.design.missing?.slice();
  }

  /** The probability inside intervals. */
  get level(): number {
    return this.#fitted.record.level;
  }

  /** What to know before trusting the fit. */
  get warnings(): Warning[] {
    const { warnings, posterior } = this.#fitted.record;
    return [...warnings, ...convergenceWarnings(this.parameters, posterior.chains)];
  }

  /** The parameters, the curves with their bands, the plan and the warnings. */
  summary(): Summary {
    return structuredClone((this.#summary ??= summarise(this.#fitted, this.parameters, this.warnings)));
  }

  /** A parameter's draws, one array for each chain. */
  draws(name: string): Float64Array[] {
    const { parameters, record } = this.#fitted;
    const { chains, draws, smoothing } = record.posterior;
    if (smoothing) fail("smoother", "A fit with kernel smoothers has estimates and standard errors, and no draws.");
    const names = parameters.map((parameter) => parameter.name);
    const found =
      parameters[names.indexOf(name)] ??
      fail(
        "unknown-name",
        `The fit has no parameter ${quote(String(name))}.`,
        undefined,
        suggest(String(name), names, "parameters"),
      );
    const { kind, values } = found;
    return indices(chains).map((chain) =>
      kind === "sampled" ? values.slice(chain * draws, (chain + 1) * draws) : new Float64Array(draws).fill(values[0]),
    );
  }

  /** Each row's expected response, with intervals for it and for a new observation. */
  predict(rows: Data, options: PredictOptions = {}): Prediction {
    return predict(
      this.#fitted,
      rows,
      checkOptions(options, {
        ...ANSWER,
        ...READING_RULES,
        intervals: ["moments", "draws"],
        without: "any",
        quantiles: "any",
        strict: "boolean",
      }),
    );
  }

  /** For each row, joint draws of its expected response or, with `new`, of a new observation. */
  predictDraws(rows: Data, options: DrawsOptions = {}): Float64Array[] {
    return predictDraws(
      this.#fitted,
      rows,
      checkOptions(options, {
        ...READING_RULES,
        scale: SCALES,
        without: "any",
        new: "boolean",
        seed: "number",
        strict: "boolean",
      }),
    );
  }

  /** How the fitted rows, or others that have the response, lie about the fit. */
  residuals(data?: Data, options: ResidualOptions = {}): Residuals {
    checkOptions(options, { ...READING_RULES, all: "boolean", fitted: "boolean" });
    const rows = data ? { table: tableOfNewRows(this.#fitted.record.design, data, options) } : this.#rows;
    return residualsOf(
      this.#fitted,
      rows ?? fail("needs-data", "A fit that was saved, or made in SQL, holds no rows.", undefined, "Give the data."),
      options,
    );
  }

  /** The expected response along a column, or at each of its levels, with the other columns held. */
  expected(column: string, options: QuestionOptions = {}): Expected {
    return expected(this.#fitted, column, checkOptions(options, QUESTION));
  }

  /** The change in the expected response when a column changes, averaged over the rows. */
  effect(column: string, options: EffectOptions = {}): Effect {
    return effect(
      this.#fitted,
      this.#rows,
      column,
      checkOptions(options, {
        ...QUESTION,
        ...READING_RULES,
        from: "any",
        to: "any",
        by: "number",
        data: "object",
        without: "any",
        ratio: "boolean",
      }),
    );
  }

  /** The slope of the expected response in a column: at one value, at several, or along its whole range. */
  slope(column: string, options: QuestionOptions & { at: Cell }): Answer & Held;
  slope(column: string, options?: QuestionOptions & { at?: readonly Cell[] }): Profile & Held;
  slope(column: string, options: QuestionOptions & { at?: Cell | readonly Cell[] } = {}): (Answer | Profile) & Held {
    return slope(this.#fitted, column, checkOptions(options, { ...QUESTION, at: "any" }));
  }

  /** The expected response at `to` less that at `from`: once, or `along` a column. */
  difference(options: DifferenceOptions & { along: string; at?: readonly Cell[] }): Profile & Held;
  difference(options: DifferenceOptions): Answer & Held;
  difference(options: DifferenceOptions): (Answer | Profile) & Held {
    return difference(
      this.#fitted,
      checkOptions(options, {
        ...QUESTION,
        from: "object",
        to: "object",
        along: "string",
        at: "any",
        ratio: "boolean",
      }),
    );
  }

  /** Where in a column's fitted range the expected response is highest. */
  peak(column: string, options: QuestionOptions & { lowest?: boolean } = {}): Peak {
    return peak(this.#fitted, column, checkOptions(options, { ...QUESTION, lowest: "boolean" }));
  }

  /** Quantiles of a new observation along a column, with the fitted rows or with others that have the response. */
  centiles(column: string, options: CentileOptions & { data?: Data } = {}): Centiles {
    const { data } = checkOptions(options, {
      scale: ["response", "original"],
      given: "object",
      quantiles: "any",
      data: "object",
    });
    const rows = data ? { table: tableOfNewRows(this.#fitted.record.design, data, {}) } : this.#rows;
    return centiles(this.#fitted, rows, column, options);
  }

  /** What `JSON.stringify` saves. It holds none of the rows. */
  toJSON(): object {
    const { record, library } = this.#fitted;
    const { family, curves } = record.design;
    const used = new Set([family, ...(record.posterior.smoothing ? [] : curves.map(({ prior }) => prior))]);
    const builtIn = [...builtInFamilies.map(({ name }) => name), ...builtInPriors.map(keyOf)];
    const plugins = [...used].filter((name) => !builtIn.includes(name));
    return toSaved(plugins.length > 0 ? { ...record, probes: probesOf(record, library) } : record, plugins);
  }
}
