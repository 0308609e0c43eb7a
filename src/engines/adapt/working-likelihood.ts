import type { Regression } from "../../ir/problem.ts";
import { extent, sum } from "../../math/statistics.ts";
import { addScaled } from "../../math/vectors.ts";
import type { RowLikelihood, RowValues } from "../steps/row-likelihood.ts";

/** No row has less than these shares of the largest information, and of its own positive information. */
const LEAST_OF_ALL = 1e-12;
const LEAST_OF_OWN = 0.01;

type Totals = Record<"predictors" | "scores" | "information" | "positive", Float64Array> & { headroom?: Float64Array };

/**
 * A Gaussian likelihood for one predictor, with the family's score and information averaged over some values of it.
 * Where it only guides the steps, a poor one slows the sampler, and does not change the posterior.
 */
export class WorkingLikelihood {
  private totals?: Totals;
  private count = 0;

  /** One that `isPlain` is Taylor's expansion, with no guard against rows that it fits badly. */
  constructor(
    private readonly likelihood: RowLikelihood,
    private readonly predictor: number,
    private readonly isPlain = false,
  ) {}

  /** How much each row's log density could rise if its predictor were free. For a parameter's, that is about its score. */
  #headroom(at: RowValues, scores: Float64Array): Float64Array {
    if (this.predictor > 0) return scores.map(Math.abs);
    const { logKernel, start } = this.likelihood.problem.family;
    return this.likelihood.inRows(
      (y, predictor, size, values) =>
        logKernel(y, start(y, size), size, values) - logKernel(y, predictor, size, values),
      at,
    );
  }

  add(at: RowValues): this {
    const { likelihood, predictor, totals } = this;
    const scores = likelihood.scores(at, predictor, new Float64Array(likelihood.sizes.length));
    const headroom = this.isPlain ? undefined : this.#headroom(at, scores);
    const own: Totals = {
      predictors: at.predictors[predictor].slice(),
      scores,
      ...likelihood.information(at, predictor),
      headroom,
    };
    // The two informations are often one array.
    const added = new Set<Float64Array>();
    for (const [name, total] of Object.entries(totals ?? {}) as [keyof Totals, Float64Array?][])
      if (total && !added.has(total) && added.add(total)) addScaled(total, 0, own[name]!, 0, 1, total.length);
    [this.totals, this.count] = [totals ?? own, this.count + 1];
    return this;
  }

  /** With `safely`, the weights are those that make a Newton step climb. */
  asRegression(safely: boolean): Regression {
    const { count } = this;
    const { predictors, scores, information, positive, headroom } = this.totals!;
    const least = LEAST_OF_ALL * extent(positive)[1];
    const { length } = scores;
    const weights = new Float64Array(length);
    const response = new Float64Array(length);
    for (let row = 0; row < length; row++) {
      // A parabola that promised more than the row can give would lure the hyperparameters into fitting that row.
      const honest = headroom ? scores[row] ** 2 / (2 * Math.max(2 * count, headroom[row] + count / 2)) : 0;
      weights[row] = Math.max(
        least,
        honest,
        safely ? positive[row] : Math.max(headroom ? LEAST_OF_OWN * positive[row] : 0, information[row]),
      );
    }
    // Raising some information would make the proposals too narrow, unless the others give it back.
    const scale = (safely ? 1 : Math.max(0.5, sum(information) / sum(weights))) / count;
    for (let row = 0; row < length; row++) {
      weights[row] *= scale;
      response[row] = (predictors[row] + scores[row] / weights[row]) / count;
    }
    return { ...this.likelihood.problem.predictors[this.predictor], weights, response };
  }
}
