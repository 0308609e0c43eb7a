import { predictorNeeds } from "../compile/frame.ts";
import type { Data } from "../data/table.ts";
import { fail, quote, suggest, type Warning } from "../ir/diagnostics.ts";
import { namesIn } from "../ir/model.ts";
import { keyOf, type Prior } from "../ir/prior.ts";
import { indices } from "../math/vectors.ts";
import { builtInPriors } from "../priors/index.ts";
import { Fitted } from "./fitted.ts";
import { predict, type Prediction, type PredictOptions } from "./predict.ts";
import type { FitRecord } from "./record.ts";
import { toSaved } from "./saved.ts";
import { convergenceWarnings, type ParameterSummary, summarise, summariseParameters, type Summary } from "./summary.ts";

/** A fitted model. `JSON.stringify` saves it, and `load` opens it again. */
export class Fit {
  readonly #fitted: Fitted;
  #parameters?: Record<string, ParameterSummary>;
  #summary?: Summary;

  /** @internal */
  constructor(record: FitRecord, priors: readonly Prior[]) {
    this.#fitted = new Fitted(record, priors);
  }

  /** The same as `summary().parameters`, without the work of the curves' bands. */
  get parameters(): Record<string, ParameterSummary> {
    return (this.#parameters ??= summariseParameters(this.#fitted));
  }

  /** The columns that `predict` reads. */
  get columns(): string[] {
    const { design } = this.#fitted.record;
    const needed = predictorNeeds(design).map(({ column }) => column);
    return [...new Set([...needed, ...(design.weights ? namesIn(design.weights) : [])].map(({ name }) => name))];
  }

  get warnings(): Warning[] {
    const { warnings, posterior } = this.#fitted.record;
    return [...warnings, ...convergenceWarnings(this.parameters, posterior.chains)];
  }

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

  predict(rows: Data, options: PredictOptions = {}): Prediction {
    return predict(this.#fitted, rows, options);
  }

  toJSON(): object {
    const { record } = this.#fitted;
    const used = new Set(record.posterior.smoothing ? [] : record.design.curves.map(({ prior }) => prior));
    return toSaved(
      record,
      [...used].filter((key) => !builtInPriors.some((prior) => keyOf(prior) === key)),
    );
  }
}
